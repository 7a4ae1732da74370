"""What each world's wingmen have been told: a shape, a spacing, and whether to break away."""

from collections.abc import Mapping

import numpy as np

from kspfly.errors import InputError, suggest
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.formation import slots
from kspfly.tasks.formation.settings import SPACINGS, FormationSettings
from kspfly.tasks.goals import checked_numbers
from kspfly.tasks.team_orders import BREAK, REJOIN, SHAPE_NAMES

SHAPE, SPACING, BROKEN = range(3)
WORDS = {
    "pattern": tuple(f"Order: {name.replace('_', ' ')}" for name in SHAPE_NAMES),
    "spacing": ("Order: spacing {} m",),
    "broken": (f"Order: {REJOIN}", f"Order: {BREAK}"),
}


class Orders:
    def __init__(self, settings: FormationSettings, worlds: int) -> None:
        self._settings = settings
        self._shapes = [SHAPE_NAMES.index(shape) for shape in settings.shape]
        self.values = np.zeros((worlds, 3))  # as DETAILS
        self.due = np.full(worlds, np.inf)  # s since the reset, of the next drawn order

    def draw_first(self, random: WorldRandom, mask: Mask) -> Floats:
        """(chosen, 3), for `restart`."""
        shapes = slots.draw_one(random, mask, self._shapes)
        return np.column_stack([shapes, np.full(len(shapes), self._settings.spacing), 0 * shapes])

    def draw_before(self, random: WorldRandom, mask: Mask, first: Floats) -> Floats:
        """The orders that the wingmen had been following before their `first`."""
        if not self._settings.start_ordered:
            return first
        ordered = random.uniform(mask, 0, 1, (1,)) < self._settings.start_ordered
        return np.where(ordered, self._another(first, random, mask), first)

    def restart(self, mask: Mask, values: Floats, random: WorldRandom) -> None:
        self.values[mask] = values
        if seconds := self._settings.order_seconds:
            self.due[mask] = random.uniform(mask, *seconds)

    def draw_next(self, mask: Mask, random: WorldRandom) -> None:
        self.values[mask] = self._another(self.values[mask], random, mask)
        self.due[mask] += random.uniform(mask, *(self._settings.order_seconds or (0, 0)))

    def command(self, mask: Mask, goals: Mapping[str, Array]) -> None:
        """As `Task.command`. A new shape is an order to rejoin too, and no more are drawn."""
        values = self.values[mask]
        if "shape" in goals:
            values[:, SHAPE] = _indices("shape", goals["shape"][mask], SHAPE_NAMES)
            values[:, BROKEN] = 0
        if "spacing" in goals:
            values[:, SPACING] = checked_numbers(
                "spacing", goals["spacing"][mask], *SPACINGS, "metres"
            )
        if "order" in goals:
            values[:, BROKEN] = _indices("order", goals["order"][mask], (REJOIN, BREAK))
        self.values[mask] = values
        self.due[mask] = np.inf

    def slots_for(self, values: Floats) -> Floats:
        """(..., 3) orders to (..., wingmen, 3)."""
        shape, spacing, broken = values.T
        return slots.slots_of(shape.astype(int), spacing, broken > 0, self._settings.wingmen)

    def details(self) -> dict[str, Array]:
        shape, spacing, broken = self.values.T
        return {
            "pattern": shape.astype(np.int8),  # TorchRL refuses an entry called "shape"
            "spacing": spacing.copy(),
            "broken": broken.astype(np.int8),
        }

    def _another(self, values: Floats, random: WorldRandom, mask: Mask) -> Floats:
        """A break, or a rejoin in any shape after one, or else another shape."""
        values, shapes = values.copy(), np.array(self._shapes)
        draws = random.uniform(mask, 0, 1, (len(shapes) + 1,))
        broken = values[:, BROKEN] > 0
        breaking = ~broken & (draws[:, -1] < self._settings.break_share)
        taken = (shapes == values[:, SHAPE, None]) & ~broken[:, None]
        values[~breaking, SHAPE] = shapes[(draws[:, :-1] - taken).argmax(axis=1)][~breaking]
        values[:, BROKEN] = breaking
        return values


def _indices(name: str, values: Array, known: tuple[str, ...]) -> list[int]:
    for value in map(str, values):
        if value not in known:
            raise InputError(f"The {name} cannot be '{value:.60}'. {suggest(value[:60], known)}")
    return [known.index(value) for value in values]
