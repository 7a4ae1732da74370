"""Maps as tables. Each way along an edge is a fixed chain of points, so a drone is one index."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kspfly.numerics.arrays import Array
from kspfly.numerics.compiler import sliced
from kspfly.tasks.routing.maps import SPEED, RouteMap

# On a node, `source` and `target` are that node, and `remaining` is 0.
POINT = np.dtype(
    [
        *(("x", "f8"), ("y", "f8")),
        ("fraction", "f8"),  # of the edge, as the official observation has it
        *(("source", "i4"), ("target", "i4")),
        ("remaining", "i4"),  # steps to the target
        ("next", "i4"),  # point
    ]
)
# Rounding can make an edge a step longer one way than the other.
ARC = np.dtype([(name, "i4") for name in ("source", "target", "steps", "steps_back", "entry")])


class Atlas(NamedTuple):
    points: Array  # POINT; each map's begin with its nodes
    arcs: Array  # ARC, by map and source
    first_point: Array  # (maps + 1,)
    first_arc: Array  # (maps, the most nodes + 1)
    mainland: Array  # (maps, the most nodes): the nodes of the largest connected part, then -1


def atlas_of(maps: Sequence[RouteMap]) -> Atlas:
    most = max(len(each.nodes) for each in maps)
    points: list[tuple[float, ...]] = []
    arcs: list[tuple[int, ...]] = []
    first_point, first_arc, mainland = [], [], np.full((len(maps), most), -1)
    for index, each in enumerate(maps):
        first_point.append(base := len(points))
        points += [(*place, 1, node, node, 0, base + node) for node, place in enumerate(each.nodes)]
        ways = sorted({way for edge in each.edges for way in (edge, edge[::-1])})
        first_arc.append(len(arcs) + np.searchsorted([way[0] for way in ways], range(most + 1)))
        chains = {way: _chain(each.nodes[way[0]], each.nodes[way[1]]) for way in ways}
        for (source, target), chain in chains.items():
            order = [*range(len(points), len(points) + len(chain)), base + target]
            arcs.append((source, target, len(order), len(chains[target, source]) + 1, order[0]))
            for rank, point in enumerate(chain):
                points.append((*point, source, target, len(chain) - rank, order[rank + 1]))
        parts = parts_of(each)
        largest = np.flatnonzero(parts == np.bincount(parts).argmax())
        mainland[index, : len(largest)] = largest
    starts = np.array([*first_point, len(points)]), np.array(first_arc)
    return Atlas(np.array(points, POINT), np.array(arcs, ARC), *starts, mainland)


def parts_of(route_map: RouteMap) -> Array:
    """(nodes,): equal numbers for nodes that are connected."""
    parts = np.arange(len(route_map.nodes))
    for one, other in route_map.edges:
        parts[parts == parts[one]] = parts[other]
    return parts


def _chain(start: tuple[float, float], end: tuple[float, float]) -> list[tuple[float, ...]]:
    """The x, y and fraction of each stop between two nodes, rounded as the benchmark does."""
    x, y = start
    chain: list[tuple[float, ...]] = []
    while (ahead := math.sqrt((end[0] - x) ** 2 + (end[1] - y) ** 2)) > SPEED:
        x, y = _round(x + SPEED * (end[0] - x) / ahead), _round(y + SPEED * (end[1] - y) / ahead)
        behind = math.dist(start, (x, y))
        chain.append((x, y, _round(behind / (behind + ahead))))
    return chain


def _round(value: float) -> float:
    """NumPy's way, which the benchmark's numbers take, and not Python's."""
    return round(value * 100) / 100


@sliced
def exits_of(atlas: Atlas, map_index: int, node: int) -> Array:
    return atlas.arcs[atlas.first_arc[map_index, node] : atlas.first_arc[map_index, node + 1]]
