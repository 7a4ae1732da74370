"""What a cruising pilot sees and moves, apart from the task's starts, rewards and endings."""

import numpy as np

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.autopilot import Autopilot, airspeed_at, bank_towards, climb_towards
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import kernel
from kspfly.tasks.cruise import inputs
from kspfly.tasks.cruise.increments import Increments
from kspfly.tasks.cruise.settings import CruiseSettings
from kspfly.tasks.cruise.situation import SITUATION
from kspfly.tasks.spec import Box


class Cockpit:
    """One aircraft in each world; its telemetry is (worlds, 1)."""

    def __init__(self, settings: CruiseSettings, worlds: int) -> None:
        self._settings = settings
        self._targets = settings.target_altitude, settings.target_mach, settings.target_heading
        names = inputs.INPUTS[settings.inputs]
        self._shape = (worlds, 1, len(names))
        self.observation_space = Box.within(names, inputs.LIMIT)
        self.increments = Increments(worlds, settings.increment, settings.continuous)
        self.telemetry = Telemetry.zeros(worlds, 1)
        self.situations = np.zeros(worlds, SITUATION)
        self.observation = np.zeros(self._shape, np.float32)

    def restart(self, mask: Mask, telemetry: Telemetry) -> None:
        self.increments.restart(mask, telemetry.controls)
        self.situations[mask] = 0
        self.update(telemetry, np.full(len(mask), np.nan))

    def update(self, telemetry: Telemetry, dt: Floats) -> None:
        """A `dt` of NaN leaves the accelerations as they are."""
        self.telemetry, self.observation = telemetry, np.empty(self._shape, np.float32)
        moved = self.increments.controls, self.increments.last_move
        _look(telemetry.values, dt, *self._targets, *moved, self.situations, self.observation)

    def autopilot_actions(self, autopilot: Autopilot, authority: Floats) -> Array:
        now, settings = self.telemetry, self._settings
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


@kernel
def _look(
    telemetry: Floats,
    dt: Floats,
    altitude: float,
    mach: float,
    heading: float,
    controls: Floats,
    last_move: Floats,
    situations: Array,
    observation: Floats,
) -> None:
    for world in range(len(situations)):
        now, situation, row = reading(telemetry[world, 0]), situations[world], observation[world, 0]
        if not np.isnan(dt[world]):
            seconds = max(dt[world], TICK)
            climb_gained = now["vertical_speed"] - situation["vertical_speed"]
            situation["vertical_acceleration"] = climb_gained / seconds
            situation["acceleration"] = (now["airspeed"] - situation["airspeed"]) / seconds
        situation["vertical_speed"], situation["airspeed"] = now["vertical_speed"], now["airspeed"]
        situation["altitude_error"] = now["altitude"] - altitude
        situation["mach_error"] = now["mach"] - mach
        situation["heading_error"] = wrapped(now["heading"] - heading)
        if len(row) == len(inputs.FULL):
            values = inputs.full(now, situation, controls[world, 0], last_move[world, 0])
            for column in range(len(values)):
                row[column] = clipped(values[column], -inputs.LIMIT, inputs.LIMIT)
        else:
            few = inputs.published(now)
            for column in range(len(row)):
                row[column] = clipped(few[column], -inputs.LIMIT, inputs.LIMIT)
