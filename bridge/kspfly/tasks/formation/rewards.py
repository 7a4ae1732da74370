"""The reward pays for slot error, time, separation and effort. It says nothing of the way there."""

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.station_keeping.picture import (
    COLLISION,
    COMFORT,
    THREATS,
    Picture,
    moved,
    nearest_share,
)
from kspfly.flight.vectors import dot, length, load, subtract
from kspfly.numerics.arrays import Array, Floats, Mask, Numbers
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.formation.slots import IN_SLOT, LOST
from kspfly.tasks.scaling import closeness_of_each

TERMS = ("slot", "time", "separation", "danger", "collision", "effort")
_FINE = 2.0  # m


class Separation:
    """How near the aircraft have come since it was made, also between two readings.

    Arrays are (worlds, aircraft).
    """

    def __init__(self, present: Mask) -> None:
        self._present = present
        self.nearest = np.full(present.shape, LOST)  # m from any other
        # Each other aircraft adds from 0 at COMFORT to 1 at COLLISION, for a whole step.
        self.crowding = np.zeros(present.shape)

    def add(self, earlier: Floats, later: Floats, share: float) -> None:
        """All have moved between these positions, in a `share` of a step."""
        _add_passes(earlier, later, share, self._present, self.nearest, self.crowding)


@kernel
def _add_passes(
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


@inlined
def danger(distance: Numbers, seconds: Numbers) -> Numbers:
    """Of a near miss that is coming. Squared, so that edging past is cheap, or a wingman would
    wait for ever behind a teammate.
    """
    return np.maximum(1 - distance / COMFORT, 0.0) ** 2 / (1 + seconds / 4)


def reward_terms(
    picture: Picture, actions: Floats, earlier: Floats, crowding: Floats, collided: Mask
) -> Floats:
    """(worlds, wingmen, len(TERMS)). `earlier` holds the actions of the step before."""
    terms = np.empty((*collided.shape, len(TERMS)))
    _reward(picture.views, actions, earlier, crowding, np.ascontiguousarray(collided), terms)
    return terms


@kernel
def _reward(
    views: Array, actions: Floats, earlier: Floats, crowding: Floats, collided: Mask, terms: Floats
) -> None:
    for world in range(len(terms)):
        for row in range(terms.shape[1]):
            view, own = views[world, row], terms[world, row]
            error = view["error"]
            distance = length(error)
            # Each axis counts too, so that one large error does not hide progress in the others.
            whole, ahead, right, up = closeness_of_each(
                (
                    (distance, _FINE, LOST),
                    (error[0], _FINE, LOST),
                    (error[1], _FINE, LOST),
                    (error[2], _FINE, LOST),
                )
            )
            own[0] = whole / 2 + (ahead + right + up) / 6
            own[1] = -clipped(distance / IN_SLOT - 0.5, 0.0, 1.0)
            own[2] = -crowding[world, row]
            own[3] = 0.0
            for rank in range(THREATS):
                own[3] -= danger(view["threat_distance"][rank], view["threat_seconds"][rank])
            own[4] = -1.0 * collided[world, row]
            # The change counts too, or a policy learns to saw at the throttle.
            action = load(actions[world, row, -3:])
            change = subtract(action, load(earlier[world, row, -3:]))
            own[5] = -(dot(action, action) + dot(change, change)) / 3
