"""How hard the sticks turn an aircraft: the game's estimate, raised if the flight belies it."""

from collections.abc import Sequence

import numpy as np

from kspfly.numerics.arrays import Floats

Torques = Sequence[Sequence[float]]

_WINDOW = 8  # steps
_MOST_DELAY = 2  # steps from a move of the stick to its effect
_TELLING_MOVE = 0.03  # of stick in a step, RMS; smaller moves drown in the airframe's flexing
_LEAST_CORRELATION = 0.7  # below it, something other than the stick is turning the aircraft
_TOLERATED = (0.3, 1.6)  # response over that expected; surfaces lag, so less is normal
_MOST_AT_ONCE = 2.0  # an oscillation resonates, and so overstates what is missing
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
        self.estimated: Floats = np.ones(3)
        self._scale = np.ones(3)
        self._recent: list[Floats] = []

    @property
    def value(self) -> Floats:
        return np.maximum(self.estimated, 0.05) * self._scale

    def interrupt(self) -> None:
        """The next step does not follow from the last."""
        self._recent.clear()

    def observe(self, dt: float, sticks: Floats, rates: Floats) -> None:
        """After a step under `sticks`; `rates` are in degrees a second."""
        self._recent.append(np.array([dt, *sticks, *rates]))
        if len(self._recent) < _WINDOW + _MOST_DELAY + 2:
            return
        steps = np.array(self._recent)
        self.interrupt()
        accelerations = np.radians(np.diff(steps[:, 4:], axis=0)) / steps[1:, :1]
        # Changes, because they are blind to trim.
        moves, effects = np.diff(steps[1:, 1:4], axis=0), np.diff(accelerations, axis=0)
        moves = moves[:_WINDOW]
        moved, felt = _rms(moves), _rms(effects)
        if moved.max() < _TELLING_MOVE:
            return
        later = (effects[delay : delay + _WINDOW] for delay in range(_MOST_DELAY + 1))
        matches = [(moves * one).mean(axis=0) / (moved * _rms(one) + 1e-12) for one in later]
        telling = (moved > _TELLING_MOVE) & (np.max(matches, axis=0) > _LEAST_CORRELATION)
        ratio = felt / (self.value * np.maximum(moved, _TELLING_MOVE))
        wrong = telling & ((ratio < _TOLERATED[0]) | (ratio > _TOLERATED[1]))
        change = np.where(wrong, np.clip(ratio, 1 / _MOST_AT_ONCE, _MOST_AT_ONCE), 1.0)
        self._scale = np.clip(self._scale * change, 1.0, _MOST_RAISED)


def _rms(rows: Floats) -> Floats:
    return np.sqrt(np.square(rows).mean(axis=0))
