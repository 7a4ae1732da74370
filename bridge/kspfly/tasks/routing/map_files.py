"""A map as the two CSV files in which people keep it.

Their columns are found by their headings, and what is ambiguous is refused.
"""

import csv
import io
import math
import re
from collections.abc import Mapping, Sequence
from itertools import dropwhile
from pathlib import Path

import numpy as np

from kspfly.errors import InputError
from kspfly.tasks.routing.maps import MAX_POINTS, SPEED, RouteMap

DEGREE = 1e5  # the benchmark's scale, with no projection
_NODES = {
    "id": ("node", "nodeid", "number", "no", "nr"),
    "x": ("lon", "lng", "long", "longitude", "east", "easting"),
    "y": ("lat", "latitude", "north", "northing"),
}
_EDGES = {
    "from": ("source", "src", "start", "origin", "u", "node1"),
    "to": ("target", "dst", "end", "destination", "v", "node2"),
}

Headings = Mapping[str, Sequence[str]]  # for each column, the other names by which it is known
Line = tuple[int, list[str]]  # its number, and its cells

_DELIMITERS = ";\t|, "  # a comma comes late, since it may be a decimal mark
_FILLERS = {"id", "node", "coord", "coordinate", "pos", "position", "m"}  # as in `from_node`
# By the decimal mark: a number, whose thousands may be parted by the other mark or by a space.
_NUMBER = {
    mark: re.compile(
        rf"[-+]?(?=\{mark}?\d)([1-9]\d{{0,2}}([{other}\s']\d{{3}})+|\d*)(\{mark}\d*)?(e[-+]?\d\d?)?",
        re.I,
    )
    for mark, other in (".,", ",.")
}


def read_map(folder: Path) -> RouteMap:
    """From `node.csv` (id, x, y) and `edge.csv` (from, to)."""
    if not folder.is_dir():
        raise InputError(f"There is no map folder {folder}. Give one with node.csv and edge.csv.")
    node_file, edge_file = folder / "node.csv", folder / "edge.csv"
    places: dict[int, list[float]] = {}
    for where, (number, *place) in _read_table(node_file, _NODES):
        if (node := _node(number, where)) in places:
            raise InputError(f"{where}: node {node} is a duplicate. Give each node its own id.")
        places[node] = place
    for node in sorted(set(range(len(places))) - places.keys())[:1]:
        raise InputError(f"{node_file} has no node {node}. Number the nodes from 0, without gaps.")
    edges = []
    for where, ends in _read_table(edge_file, _EDGES):
        edges.append([_node(end, where) for end in ends])
        for end in sorted(set(edges[-1]) - places.keys()):
            raise InputError(
                f"{where}: node {end} is unknown. Add it to node.csv, or drop the edge."
            )
    # A map too small to hold two drones apart is in degrees.
    scale = DEGREE if np.ptp([*places.values()], axis=0).max() < SPEED else 1.0
    lengths = [math.dist(places[one], places[other]) for one, other in edges]
    if max(lengths) < SPEED and (scale == 1 or 2 * sum(lengths) * scale / SPEED > MAX_POINTS):
        raise InputError(
            f"{node_file}: the nodes are too close. The longest edge is {max(lengths):.3g}, but "
            f"drones keep {SPEED:g} apart. Scale the coordinates up, so that edges are 20 or so."
        )
    nodes = [[round(value * scale, 2) for value in places[node]] for node in sorted(places)]
    values = {"name": folder.resolve().name, "nodes": nodes, "edges": edges}
    return RouteMap.parse(values, str(folder))


def _node(number: float, where: str) -> int:
    if not number.is_integer():
        raise InputError(f"{where}: {number:g} is no node id. Ids are whole numbers.")
    return int(number)


def _read_table(path: Path, columns: Headings) -> list[tuple[str, list[float]]]:
    """For each line, where it is and its numbers. Titles and further columns are left out."""
    delimiter, heading, lines = _parts(path, columns)
    places = _places(path, columns, heading, lines)
    for number, cells in lines:
        if heading and any(cells[len(heading) :]):
            raise InputError(
                f"{path}, line {number} has more cells than the {len(heading)} headings. Give each "
                "column a heading, and write decimals with a point."
            )
    rows = [
        (f"{path}, line {number}", [_cell(cells, at) for at in places]) for number, cells in lines
    ]
    for where, cells in rows:
        for name, cell in zip(columns, cells, strict=True):
            if not _is_number(cell):
                raise InputError(
                    f"{where}: expected a number for {name}, but found {cell!r:.40}. "
                    "Correct it, or remove the line."
                )
    mark = _decimal_mark([(where, cell) for where, cells in rows for cell in cells], delimiter)
    return [(where, [_value(cell, mark) for cell in cells]) for where, cells in rows]


