"""What each wingman remembers of its flight, since a policy has no memory of its own."""

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.relative import rows_of
from kspfly.flight.station_keeping.picture import Picture
from kspfly.flight.telemetry import Reading, Telemetry, reading
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel

_ERROR_SECONDS, _ACTION_SECONDS = 12.0, 2.5  # of the running means
_WIDEST = 4.0  # m of slot error; more would linger long after a wingman has joined
_GUESS, _GUESS_WEIGHT = 0.2, 1e-4  # 1/s of spool rate, and the sum of squares that it counts for
_KEPT = 0.99  # of those sums, at each step that adds to them


class Memory:
    def __init__(self, worlds: int, wingmen: int) -> None:
        # Of the error ahead, right and up, as a share of _WIDEST, and then of three actions.
        self.trends = np.zeros((worlds, wingmen, 6))
        self.spool_rates = np.full((worlds, wingmen, 2), _GUESS)  # 1/s, up and down
        self._sums = np.zeros((worlds, wingmen, 2, 2))

    def restart(self, mask: Mask) -> None:
        self.trends[mask], self.spool_rates[mask], self._sums[mask] = 0.0, _GUESS, 0.0

    def watch(self, picture: Picture, before: Telemetry, actions: Floats, dt: Floats) -> None:
        flight = picture.views, rows_of(before), rows_of(picture.now), actions, dt
        _watch(*flight, self.trends, self._sums, self.spool_rates)


@kernel
def _watch(
    views: Array,
    earlier: Floats,
    telemetry: Floats,
    actions: Floats,
    dt: Floats,
    trends: Floats,
    sums: Floats,
    rates: Floats,
) -> None:
    for world in range(len(trends)):
        for row in range(trends.shape[1]):
            error = views[world, row]["error"]
            _note_trends(trends[world, row], error, actions[world, row], dt[world])
            before, now = reading(earlier[world, row]), reading(telemetry[world, row])
            _note_spool_rate(rates[world, row], sums[world, row], before, now)


@inlined
def _note_trends(means: Floats, error: Floats, action: Floats, dt: float) -> None:
    """They tell a steady offset from a passing one, and what a slow aircraft has yet to answer."""
    slow, quick = dt / (dt + _ERROR_SECONDS), dt / (dt + _ACTION_SECONDS)
    for axis in range(3):
        means[axis] += slow * (clipped(error[axis] / _WIDEST, -1.0, 1.0) - means[axis])
        means[3 + axis] += quick * (action[axis] - means[3 + axis])


@inlined
def _note_spool_rate(rates: Floats, sums: Floats, before: Reading, now: Reading) -> None:
    """The slope of the spool's change against its distance from the lever.

    It differs tenfold between jets, and a pilot who takes a slow one for a quick one sways back and
    forth for ever.
    """
    gap = (now["throttle"] + before["throttle"] - now["spool"] - before["spool"]) / 2
    way, seconds = int(gap < 0), now["time"] - before["time"]
    own = sums[way]
    own[0] = _KEPT * own[0] + gap * (now["spool"] - before["spool"])
    own[1] = _KEPT * own[1] + gap * gap * seconds
    rates[way] = clipped((own[0] + _GUESS_WEIGHT * _GUESS) / (own[1] + _GUESS_WEIGHT), 0.02, 2.0)
