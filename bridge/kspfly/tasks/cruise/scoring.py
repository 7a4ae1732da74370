"""How well a flight held its band."""

import numpy as np

from kspfly.arrays import Floats, Mask
from kspfly.tasks.cruise.situation import Situation
from kspfly.tasks.spec import Score

BAND = np.array([10.0, 0.01, 2.0, 5.0])  # m, Mach, degrees of roll, degrees of heading

SCORES = (
    Score("crashes", "sum"),
    Score("cut_off", "sum"),
    Score("in_band", "mean", "share"),
    Score("worst_in_band", "min", "share"),
    Score("altitude_rms", "mean", "m"),
    Score("mach_rms"),
    Score("roll_rms", "mean", "deg"),
    Score("heading_rms", "mean", "deg"),
)


def _errors(now: Situation) -> Floats:
    """(worlds, 4), in the order of BAND."""
    errors = [now.altitude_error, now.mach_error, now.telemetry["roll"], now.heading_error]
    return np.abs(np.concatenate(errors, axis=1))


class Scorecard:
    """Sums over the time after `settle_seconds`. Time lost to an early ending is out of band."""

    def __init__(self, worlds: int, settle_seconds: float, episode_seconds: float) -> None:
        self._settle = settle_seconds if episode_seconds > settle_seconds else episode_seconds / 2
        self._full_seconds = episode_seconds - self._settle
        self._seconds = np.zeros(worlds)
        self._in_band = np.zeros(worlds)
        self._squares = np.zeros((worlds, 4))

    def restart(self, mask: Mask) -> None:
        self._seconds[mask] = self._in_band[mask] = self._squares[mask] = 0.0

    def add(self, now: Situation, elapsed: Floats, dt: Floats) -> None:
        errors = _errors(now)
        counted = np.minimum(np.maximum(elapsed - self._settle, 0.0), dt)
        self._seconds += counted
        self._in_band += counted * (errors <= BAND).all(axis=1)
        self._squares += counted[:, None] * errors**2

    def scores(self, now: Situation, cut_off: Mask) -> Floats:
        """(worlds, scores). A flight with no counted time yet reports how it stands now."""
        crashed = now.telemetry["crashed"][:, 0] > 0
        flown = np.maximum(self._seconds, 1e-9)
        counted, failed, errors = flown > 1e-6, crashed | cut_off, _errors(now)
        share = self._in_band / np.where(failed, self._full_seconds, flown)
        share = np.where(counted | failed, share, (errors <= BAND).all(axis=1))
        rms = np.where(counted[:, None], np.sqrt(self._squares / flown[:, None]), errors)
        return np.column_stack([crashed, cut_off & ~crashed, share, share, rms])
