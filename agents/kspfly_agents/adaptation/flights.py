"""What an adaptation flies in the game. It is all supervised, and nothing is restarted."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kspfly.config.schema import Schema
from kspfly.errors import StateError
from kspfly.flight.angles import wrapped
from kspfly.flight.conditions import Conditions
from kspfly.flight.envelope import Point
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats
from kspfly.session.interface import Bridge, Session, SessionRequest, Step
from kspfly.supervisor.limits import GUARD
from kspfly.system.notes import note
from kspfly.tasks.goals import GOAL_NAMES, GOALS
from kspfly_agents.adaptation.folder import Pair, TrialFlight
from kspfly_agents.evaluation.episodes import Pilot, fly, name_of

MEASURING_TASK = "flight-test"
LEG_SECONDS = 30.0  # out to a goal, and as long again back home
_MOST_LEAD_IN = 40.0  # s, unscored, in which a pilot makes good where the last one left off
_AT_HOME = np.array([30.0, 3.0, 5.0])  # m, m/s and degrees
# A goal's least and most change, in m, as a share of the speed, and in degrees. None is lower.
_CHANGES = np.array([(80.0, 0.02, 8.0), (200.0, 0.05, 20.0)])
_FAST = 250.0  # m/s, above which those turns shrink, since they would outlast a leg
_RESERVE = 45.0  # s of fuel that are left to the player, at the least
_BETWEEN = 20.0  # s that a lead-in and levelling off take, roughly

OnFlown = Callable[[float], bool]  # given the seconds of a step, it says whether to go on


class LostControl(StateError):
    """A trial flight ended in the supervisor's hands. `pilot` is "old" or "new"."""

    pilot = ""


def measure(bridge: Bridge, seconds: float, seed: int, log_dir: Path, on_flown: OnFlown) -> None:
    """Test manoeuvres, from the flight as it is found, for as long as the fuel allows."""
    settings, flown = {"episode_seconds": seconds}, 0.0
    with _open(bridge, MEASURING_TASK, settings, log_dir, purpose="measuring") as session:
        steps = fly(session, session.info.spec.pilots[0], seed, {"engage": True})
        first_fuel = float(_now(next(steps))["fuel"])
        for step in steps:
            flown, fuel = flown + float(step.dt[0]), float(_now(step)["fuel"])
            if not on_flown(float(step.dt[0])):
                return
            if fuel * flown < _RESERVE * (first_fuel - fuel):
                note(f"the fuel is low, so the test manoeuvres end after {flown:.0f} s.")
                return
    if flown < seconds - 1:
        raise StateError(f"The test flight ended after {flown:.0f} s of {seconds:.0f}.")


