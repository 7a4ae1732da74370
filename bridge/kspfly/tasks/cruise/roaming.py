"""Targets and starts from all over an aircraft's envelope. A point is (altitude in m, Mach)."""

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import ModelledAircraft
from kspfly.flight.conditions import Conditions
from kspfly.flight.envelope import Envelope
from kspfly.numerics.arrays import Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.cruise.settings import Roaming, StartRanges

LOWEST_START = 100.0  # m
_OF_TOP_SPEED = 0.95  # since the last of it takes for ever


class Roamer:
    def __init__(
        self, settings: Roaming, models: ModelledAircraft | None, random: WorldRandom
    ) -> None:
        if models is None:
            raise InputError("'roam' needs the simulator's envelopes. Leave it out in the game.")
        for name, envelope in models.envelopes(generated=False):
            if settings.altitude[1] > envelope.easy.ceiling:
                raise InputError(
                    f"'roam.altitude' reaches above what the {name} can safely hold. End it at "
                    f"{envelope.easy.ceiling:.0f} m or lower."
                )
        self._settings, self._models, self._random = settings, models, random

    def draw(self, mask: Mask, offsets: Floats) -> tuple[Floats, Floats]:
        """Targets and starts, each (chosen, 2). A near start is its target plus `offsets`."""
        envelopes = [self._models.envelope(world) for world in np.flatnonzero(mask).tolist()]
        targets, anywhere = self._points(mask, envelopes), self._points(mask, envelopes)
        near = targets + offsets
        near[:, 0] = np.maximum(near[:, 0], LOWEST_START)
        near[:, 1] = np.clip(near[:, 1], *self._machs(envelopes, near[:, 0]))
        far = self._random.uniform(mask, 0, 1, (1,)) < self._settings.far_starts
        return targets, np.where(far, anywhere, near)

    def widened(self, conditions: Conditions, ranges: StartRanges) -> Conditions:
        """To every target and start."""
        lowest, highest = self._settings.altitude
        heights = np.linspace(lowest, highest, 12)
        envelopes = [each for _, each in self._models.envelopes(generated=True)]
        machs = np.array([self._machs([each] * len(heights), heights) for each in envelopes])
        altitude = (
            max(lowest + min(0, *ranges.altitude), LOWEST_START),
            highest + max(0, *ranges.altitude),
        )
        mach = round(float(machs.min()), 2), round(float(machs.max()), 2)
        return conditions.model_copy(update={"altitude": altitude, "mach": mach})

    def _points(self, mask: Mask, envelopes: list[Envelope]) -> Floats:
        """Every doubling of the speed is as likely as any other."""
        lowest, highest = self._settings.altitude
        highest_of = np.array([min(highest, each.easy.ceiling) for each in envelopes])
        altitude = self._random.uniform(mask, np.minimum(lowest, highest_of), highest_of)
        mach = np.exp(self._random.uniform(mask, *np.log(self._machs(envelopes, altitude))))
        speeds = mach * (sound := self._models.sound_speed(altitude))
        for row, envelope in enumerate(envelopes):  # some cannot fly near Mach 1
            if not envelope.holds(altitude[row], speeds[row]):
                altitude[row], speeds[row] = envelope.nearest(altitude[row], speeds[row])
        return np.column_stack([altitude, speeds / sound])

    def _machs(self, envelopes: list[Envelope], altitudes: Floats) -> Floats:
        """(2, points): from the slowest with lift to spare, to nearly the fastest."""
        speeds = [
            (each.easy.speeds_at(height)[0], _OF_TOP_SPEED * each.speeds_at(height)[1])
            for each, height in zip(envelopes, altitudes, strict=True)
        ]
        return np.reshape(speeds, (-1, 2)).T / self._models.sound_speed(altitudes)
