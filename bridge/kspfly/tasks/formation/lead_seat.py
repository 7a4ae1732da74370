"""The lead as a seat: a guest that plays `cruise`."""

import numpy as np

from kspfly.flight.autopilot import Autopilot
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.cruise.cockpit import Cockpit
from kspfly.tasks.cruise.increments import NINE_ACTIONS
from kspfly.tasks.cruise.settings import CruiseSettings
from kspfly.tasks.formation.settings import FormationSettings
from kspfly.tasks.spec import Guest


class LeadSeat:
    """Takes the whole formation's telemetry, in which the lead is last."""

    def __init__(self, settings: FormationSettings, worlds: int) -> None:
        cruise = CruiseSettings(target_altitude=settings.altitude, target_mach=settings.mach)
        self._cockpit = Cockpit(cruise, worlds)
        self._autopilot = Autopilot(worlds, 1)
        self.guest = Guest("cruise", self._cockpit.observation_space, NINE_ACTIONS)

    def restart(self, mask: Mask, telemetry: Telemetry) -> None:
        self._cockpit.restart(mask, Telemetry(telemetry.values[:, -1:].copy()))
        self._autopilot.engage(self._cockpit.telemetry, mask)

    def update(self, telemetry: Telemetry, dt: Floats) -> None:
        self._cockpit.update(Telemetry(telemetry.values[:, -1:].copy()), dt)

    def controls(self, rows: Array) -> Floats:
        return self._cockpit.increments.apply(self.guest.choices(rows))

    def observe(self, width: int) -> Array:
        observation = self._cockpit.observation
        return np.pad(observation, [(0, 0), (0, 0), (0, width - observation.shape[-1])])

    def scripted_row(self, authority: Floats, width: int) -> Floats:
        choices = self._cockpit.autopilot_actions(self._autopilot, authority[:, -1:])
        return self.guest.as_row(choices, width)
