"""A policy's scores beside the scripted baselines', on the same flights."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import Field

from kspfly.config.schema import AID, Schema
from kspfly.config.settings import Settings
from kspfly.policies.base import Policy
from kspfly.session.interface import Bridge, BridgeInfo, SessionInfo, SessionRequest
from kspfly_agents.evaluation.episodes import (
    FIRST_RESERVED_SEED,
    Flights,
    Pilot,
    fly_episodes,
    name_of,
)

MAX_BATCH = 1024  # worlds


class EvaluationSettings(Settings):
    episodes: int | None = Field(None, ge=1, le=1_000_000)
    """By default 100 on the simulator, and one in the game."""
    seed: int = Field(0, ge=0, le=FIRST_RESERVED_SEED // 2)
    """Episode i flies under `seed + i`. Training never uses such seeds."""

    def episodes_on(self, bridge: BridgeInfo) -> int:
        return self.episodes or (100 if bridge.max_worlds > 1 else 1)


@dataclass(frozen=True)
class Comparison:
    session: SessionInfo
    policy: str
    settings: Mapping[str, Any]  # of the task, where not default
    flights: Flights
    baseline_flights: Mapping[str, Flights] = field(default_factory=dict)
    logs: tuple[Path, ...] = ()  # the policy's, then the baselines'
    ratings: list[dict[str, Any]] = field(default_factory=list)  # after self-play

    @property
    def seed(self) -> int:
        return self.flights.seed

    @cached_property
    def figures(self) -> dict[str, Any]:
        return self.flights.with_intervals()

    @cached_property
    def baselines(self) -> dict[str, dict[str, Any]]:
        return {name: each.with_intervals() for name, each in self.baseline_flights.items()}

    @cached_property
    def differences(self) -> dict[str, dict[str, Any]]:
        """The policy's figures less each baseline's, paired by episode."""
        return {name: self.flights.minus(each) for name, each in self.baseline_flights.items()}

    def as_json(self) -> dict[str, Any]:
        about = {"task": self.session.task, "backend": self.session.backend, "policy": self.policy}
        pilots = (self.policy, self.flights), *self.baseline_flights.items()
        rest = {
            "settings": self.settings,
            "baselines": self.baselines,
            "differences": self.differences,
            "logs": [*map(str, self.logs)],
            "rows": [{"pilot": name, **row} for name, flights in pilots for row in flights.rows()],
        }
        return {**about, "seed": self.seed, **self.figures, **rest}


def compare(
    bridge: Bridge,
    task: str,
    settings: Mapping[str, Any],
    pilot: Pilot,
    evaluation: EvaluationSettings,
    log_dir: Path | None = None,
    with_baselines: bool = True,
    options: Mapping[str, Any] | None = None,
    rivals: Mapping[str, Policy] | None = None,
) -> Comparison:
    """`rivals` are further baselines, by the names that they are to have."""
    offer = bridge.describe()
    episodes = evaluation.episodes_on(offer)
    alone = not isinstance(pilot, str) and pilot.one_world_at_a_time
    worlds = 1 if alone else min(episodes, offer.max_worlds, MAX_BATCH)
    logs: list[Path] = []

    def score(flyer: Pilot, name: str, chosen: Mapping[str, Any]) -> tuple[SessionInfo, Flights]:
        labels = {"purpose": "evaluation", "policy": name}
        request = SessionRequest(task, chosen, worlds, labels=labels, log_dir=log_dir)
        with bridge.open(request) as session:
            flights = fly_episodes(session, flyer, episodes, evaluation.seed, options=options)
        logs.extend(filter(None, [session.log_path]))
        return session.info, flights

    info, flights = score(pilot, name_of(pilot), settings)
    if not isinstance(pilot, str):
        pilot.warn_if_untrained(info)
    baselines = {name: score(each, name, settings)[1] for name, each in (rivals or {}).items()}
    schema = Schema(offer.task(task).settings_schema)
    aids = [key for key, value in info.settings.items() if value and schema[key].marker(AID.name)]
    bare = {**settings, **dict.fromkeys(aids, False)}
    if aids:  # they are no part of what was learned
        unaided = f"without {' or '.join(aids)}"
        baselines[unaided] = score(pilot, f"{name_of(pilot)} {unaided}", bare)[1]
    if with_baselines:
        scripted = (name for name in info.spec.pilots if name != pilot)
        baselines |= {name: score(name, name, bare)[1] for name in scripted}
    return Comparison(info, name_of(pilot), settings, flights, baselines, tuple(logs))
