"""A pilot's scores on a set of fixed problems, beside the baselines'."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kspfly.policies.base import UserPolicy
from kspfly.session.interface import Bridge
from kspfly.tasks.base import ProblemSet
from kspfly_agents.evaluation.comparison import Comparison, EvaluationSettings, compare
from kspfly_agents.evaluation.episodes import Pilot

REPEATS = 10  # of each problem, for a policy that may leave things to chance
Row = dict[str, Any]


@dataclass(frozen=True)
class ProblemScores:
    problem_set: ProblemSet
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
        used = {key: first.session.settings[key] for key in self.problem_set.shown_settings}
        logs = [str(log) for result in self.results for log in result.logs]
        return {**about, **own[1], "settings": used, "baselines": dict(others), "logs": logs}

    def _summary(self, figures: list[dict[str, float]]) -> Row:
        summed = {
            score.name for score in self.results[0].session.spec.scores if score.combine == "sum"
        }
        rows = [
            {
                **problem.label,
                **{
                    name: each[name] / each["episodes"] if name in summed else each[name]
                    for name in self.problem_set.totals
                },
            }
            for problem, each in zip(self.problem_set.problems, figures, strict=True)
        ]
        names = dict.fromkeys(row["map"] for row in rows)
        maps = {name: self._total([row for row in rows if row["map"] == name]) for name in names}
        return {**self._total(rows), "maps": maps, "problems": rows}

    def _total(self, rows: list[Row]) -> Row:
        return {
            name: round(float(getattr(np, how)([row[name] for row in rows])), 6)
            for name, how in self.problem_set.totals.items()
        }


def score_problems(
    bridge: Bridge,
    task: str,
    problem_set: ProblemSet,
    settings: Mapping[str, Any],
    pilot: Pilot,
    evaluation: EvaluationSettings,
    log_dir: Path | None = None,
) -> ProblemScores:
    # Our own policies fly a problem the same way every time.
    episodes = evaluation.episodes or (REPEATS if isinstance(pilot, UserPolicy) else 1)
    evaluation = evaluation.model_copy(update={"episodes": episodes})
    results = []
    for problem in problem_set.problems:
        about = task, {**settings, **problem.settings}, pilot, evaluation, log_dir
        results.append(compare(bridge, *about, options=problem.options))
    return ProblemScores(problem_set, results)
