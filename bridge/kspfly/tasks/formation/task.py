"""The `formation` task."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from kspfly.errors import InputError
from kspfly.flight import relative
from kspfly.flight.autopilot import Autopilot
from kspfly.flight.backend import BackendProvider, make_starts
from kspfly.flight.conditions import Conditions
from kspfly.flight.kerbin import TICK
from kspfly.flight.staging import Staging
from kspfly.flight.station_keeping import commands, wingman
from kspfly.flight.station_keeping.picture import COLLISION, Picture
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.supervisor.barrier import Freedom, keep_apart
from kspfly.tasks.airborne import AirborneTask
from kspfly.tasks.base import Outcome, recipes_beside
from kspfly.tasks.draws import draw_team_starts
from kspfly.tasks.flight import CONTROL_SPACE
from kspfly.tasks.formation import inputs, lanes, lead, orders, rewards, scoring, slots
from kspfly.tasks.formation.memory import Memory
from kspfly.tasks.formation.scoring import REPORTS, STRAGGLING, Stragglers
from kspfly.tasks.formation.settings import FormationSettings
from kspfly.tasks.legend import Legend
from kspfly.tasks.scaling import LIMIT
from kspfly.tasks.scorecard import settling_time
from kspfly.tasks.spec import NEIGHBOURS, Box, TaskSpec
from kspfly.tasks.team_orders import COMMANDS, SLOT_ERROR

COMMAND_SPACE = Box.within(["bank", "climb", "throttle"], 1.0)
_LEGEND = Legend(
    units={SLOT_ERROR: "m"},
    words={**orders.WORDS, STRAGGLING: REPORTS},
    outcomes={"collisions": "collided", "crashes": "crashed", "lost": "lost the lead"},
)


class Formation(AirborneTask):
    """One to seven wingmen join a lead and follow its orders, each from its own observation.

    Agents: wingman_0, ...; with `lead="seat"` also `lead`, which plays `cruise`.
    Action: bank, climb and throttle in -1..1, at 2 Hz, flown by the autopilot at 10 Hz. Zero
        copies the lead's turn and climb, and holds the thrust. The ends add ±20 m/s² of turn
        (64° of bank from level) and ±40 m/s of climb, and set idle or full throttle; steps are
        finer near zero. With `sticks`: the four controls, at 10 Hz.
    Observation: 87 numbers within ±5, in the lead's level axes. The error from its slot, its
        velocity and acceleration, and how the slot swings in the lead's turn; own attitude,
        thrust, drag, speed, authority and last action, and how quickly its engines have been
        answering; the lead's bank, climb, throttle and acceleration; running means of its error and
        its actions; and the three aircraft that will pass nearest within 8 s, if that is under
        70 m, each with its own slot error.
    Orders: `shape` and `spacing` move the slots. The `order` 'break' moves each 400 m outwards and
        200 m back, until 'rejoin' or a new shape. With `order_seconds`, the task gives its own.
    Reward: six terms times `weights`. `slot` falls from 1 with the logarithm of the distance
        from the slot. `time` is -1 while that is over 15 m, and 0 within 5 m. `separation` falls
        from 0 to -1 as another aircraft closes from 45 to 12 m, and `danger` is negative while
        one will pass within 45 m. `collision` is -1 once, and `effort` is minus the mean square
        of the action and that of its change.
    Start: the lead level at `altitude` and `mach`, or `anywhere`; wingmen on its course, up to
        `start_distance` from their slots, and at least 40 m from one another.
    Lead: `smooth` banks up to 30° and climbs or sinks at up to 10 m/s. `keyboard` snaps to 70°
        banks, dives at 50 m/s, pulls about 4 g and chops the throttle for 45 s in every 150,
        and is smooth in between. `sprint` flies straight, and 30 % faster for those 45 s.
        In the game it cruises as it was found, unless `altitude` or `mach` is given.
    Termination, for each wingman: coming within 12 m of another aircraft, a crash, or with
        `cut_off`, getting 10 km from its slot. The scripted pilot then flies it, and the others
        ignore it.
    Truncation: after `episode_seconds`, at `fuel_reserve`, or when the lead crashes.
    Scores: `slot_rms` is over all wingmen, without breaks and the `settle_seconds` after the start
        and each order; with no time left, it is absent. `join_seconds` is the mean time from those
        until all are within 10 m of their slots and 2 m/s of their speed, or until the next order.
    Pilot: `scripted`, a cascade of gains that dodges predicted near misses. While far from its
        slot, each keeps to a height of its own, so that paths can cross.
    """

    settings_type = FormationSettings
    recipes = recipes_beside(__file__)
    agile = True
    pilots = ("scripted",)

    def __init__(self, settings: FormationSettings, worlds: int, backends: BackendProvider) -> None:
        offer = backends.capabilities
        if settings.anywhere and not (offer.modelled and offer.exact_starts):
            raise InputError(
                f"A team cannot start anywhere in {offer.title}. Leave 'anywhere' out."
            )
        super().__init__(settings, worlds, backends)
        settings = self.fitted or settings
        count, aircraft = settings.wingmen, self.staging(settings).aircraft
        self.substeps = settings.substeps
        self._settings = settings
        if settings.anywhere:
            self.movable = (False, True)
        # In the game the lead keeps the flight that it finds, unless the user asked for another.
        chosen = settings.model_fields_set if offer.live else set(lead.CRUISE)
        self._found = [settings.anywhere or name not in chosen for name in lead.CRUISE]
        self._script = lead.ScriptedLead(settings, worlds)
        self._seat = lead.LeadSeat(settings, self.new_goals()) if settings.lead == "seat" else None
        self._stand_in = Autopilot(worlds, count)  # for the scripted pilot, when wingmen use sticks
        if not settings.lanes:  # whose policies know the autopilot without it
            self.autopilot.measure_pitch(np.tile(np.arange(count + 1) < count, (worlds, 1)))
        self._orders, self._stragglers = orders.Orders(settings, worlds), Stragglers(worlds, count)
        self._memory = Memory(worlds, count)
        self._card = scoring.Scorecard(worlds, settling_time(settings, settings.settle_seconds))
        self._slots = np.zeros((worlds, count, 3))
        self._present = np.ones((worlds, count + 1), bool)
        self._before = self.telemetry
        self._roll_rates = np.array([commands.MAX_ROLL_RATE] * count + [lead.LEAD_ROLL_RATE])
        action = CONTROL_SPACE if settings.sticks else COMMAND_SPACE
        self._actions = np.zeros((worlds, count, *action.shape))
        self._inputs = lanes.NAMES if settings.lanes else inputs.NAMES
        terms = lanes.TERMS if settings.lanes else rewards.TERMS
        self.spec = TaskSpec(
            agents=aircraft if self._seat else aircraft[:-1],
            observation=Box.within(self._inputs, LIMIT),
            action=action,
            step_seconds=settings.step_seconds * settings.substeps,
            reward_weights={term: getattr(settings.weights, term) for term in terms},
            scores=scoring.SCORES,
            aircraft=aircraft,
            guests={"lead": self._seat.guest} if self._seat else {},
            conditions=self._conditions(),
            commands=COMMANDS,
            legend=_LEGEND,
        )

    @classmethod
    def staging(cls, settings: FormationSettings) -> Staging:
        return Staging(
            aircraft=(*(f"wingman_{index}" for index in range(settings.wingmen)), "lead"),
            start={"altitude": settings.altitude, "mach": settings.mach, "heading": 90.0},
            slots=slots.first_slots(settings),
            task="formation",
        )

    @classmethod
    def bytes_per_world(cls, settings: FormationSettings) -> int:
        return (settings.wingmen + 1) * super().bytes_per_world(settings)

    def reset(self, mask: Mask, options: Mapping[str, Any]) -> None:
        self._first_orders = self._orders.draw_first(self.random, mask)
        around = self._orders.slots_for(
            self._orders.draw_before(self.random, mask, self._first_orders)
        )
        self._offsets = slots.draw_offsets(self.random, mask, around, self._settings)
        super().reset(mask, options)

    def choose_starts(self, mask: Mask) -> Array:
        settings, shape = self._settings, self._offsets.shape[:2]
        if settings.anywhere and self.models:
            return draw_team_starts(self.models, self.random, mask, shape[1])
        return make_starts(shape, altitude=settings.altitude, mach=settings.mach)

    def apply_options(self, starts: Array, given: Mapping[str, Floats]) -> None:
        """The options place the lead, and the wingmen go with it."""
        super().apply_options(starts, given)
        ahead, right, up = np.moveaxis(self._offsets, -1, 0)
        place = np.nan_to_num(starts["latitude"]), np.nan_to_num(starts["longitude"])
        starts["altitude"] += up
        moved = relative.moved(*place, starts["altitude"], starts["heading"], ahead, right)
        starts["latitude"], starts["longitude"], starts["heading"] = moved

    def begin(self, mask: Mask) -> None:
        now = self.telemetry
        asked = [getattr(self._settings, name) for name in lead.CRUISE]
        found = np.column_stack([now[name][mask, -1] for name in lead.CRUISE])
        cruise = np.where(self._found, found, asked).T
        self._script.restart(mask, self.random, cruise)
        self._orders.restart(mask, self._first_orders, self.random)
        self._stragglers.restart(mask)
        self._memory.restart(mask)
        self._present[mask], self._actions[mask] = True, 0.0
        self._before = Telemetry(np.where(mask[:, None, None], now.values, self._before.values))
        self._positions, separation = relative.positions(now), rewards.Separation(self._present)
        separation.add(self._positions, self._positions, 0.0)
        self._card.restart(mask, separation.nearest.min(axis=1))
        self._stand_in.engage(Telemetry(now.values[:, :-1]), mask)
        if self._seat:
            self._seat.aim(mask, cruise)
            self._seat.restart(mask, now)
        self.retarget(mask)

    def command(self, mask: Mask, goals: Mapping[str, Array]) -> Sequence[str]:
        self._orders.command(mask, goals)
        self.retarget(mask)
        return ()

    def retarget(self, mask: Mask) -> None:
        self._slots[mask] = self._orders.slots_for(self._orders.values[mask])
        self._look()
        broken = self._orders.values[:, orders.BROKEN] > 0
        self._card.note_orders(mask, self._errors, broken, self.elapsed)

    def resume(self, mask: Mask) -> None:
        self._stand_in.engage(Telemetry(self.telemetry.values[:, :-1]), mask[:, :-1])
        if self._seat and mask[:, -1].any():
            self._seat.restart(mask[:, -1], self.telemetry)

    def step(self, actions: Array) -> Outcome:
        """Stragglers speak up in a single flight. In a batch, only the details show them."""
        before = self._stragglers.states[0]
        outcome = super().step(actions)
        if self.worlds == 1:
            now = self._stragglers.states[0]
            changed = np.flatnonzero((now != before) & self._present[0, :-1])
            reports = (f"{self.spec.agents[row]} {REPORTS[now[row]]}." for row in changed)
            outcome.notes = [*outcome.notes, *reports]
        return outcome

    def orders(self, actions: Array) -> Array:
        wanted, flying = actions.astype(float), self._present[:, :-1]
        own = wanted[:, : self._settings.wingmen]
        if not flying.all():
            own[~flying] = self._scripted_wingmen()[~flying]
        self._separation = rewards.Separation(self._present)
        self._earlier_actions, self._actions = self._actions, own.copy()
        return wanted

    def controls(self, actions: Array) -> Floats:
        now = self.telemetry
        bank, climb, throttle = commands.commands_of(actions, now, self._before)
        airspeed = np.full(bank.shape, np.nan)  # so that the wingmen's throttles count
        script = self._script.commands(Telemetry(now.values[:, -1]), self.elapsed)
        bank[:, -1], climb[:, -1], airspeed[:, -1] = script
        if not self._settings.sticks:
            self.keep_apart(self._freedom(), bank, climb)
        controls = self.autopilot.fly(
            now,
            self.backend.authority(),
            bank=bank,
            climb=climb,
            airspeed=airspeed,
            throttle=throttle,
            max_roll_rate=self._roll_rates,
        )
        if self._settings.sticks:
            controls[:, :-1] = self._actions
        if self._seat:
            controls[:, -1:] = self._seat.controls(actions[:, -1:])
        return controls

    def track(self, before: Telemetry, dt: Floats) -> None:
        self._before, earlier = before, self._positions
        self._positions = relative.positions(self.telemetry)
        self._separation.add(earlier, self._positions, 1 / self.substeps)
        if self._seat:
            self._seat.update(self.telemetry, dt)

    def judge(self, before: Telemetry, dt: Floats) -> tuple[Floats, Mask]:
        self._look()
        picture, nearest, flying = self._picture, self._separation.nearest, self._present[:, :-1]
        crashed = self.telemetry["crashed"] > 0
        collided = flying & (nearest[:, :-1] < COLLISION)
        lost = (self._errors > slots.LOST) & self._settings.cut_off
        terminated = collided | flying & (crashed[:, :-1] | lost)
        if terminated.any():
            fates = np.stack([collided, crashed[:, :-1], lost], axis=-1) & flying[..., None]
            self._card.losses += (fates & (fates.cumsum(axis=-1) == 1)).sum(axis=1)
        self._card.closest = np.minimum(self._card.closest, nearest.min(axis=1))
        self._card.add(picture, self._errors, self._present, self.elapsed, dt)
        self._stragglers.watch(picture, dt)
        if self._settings.considerate_lead:
            behind = flying & (self._stragglers.states == scoring.BEHIND)
            self._script.consider(picture, behind, self.backend.heights()[:, -1], dt)
        self._memory.watch(picture, self._before, self._actions, dt)
        if self._settings.lanes:
            terms = lanes.reward_terms(picture, self._actions, collided)
        else:
            actions = self._actions, self._earlier_actions
            terms = rewards.reward_terms(picture, *actions, self._separation.crowding, collided)
        flying &= ~terminated
        if (due := (self.elapsed > self._orders.due - TICK / 2) & ~self._timed_out).any():
            self._orders.draw_next(due, self.random)
            self.retarget(due)
        if self._seat:
            terms = np.pad(terms, [(0, 0), (0, 1), (0, 0)])
            terminated = np.column_stack([terminated, crashed[:, -1]])
        return terms, terminated

    def cut_short(self) -> Mask:
        return (self.telemetry["crashed"][:, -1] > 0) | ~self._present[:, :-1].any(axis=1)

    def on_collision_course(self) -> Mask:
        if not self._settings.sticks:
            return super().on_collision_course()
        now = self.telemetry
        return keep_apart(now, self._freedom(), now["roll"].copy(), now["vertical_speed"].copy())

    def observe(self) -> Array:
        if self._settings.lanes:
            observation = lanes.observe(self._picture)
        else:
            flight = self._picture, self._before, self.backend.authority()
            past = self._actions, self._memory.spool_rates, self._memory.trends
            observation = inputs.observe(*flight, *past)
        if self._seat:
            return np.concatenate([observation, self._seat.observe(len(self._inputs))], axis=1)
        return observation

    def details(self) -> dict[str, Array]:
        return {
            **super().details(),
            SLOT_ERROR: self._errors,
            STRAGGLING: self._stragglers.states,
            **self._orders.details(),
            **({NEIGHBOURS: self._picture.neighbours()} if self._settings.neighbours else {}),
        }

    def scores(self) -> Floats:
        return self._card.scores(self._errors, self.elapsed)

    def scripted_actions(self, pilot: str) -> Array:
        actions = self._scripted_wingmen()
        if self._seat:
            row = self._seat.scripted_row(self.backend.authority(), actions.shape[-1])
            return np.concatenate([actions, row], axis=1)
        return actions

    def _conditions(self) -> Conditions:
        """The wildest scripted lead sets the ranges."""
        if (settings := self._settings).anywhere:
            return self.flown_conditions()
        return self.flown_conditions(
            altitude=(settings.altitude - 2500, settings.altitude + 2000),
            mach=(round(0.5 * settings.mach, 3), round(settings.mach + 0.35, 3)),
        )

    def _freedom(self) -> Array:
        """(worlds, aircraft): the wingmen give way, and the lead does not."""
        freedom = np.where(self._present, Freedom.ANY, Freedom.ABSENT)
        freedom[:, -1] = Freedom.NONE
        return freedom

    def _look(self) -> None:
        self._picture = Picture.of(self.telemetry, self._before, self._slots, self._present)
        self._errors = scoring.lengths(self._picture["error"])
        self._scripted: Floats | None = None

    def _scripted_wingmen(self) -> Floats:
        if self._scripted is None:
            self._scripted = wingman.scripted_actions(self._picture)
            if self._settings.sticks:
                wanted = commands.commands_of(self._scripted, self.telemetry, self._before)
                own, authority = self._picture.wingmen, self.backend.authority()[:, :-1]
                wishes = {name: wish[:, :-1] for name, wish in wanted._asdict().items()}
                self._scripted = self._stand_in.fly(own, authority, **wishes)
        return self._scripted
