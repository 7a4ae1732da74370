"""How near the aircraft come to one another, also between two readings."""

import numpy as np

from kspfly.flight.station_keeping.picture import COLLISION, COMFORT, moved, nearest_share
from kspfly.flight.vectors import length
from kspfly.numerics.arrays import Floats, Mask
from kspfly.numerics.compiler import kernel
from kspfly.tasks.formation.slots import LOST


class Separation:
    """Since it was made. Arrays are (worlds, aircraft)."""

    def __init__(self, present: Mask) -> None:
        self._present = present
        self.nearest = np.full(present.shape, LOST)  # m from any other
        # Each other aircraft adds from 0 at COMFORT to 1 at COLLISION, for a whole step.
        self.crowding = np.zeros(present.shape)

    def add(self, earlier: Floats, later: Floats, share: float) -> None:
        """All have moved between these positions, in a `share` of a step."""
        _add(earlier, later, share, self._present, self.nearest, self.crowding)


@kernel
def _add(
    earlier: Floats, later: Floats, share: float, present: Mask, nearest: Floats, crowding: Floats
) -> None:
    for world in range(len(present)):
        for one in range(present.shape[1]):
            for other in range(one if present[world, one] else 0):
                if present[world, other]:
                    gap = moved(earlier[world, one], -1.0, earlier[world, other])
                    change = moved(moved(later[world, one], -1.0, later[world, other]), -1.0, gap)
                    least = moved(gap, nearest_share(gap, change), change)
                    distance = length(least)
                    depth = max(COMFORT - distance, 0.0) * (1 / (COMFORT - COLLISION))
                    for row in (one, other):
                        nearest[world, row] = min(nearest[world, row], distance)
                        crowding[world, row] += share * depth * depth
