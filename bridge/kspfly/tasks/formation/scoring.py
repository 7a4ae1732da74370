"""How well a formation held together."""

import numpy as np

from kspfly.flight.station_keeping.picture import Picture
from kspfly.numerics.arrays import Floats, Mask
from kspfly.tasks.formation.slots import IN_SLOT
from kspfly.tasks.spec import Score

STEEP = 20.0  # degrees of the lead's bank
STEADY = 2.0  # m/s relative to the slot, below which a wingman has joined and is not just passing

SCORES = (
    Score("collisions", "sum"),
    Score("crashes", "sum"),
    Score("lost", "sum"),
    Score("slot_rms", "mean", "m"),
    Score("worst_slot_rms", "max", "m"),
    Score("worst_final_error", "max", "m"),
    Score("closest", "min", "m"),
    Score("least_steep_share", "min", "share"),
    Score("join_seconds", "mean", "s"),
)


def lengths(vectors: Floats) -> Floats:
    return np.sqrt(np.einsum("...i,...i->...", vectors, vectors))


class Scorecard:
    """Arrays are (worlds,), and `errors` (worlds, wingmen) m from the slots."""

    def __init__(self, worlds: int, settle_seconds: float, episode_seconds: float) -> None:
        self._settle = settle_seconds if episode_seconds > settle_seconds else episode_seconds / 2
        self.losses = np.zeros((worlds, 3))  # wingmen that collided, crashed or got lost
        self.closest = np.zeros(worlds)  # m between any two aircraft
        self._sums = np.zeros((5, worlds))
        self._counted_from = np.zeros(worlds)  # s since the reset
        self._joining = np.zeros(worlds, bool)

    def restart(self, mask: Mask, closest: Floats) -> None:
        self.losses[mask] = self._sums[:, mask] = 0.0
        self.closest[mask] = closest[mask]

    def note_orders(self, mask: Mask, errors: Floats, broken: Mask, elapsed: Floats) -> None:
        """At the start too. Nothing is scored during a break."""
        self._counted_from[mask] = np.where(broken, np.inf, elapsed + self._settle)[mask]
        self._joining[mask] = ((errors.max(axis=1) > IN_SLOT) & ~broken)[mask]
        self._sums[-1, mask] += self._joining[mask]

    def add(
        self, picture: Picture, errors: Floats, present: Mask, elapsed: Floats, dt: Floats
    ) -> None:
        counted = np.clip(elapsed - self._counted_from, 0.0, dt)
        seconds, squares, steep_seconds, join_seconds, _ = self._sums
        seconds += counted
        squares += counted * _mean_square(errors)
        steep_seconds += dt * (np.abs(picture.now["roll"][:, -1]) > STEEP)
        if self._joining.any():
            join_seconds += dt * self._joining
            astray = (errors > IN_SLOT) | (lengths(picture["velocity"]) > STEADY)
            self._joining &= (astray & present).any(axis=1)

    def scores(self, errors: Floats, elapsed: Floats) -> Floats:
        """(worlds, scores). A flight with no counted time yet reports its present errors."""
        seconds, squares, steep_seconds, join_seconds, joins = self._sums
        so_far = squares / np.maximum(seconds, 1e-9)
        rms = np.sqrt(np.where(seconds > 1e-6, so_far, _mean_square(errors)))
        steep, join = steep_seconds / np.maximum(elapsed, 1e-9), join_seconds / np.maximum(joins, 1)
        return np.column_stack(
            [self.losses, rms, rms, errors.max(axis=1), self.closest, steep, join]
        )


def _mean_square(errors: Floats) -> Floats:
    return np.einsum("wa,wa->w", errors, errors) / errors.shape[1]