@dataclass
class Trial:
    """Pairs of flights from `home` to a goal and back. A task without commands flies its own."""

    bridge: Bridge
    task: str
    settings: Mapping[str, Any]
    home: Point
    speeds: tuple[float, float]  # m/s: the least and the most that it is known to hold
    fuel_flow: float  # kg/s
    log_dir: Path
    on_flown: OnFlown
    _heading: float | None = None  # of home: as the aircraft is first found

    def fly_pair(self, old: Pilot | None, new: Pilot, seed: int) -> Pair | None:
        """None if it was stopped. They take turns to go first, since the fuel burns meanwhile."""
        turns = [("old", old), ("new", new)] if old else [("new", new)]
        rewards: dict[str, Floats] = {}
        for name, pilot in turns[:: -1 if seed % 2 else 1]:
            try:
                own = self._fly(pilot, seed, len(turns) - len(rewards))
            except LostControl:
                lost = LostControl(
                    f"The {name} pilot lost control, and will not fly again. Load the save of your "
                    "flight from the pause menu, and pause the game, before you go on."
                )
                lost.pilot = name
                raise lost from None
            if own is None:
                return None
            rewards[name] = own
        every = np.concatenate([*rewards.values()])
        worst = min(every[~np.isnan(every)], default=0.0)
        flown = {
            name: TrialFlight(
                reward=np.nan_to_num(own, nan=worst).mean(), supervised=np.isnan(own).mean()
            )
            for name, own in rewards.items()
        }
        return Pair(seed=seed, old=flown.get("old"), new=flown["new"])

    def _fly(self, pilot: Pilot, seed: int, to_come: int) -> Floats | None:
        """The reward of each step, or NaN where the pilot did not fly it.

        The fuel must last for the flights `to_come` in its pair, this one included.
        """
        labels = {"purpose": "trial", "policy": name_of(pilot)}
        rewards, flown = [], 0.0
        settings = {**self.settings, **_free_flight(self.bridge, self.task)}
        with _open(self.bridge, self.task, settings, self.log_dir, **labels) as session:
            steps = fly(session, pilot, seed, {"engage": True})
            self._check_fuel(
                start := next(steps), to_come * (2 * LEG_SECONDS + _BETWEEN) + _RESERVE
            )
            home, away = self._goals(start, seed)
            for step in _towards(session, steps, home, _MOST_LEAD_IN * _takes_goals(session)):
                if not self.on_flown(0.0) or _is_near(step, home):
                    break
            for goal in (away, home):
                for step in _towards(session, steps, goal, LEG_SECONDS):
                    if not self.on_flown(float(step.dt[0])):
                        return None
                    self._check_fuel(step, _RESERVE / 2)
                    flown += float(step.dt[0])
                    rewards.append(np.nan if step.details[GUARD].any() else step.reward[0].mean())
        left = max(round((2 * LEG_SECONDS - flown) / session.info.spec.step_seconds), 0)
        return np.array(rewards + [np.nan] * left)

    def _goals(self, start: Step, seed: int) -> tuple[Floats, Floats]:
        """Home and away, as GOAL_NAMES."""
        if self._heading is None:
            self._heading = float(_now(start)["heading"])
        home, random = np.array([*self.home, self._heading]), np.random.default_rng(seed)
        change = random.uniform(*_CHANGES) * (1, home[1], min(_FAST / home[1], 1.0))
        change[1:] *= random.choice((-1, 1), 2)
        away = home + change
        away[1:] = np.clip(away[1], *self.speeds), away[2] % 360
        return home, away

    def _check_fuel(self, step: Step, seconds: float) -> None:
        if (fuel := float(_now(step)["fuel"])) < seconds * self.fuel_flow:
            raise StateError(
                f"The aircraft has fuel for only {fuel / self.fuel_flow:.0f} s, too little for a "
                "pair of flights. Load the save of your flight from the pause menu, or fly to "
                f"about {self.home.altitude:,.0f} m and {self.home.airspeed:,.0f} m/s again."
            )


def _takes_goals(session: Session) -> bool:
    return set(GOAL_NAMES) <= set(session.info.spec.commands)


def _towards(
    session: Session, steps: Iterator[Step], goal: Floats, seconds: float
) -> Iterator[Step]:
    """A goal that the task eases is given again, so that both pilots fly to the same."""
    asked = None
    while seconds > 1e-6 and (step := session.latest) and step.alive.any():
        if _takes_goals(session) and (asked is None or (step.details[GOALS] != asked).any()):
            asked = session.command(**dict(zip(GOAL_NAMES, goal, strict=True))).details[GOALS]
        held, step = step.details.get(GUARD, np.zeros(1)).any(), next(steps)
        if not (step.dt[0] or step.valid[0]):
            if held:
                raise LostControl("The flight was broken off.")
            raise StateError("The game broke a trial flight off.")
        seconds -= float(step.dt[0])
        yield step


def _open(
    bridge: Bridge, task: str, settings: Mapping[str, Any], log_dir: Path, **labels: str
) -> Session:
    """As `kspfly fly` would, so that the game is paused before a crash."""
    free = _free_flight(bridge, task)
    request = SessionRequest(
        task, settings, labels=labels, log_dir=log_dir, defaults=free, guard=Conditions()
    )
    return bridge.open(request)


def _free_flight(bridge: Bridge, task: str) -> Mapping[str, Any]:
    return Schema(bridge.describe().task(task).settings_schema).marker("free-flight") or {}


def _now(step: Step) -> Telemetry:
    return Telemetry(step.details["telemetry"][0, 0])


def _is_near(step: Step, home: Floats) -> bool:
    off = np.array([_now(step)[name] for name in GOAL_NAMES]) - home
    return bool((np.abs([*off[:2], wrapped(off[2])]) < _AT_HOME).all())
