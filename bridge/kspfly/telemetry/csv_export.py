"""A log as CSV, for spreadsheets."""

import codecs
import csv
import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from kspfly.numerics.arrays import Array
from kspfly.tasks.journey import ROUTE
from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.files import whole_file
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.sampler import DETAIL

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_steps(log: FlightLog, path: Path, episode: int | None = None) -> None:
    """Every row and column of the log, or of one of its episodes."""
    options = pyarrow.csv.WriteOptions(include_header=False)
    routes: dict[int, Array] = {}  # the last that was written, by episode
    with whole_file(path) as file:
        file.write(codecs.BOM_UTF8 + _lines([log.schema.names]))  # Excel needs the mark
        for batch in log.batches():
            if episode is not None:
                batch = batch.filter(pc.field("episode") == episode)
            if log.metadata.has_journey:
                batch = _without_repeats(batch, routes)
            columns = [_for_spreadsheets(column) for column in batch.columns]
            pyarrow.csv.write_csv(pa.record_batch(columns, batch.schema.names), file, options)


def write_episodes(log: FlightLog, path: Path, episode: int | None = None) -> None:
    """One row for each episode, or for the one."""
    about = log.metadata.model_dump(include={"session", "task", "backend", "purpose", "policy"})
    write_rows(
        [row | about for row in summaries_of(log) if episode in (None, row["episode"])], path
    )


def write_rows(rows: list[dict[str, Any]], path: Path) -> None:
    """The rows all have the same keys."""
    with whole_file(path) as file:
        file.write(codecs.BOM_UTF8 + _lines([*rows[:1], *(row.values() for row in rows)]))


def _without_repeats(batch: pa.RecordBatch, routes: dict[int, Array]) -> pa.RecordBatch:
    """A route is ten times as long as the rest of its row, and hardly ever changes."""
    index = batch.schema.get_field_index(DETAIL + ROUTE)
    rows: list[int | None] = [None] * len(batch)
    for row, number in enumerate(batch["episode"].to_pylist()):
        route = np.array(batch[index][row].values)
        if not np.array_equal(route, routes.get(number, ()), equal_nan=True):
            rows[row], routes[number] = row, route
    return batch.set_column(index, DETAIL + ROUTE, batch[index].take(pa.array(rows, pa.int64())))


def _lines(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n").writerows(map(_cells, rows))
    return text.getvalue().encode()


def _cells(values: Iterable[Any]) -> Iterator[Any]:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    for value in values:
        formula = isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS)
        yield f"'{value}" if formula else value


def _for_spreadsheets(column: pa.Array) -> pa.Array:
    if pa.types.is_string(column.type):
        coded = column.dictionary_encode()
        return pa.array(_cells(coded.dictionary.to_pylist()), pa.string()).take(coded.indices)
    if pa.types.is_list(column.type):
        texts = [None if items is None else json.dumps(items) for items in column.to_pylist()]
        return pa.array(texts, pa.string())
    return column
