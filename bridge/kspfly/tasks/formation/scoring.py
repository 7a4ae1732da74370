"""How well a formation held together."""

import numpy as np

from kspfly.numerics.arrays import Floats, Mask
from kspfly.tasks.spec import Score

STEEP = 20.0  # degrees of the lead's bank

SCORES = (
    Score("collisions", "sum"),
    Score("crashes", "sum"),
    Score("lost", "sum"),
    Score("slot_rms", "mean", "m"),
    Score("worst_slot_rms", "max", "m"),
    Score("worst_final_error", "max", "m"),
    Score("closest", "min", "m"),
    Score("least_steep_share", "min", "share"),
)


class Scorecard:
    def __init__(self, worlds: int, settle_seconds: float, episode_seconds: float) -> None:
        self._settle = settle_seconds if episode_seconds > settle_seconds else episode_seconds / 2
        self.losses = np.zeros((worlds, 3))  # wingmen that collided, crashed or got lost
        self.closest = np.zeros(worlds)  # m between any two aircraft
        self._seconds = np.zeros(worlds)
        self._squares = np.zeros(worlds)
        self._steep_seconds = np.zeros(worlds)

    def restart(self, mask: Mask, closest: Floats) -> None:
        self.losses[mask] = self._seconds[mask] = self._squares[mask] = 0.0
        self._steep_seconds[mask] = 0.0
        self.closest[mask] = closest[mask]

    def add(self, errors: Floats, lead_bank: Floats, elapsed: Floats, dt: Floats) -> None:
        """`errors` is (worlds, wingmen) m from the slots."""
        counted = np.clip(elapsed - self._settle, 0.0, dt)
        self._seconds += counted
        self._squares += counted * (errors**2).mean(axis=1)
        self._steep_seconds += dt * (np.abs(lead_bank) > STEEP)

    def scores(self, errors: Floats, elapsed: Floats) -> Floats:
        """(worlds, scores). A flight with no counted time yet reports its present errors."""
        so_far = self._squares / np.maximum(self._seconds, 1e-9)
        rms = np.sqrt(np.where(self._seconds > 1e-6, so_far, (errors**2).mean(axis=1)))
        steep = self._steep_seconds / np.maximum(elapsed, 1e-9)
        return np.column_stack([self.losses, rms, rms, errors.max(axis=1), self.closest, steep])
