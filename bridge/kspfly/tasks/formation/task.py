"""The `formation` task."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kspfly.flight import relative
from kspfly.flight.autopilot import Autopilot
from kspfly.flight.backend import BackendProvider, make_starts
from kspfly.flight.conditions import Conditions
from kspfly.flight.staging import Staging
from kspfly.flight.station_keeping import commands, wingman
from kspfly.flight.station_keeping.picture import COLLISION, Picture
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.airborne import AirborneTask
from kspfly.tasks.base import recipes_beside
from kspfly.tasks.flight import CONTROL_SPACE
from kspfly.tasks.formation import inputs, lead, scoring, slots
from kspfly.tasks.formation.lead_seat import LeadSeat
from kspfly.tasks.formation.settings import FormationSettings
from kspfly.tasks.scaling import closeness
from kspfly.tasks.spec import Box, TaskSpec

COMMAND_SPACE = Box.within(["bank", "climb", "throttle"], 1.0)
LOST = 10_000.0  # m from the slot; well inside the range at which the game unloads a vessel


class Formation(AirborneTask):
    """One to four wingmen join a lead and hold their slots, each from its own observation.

    Agents: wingman_0, ...; with `lead="seat"` also `lead`, which plays `cruise`.
    Action: bank, climb and throttle in -1..1, at 2 Hz, flown by the autopilot at 10 Hz. Zero
        copies the lead's turn and climb, and holds the thrust. The ends add ±20 m/s² of turn
        (64° of bank from level) and ±40 m/s of climb, and set idle or full throttle; steps are
        finer near zero. With `sticks`: the four controls, at 10 Hz.
    Observation: 42 numbers within ±5, in the lead's level axes. The error from its aim, and
        its rate; acceleration relative to the lead; own bank, rates, angle of attack and
        spool; the lead's bank, climb, throttle and acceleration; and the two aircraft that
        will pass nearest within 8 s, if that is under 45 m.
    Aim: the slot, but while far from it, a height of the wingman's own, 40 or 80 m above or
        below, so that paths can cross.
    Reward: five terms times `weights`. `slot` and `approach` fall from 1 with the logarithm
        of the distance to the aim, and of the velocity's error against one that leads there.
        `danger` is negative while an aircraft will pass within 45 m, `collision` is -1 once,
        and `effort` is minus the mean square of the action.
    Start: the lead level at `altitude` and `mach`; wingmen on its course, up to
        `start_distance` from their slots, and at least 40 m from one another.
    Lead: `smooth` banks up to 30° and climbs or sinks at up to 10 m/s. `keyboard` snaps to 70°
        banks, dives at 50 m/s, pulls about 4 g and chops the throttle for 45 s in every 150,
        and is smooth in between.
    Termination, for each wingman: coming within 12 m of another aircraft, a crash, or with
        `cut_off`, getting 10 km from its slot. The scripted pilot then flies it, and the others
        ignore it.
    Truncation: after `episode_seconds`, at `fuel_reserve`, or when the lead crashes.
    Scores: `slot_rms` is over all wingmen and the time after `settle_seconds`.
    Pilot: `scripted`, a cascade of gains that dodges predicted near misses.
    """

    settings_type = FormationSettings
    recipes = recipes_beside(__file__)
    agile = True
    pilots = ("scripted",)

    def __init__(self, settings: FormationSettings, worlds: int, backends: BackendProvider) -> None:
        super().__init__(settings, worlds, backends)
        settings = self.fitted or settings
        count, aircraft = settings.wingmen, self.staging(settings).aircraft
        self.substeps = settings.substeps
        self._settings = settings
        self._script = lead.ScriptedLead(settings, worlds)
        self._seat = LeadSeat(settings, worlds) if settings.lead == "seat" else None
        self._stand_in = Autopilot(worlds, count)  # for the scripted pilot, when wingmen use sticks
        self._card = scoring.Scorecard(worlds, settings.settle_seconds, settings.episode_seconds)
        self._slots = np.zeros((worlds, count, 3))
        self._present = np.ones((worlds, count + 1), bool)
        self._collided = np.zeros((worlds, count), bool)
        self._before = self.telemetry
        self._picture = Picture.of(self.telemetry, self._before, self._slots, self._present)
        self.spec = TaskSpec(
            agents=aircraft if self._seat else aircraft[:-1],
            observation=Box.within(inputs.NAMES, inputs.LIMIT),
            action=CONTROL_SPACE if settings.sticks else COMMAND_SPACE,
            step_seconds=settings.step_seconds * settings.substeps,
            reward_weights=settings.weights.model_dump(),
            scores=scoring.SCORES,
            aircraft=aircraft,
            guests={"lead": self._seat.guest} if self._seat else {},
            # As far as the wildest of the scripted leads takes them.
            conditions=Conditions(
                aircraft=self.aircraft_names,
                altitude=(settings.altitude - 2500, settings.altitude + 2000),
                mach=(round(0.5 * settings.mach, 3), round(settings.mach + 0.35, 3)),
            ),
        )

    @classmethod
    def staging(cls, settings: FormationSettings) -> Staging:
        count = settings.wingmen
        return Staging(
            aircraft=(*(f"wingman_{index}" for index in range(count)), "lead"),
            start={"altitude": settings.altitude, "mach": settings.mach, "heading": 90.0},
            slots=settings.spacing * np.array(slots.SHAPES[settings.shape[0]][:count]),
            task="formation",
        )

    @classmethod
    def bytes_per_world(cls, settings: FormationSettings) -> int:
        return (settings.wingmen + 1) * super().bytes_per_world(settings)

    def reset(self, mask: Mask, options: Mapping[str, Any]) -> None:
        self._next_slots = slots.draw_slots(self.random, mask, self._settings)
        self._offsets = slots.draw_offsets(self.random, mask, self._next_slots, self._settings)
        super().reset(mask, options)

    def choose_starts(self, mask: Mask) -> Array:
        settings = self._settings
        return make_starts(
            (int(mask.sum()), settings.wingmen + 1), altitude=settings.altitude, mach=settings.mach
        )

    def apply_options(self, starts: Array, given: Mapping[str, Floats]) -> None:
        """The options place the lead, and the wingmen go with it."""
        super().apply_options(starts, given)
        ahead, right, up = np.moveaxis(self._offsets, -1, 0)
        place = np.nan_to_num(starts["latitude"]), np.nan_to_num(starts["longitude"])
        starts["altitude"] += up
        moved = relative.moved(*place, starts["altitude"], starts["heading"], ahead, right)
        starts["latitude"], starts["longitude"], starts["heading"] = moved

    def begin(self, mask: Mask) -> None:
        self._slots[mask] = self._next_slots
        self._script.restart(mask, self.random)
        self._present[mask] = True
        self._before = Telemetry(
            np.where(mask[:, None, None], self.telemetry.values, self._before.values)
        )
        self._card.restart(mask, self._separations().min(axis=(1, 2)))
        self._stand_in.engage(Telemetry(self.telemetry.values[:, :-1]), mask)
        if self._seat:
            self._seat.restart(mask, self.telemetry)
        self._look()

    def resume(self, mask: Mask) -> None:
        self._stand_in.engage(Telemetry(self.telemetry.values[:, :-1]), mask[:, :-1])
        if self._seat and mask[:, -1].any():
            self._seat.restart(mask[:, -1], self.telemetry)

    def orders(self, actions: Array) -> Array:
        own, flying = actions[:, : self._settings.wingmen].astype(float), self._present[:, :-1]
        if not flying.all():
            own = np.where(flying[..., None], own, self._scripted_wingmen())
        self._collided[:], self._actions = False, own
        return np.concatenate([own, actions[:, own.shape[1] :]], axis=1)

    def controls(self, actions: Array) -> Floats:
        now, count = self.telemetry, self._settings.wingmen
        wanted = commands.commands_of(actions[:, :count, :3], now, self._before)
        bank, climb, airspeed = self._script.commands(Telemetry(now.values[:, -1]), self.elapsed)
        controls = self.autopilot.fly(
            now,
            self.backend.authority(),
            bank=np.column_stack([wanted.bank, bank]),
            climb=np.column_stack([wanted.climb, climb]),
            airspeed=airspeed[:, None],
            max_roll_rate=[commands.MAX_ROLL_RATE] * count + [lead.MAX_ROLL_RATE],
        )
        controls[:, :-1, 0] = wanted.throttle
        if self._settings.sticks:
            controls[:, :-1] = actions[:, :count]
        if self._seat:
            controls[:, -1:] = self._seat.controls(actions[:, -1:])
        return controls

    def track(self, before: Telemetry, dt: Floats) -> None:
        self._before = before
        separations = self._separations()
        self._collided |= (separations[:, :-1] < COLLISION).any(axis=-1)
        self._card.closest = np.minimum(self._card.closest, separations.min(axis=(1, 2)))
        if self._seat:
            self._seat.update(self.telemetry, dt)

    def judge(self, before: Telemetry, dt: Floats) -> tuple[Floats, Mask]:
        self._look()
        errors = np.linalg.norm(self._picture.error, axis=-1)
        crashed = self.telemetry["crashed"] > 0
        fates = np.stack(
            [self._collided, crashed[:, :-1], (errors > LOST) & self._settings.cut_off], axis=-1
        )
        fates &= self._present[:, :-1, None]
        self._card.losses += (fates & (fates.cumsum(axis=-1) == 1)).sum(axis=1)
        self._card.add(errors, self.telemetry["roll"][:, -1], self.elapsed, dt)
        terms, terminated = self._reward_terms(self._actions, fates), np.asarray(fates.any(axis=-1))
        self._present[:, :-1] &= ~terminated
        if self._seat:
            terms = np.pad(terms, [(0, 0), (0, 1), (0, 0)])
            terminated = np.column_stack([terminated, crashed[:, -1]])
        return terms, terminated

    def cut_short(self) -> Mask:
        return (self.telemetry["crashed"][:, -1] > 0) | ~self._present[:, :-1].any(axis=1)

    def observe(self) -> Array:
        observation = inputs.observe(self._picture)
        if self._seat:
            return np.concatenate([observation, self._seat.observe(len(inputs.NAMES))], axis=1)
        return observation

    def details(self) -> dict[str, Array]:
        return {**super().details(), "slot_error": np.linalg.norm(self._picture.error, axis=-1)}

    def scores(self) -> Floats:
        return self._card.scores(np.linalg.norm(self._picture.error, axis=-1), self.elapsed)

    def scripted_actions(self, pilot: str) -> Array:
        actions = self._scripted_wingmen()
        if self._seat:
            row = self._seat.scripted_row(self.backend.authority(), actions.shape[-1])
            return np.concatenate([actions, row], axis=1)
        return actions

    def _look(self) -> None:
        self._picture = Picture.of(self.telemetry, self._before, self._slots, self._present)
        self._scripted: Floats | None = None

    def _scripted_wingmen(self) -> Floats:
        if self._scripted is None:
            self._scripted = wingman.scripted_actions(self._picture)
            if self._settings.sticks:
                wanted = commands.commands_of(self._scripted, self.telemetry, self._before)
                own, authority = self._picture.wingmen, self.backend.authority()[:, :-1]
                self._scripted = self._stand_in.fly(own, authority, **wanted._asdict())
        return self._scripted

    def _separations(self) -> Floats:
        """(worlds, aircraft, aircraft): the least distance during the last autopilot step."""
        earlier, later = (
            place[:, :, None] - place[:, None]
            for place in map(relative.positions, (self._before, self.telemetry))
        )
        distance = np.linalg.norm(relative.nearest_approach(earlier, later - earlier)[1], axis=-1)
        both = self._present[:, :, None] & self._present[:, None]
        return np.where(both & ~np.eye(both.shape[1], dtype=bool), distance, LOST)

    def _reward_terms(self, actions: Floats, fates: Mask) -> Floats:
        picture = self._picture
        off_course = picture.drift - picture.homeward_drift()
        # A near miss matters more the sooner it comes. Squared, so that edging past is cheap,
        # or a wingman would wait for ever behind a teammate.
        danger = picture.threat**2 / (1 + picture.threat_seconds / 4)
        terms = [
            closeness(np.linalg.norm(picture.aim_error, axis=-1), 2.0, LOST),
            closeness(off_course, 0.5, 300.0).mean(axis=-1),
            -danger.sum(axis=-1),
            -1.0 * fates[..., 0],
            -(actions[..., -3:] ** 2).mean(axis=-1),
        ]
        return np.stack(terms, axis=-1)
