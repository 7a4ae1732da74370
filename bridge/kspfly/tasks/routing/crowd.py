"""Who is near whom, without comparing every pair. A set of drones is the bits of one integer."""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe import numbers

from kspfly.numerics.arrays import Array
from kspfly.numerics.compiler import inlined
from kspfly.tasks.routing.atlas import Atlas

leading_zeros: Any = numbers.leading_zeros  # numba's own annotations do not fit their use
trailing_zeros: Any = numbers.trailing_zeros

MAX_DRONES = 64
_BANDS = 64  # they repeat across a larger map


class Crowd(NamedTuple):
    """Working memory, for one world at a time."""

    bands: Array  # (2, _BANDS): the drones in each strip of the map, across and along
    bound_for: Array  # (nodes,): those that are on a node, or on their way to it
    near: Array  # (drones,): the others within reach of each

    @staticmethod
    def empty(drones: int, nodes: int) -> "Crowd":
        return Crowd(*(np.zeros(shape, np.int64) for shape in ((2, _BANDS), nodes, drones)))


@inlined
def first_of(members: int) -> tuple[int, int]:
    """The lowest member of a set that has any, and the rest."""
    first: int = trailing_zeros(members)
    return first, members ^ (1 << first)


@inlined
def gather(atlas: Atlas, drones: Array, reach: float, crowd: Crowd) -> None:
    """Fill the crowd. `disperse` must follow, before the drones move."""
    for index in range(len(drones)):
        here = atlas.points[drones[index]["point"]]
        column, row = _bands_of(here, reach)
        others = _around(crowd.bands[0], column) & _around(crowd.bands[1], row)
        crowd.near[index] = 0
        while others:
            other, others = first_of(others)
            there = atlas.points[drones[other]["point"]]
            if (there["x"] - here["x"]) ** 2 + (there["y"] - here["y"]) ** 2 < reach**2:
                crowd.near[index] |= 1 << other
                crowd.near[other] |= 1 << index
        crowd.bands[0, column] |= 1 << index
        crowd.bands[1, row] |= 1 << index
        crowd.bound_for[here["target"]] |= 1 << index


@inlined
def disperse(atlas: Atlas, drones: Array, reach: float, crowd: Crowd) -> None:
    for drone in drones:
        here = atlas.points[drone["point"]]
        column, row = _bands_of(here, reach)
        crowd.bands[0, column] = crowd.bands[1, row] = crowd.bound_for[here["target"]] = 0


@inlined
def _bands_of(point: Any, width: float) -> tuple[int, int]:
    return math.floor(point["x"] / width) % _BANDS, math.floor(point["y"] / width) % _BANDS


@inlined
def _around(bands: Array, band: int) -> int:
    return bands[(band - 1) % _BANDS] | bands[band] | bands[(band + 1) % _BANDS]
