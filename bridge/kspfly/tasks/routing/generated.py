"""The built-in maps, which their names determine."""

import re
from functools import lru_cache

import numpy as np

from kspfly.errors import InputError
from kspfly.numerics.arrays import Floats
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.routing.maps import RouteMap

MIXED, VARIED = SETS = "mixed", "varied"  # each episode draws one map of a set
NAME = re.compile(r"grid_([2-9]|1\d)x([2-9]|1\d)|random_([6-9]|[1-9]\d|1\d\d)|mixed|varied")
_MIXED_GRIDS = [(3, 3)] * 18 + [(4, 3)] * 4 + [(4, 4)] * 4 + [(5, 4)] * 4
_MIXED_TOWNS = [14 + index % 21 for index in range(126)]  # nodes
_VARIED_GRIDS = [(3, 2), (5, 2), (7, 2), (7, 3), (6, 4), *[(3, 3), (4, 3), (4, 4), (5, 4)] * 2] * 14
_VARIED_TOWNS = [9 + index % 26 for index in range(208)]


class _Draws:
    """Our own generator, so that no library's release changes a map."""

    def __init__(self, seed: int) -> None:
        self._random, self._all = WorldRandom(1), np.ones(1, bool)
        self._random.seed(self._all, np.array([seed], np.uint64))

    def __call__(self, low: float, high: float, *shape: int) -> Floats:
        return self._random.uniform(self._all, low, high, shape)[0]


@lru_cache(maxsize=16)
def built_in(name: str) -> tuple[RouteMap, ...]:
    if not (found := NAME.fullmatch(name)):
        raise InputError(
            f"There is no built-in map '{name:.60}'. Use grid_WxH (2 to 19 each way), random_N "
            "(6 to 199 nodes), mixed or varied, or name a folder with node.csv and edge.csv."
        )
    if name in SETS:
        mixed = name == MIXED
        draw = _Draws(0 if mixed else 1)
        grids = [_grid(name, *shape, draw) for shape in (_MIXED_GRIDS if mixed else _VARIED_GRIDS)]
        towns = [_streets(name, size, draw) for size in (_MIXED_TOWNS if mixed else _VARIED_TOWNS)]
        return (*grids, *towns)
    if found[3]:
        return (_streets(name, int(found[3]), _Draws(int(found[3]))),)
    width, height = int(found[1]), int(found[2])
    return (_grid(name, width, height, _Draws(1000 * width + height)),)


def room_on(name: str) -> list[int]:
    """The most drones that each map of a set is given."""
    crowded = len(_VARIED_GRIDS) if name == VARIED else 0
    sizes = [len(each.nodes) for each in built_in(name)]
    return [size * 2 // 3 if index < crowded else size // 2 for index, size in enumerate(sizes)]


def _grid(name: str, width: int, height: int, draw: _Draws) -> RouteMap:
    """Crossings about 20 apart, each a little out of line."""
    count = width * height
    rows, columns = np.divmod(np.arange(count), width)
    places = 20.0 * np.column_stack([columns, rows]) + draw(0, 10, count, 2)
    across = [(node, node + 1) for node in range(count) if (node + 1) % width]
    up = [(node, node + width) for node in range(count - width)]
    return RouteMap(name=name, nodes=places.round(2).tolist(), edges=across + up)


def _streets(name: str, count: int, draw: _Draws) -> RouteMap:
    """A town: scattered crossings of two to four streets, which cross nowhere else."""
    side, stretch = draw(40, 64) * count**0.5, draw(1.0, 1.35)
    places = np.empty((0, 2))
    for place in draw(0, side, 20 * count, 2) * [stretch, 1 / stretch]:
        if len(places) < count and (np.linalg.norm(places - place, axis=1) > 18).all():
            places = np.vstack([places, place])
    squares = ((places[:, None] - places) ** 2).sum(axis=-1)
    # Gabriel's graph: two nodes are joined if no other lies in the circle between them.
    joined = ((squares[:, None] + squares).min(axis=-1) >= squares) & (squares > 0)
    edges, wanted = np.argwhere(np.triu(joined)), count * draw(1.15, 1.55)
    for one, other in edges[draw(0, 1, len(edges)).argsort()]:
        degrees = joined[[one, other]].sum(axis=1)
        if degrees.min() > 2 and (joined.sum() > 2 * wanted or degrees.max() > 4):
            joined[one, other] = joined[other, one] = False
            reached = np.arange(count) == one
            while not reached[other] and (joined @ reached > reached).any():
                reached |= joined @ reached
            joined[one, other] = joined[other, one] = not reached[other]
    edges = np.argwhere(np.triu(joined))
    return RouteMap(name=name, nodes=places.round(2).tolist(), edges=edges.tolist())
