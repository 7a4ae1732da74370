"""Starts at any height and speed at which a whole team has power to spare."""

from weakref import WeakKeyDictionary

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import GENERATED, ModelledAircraft
from kspfly.flight.envelope import Envelope
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.randomness import WorldRandom

_HEIGHTS = np.arange(2500.0, 15_000.0, 1000.0)  # m; a lead dives far
_SPEEDS = np.geomspace(50.0, 700.0, 54)  # m/s
_ROOM = 1.05  # of the speed, either way
_MOST_REDRAWS = 50


class Anywhere:
    def __init__(self, models: ModelledAircraft, aircraft: int) -> None:
        self._models, self._aircraft = models, aircraft
        self._easy: WeakKeyDictionary[Envelope, Mask] = WeakKeyDictionary()
        self._grounded: set[str] = set()  # generated aircraft that can fly nowhere

    def draw(self, random: WorldRandom, mask: Mask) -> tuple[Floats, Floats]:
        """Altitudes and airspeeds, (chosen,). A team with nothing in common is drawn again."""
        points, pending = np.zeros(len(mask), int), mask.copy()
        for _ in range(_MOST_REDRAWS):
            shares = random.uniform(pending, 0, 1).tolist()
            for world, share in zip(np.flatnonzero(pending).tolist(), shares, strict=True):
                if len(common := self._common(world)):
                    points[world], pending[world] = common[int(share * len(common))], False
            if not pending.any():
                height, speed = np.divmod(points[mask], len(_SPEEDS))
                return _HEIGHTS[height], _SPEEDS[speed]
            self._models.draw_aircraft(pending, random.seeds(pending))
        raise InputError(
            f"These aircraft have no easy speed in common above {_HEIGHTS[0]:,.0f} m. Leave "
            "'anywhere' out, or choose aircraft that are more alike."
        )

    def _common(self, world: int) -> Array:
        models, common = self._models, np.ones((len(_HEIGHTS), len(_SPEEDS)), bool)
        for aircraft in range(self._aircraft):
            if (name := models.aircraft_name(world, aircraft)) in self._grounded:
                return np.empty(0)
            try:
                envelope = models.envelope(world, aircraft)
            except InputError:
                if not name.startswith(GENERATED):
                    raise
                self._grounded.add(name)
                return np.empty(0)
            if envelope not in self._easy:
                self._easy[envelope] = _easy_points(envelope)
            common &= self._easy[envelope]
        return np.flatnonzero(common)


def _easy_points(envelope: Envelope) -> Mask:
    """(heights, speeds)."""
    easy = np.zeros((len(_HEIGHTS), len(_SPEEDS)), bool)
    for row, height in enumerate(_HEIGHTS[envelope.easy.ceiling > _HEIGHTS].tolist()):
        for slowest, fastest in envelope.easy.spans(height):
            easy[row] |= (slowest * _ROOM <= _SPEEDS) & (fastest / _ROOM >= _SPEEDS)
    return easy
