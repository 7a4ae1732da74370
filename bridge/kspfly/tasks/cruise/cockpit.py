"""What a cruising pilot sees and moves, apart from the task's starts, rewards and endings."""

import numpy as np

from kspfly.arrays import Array, Floats, Mask
from kspfly.flight.autopilot import Autopilot, airspeed_at, bank_towards, climb_towards
from kspfly.flight.frames import wrap_degrees
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.tasks.cruise import inputs
from kspfly.tasks.cruise.increments import Increments
from kspfly.tasks.cruise.settings import CruiseSettings
from kspfly.tasks.cruise.situation import Situation
from kspfly.tasks.spec import Box


class Cockpit:
    """One aircraft in each world; its telemetry is (worlds, 1)."""

    def __init__(self, settings: CruiseSettings, worlds: int) -> None:
        self._settings = settings
        self._inputs = inputs.INPUTS[settings.inputs]
        self._accelerations = np.zeros((2, worlds, 1))  # upward, and along the path
        self.observation_space = Box.within(list(self._inputs), inputs.LIMIT)
        self.increments = Increments(worlds, settings.increment, settings.continuous)
        self.now = self._situation(Telemetry.zeros(worlds, 1))

    def restart(self, mask: Mask, telemetry: Telemetry) -> None:
        self.increments.restart(mask, telemetry.controls)
        self._accelerations[:, mask] = 0.0
        self.now = self._situation(telemetry)

    def update(self, telemetry: Telemetry, dt: Floats) -> Situation:
        seconds = np.maximum(dt, TICK)[:, None]
        for row, speed in enumerate(("vertical_speed", "airspeed")):
            self._accelerations[row] = (telemetry[speed] - self.now.telemetry[speed]) / seconds
        self.now = self._situation(telemetry)
        return self.now

    def observe(self) -> Array:
        observation = np.empty((*self.now.mach_error.shape, len(self._inputs)), np.float32)
        for column, read in enumerate(self._inputs.values()):
            observation[..., column] = read(self.now)
        return observation.clip(-inputs.LIMIT, inputs.LIMIT)

    def autopilot_actions(self, autopilot: Autopilot, authority: Floats) -> Array:
        now, settings = self.now.telemetry, self._settings
        # A sluggish aircraft needs large stick movements, which increments make only slowly:
        # ask less of it, and with lower gains.
        steepest = np.clip(5 * authority[..., 0], 3.0, 20.0)
        authority = np.maximum(authority, [3.0, 0.0, 0.0])
        wanted = autopilot.fly(
            now,
            authority,
            bank=bank_towards(now, settings.target_heading),
            climb=climb_towards(now, settings.target_altitude, steepest),
            airspeed=airspeed_at(now, settings.target_mach),
        )
        return self.increments.actions_towards(wanted, authority)

    def _situation(self, telemetry: Telemetry) -> Situation:
        settings = self._settings
        return Situation(
            telemetry,
            altitude_error=telemetry["altitude"] - settings.target_altitude,
            mach_error=telemetry["mach"] - settings.target_mach,
            heading_error=wrap_degrees(telemetry["heading"] - settings.target_heading),
            vertical_acceleration=self._accelerations[0],
            acceleration=self._accelerations[1],
            controls=self.increments.controls,
            last_move=self.increments.last_move,
        )