def _parts(path: Path, columns: Headings) -> tuple[str, list[str], list[Line]]:
    """The delimiter, the headings if there are any, and the lines below them."""
    try:
        text = path.read_text("utf-8-sig", errors="replace").replace("\N{MINUS SIGN}", "-")
        readings = {delimiter: _lines(text, delimiter) for delimiter in _DELIMITERS}
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. A map needs that file.") from None
    except csv.Error as error:
        raise InputError(f"Cannot read {path}: {error}. Save it as CSV in UTF-8.") from None
    for delimiter, lines in readings.items():
        filled = [sum(map(_is_number, cells)) >= len(columns) for _, cells in lines]
        if not any(filled):
            continue
        known = [sum(bool(_named(cells, *each)) for each in columns.items()) for _, cells in lines]
        # Without its usual headings, a table begins where its numbers do.
        above = known.index(len(columns)) if len(columns) in known else filled.index(True) - 1
        while above >= 0 and not known[above] and any(map(_is_number, lines[above][1])):
            above -= 1  # a faulty line, which is to be named
        titled = above < 0 or sum(map(bool, lines[above][1])) < 2
        # Below the headings may stand their units.
        body = list(
            dropwhile(lambda line: not re.search(r"\d", "".join(line[1])), lines[above + 1 :])
        )
        if body:
            return delimiter, [] if titled else lines[above][1], body
    raise InputError(
        f"{path} has no lines with numbers for {', '.join(columns)}. Give it those columns, and "
        "save it as CSV in UTF-8."
    )


def _lines(text: str, delimiter: str) -> list[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    lines = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [line for line in lines if any(line[1])]


def _named(heading: list[str], name: str, others: Sequence[str]) -> list[int]:
    """The places of the headings that say `name`, or else that say one of the `others`."""
    words = [re.findall(r"\w+", re.sub(r"[(\[].*|_", " ", cell.casefold())) for cell in heading]
    said = ["".join([word for word in each if word not in _FILLERS] or each) for each in words]
    found = ([at for at, each in enumerate(said) if each in names] for names in ([name], others))
    return next(filter(None, found), [])


def _places(path: Path, columns: Headings, heading: list[str], lines: list[Line]) -> list[int]:
    named = {name: _named(heading, name, others) for name, others in columns.items()}
    for name, places in named.items():
        if len(places) > 1:
            twins = " and ".join(f"{heading[at]!r:.40}" for at in places[:2])
            raise InputError(f"{path}: both {twins} could be the column {name}. Rename one.")
    missing = [name for name in columns if not named[name]]
    width = len(heading) or max(len(cells) for _, cells in lines)
    spare = [
        at
        for at in range(width)
        if [at] not in named.values() and any(_is_number(_cell(cells, at)) for _, cells in lines)
    ]
    # Columns without their headings go by their order, unless a later one could be meant.
    values = [{_cell(cells, at) for _, cells in lines} for at in spare]
    whole = [all(re.fullmatch(r"\d+(\.0*)?", cell) for cell in each) for each in values]
    rivals = any(
        len(values[at]) > 1 and (whole[at] or not all(whole[: len(missing)]))
        for at in range(len(missing), len(spare))
    )
    if missing and (rivals or len(spare) < len(missing)):
        found = (
            f"its headings are {', '.join(heading):.80}"
            if heading
            else f"it has {width} columns and no headings"
        )
        raise InputError(
            f"{path}: cannot tell where to find {' and '.join(missing)}, since {found}. Head the "
            f"columns {', '.join(columns)}."
        )
    return [places[0] if places else spare.pop(0) for places in named.values()]


def _decimal_mark(cells: list[tuple[str, str]], delimiter: str) -> str:
    """The one by which all `cells` are numbers. Each comes with where it is."""
    misfits = {
        mark: [each for each in cells if not form.fullmatch(each[1])]
        for mark, form in _NUMBER.items()
    }
    if all(misfits.values()):
        (where, one), (_, other) = misfits[","][0], misfits["."][0]
        raise InputError(
            f"{where}: {one!r:.40} has a decimal point, but {other!r:.40} a decimal comma. "
            "Use one kind."
        )
    if any(misfits.values()):
        return "," if misfits["."] else "."
    for where, cell in cells:
        # Semicolons part the cells in countries where a point parts the thousands.
        if "," in cell or ("." in cell and delimiter == ";"):
            small, large = sorted((_value(cell, mark) for mark in _NUMBER), key=abs)
            raise InputError(
                f"{where}: {cell!r:.40} could be {small:g} or {large:g}. Save the file without "
                "marks between the thousands, with commas between cells and a decimal point."
            )
    return "."


def _cell(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _is_number(cell: str) -> bool:
    return any(form.fullmatch(cell) for form in _NUMBER.values())


def _value(cell: str, mark: str) -> float:
    return float(re.sub(rf"[^-+\deE{mark}]", "", cell).replace(",", "."))
