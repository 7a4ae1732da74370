"""The `cruise` task."""

from typing import ClassVar

import numpy as np

from kspfly.arrays import Array, Floats, Mask
from kspfly.flight.backend import BackendProvider, make_starts
from kspfly.flight.telemetry import Telemetry
from kspfly.tasks.airborne import AirborneTask
from kspfly.tasks.cruise import rewards, scoring
from kspfly.tasks.cruise.cockpit import Cockpit
from kspfly.tasks.cruise.settings import CruiseSettings
from kspfly.tasks.spec import TaskSpec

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
    pilots = ("autopilot",)

    def __init__(self, settings: CruiseSettings, worlds: int, backends: BackendProvider) -> None:
        super().__init__(settings, worlds, backends)
        self._settings = settings
        self._cockpit = Cockpit(settings, worlds)
        shaped = settings.reward != "published"
        self._reward_terms = rewards.shaped_terms if shaped else rewards.published_terms
        self._card = scoring.Scorecard(worlds, settings.settle_seconds, settings.episode_seconds)
        self._leash = np.zeros((worlds, 1))  # m of altitude error at which to cut off
        self._cut_off = np.zeros((worlds, 1), bool)
        self.spec = TaskSpec(
            agents=("pilot",),
            observation=self._cockpit.observation_space,
            action=self._cockpit.increments.space,
            step_seconds=settings.step_seconds,
            reward_weights=settings.weights.model_dump(),
            scores=scoring.SCORES,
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
        self._cockpit.restart(mask, self.telemetry)
        self._card.restart(mask)
        self._cut_off[mask] = False
        self._leash[mask] = np.abs(self._cockpit.now.altitude_error[mask]) + CUT_OFF_ALTITUDE

    def controls(self, actions: Array) -> Floats:
        return self._cockpit.increments.apply(actions)

    def judge(self, before: Telemetry, dt: Floats) -> tuple[Floats, Mask]:
        now = self._cockpit.update(self.telemetry, dt)
        self._card.add(now, self.elapsed, dt)
        if self._settings.cut_off:
            strayed = np.abs(now.altitude_error) > self._leash
            self._cut_off = strayed | (np.abs(self.telemetry["roll"]) > CUT_OFF_BANK)
        terminated = self._cut_off | (self.telemetry["crashed"] > 0)
        return self._reward_terms(now, self._settings), terminated

    def observe(self) -> Array:
        return self._cockpit.observe()

    def scores(self) -> Floats:
        return self._card.scores(self._cockpit.now, self._cut_off[:, 0])

    def scripted_actions(self, pilot: str) -> Array:
        return self._cockpit.autopilot_actions(self.autopilot, self.backend.authority())
