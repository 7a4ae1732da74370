"""The `trip` task."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from kspfly.errors import KspflyError
from kspfly.flight.angles import wrapped
from kspfly.flight.autopilot import ROLL_RATE
from kspfly.flight.backend import BackendProvider, Cockpit, make_starts
from kspfly.flight.controls import THROTTLE, YAW
from kspfly.flight.runway_pilot import RunwayPilot, steering
from kspfly.flight.runway_sequence import STRAYING
from kspfly.flight.runways import LENGTH, OVERRUN, WIDTH, locate
from kspfly.flight.staging import Staging
from kspfly.flight.systems import REVERSERS
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.flight.terrain_ahead import FORESIGHT
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import kernel
from kspfly.tasks import journey
from kspfly.tasks.airborne import LONGEST_EPISODE, AirborneTask
from kspfly.tasks.base import Outcome, recipes_beside
from kspfly.tasks.goals import GOALS, Goals
from kspfly.tasks.journey import Phase
from kspfly.tasks.legend import Legend
from kspfly.tasks.scaling import put_inputs
from kspfly.tasks.scorecard import CRASHES, STICK_MOVEMENT
from kspfly.tasks.spec import Score, TaskSpec
from kspfly.tasks.tracking import actions as moves
from kspfly.tasks.tracking import inputs as tracking
from kspfly.tasks.tracking.situation import note_motion
from kspfly.tasks.trip import inputs, rewards, values
from kspfly.tasks.trip.commands import Commands
from kspfly.tasks.trip.dispatch import Dispatch, marked_places
from kspfly.tasks.trip.itinerary import Itinerary
from kspfly.tasks.trip.navigator import Navigator
from kspfly.tasks.trip.settings import TripSettings
from kspfly.tasks.trip.starts import TripStarts
from kspfly.tasks.trip.systems import Levers

MOST_SINK = 3.0  # m/s, of a landing that counts
_SECONDS_PER_METRE = 0.02

SCORES = (
    Score("landed", "rate", "share"),
    CRASHES,
    Score("diverted", "rate", "share"),
    Score("go_arounds"),
    Score("sink_rate", "max", "m/s"),
    STICK_MOVEMENT,
)


class Trip(AirborneTask):
    """Take off, follow a route, land and stop. Navigation is scripted, and the pilot has the stick.

    Goal: from the runway `origin`, over the places `via`, to a stop on the runway at `to`. At each
        step the navigator asks for a climb rate, a bank and an airspeed; on the wheels, for a
        pitch, a heading, and full power or idle. It works the gear, the brakes and the
        aircraft's systems itself. With no power, it glides to a runway within reach.
    Action: as in `tracking`. The wheels steer with the yaw stick.
    Observation: those of `tracking`, and 14 more: the errors in climb, bank and pitch; what is
        asked on the wheels; contact, height and the tail's clearance; gear and brakes.
    Reward: eight terms times `weights`, each 0 at best. Four are for following the navigator,
        and on the wheels they count a stick that is left unused against a lasting error. The
        others are for moving the controls, for strain or a low tail, for a touchdown above
        1.8 m/s, and for a crash or a stop off the runway.
    Start: parked on the runway, or as `practice` says. A reset with an altitude or a speed starts
        in the air, and one with `engage` wherever the game's aircraft is. A runway that is too
        short, or a route beyond the fuel, is refused.
    Commands: as in `sortie`. They replace the rest of the route.
    Termination: a stop, or a crash.
    Truncation: after `episode_seconds`, at `fuel_reserve`, or once it is found that it cannot land.
    Scores: `landed` is a stop on the destination's runway, whole, after touching down on it at
        under 3 m/s. `diverted` is a trip that made for another. `sink_rate` is any touchdown's.
    Pilot: `autopilot`, through the same actions.
    """

    settings_type: ClassVar[type[TripSettings]] = TripSettings
    recipes = recipes_beside(__file__)
    pilots = ("autopilot",)
    goals: Goals

    def __init__(self, settings: TripSettings, worlds: int, backends: BackendProvider) -> None:
        super().__init__(settings, worlds, backends)
        try:
            there = self.backend.runways() if isinstance(self.backend, Cockpit) else None
            self._trip = trip = Itinerary.of(settings, marked_places(self.backend), there)
        except KspflyError:
            self.close()
            raise
        if "episode_seconds" not in settings.model_fields_set:
            seconds = settings.episode_seconds + round(_SECONDS_PER_METRE * trip.length(), -2)
            update = {"episode_seconds": min(seconds, LONGEST_EPISODE)}
            self._limits = settings = settings.model_copy(update=update)
        self.fitted, self.movable = settings, (False, True)
        self.notes = trip.notes if self.models else (*self.notes, *trip.notes)
        self._starts = TripStarts(settings, trip, self.backend, self.random)
        self._navigator = Navigator(worlds, trip, self.backend.terrain, self.backend.air)
        self.goals = self.new_goals()
        dispatch = Dispatch(settings, trip, self.backend, self._navigator)
        self._systems = Levers(worlds, self.backend)
        self._commands = Commands(self._navigator, self.goals, dispatch, self._systems)
        self._runway_pilot = RunwayPilot(worlds, 1)
        self._roll_gain = 1.0 if self.models and not settings.measured else values.PILOT_ROLL_GAIN
        self._sticks = moves.Sticks(worlds, settings.step_seconds)
        self._observation = np.zeros((worlds, 1, *inputs.SPACE.shape), np.float32)
        self._stick_travel, self._on_runway = np.zeros(worlds), np.zeros(worlds, bool)
        self._scripted_at = np.zeros(worlds)  # s, when the scripted pilot was last asked
        self._steered = np.zeros((worlds, 1), bool)  # its wheels follow the yaw stick
        self._told: list[str] = []  # in the last step
        self.spec = TaskSpec(
            agents=("pilot",),
            observation=inputs.SPACE,
            action=moves.SPACE,
            step_seconds=settings.step_seconds,
            reward_weights=settings.weights.model_dump(),
            scores=SCORES,
            legend=Legend(
                outcomes={"diverted": "diverted", "landed": "landed"},
                terminated="stopped without a good landing",
                truncated="out of time",
            ),
            aircraft=("aircraft",),
            commands=journey.COMMANDS,
            conditions=self.flown_conditions(),
        )

    @classmethod
    def staging(cls, settings: TripSettings) -> Staging:
        return Staging(ground=True, systems=True, glides=True)

    @classmethod
    def bytes_per_world(cls, settings: TripSettings) -> int:
        return super().bytes_per_world(settings) + 100_000  # planning tries many approaches

    def choose_starts(self, mask: Mask) -> Array:
        if self.models:
            return self._starts.choose(mask, self.start_options)[:, None]
        parked = not self.start_options.keys() & {"altitude", "airspeed", "mach"}
        return make_starts((int(mask.sum()), 1), on_ground=float(parked), airspeed=0.0)

    def begin(self, mask: Mask) -> None:
        self._commands.restart(mask)
        self.set_out(mask)
        self._systems.restart(mask)
        self._navigator.known["reversers"][mask] = np.isfinite(self._systems.found[mask, REVERSERS])
        self._systems.follow(self._navigator.states["wishes"])
        self._stick_travel[mask] = self._scripted_at[mask] = self._on_runway[mask] = 0
        self._steered[mask] = self.models is not None
        self._take_controls(mask)
        self._look()

    def set_out(self, mask: Mask) -> None:
        wheels = self.backend.undercarriage()[mask, 0]
        plans = self._starts.plans(mask, self.telemetry, self.ground)
        self._navigator.begin(mask, self.telemetry, self.ground, wheels, plans)

    def command(self, mask: Mask, goals: Mapping[str, Array]) -> Sequence[str]:
        self.goals.watched |= self._supervised is not None or "climb" in goals
        notes = self._commands.give(mask, goals, self.telemetry, self.ground)
        self._on_runway &= self._navigator.states["phase"] == Phase.STOPPED
        self._look()
        return notes

    def resume(self, mask: Mask) -> None:
        self._take_controls(mask[:, 0])

    def near_ground(self) -> Mask:
        states, phase = self._navigator.states, self._navigator.states["phase"]
        landing = (phase >= Phase.FINAL) & (phase < Phase.HOLD)
        landing |= states["gliding"] & (states["to_go"] < values.GLIDE_ENDS * states["airspeed"])
        return states["leaving"] | (phase == Phase.TAKE_OFF) | landing

    def committed(self) -> Mask:
        states = self._navigator.states
        return states["gliding"] & (states["phase"] >= Phase.FINAL)

    def aims(self) -> dict[str, Any]:
        states = self._navigator.states[:, None]
        aims = {name: states[name] for name in ("altitude", "airspeed", "heading")}
        return {name: np.where(states["on_wheels"], np.nan, aim) for name, aim in aims.items()}

    def step(self, actions: Array) -> Outcome:
        outcome = super().step(actions)
        if self.worlds == 1:  # of a batch, the scores tell
            outcome.notes = [*outcome.notes, *self._told]
        return outcome

    def controls(self, actions: Array) -> Floats:
        now, states = self.telemetry, self._navigator.states[:, None]
        controls = self._sticks.move(actions, now)
        yaw = controls[..., YAW], self._sticks.authority[..., 2]
        # In the game, steering takes the player's keys until a load, so the rudder goes first.
        strays = np.abs(wrapped(states["heading"] - now["heading"])) > STRAYING
        self._steered |= states["on_wheels"] & strays
        turn = steering(*yaw, now["airspeed"], now["mass"])
        turn *= states["on_wheels"] & self._steered
        wheels = states["gear"], states["brakes"], turn
        systems = self._systems.held[:, None, : len(self._levers) - len(wheels)]  # all, or none
        controls = np.dstack([controls, *wheels, systems])
        reversing = (states["throttle"] > 0) & (self._systems.found[:, None, REVERSERS] > 0.5)
        controls[reversing, THROTTLE] = states["throttle"][reversing]
        return controls

    def judge(self, before: Telemetry, dt: Floats) -> tuple[Floats, Mask]:
        navigator, now = self._navigator, self.telemetry
        terms = np.empty((self.worlds, 1, len(self.spec.reward_weights)))
        # The pilot is judged by the goals that it had.
        flight = before.values, now.values, self.ground, self._sticks.controls, dt
        _judge(*flight, navigator.states, navigator.known, self._sticks.situations, terms)
        self._told = self._commands.follow(now, self.ground, dt)
        self._told += navigator.follow(now, self.ground, dt).values()
        self._systems.follow(navigator.states["wishes"])
        self._stick_travel += self._sticks.situations["stick_travel"]
        crashed, stopped = now["crashed"] > 0, navigator.states["phase"] == Phase.STOPPED
        if stopped.any():
            _check_stops(navigator.routes, navigator.states, now.values, self._on_runway)
        terms[:, 0, -1] = -1.0 * (crashed[:, 0] | (stopped & ~self._on_runway))
        self._look()
        return terms, crashed | stopped[:, None]

    def cut_short(self) -> Mask:
        return self._navigator.given_up()

    def observe(self) -> Array:
        return self._observation

    def details(self) -> dict[str, Array]:
        modes = self._commands.modes
        goals = {
            journey.MACH_GOAL: modes.mach.copy(),
            journey.CLIMB_GOAL: modes.climb.copy(),
            journey.LEVERS: self._systems.shown,
        }
        return super().details() | self._navigator.details() | {GOALS: self._commands.shown} | goals

    def scores(self) -> Floats:
        states, diverted = self._navigator.states, self._navigator.diverted
        sink, crashed = states["touchdown"][:, 4], self.telemetry["crashed"][:, 0]
        landed = self._on_runway & ~(sink >= MOST_SINK) & (crashed == 0) & ~diverted
        movement = self._stick_travel / np.maximum(self.elapsed, 1.0)
        go_arounds = self._navigator.go_arounds
        return np.column_stack([landed, crashed, diverted, go_arounds, sink, movement])

    def scripted_actions(self, pilot: str) -> Array:
        now, states = self.telemetry, self._navigator.states[:, None]
        rolling = states["on_wheels"]
        # Whichever of the two has not been flying takes over from the stick as it stands.
        rested = (self.elapsed - self._scripted_at > 2.5 * self.spec.step_seconds)[:, None]
        self._scripted_at[:] = self.elapsed
        self.autopilot.engage(now, rolling | rested)
        self._runway_pilot.engage(now, ~rolling | rested)
        lead = (self._roll_gain - 1) * (states["bank"] - now["roll"])
        upset = np.abs(now["roll"]) > values.PILOT_UPSET_BANK
        wanted = self.autopilot.fly(
            now,
            self._sticks.authority,
            bank=states["bank"] + np.clip(lead, -values.PILOT_MOST_LEAD, values.PILOT_MOST_LEAD),
            climb=states["climb"],
            airspeed=states["airspeed"],
            max_roll_rate=np.where(upset, ROLL_RATE, values.PILOT_ROLL_RATE * self._roll_gain),
        )
        if rolling.any():
            sticks = self._runway_pilot.fly(
                now, self._sticks.authority, states["pitch"], states["heading"]
            )
            sticks[..., THROTTLE] = states["airspeed"] > 0
            wanted[rolling] = sticks[rolling]
        return self._sticks.actions_towards(wanted, now)

    def _take_controls(self, mask: Mask) -> None:
        self._sticks.take(mask, self.telemetry)
        self._runway_pilot.engage(self.telemetry, mask)

    def _look(self) -> None:
        sticks, navigator = self._sticks, self._navigator
        sticks.authority = self.backend.authority()
        # On a route the navigator looks further than a guard, and along its turns.
        self.foresight = FORESIGHT if navigator.states["phase"].max() >= Phase.HOLD else 15.0
        self._observation = np.empty_like(self._observation)
        flight = self.telemetry.values.copy(), self.ground, sticks.controls, sticks.authority
        _look(*flight, navigator.states, navigator.known, sticks.situations, self._observation)


@kernel
def _judge(
    before: Floats,
    telemetry: Floats,
    grounds: Array,
    controls: Floats,
    dt: Floats,
    states: Array,
    performances: Array,
    situations: Array,
    terms: Floats,
) -> None:
    for world in range(len(states)):
        now, situation, state = reading(telemetry[world, 0]), situations[world], states[world]
        note_motion(situation, reading(before[world, 0]), now, dt[world])
        inputs.note_goals(situation, state, now)
        known, ground = performances[world], grounds[world, 0]
        rewards.put(terms[world, 0], now, situation, state, known, ground, controls[world, 0])


@kernel
def _look(
    telemetry: Floats,
    grounds: Array,
    controls: Floats,
    authority: Floats,
    states: Array,
    performances: Array,
    situations: Array,
    observation: Floats,
) -> None:
    """It spoils `telemetry`."""
    for world in range(len(states)):
        now, situation, state = reading(telemetry[world, 0]), situations[world], states[world]
        inputs.note_goals(situation, state, now)
        inputs.steady(now)
        shared = tracking.read(now, situation, controls[world, 0], authority[world, 0])
        further = inputs.read(now, state, performances[world], grounds[world, 0])
        put_inputs(observation[world, 0], shared + further)


@kernel
def _check_stops(routes: Array, states: Array, telemetry: Floats, on_runway: Mask) -> None:
    """Whether each has touched down on its runway, and stopped on it."""
    for world in range(len(states)):
        state, runway, now = states[world], routes[world]["runway"], reading(telemetry[world, 0])
        on_runway[world] = state["phase"] == Phase.STOPPED
        stop = locate(runway, now["latitude"], now["longitude"])
        for along, right in ((state["touchdown"][2], state["touchdown"][3]), (stop[0], stop[1])):
            within_ends = -OVERRUN <= along <= runway[LENGTH] + OVERRUN
            on_runway[world] &= within_ends and abs(right) <= runway[WIDTH] / 2
