"""Wingmen whose aircraft cannot match the lead's speed. They say so, and fly on."""

import numpy as np

from kspfly.flight.relative import rows_of
from kspfly.flight.station_keeping.picture import Picture
from kspfly.flight.telemetry import reading
from kspfly.flight.vectors import length
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import kernel
from kspfly.tasks.formation.slots import IN_SLOT

STRAGGLING = "straggling"  # the detail, (worlds, wingmen): an index into REPORTS
REPORTS = (
    "is back in its slot",
    "cannot keep up at full throttle, and will rejoin when it can",
    "cannot slow down enough, and will rejoin when it can",
)
_ASTRAY = 60.0  # m behind or ahead of the slot
_SECONDS = (0.0, 8.0, 15.0)  # before each report; engines are slow, and there is no airbrake
_NEAR_STALL = 11.0  # degrees of attack


class Stragglers:
    def __init__(self, worlds: int, wingmen: int) -> None:
        self.states = np.zeros((worlds, wingmen), np.int8)
        self._seconds = np.zeros((worlds, wingmen))

    def restart(self, mask: Mask) -> None:
        self.states = np.where(mask[:, None], np.int8(0), self.states)
        self._seconds[mask] = 0.0

    def watch(self, picture: Picture, dt: Floats) -> None:
        self.states = self.states.copy()
        _watch(picture.views, rows_of(picture.now), dt, self._seconds, self.states)


@kernel
def _watch(views: Array, telemetry: Floats, dt: Floats, seconds: Floats, states: Array) -> None:
    for world in range(len(states)):
        for row in range(states.shape[1]):
            view, own = views[world, row], reading(telemetry[world, row])
            ahead, gaining = view["error"][0], view["velocity"][0]
            slowest = own["throttle"] < 0.05 or own["angle_of_attack"] > _NEAR_STALL
            trouble = 0
            if ahead < -_ASTRAY and gaining < 0 and own["throttle"] > 0.9:
                trouble = 1
            elif ahead > _ASTRAY and gaining > 0 and slowest:
                trouble = 2
            seconds[world, row] = seconds[world, row] + dt[world] if trouble else 0.0
            if trouble and seconds[world, row] >= _SECONDS[trouble]:
                states[world, row] = trouble
            elif length(view["error"]) < 2 * IN_SLOT:
                states[world, row] = 0
