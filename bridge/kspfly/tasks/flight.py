"""Free flight: the raw aircraft, for tasks that users write as wrappers."""

import numpy as np

from kspfly.flight.autopilot import bank_towards, climb_towards
from kspfly.flight.backend import BackendProvider, make_starts
from kspfly.flight.controls import CONTROL_NAMES, CONTROLS_HIGH, CONTROLS_LOW
from kspfly.flight.telemetry import FIELDS, Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.airborne import AirborneSettings, AirborneTask
from kspfly.tasks.spec import Box, Score, TaskSpec

CONTROL_SPACE = Box(CONTROL_NAMES, tuple(CONTROLS_LOW.tolist()), tuple(CONTROLS_HIGH.tolist()))
_UNBOUNDED = 1e15  # Gymnasium's checker wants finite limits


class Flight(AirborneTask):
    """One aircraft, its four controls, and no reward.

    Action: throttle 0..1, then pitch, roll and yaw -1..1. Finite values are clipped.
    Observation: the 28 telemetry fields, unscaled, as float64.
    Reward: always 0.
    Start: 6,000 m, Mach 0.85, due east, unless `reset(options=...)` says otherwise. On the
        simulator it is exact: level, in trim, with the engine spooled.
    Termination: a crash.
    Truncation: after `episode_seconds`, or at `fuel_reserve`.
    Pilot: `autopilot` holds the altitude, heading and airspeed of the start.
    """

    settings_type = AirborneSettings
    pilots = ("autopilot",)

    def __init__(self, settings: AirborneSettings, worlds: int, backends: BackendProvider) -> None:
        super().__init__(settings, worlds, backends)
        self._start = Telemetry.zeros(worlds, 1)
        self.spec = TaskSpec(
            agents=("pilot",),
            observation=Box(
                FIELDS, (-_UNBOUNDED,) * len(FIELDS), (_UNBOUNDED,) * len(FIELDS), "float64"
            ),
            action=CONTROL_SPACE,
            step_seconds=settings.step_seconds,
            scores=(Score("crashes", "sum"),),
            aircraft=("aircraft",),
        )

    def choose_starts(self, mask: Mask) -> Array:
        return make_starts((int(mask.sum()), 1), altitude=6000.0, mach=0.85)

    def begin(self, mask: Mask) -> None:
        self._start.values[mask] = self.telemetry.values[mask]

    def controls(self, actions: Array) -> Floats:
        return actions

    def judge(self, before: Telemetry, dt: Floats) -> tuple[Floats, Mask]:
        return np.zeros((self.worlds, 1, 0)), self.telemetry["crashed"] > 0

    def observe(self) -> Array:
        return self.telemetry.values.copy()

    def scores(self) -> Floats:
        return self.telemetry["crashed"].copy()

    def scripted_actions(self, pilot: str) -> Array:
        now, start = self.telemetry, self._start
        return self.autopilot.fly(
            now,
            self.backend.authority(),
            bank=bank_towards(now, start["heading"]),
            climb=climb_towards(now, start["altitude"]),
            airspeed=start["airspeed"],
        )
