"""Reading a log, finished or not, and writing a finished one, in bounded memory."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kspfly.errors import InputError, KspflyError
from kspfly.telemetry.files import (
    JOURNAL_SIGNATURE,
    LOG_SUFFIXES,
    PARQUET_SIGNATURE,
    claim_room,
    whole_file,
)
from kspfly.telemetry.journal import Journal
from kspfly.telemetry.metadata import FORMAT_VERSION, PARQUET_KEY, Metadata, damaged
from kspfly.telemetry.rows import rows_of, schema_of
from kspfly.telemetry.tally import Results

_BATCH_ROWS = 16_384
_RESULTS_KEY = "kspfly_episodes_{}"
_RESULTS_PER_KEY = 100_000  # Parquet's readers refuse a longer text than 100 MB
_COLUMN_BYTES = 400  # at most, for the headers of one batch's column, and its entry in the footer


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
                self.metadata = journal.metadata
                self.schema = schema_of(journal.dtype, self.metadata)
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

    @cached_property
    def results(self) -> Results:
        """Of an evaluation, what every episode came to, be its steps here or not. Else empty."""
        results: Results = {}
        with self.reading():
            if self.metadata.format_version > 1:
                texts, part = pq.read_metadata(self.path).metadata, 0
                while text := texts.get(_RESULTS_KEY.format(part).encode()):
                    for name, values in dict(json.loads(text)).items():
                        results.setdefault(name, []).extend(values)
                    part += 1
                if {len(values) for values in results.values()} != {len(results["recorded"])}:
                    raise ValueError("the columns differ in length")
        return results

    @property
    def omissions(self) -> list[str]:
        """What was flown and is not among the rows, in sentences for the user."""
        metadata, recorded = self.metadata, self.results.get("recorded", [])
        sentences = [metadata.incomplete] if metadata.incomplete else []
        is_sample = metadata.recorded_worlds < metadata.worlds
        if not all(recorded):
            which = "the first, the failures and the worst"
            if is_sample or metadata.incomplete:
                which = "the first worlds'"
            sentences.append(
                f"The log has the scores of all {len(recorded):,} episodes, but the steps of only "
                f"{sum(recorded):,}: {which}."
            )
        elif is_sample and not recorded:
            sentences.append(
                f"The log has only the first {metadata.recorded_worlds:,} of the "
                f"{metadata.worlds:,} worlds that flew."
            )
        return sentences

    def check_episode(self, episode: int | None) -> None:
        """That its steps are here."""
        if episode is None:
            return
        numbers = (np.asarray(batch["episode"]) for batch in self.batches(["episode"]))
        last = max((batch.max(initial=0) for batch in numbers), default=0)
        last = max(last, len(self.results.get("episode", ())) - 1)
        if not 0 <= episode <= last:
            raise InputError(f"{self.path} has no episode {episode}. Choose from 0 to {last}.")
        if self.results and not self.results["recorded"][episode]:
            raise InputError(
                f"{self.path} has the scores of episode {episode}, but not its steps. To record "
                f"them, evaluate again with --seed {self.results['seed'][episode]} --episodes 1."
            )

    def write_parquet(
        self, path: Path, incomplete: str | None = None, results: Results | None = None
    ) -> None:
        """Write it as a finished log. `incomplete` and `results` replace its own."""
        changes = {} if incomplete is None else {"incomplete": incomplete}
        metadata = self.metadata.model_copy(update=changes)
        write_log(path, metadata, self.schema, self.batches(), results or self.results)

    def split_by_pilot(self, pilots: Sequence[str]) -> None:
        """Replace it by a log for each pilot. `pilots` names the one who flew each episode."""
        table = self.table()
        episodes = np.minimum(table["episode"].to_numpy(), len(pilots) - 1)
        for number, name in enumerate(dict.fromkeys(pilots), 1):
            own = np.array(pilots) == name
            numbers = pa.array((own.cumsum() - 1)[episodes]).cast(table["episode"].type)
            place = self.schema.get_field_index("episode")
            rows = table.set_column(place, self.schema.field(place), numbers).filter(own[episodes])
            labels = self.metadata.labels | {"policy": name}
            metadata = self.metadata.model_copy(update={"policy": name, "labels": labels})
            path = self.path.with_name(f"{self.path.stem}-{number}.parquet")
            write_log(path, metadata, self.schema, rows.to_batches())
        if pilots:
            self.path.unlink()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Blames the file for whatever its contents break."""
        try:
            yield
        except KspflyError:
            raise
        except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:
            raise damaged(self.path) from error


def write_log(
    path: Path,
    metadata: Metadata,
    schema: pa.Schema,
    batches: Iterable[pa.RecordBatch],
    results: Results | None = None,
) -> None:
    """A finished log. `results` are an evaluation's."""
    if results:
        metadata = metadata.model_copy(update={"format_version": FORMAT_VERSION})
    recorded: set[int] = set()
    with whole_file(path) as file, _writer(file, metadata, schema) as writer:
        for batch in batches:
            writer.write_batch(batch)
            if results:
                recorded.update(batch["episode"].unique().to_pylist())
        if results:
            results = results | {"recorded": [number in recorded for number in results["episode"]]}
            for part, start in enumerate(range(0, len(results["episode"]), _RESULTS_PER_KEY)):
                some = {
                    key: each[start : start + _RESULTS_PER_KEY] for key, each in results.items()
                }
                text = json.dumps(some, separators=(",", ":"))
                writer.add_key_value_metadata({_RESULTS_KEY.format(part): text})


def write_while_room(
    path: Path, metadata: Metadata, schema: pa.Schema, batches: Iterable[pa.RecordBatch]
) -> str:
    """A finished log of as many batches as the disk takes. Returns why it took no more, if so.

    Parquet cannot be read without its footer, so the room for that is claimed before each batch.
    """
    problem, footer = "", 3 * len(metadata.model_dump_json()) + _COLUMN_BYTES * len(schema)
    with whole_file(path) as file:
        with _writer(file, metadata, schema) as writer:
            for earlier, batch in enumerate(batches):
                footer += _COLUMN_BYTES * len(schema)
                try:
                    claim_room(file, batch.nbytes + batch.nbytes // 8 + footer)
                except OSError as error:
                    if not earlier:
                        raise
                    problem = error.strerror or type(error).__name__
                    break
                writer.write_batch(batch)
        file.truncate()
    return problem


def _writer(file: BinaryIO, metadata: Metadata, schema: pa.Schema) -> pq.ParquetWriter:
    return pq.ParquetWriter(
        file,
        schema.with_metadata({PARQUET_KEY: metadata.model_dump_json()}),
        # Measurements rarely repeat or shrink, and trying would triple the cost.
        use_dictionary=["aircraft", "agent"],
        write_statistics=["episode", "wall_time"],
        write_page_checksum=True,
    )


def logs_at(path: Path) -> list[Path]:
    """`path`, or for a folder the logs directly in it or in its `logs`, oldest first."""
    if not path.is_dir():
        return [path]
    found = [file for folder in ("", "logs") for file in sorted((path / folder).glob("*"))]
    if logs := [file for file in found if file.suffix in LOG_SUFFIXES]:
        return logs
    raise InputError(f"There is no flight log in {path}. Give a log, or the folder that holds it.")
