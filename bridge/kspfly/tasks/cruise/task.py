"""The `cruise` task."""

from typing import ClassVar

import numpy as np

from kspfly.arrays import Array, Floats, Mask
from kspfly.flight.autopilot import airspeed_at, bank_towards, climb_towards
from kspfly.flight.backend import BackendProvider, make_starts
from kspfly.flight.frames import wrap_degrees
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.tasks.airborne import AirborneTask
from kspfly.tasks.cruise import inputs, rewards, scoring
from kspfly.tasks.cruise.increments import Increments
from kspfly.tasks.cruise.settings import CruiseSettings
from kspfly.tasks.cruise.situation import Situation
from kspfly.tasks.spec import Box, TaskSpec

CUT_OFF_ALTITUDE = 1000.0  # m
CUT_OFF_BANK = 70.0  # degrees


class Cruise(AirborneTask):
    """Hold an altitude, a Mach number and a heading: by default 6,000 m, Mach 0.85, due east.

    Action: one of nine, at 10 Hz. Each moves one control by `increment`, and it stays there:
        0, 1 throttle up, down; 2, 3 pitch up, down; 4, 5 yaw right, left; 6, 7 roll right,
        left; 8 nothing. With `continuous`, four numbers in -1..1 move throttle, pitch, roll
        and yaw by that many increments.
    Observation: 19 numbers within ±5, most squashed by asinh. Errors in altitude, Mach and
        heading; vertical speed; acceleration, upward and along the path; roll; body rates;
        both air angles; the four controls; the spool's lag; the last pitch and roll moves.
    Reward: the sum of six terms times `weights`, from 0 to 1 by default. Each term falls from
        1 with the logarithm of an error: in altitude; in climb, against a rate that leads to
        the altitude; in Mach, some 6 s ahead; in heading; in roll, against a bank that leads
        to the heading; and in sideslip.
    Start: within 200 m, 0.1 Mach below, 5° of heading and 10° of bank (`start`), in trim.
    Termination: a crash; with `cut_off`, also 70° of bank, or straying 1 km further from the
        altitude than at the start.
    Truncation: after `episode_seconds`, or at `fuel_reserve`.
    Scores: `in_band` is the share of the time after `settle_seconds` spent within 10 m,
        Mach 0.01, 2° of roll and 5° of heading, all at once.
    Pilot: `autopilot`, through the same actions.
    """

    settings_type: ClassVar[type[CruiseSettings]] = CruiseSettings

    def __init__(self, settings: CruiseSettings, worlds: int, backends: BackendProvider) -> None:
        super().__init__(settings, worlds, backends)
        self._settings = settings
        self._inputs = inputs.INPUTS[settings.inputs]
        shaped = settings.reward == "shaped"
        self._reward_terms = rewards.shaped_terms if shaped else rewards.published_terms
        self._increments = Increments(worlds, settings.increment, settings.continuous)
        self._card = scoring.Scorecard(worlds, settings.settle_seconds, settings.episode_seconds)
        self._accelerations = np.zeros((2, worlds, 1))  # upward, and along the path
        self._leash = np.zeros((worlds, 1))  # m of altitude error at which to cut off
        self._cut_off = np.zeros((worlds, 1), bool)
        self._now = self._situation()
        self.spec = TaskSpec(
            agents=("pilot",),
            observation=Box.within(list(self._inputs), inputs.LIMIT),
            action=self._increments.space,
            step_seconds=settings.step_seconds,
            reward_weights=settings.weights.model_dump(),
            scores=scoring.SCORES,
            pilots=("autopilot",),
            aircraft=("aircraft",),
            targets={
                "altitude": settings.target_altitude,
                "mach": settings.target_mach,
                "heading": settings.target_heading,
                "roll": 0.0,
            },
        )

    def choose_starts(self, mask: Mask) -> Array:
        ranges, targets = self._settings.start, self.spec.targets
        altitude, mach, heading, bank = (
            self.random.uniform(mask, *bounds, (1,))
            for bounds in (ranges.altitude, ranges.mach, ranges.heading, ranges.bank)
        )
        return make_starts(
            bank.shape,
            # A low or slow target must not push its starts into the sea, or to a standstill.
            altitude=np.maximum(targets["altitude"] + altitude, targets["altitude"] / 2),
            mach=np.maximum(targets["mach"] + mach, targets["mach"] * 0.7),
            heading=targets["heading"] + heading,
            bank=bank,
        )

    def begin(self, mask: Mask) -> None:
        self._increments.restart(mask, self.telemetry.controls)
        self._card.restart(mask)
        self._accelerations[:, mask] = 0.0
        self._cut_off[mask] = False
        self._now = self._situation()
        self._leash[mask] = np.abs(self._now.altitude_error[mask]) + CUT_OFF_ALTITUDE

    def controls(self, actions: Array) -> Floats:
        return self._increments.apply(actions)

    def judge(self, before: Telemetry, dt: Floats) -> tuple[Floats, Mask]:
        seconds = np.maximum(dt, TICK)[:, None]
        for row, speed in enumerate(("vertical_speed", "airspeed")):
            self._accelerations[row] = (self.telemetry[speed] - before[speed]) / seconds
        self._now = now = self._situation()
        self._card.add(now, self.elapsed, dt)
        if self._settings.cut_off:
            strayed = np.abs(now.altitude_error) > self._leash
            self._cut_off = strayed | (np.abs(self.telemetry["roll"]) > CUT_OFF_BANK)
        terminated = self._cut_off | (self.telemetry["crashed"] > 0)
        return self._reward_terms(now, self._settings), terminated

    def observe(self) -> Array:
        observation = np.empty((self.worlds, 1, len(self._inputs)), np.float32)
        for column, read in enumerate(self._inputs.values()):
            observation[..., column] = read(self._now)
        return observation.clip(-inputs.LIMIT, inputs.LIMIT)

    def scores(self) -> Floats:
        return self._card.scores(self._now, self._cut_off[:, 0])

    def scripted_actions(self, pilot: str) -> Array:
        now, targets = self.telemetry, self.spec.targets
        authority = self.backend.authority()
        # A sluggish aircraft needs large stick movements, which increments make only slowly:
        # ask less of it, and with lower gains.
        steepest = np.clip(5 * authority[..., 0], 3.0, 20.0)
        authority[..., 0] = np.maximum(authority[..., 0], 3.0)
        wanted = self.autopilot.fly(
            now,
            authority,
            bank=bank_towards(now, targets["heading"]),
            climb=climb_towards(now, targets["altitude"], steepest),
            airspeed=airspeed_at(now, targets["mach"]),
        )
        return self._increments.actions_towards(wanted, authority)

    def _situation(self) -> Situation:
        telemetry, settings = self.telemetry, self._settings
        return Situation(
            telemetry,
            altitude_error=telemetry["altitude"] - settings.target_altitude,
            mach_error=telemetry["mach"] - settings.target_mach,
            heading_error=wrap_degrees(telemetry["heading"] - settings.target_heading),
            vertical_acceleration=self._accelerations[0],
            acceleration=self._accelerations[1],
            controls=self._increments.controls,
            last_move=self._increments.last_move,
        )
