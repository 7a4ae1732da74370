"""Running means of each wingman's slot error and actions, since a policy has no memory.

Without them it cannot tell a steady offset from a passing one, nor what it has already asked of an
aircraft that is slow to answer.
"""

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import kernel

_ERROR_SECONDS, _ACTION_SECONDS = 12.0, 2.5
_WIDEST = 4.0  # m; more would linger long after a wingman has joined


class Trends:
    def __init__(self, worlds: int, wingmen: int) -> None:
        # Of the error ahead, right and up, as a share of _WIDEST, and then of three actions.
        self.means = np.zeros((worlds, wingmen, 6))

    def restart(self, mask: Mask) -> None:
        self.means[mask] = 0.0

    def watch(self, views: Array, actions: Floats, dt: Floats) -> None:
        _watch(views, actions, dt, self.means)


@kernel
def _watch(views: Array, actions: Floats, dt: Floats, means: Floats) -> None:
    for world in range(len(means)):
        slow, quick = (
            dt[world] / (dt[world] + _ERROR_SECONDS),
            dt[world] / (dt[world] + _ACTION_SECONDS),
        )
        for row in range(means.shape[1]):
            own = means[world, row]
            for axis in range(3):
                error = clipped(views[world, row]["error"][axis] / _WIDEST, -1.0, 1.0)
                own[axis] += slow * (error - own[axis])
                own[3 + axis] += quick * (actions[world, row, axis] - own[3 + axis])
