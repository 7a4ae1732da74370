"""The sticks and throttle on which an aircraft would fly level by itself, as its flight shows."""

import numpy as np

from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import COLUMN, FIELDS, Telemetry
from kspfly.numerics.arrays import Floats

_SMOOTHING_SECONDS = 0.6  # three times over, so that a pilot's dithering averages out
_LEVEL = {"roll": 15.0, "pitch": 25.0, "pitch_rate": 0.5}  # the most, smoothed: degrees, seconds
# Nothing rights an aircraft that keeps rolling, so the roll stick must be known very well.
# Its error is counted as the degrees a second at which the aircraft would roll.
_SURE, _USELESS, _AGEING = 0.03, 0.5, 0.01  # the last for each second
_MOST_BANK = 2.0  # degrees
# A pitch stick that pulls more than this, in m/s², sets off a swing of over 100 m in height.
_MOST_PULL = 0.04
_ROLL, _CLIMB = COLUMN["roll"], COLUMN["vertical_speed"]
_SPARE_THRUST = 1.05  # so that it drifts up, not down


class LevelTrim:
    def __init__(self) -> None:
        self.sticks: list[float | None] = [None] * 3  # pitch, roll and yaw, once it has shown them
        self.throttle: float | None = None
        self._means = np.zeros((3, len(FIELDS)))  # each smooths the one before
        self._seconds, self._error, self._pull = 0.0, _USELESS, np.inf

    @property
    def sure(self) -> bool:
        """Whether the sticks are as good as they get."""
        return self._error < _SURE and self._pull < _MOST_PULL

    def observe(self, dt: float, telemetry: Floats) -> None:
        """After a step in the air, with its telemetry, (fields,)."""
        self._seconds += dt
        self._error = min(self._error + _AGEING * dt, _USELESS)
        share = min(dt / min(self._seconds, _SMOOTHING_SECONDS), 1.0)
        for mean in self._means:
            mean += share * (telemetry - mean)
            telemetry = mean
        now = Telemetry(telemetry)
        level = all(abs(now[name]) < most for name, most in _LEVEL.items())
        if self._seconds < 3 * _SMOOTHING_SECONDS or not level:
            return
        _, pitch, roll, yaw = now.controls.tolist()
        pulls = np.diff(-self._means[:, _CLIMB]) / _SMOOTHING_SECONDS
        self._pull = np.abs(pulls).max()
        self.sticks[0] = pitch / float(1 + np.clip(pulls[1] / STANDARD_GRAVITY, -0.3, 0.3))
        # The lever itself swings about, to hurry the jets.
        needed = _SPARE_THRUST * now["spool"] * now["drag"] / max(float(now["thrust"]), 1.0)
        self.throttle = min(float(needed), 1.0)
        # From the bank, for the rate that is read at a step's end is not that step's mean.
        earlier, later = np.abs(np.diff(self._means[:, _ROLL])) / _SMOOTHING_SECONDS
        if abs(now["roll"]) < _MOST_BANK and (error := later + earlier / 3) < self._error:
            self.sticks[1:], self._error = [roll, yaw], error
