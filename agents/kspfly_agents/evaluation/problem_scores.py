"""The routing benchmark's score: the cost summed over a set of problems."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kspfly.session.interface import Bridge
from kspfly.tasks.routing.maps import RouteMap
from kspfly.tasks.routing.problems import Problem
from kspfly_agents.evaluation.comparison import Comparison, EvaluationSettings, compare
from kspfly_agents.evaluation.episodes import Pilot
from kspfly_agents.policies.base import UserPolicy

OFFICIAL_EPISODES = 10
Row = dict[str, Any]


@dataclass(frozen=True)
class ProblemScores:
    problems: Sequence[Problem]
    results: Sequence[Comparison]

    def by_pilot(self) -> dict[str, Row]:
        """The policy's figures, then each baseline's: in all, by map and by problem."""
        first = self.results[0]
        columns = {first.policy: [result.figures for result in self.results]}
        columns |= {
            name: [result.baselines[name] for result in self.results] for name in first.baselines
        }
        return {name: self._summary(figures) for name, figures in columns.items()}

    def as_json(self) -> Row:
        first, (own, *others) = self.results[0], self.by_pilot().items()
        about = {"task": first.session.task, "policy": own[0], "seed": first.seed}
        used = {key: first.session.settings[key] for key in ("view", "shield")}
        logs = [str(log) for result in self.results for log in result.logs]
        return {**about, **own[1], "settings": used, "baselines": dict(others), "logs": logs}

    def _summary(self, figures: list[dict[str, float]]) -> Row:
        rows = [
            {
                **problem.model_dump(include={"id", "map", "drones"}),
                "cost": each["cost"],
                "goal_rate": each["goal_rate"],
                "collisions": each["collisions"] / each["episodes"],
            }
            for problem, each in zip(self.problems, figures, strict=True)
        ]
        names = dict.fromkeys(problem.map for problem in self.problems)
        maps = {name: _total([row for row in rows if row["map"] == name]) for name in names}
        return {**_total(rows), "maps": maps, "problems": rows}


def _total(rows: list[Row]) -> Row:
    """Collisions count problems, each by the share of its episodes that ended in one."""
    combine: Row = {"cost": np.sum, "goal_rate": np.mean, "collisions": np.sum}
    return {key: round(float(how([row[key] for row in rows])), 6) for key, how in combine.items()}


def score_problems(
    bridge: Bridge,
    problems: Sequence[Problem],
    maps: Mapping[str, RouteMap],
    settings: Mapping[str, Any],
    pilot: Pilot,
    evaluation: EvaluationSettings,
    log_dir: Path | None = None,
) -> ProblemScores:
    # Our own policies fly a problem the same way every time.
    episodes = evaluation.episodes or (OFFICIAL_EPISODES if isinstance(pilot, UserPolicy) else 1)
    evaluation = evaluation.model_copy(update={"episodes": episodes})
    results = []
    for problem in problems:
        own = {**settings, "map": maps[problem.map].model_dump(), "drones": problem.drones}
        trips = problem.model_dump(include={"starts", "goals"})
        results.append(compare(bridge, "routing", own, pilot, evaluation, log_dir, options=trips))
    return ProblemScores(problems, results)
