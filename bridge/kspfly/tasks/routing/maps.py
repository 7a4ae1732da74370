"""A map as data, and as the two CSV files in which people keep it."""

import csv
import math
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from kspfly.config.settings import Settings
from kspfly.errors import InputError

SPEED = 5.0  # a step's length, and the least distance between two drones
MAX_NODES, MAX_EDGES, MAX_POINTS = 500, 2000, 50_000
DEGREE = 1e5  # the benchmark's scale, with no projection

Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]


class RouteMap(Settings):
    name: str = Field("", max_length=200)
    nodes: list[tuple[Coordinate, Coordinate]] = Field(min_length=2, max_length=MAX_NODES)
    """The x and y of node 0, 1, and so on."""
    edges: list[tuple[int, int]] = Field(min_length=1, max_length=MAX_EDGES)
    """Pairs of nodes. Each edge can be flown either way."""

    @model_validator(mode="after")
    def _edges_join_nodes(self) -> Self:
        for edge in self.edges:
            for end in edge:
                if not 0 <= end < len(self.nodes):
                    raise ValueError(f"the edge {edge[0]}-{edge[1]} ends at the unknown node {end}")
            if self.nodes[edge[0]] == self.nodes[edge[1]]:
                raise ValueError(f"the edge {edge[0]}-{edge[1]} has no length. Remove it")
        length = sum(math.dist(self.nodes[one], self.nodes[other]) for one, other in self.edges)
        if 2 * length / SPEED > MAX_POINTS:
            raise ValueError(
                f"the edges are {length:,.0f} long in all, over {MAX_POINTS * SPEED / 2:,.0f}."
                f" A drone flies {SPEED:g} in a step: scale the coordinates down"
            )
        return self


def read_map(folder: Path) -> RouteMap:
    """From `node.csv` (id, x, y) and `edge.csv` (from, to)."""
    if not folder.is_dir():
        raise InputError(f"There is no map folder {folder}. Give one with node.csv and edge.csv.")
    node_file, edge_file = folder / "node.csv", folder / "edge.csv"
    places: dict[int, list[float]] = {}
    for where, (number, *place) in _rows(node_file, ("id", "x", "y")):
        if (node := _node(number, where)) in places:
            raise InputError(f"{where}: node {node} is a duplicate. Give each node its own id.")
        places[node] = place
    for node in sorted(set(range(len(places))) - places.keys())[:1]:
        raise InputError(f"{node_file} has no node {node}. Number the nodes from 0, without gaps.")
    edges = []
    for where, ends in _rows(edge_file, ("from", "to")):
        edges.append([_node(end, where) for end in ends])
        for end in sorted(set(edges[-1]) - places.keys()):
            raise InputError(
                f"{where}: node {end} is unknown. Add it to node.csv, or drop the edge."
            )
    # A map too small to hold two drones apart is in degrees.
    scale = DEGREE if np.ptp([*places.values()], axis=0).max() < SPEED else 1.0
    nodes = [[round(value * scale, 2) for value in places[node]] for node in sorted(places)]
    values = {"name": folder.resolve().name, "nodes": nodes, "edges": edges}
    return RouteMap.parse(values, str(folder))


def _rows(path: Path, columns: tuple[str, ...]) -> list[tuple[str, list[float]]]:
    """Each line's place and first numbers. Headings, blank lines and further columns are left."""
    try:
        lines = path.read_text("utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. A map needs that file.") from None
    # Where decimals take a comma, spreadsheets part the cells with semicolons.
    delimiter = next((mark for mark in ";\t" if mark in "".join(lines[:1])), ",")
    rows: list[tuple[str, list[float]]] = []
    for number, line in enumerate(lines, 1):
        cells = next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
        values = [_number(cell) for cell in cells[: len(columns)]]
        if len(values) == len(columns) and all(map(math.isfinite, values)):
            rows.append((f"{path}, line {number}", values))
        elif "".join(cells).strip() and (rows or any(map(math.isfinite, values))):
            raise InputError(
                f"{path}, line {number}: expected numbers for {', '.join(columns)}, but found "
                f"{line!r:.60}. Correct it, and save the file as CSV in UTF-8."
            )
    if not rows:
        raise InputError(f"{path} has no lines of {', '.join(columns)}. Save it as CSV in UTF-8.")
    return rows


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _node(number: float, where: str) -> int:
    if not number.is_integer():
        raise InputError(f"{where}: {number:g} is no node id. Ids are whole numbers.")
    return int(number)
