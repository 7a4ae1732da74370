"""The sticks and throttle on which an aircraft would fly level by itself, as its flight shows."""

import numpy as np

from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import COLUMN, FIELDS, Telemetry
from kspfly.numerics.arrays import Floats

# Each three times over. The quick one follows levelling off, and the slow one averages out a policy
# that keeps moving its sticks.
_SMOOTHING_SECONDS = np.array([0.6, 4.0])
_LEVEL = {"roll": 15.0, "pitch": 25.0, "pitch_rate": 0.5}  # the most, smoothed: degrees, seconds
# Nothing rights an aircraft that keeps rolling, so the roll stick must be known very well.
# Its error is counted as the degrees a second at which the aircraft would roll.
_SURE, _USELESS, _AGEING = 0.03, 0.5, 0.01  # the last for each second
_WINGS_LEVEL = 2.0  # degrees
# A pitch stick that pulls more than this, in m/s², sets off a swing of over 100 m in height.
_MOST_PULL = 0.04
_ROLL, _CLIMB = COLUMN["roll"], COLUMN["vertical_speed"]
_SPARE_THRUST = 1.05  # so that it drifts up, not down


class LevelTrim:
    def __init__(self) -> None:
        self.sticks: list[float | None] = [None] * 3  # pitch, roll and yaw, once it has shown them
        self.throttle: float | None = None
        self._means = np.zeros((3, 2, len(FIELDS)))  # each smooths the one before; quick, slow
        self._seconds, self._error, self._pull = 0.0, _USELESS, np.inf

    @property
    def sure(self) -> bool:
        """Whether the sticks are as good as they get."""
        return self._error < _SURE and self._pull < _MOST_PULL

    def observe(self, dt: float, telemetry: Floats) -> None:
        """After a step in the air, with its telemetry, (fields,)."""
        self._seconds += dt
        self._error = min(self._error + _AGEING * dt, _USELESS)
        share = np.minimum(dt / np.minimum(self._seconds, _SMOOTHING_SECONDS), 1.0)[:, None]
        for mean in self._means:
            mean += share * (telemetry - mean)
            telemetry = mean
        # Their rates of change, (2, quick and slow, fields), of which the second is the later.
        rates = np.diff(-self._means, axis=0) / _SMOOTHING_SECONDS[:, None]
        now, settled = Telemetry(telemetry[0]), self._seconds > 3 * _SMOOTHING_SECONDS
        if not (settled[0] and all(abs(now[name]) < most for name, most in _LEVEL.items())):
            return
        pulls = rates[:, 0, _CLIMB]
        self._pull = np.abs(pulls).max()
        load = 1 + np.clip(pulls[1] / STANDARD_GRAVITY, -0.3, 0.3)
        self.sticks[0] = float(now["stick_pitch"] / load)
        # The lever itself swings about, to hurry the jets.
        needed = _SPARE_THRUST * now["spool"] * now["drag"] / max(float(now["thrust"]), 1.0)
        self.throttle = min(float(needed), 1.0)
        # From the bank, for the rate that is read at a step's end is not that step's mean.
        errors = [1 / 3, 1] @ np.abs(rates[..., _ROLL])
        usable = settled & (np.abs(telemetry[:, _ROLL]) < _WINGS_LEVEL)
        slow = int(usable[1] and errors[1] < _SURE)
        if usable[slow] and (slow or errors[0] < self._error):
            self.sticks[1:] = Telemetry(telemetry[slow]).controls[2:].tolist()
            self._error = errors[slow]
