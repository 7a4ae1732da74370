"""What a sweep came to, for each run and for each combination of settings."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from kspfly.numerics.arrays import Floats
from kspfly_agents.evaluation.statistics import interquartile_mean
from kspfly_agents.sweep.grid import Run
from kspfly_agents.training.checkpoint import read_progress

Row = dict[str, Any]
_ENDS = ("", "_low", "_high")


@dataclass(frozen=True)
class Curve:
    steps: Floats  # (points,)
    iqm: Floats  # (3, points): over the seeds, with the ends of its interval
    seeds: int


@dataclass(frozen=True)
class Combination:
    """The finished runs that differ only in their seeds."""

    label: str
    runs: Sequence[Run]

    @cached_property
    def run_rows(self) -> list[Row]:
        """For each run, all the figures of its evaluation."""
        return [
            {"run": run.folder.path.name, **self._varied, "seed": run.settings.seed, **figures}
            for run, figures in zip(self.runs, self._evaluations, strict=True)
        ]

    @cached_property
    def row(self) -> Row:
        """Each figure's interquartile mean over the seeds, with its interval."""
        first = self._evaluations[0]
        ends = {"episodes", *(name + end for name in first for end in _ENDS[1:])}
        names = [name for name in first if name not in ends]
        estimates = interquartile_mean(np.column_stack([self.finals(name) for name in names]))
        return {**self._varied, "seeds": len(self.runs)} | {
            name + end: _known(value)
            for name, estimate in zip(names, estimates.T, strict=True)
            for end, value in zip(_ENDS, estimate, strict=True)
        }

    def finals(self, figure: str) -> Floats:
        """(runs,)."""
        return np.array([figures.get(figure) for figures in self._evaluations], float)

    def curve(self, key: str) -> Curve | None:
        """A figure of the runs' histories, over the steps that all of them reached."""
        lines = [
            np.array(points).T
            for history in self._histories
            if (points := [(row["steps"], row[key]) for row in history if key in row])
        ]
        if not lines:
            return None
        # Runs note their figures at nearly the same steps, unless they follow the clock.
        steps = min(lines, key=lambda line: line[0, -1])[0]
        values = np.array([np.interp(steps, *line) for line in lines])
        return Curve(steps, interquartile_mean(values), len(lines))

    def curve_rows(self, curves: Mapping[str, Curve]) -> list[Row]:
        return [
            {**self._varied, "figure": key, "steps": int(steps), "seeds": curve.seeds}
            | dict(zip(("iqm", "low", "high"), map(_known, estimate), strict=True))
            for key, curve in curves.items()
            for steps, estimate in zip(curve.steps, curve.iqm.T, strict=True)
        ]

    @property
    def _varied(self) -> Row:
        return {
            key: value if isinstance(value, str | int | float) else json.dumps(value)
            for key, value in self.runs[0].varied.items()
        }

    @cached_property
    def _evaluations(self) -> list[Row]:
        results = (json.loads(run.folder.evaluation_file.read_bytes()) for run in self.runs)
        return [
            {
                key: value
                for key, value in result.items()
                if isinstance(value, int | float | None) and key != "seed"
            }
            for result in results
        ]

    @cached_property
    def _histories(self) -> list[list[dict[str, float]]]:
        # A finished run's checkpoint may have been deleted, and its curves with it.
        files = (run.folder.checkpoint_file for run in self.runs)
        return [read_progress(file).history for file in files if file.exists()]


def combinations_of(runs: Sequence[Run]) -> list[Combination]:
    groups: dict[str, list[Run]] = {}
    for run in runs:
        pairs = (f"{key}={json.dumps(v, ensure_ascii=False)}" for key, v in run.varied.items())
        groups.setdefault(", ".join(pairs) or run.settings.task, []).append(run)
    return [Combination(*group) for group in groups.items()]


def ranking(combinations: Sequence[Combination], figure: str) -> list[Row]:
    """For the terminal: `figure` over each combination's seeds, the highest first."""
    table = [
        {
            "settings": each.label,
            "seeds": len(each.runs),
            f"IQM {figure}": each.row[figure],
            "95 % from": each.row[f"{figure}_low"] if len(each.runs) > 1 else "",
            "to": each.row[f"{figure}_high"] if len(each.runs) > 1 else "",
            "mean": each.finals(figure).mean(),
        }
        for each in combinations
    ]
    return sorted(table, key=lambda row: -np.nan_to_num(np.float64(row[f"IQM {figure}"])))


def _known(value: float) -> float | None:
    return float(f"{value:.10g}") if np.isfinite(value) else None
