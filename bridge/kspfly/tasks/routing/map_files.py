"""A map as the two CSV files in which people keep it."""

import math
from pathlib import Path

import numpy as np

from kspfly.errors import InputError
from kspfly.tasks.routing.maps import MAX_POINTS, SPEED, RouteMap
from kspfly.tasks.routing.tables import read_table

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


def read_map(folder: Path) -> RouteMap:
    """From `node.csv` (id, x, y) and `edge.csv` (from, to)."""
    if not folder.is_dir():
        raise InputError(f"There is no map folder {folder}. Give one with node.csv and edge.csv.")
    node_file, edge_file = folder / "node.csv", folder / "edge.csv"
    places: dict[int, list[float]] = {}
    for where, (number, *place) in read_table(node_file, _NODES):
        if (node := _node(number, where)) in places:
            raise InputError(f"{where}: node {node} is a duplicate. Give each node its own id.")
        places[node] = place
    for node in sorted(set(range(len(places))) - places.keys())[:1]:
        raise InputError(f"{node_file} has no node {node}. Number the nodes from 0, without gaps.")
    edges = []
    for where, ends in read_table(edge_file, _EDGES):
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
