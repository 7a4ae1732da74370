"""Reading a log, finished or not, in bounded memory."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kspfly.errors import InputError, KspflyError
from kspfly.telemetry.files import JOURNAL_SIGNATURE, LOG_SUFFIXES, PARQUET_SIGNATURE, whole_file
from kspfly.telemetry.journal import Journal
from kspfly.telemetry.metadata import PARQUET_KEY, Metadata, damaged
from kspfly.telemetry.rows import rows_of

_BATCH_ROWS = 16_384
_NOT_CLOSED = "Its session was killed or is still flying, so the log has no proper end."


class FlightLog:
    """A finished log, or the journal of a session that was killed or is still flying."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._journal: Journal | None = None
        try:
            with self.path.open("rb") as file:
                start = file.read(len(JOURNAL_SIGNATURE))
        except OSError as error:
            raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        with self.reading():
            if start == JOURNAL_SIGNATURE:
                self._journal = journal = Journal(self.path)
                self.metadata = journal.metadata.model_copy(update={"incomplete": _NOT_CLOSED})
                self.schema = rows_of(np.zeros(0, journal.dtype), self.metadata).schema
                return
            is_parquet = start.startswith(PARQUET_SIGNATURE)
            schema = pq.read_schema(self.path) if is_parquet else pa.schema([])
            if PARQUET_KEY not in (schema.metadata or {}):
                raise InputError(
                    f"{path} is not a kspfly flight log. Give a .parquet or .journal file from a "
                    "bridge's log folder or a run folder."
                )
            self.metadata = Metadata.parse(schema.metadata[PARQUET_KEY], self.path)
            self.schema = schema.remove_metadata()

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """The rows in the order of their steps. No batch splits a step's aircraft."""
        with self.reading():
            if self._journal:
                for records in self._journal.chunks():
                    rows = rows_of(records, self.metadata)
                    yield rows if columns is None else rows.select(columns)
                return
            size = _BATCH_ROWS * len(self.metadata.names)
            with pq.ParquetFile(self.path, page_checksum_verification=True) as file:
                for group in range(file.num_row_groups):
                    yield from file.iter_batches(size, [group], columns, use_threads=False)

    def table(self) -> pa.Table:
        """All the rows at once; `.to_pandas()` makes them a DataFrame."""
        return pa.Table.from_batches(self.batches(), self.schema)

    def check_episode(self, episode: int | None) -> None:
        if episode is not None:
            numbers = (np.asarray(batch["episode"]) for batch in self.batches(["episode"]))
            last = max((batch.max(initial=0) for batch in numbers), default=0)
            if not 0 <= episode <= last:
                raise InputError(f"{self.path} has no episode {episode}. Choose from 0 to {last}.")

    def write_parquet(self, path: Path, incomplete: str | None = None) -> None:
        """Write it as a finished log. `incomplete` replaces the reason for missing steps."""
        changes = {} if incomplete is None else {"incomplete": incomplete}
        text = self.metadata.model_copy(update=changes).model_dump_json()
        with (
            whole_file(path) as file,
            pq.ParquetWriter(
                file,
                self.schema.with_metadata({PARQUET_KEY: text}),
                # Measurements rarely repeat or shrink, and trying would triple the cost.
                use_dictionary=["aircraft", "agent"],
                write_statistics=["episode", "wall_time"],
                write_page_checksum=True,
            ) as writer,
        ):
            for batch in self.batches():
                writer.write_batch(batch)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Blames the file for whatever its contents break."""
        try:
            yield
        except KspflyError:
            raise
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
            raise damaged(self.path) from error


def logs_at(path: Path) -> list[Path]:
    """`path`, or for a folder the logs directly in it or in its `logs`, oldest first."""
    if not path.is_dir():
        return [path]
    found = [file for folder in ("", "logs") for file in sorted((path / folder).glob("*"))]
    if logs := [file for file in found if file.suffix in LOG_SUFFIXES]:
        return logs
    raise InputError(f"There is no flight log in {path}. Give a log, or the folder that holds it.")
