"""Steps as the rows of a log, with no journal between: for flights that may wait for the disk."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from kspfly.numerics.arrays import Array, Seeds
from kspfly.session.interface import SessionInfo, Step
from kspfly.telemetry.rows import rows_of, schema_of
from kspfly.telemetry.sampler import Sampler

_BATCH_BYTES = 4 * 2**20


class Transcript:
    """One episode in every world, from `start` on. The steps must have their details."""

    def __init__(
        self,
        info: SessionInfo,
        labels: Mapping[str, str],
        start: Step,
        seeds: Seeds,
        options: Mapping[str, Any],
    ) -> None:
        self._pieces: list[Array] = []
        self._bytes = 0
        self._sampler = Sampler(info, labels, info.worlds, self)
        self._sampler.restart(start, start.details, np.ones(info.worlds, bool), seeds, options)
        self.metadata = self._sampler.metadata
        self.schema = schema_of(self._sampler.dtype, self.metadata)

    def rows(
        self, steps: Iterable[Step], episodes: Array, worlds: Array
    ) -> Iterator[pa.RecordBatch]:
        """The worlds and their episodes get these numbers."""
        for step in steps:
            self._sampler.advance(step, step.details, lambda: step.details["scores"])  # noqa: B023
            if self._bytes > _BATCH_BYTES:
                yield self._batch(episodes, worlds)
        self._sampler.stop()
        if self._pieces:
            yield self._batch(episodes, worlds)

    def take(self, records: Array) -> None:
        self._pieces.append(records)
        self._bytes += records.nbytes

    def fail(self, error: Exception) -> None:
        raise error

    def _batch(self, episodes: Array, worlds: Array) -> pa.RecordBatch:
        records = np.frombuffer(
            bytearray().join(piece.tobytes() for piece in self._pieces), self._sampler.dtype
        )
        self._pieces, self._bytes = [], 0
        records["episode"]["number"] = episodes
        return rows_of(records, self.metadata, worlds)
