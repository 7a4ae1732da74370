"""How hard the sticks turn an aircraft: the game's estimate, raised if the flight belies it."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from kspfly.arrays import Floats

Torques = Sequence[Sequence[float]]

_WINDOW = 12  # steps
_TELLING_MOVE = 0.03  # of stick in a step, RMS; smaller moves drown in the airframe's flexing
_TOLERATED = 1.3  # the autopilot does not mind this much more response than it expects
_MOST_RAISED = 100.0


def estimate(inertia: Sequence[float], wheels: Torques, surfaces: Torques) -> Floats:
    """(3,) rad/s² about the pitch, roll and yaw axes, from kg m² and N m.

    The game signs each kind of torque its own way, and 0.5.4's total lets them cancel. So
    the kinds are read apart, and only their sizes count.
    """
    torque = np.abs(wheels).mean(axis=0) + np.abs(surfaces).mean(axis=0)
    return np.nan_to_num(torque / np.maximum(inertia, 1.0), posinf=0.0)


class Authority:
    """The stock game's figure for control surfaces can be far off. Too high only makes the
    autopilot slow, but too low makes it oscillate, and that shows how much is missing.
    """

    def __init__(self) -> None:
        self.estimated = np.ones(3)
        self._scale = np.ones(3)
        self._recent: deque[Floats] = deque(maxlen=_WINDOW + 2)

    @property
    def value(self) -> Floats:
        return np.maximum(self.estimated, 0.05) * self._scale

    def interrupt(self) -> None:
        """The next step does not follow from the last."""
        self._recent.clear()

    def observe(self, dt: float, sticks: Sequence[float], rates: Sequence[float]) -> None:
        """After a step under `sticks`; `rates` are in degrees a second."""
        self._recent.append(np.array([dt, *sticks, *rates]))
        if len(self._recent) < _WINDOW + 2:
            return
        steps = np.array(self._recent)
        self.interrupt()
        accelerations = np.radians(np.diff(steps[:, 4:], axis=0)) / steps[1:, :1]
        # Sizes of changes are blind to trim and to delay.
        moved, felt = (_rms(np.diff(rows, axis=0)) for rows in (steps[1:, 1:4], accelerations))
        shortfall = felt / (self.value * np.maximum(moved, _TELLING_MOVE))
        raised = (moved > _TELLING_MOVE) & (shortfall > _TOLERATED)
        self._scale = np.minimum(self._scale * np.where(raised, shortfall, 1.0), _MOST_RAISED)


def _rms(rows: Floats) -> Floats:
    return np.sqrt(np.square(rows).mean(axis=0))
