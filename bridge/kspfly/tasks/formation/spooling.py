"""How quickly each wingman's engines follow the lever, found from how they have been doing so.

That differs tenfold between jets, and a pilot who takes a slow one for a quick one sways back and
forth for ever. It is the slope of the spool's change against its distance from the lever.
"""

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.relative import rows_of
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.numerics.arrays import Floats, Mask
from kspfly.numerics.compiler import kernel

_GUESS, _GUESS_WEIGHT = 0.2, 1e-4  # 1/s, and the sum of squares that it counts for
_KEPT = 0.99  # of the sums, at each step that adds to them


class Spooling:
    def __init__(self, worlds: int, wingmen: int) -> None:
        self.rates = np.full((worlds, wingmen, 2), _GUESS)  # 1/s, up and down
        self._sums = np.zeros((worlds, wingmen, 2, 2))

    def restart(self, mask: Mask) -> None:
        self.rates[mask], self._sums[mask] = _GUESS, 0.0

    def watch(self, before: Telemetry, now: Telemetry) -> None:
        _watch(rows_of(before), rows_of(now), self._sums, self.rates)


@kernel
def _watch(earlier: Floats, telemetry: Floats, sums: Floats, rates: Floats) -> None:
    for world in range(len(rates)):
        for row in range(rates.shape[1]):
            before, now = reading(earlier[world, row]), reading(telemetry[world, row])
            gap = (now["throttle"] + before["throttle"] - now["spool"] - before["spool"]) / 2
            way, seconds = int(gap < 0), now["time"] - before["time"]
            own = sums[world, row, way]
            own[0] = _KEPT * own[0] + gap * (now["spool"] - before["spool"])
            own[1] = _KEPT * own[1] + gap * gap * seconds
            rate = (own[0] + _GUESS_WEIGHT * _GUESS) / (own[1] + _GUESS_WEIGHT)
            rates[world, row, way] = clipped(rate, 0.02, 2.0)
