"""What a sweep came to: a table, and a plot."""

import io
import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from kspfly_agents.sweep.grid import Run
from kspfly_agents.training.checkpoint import read_progress

Row = dict[str, Any]


def label_of(run: Run) -> str:
    pairs = (f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in run.varied.items())
    return ", ".join(pairs) or run.settings.task


def run_rows(runs: Sequence[Run]) -> list[Row]:
    """For each finished run, all the figures of its evaluation."""
    rows = []
    for run in runs:
        figures = json.loads(run.folder.evaluation_file.read_bytes())
        figures = {key: value for key, value in figures.items() if isinstance(value, int | float)}
        varied = {
            key: v if isinstance(v, str | int | float) else json.dumps(v)
            for key, v in run.varied.items()
        }
        del figures["seed"]
        rows.append({"run": run.folder.path.name, **varied, "seed": run.settings.seed, **figures})
    return rows


def setting_rows(runs: Sequence[Run], rows: Sequence[Row], figure: str) -> list[Row]:
    """For each combination of settings, `figure` over its seeds; the highest mean first."""
    table = [
        {
            "settings": label,
            "seeds": len(values),
            f"mean {figure}": np.mean(values),
            "least": float(min(values)),
            "most": float(max(values)),
        }
        for label, values in _grouped(runs, [row[figure] for row in rows]).items()
    ]
    return sorted(table, key=lambda row: -row[f"mean {figure}"])


def draw_sweep(runs: Sequence[Run], rows: Sequence[Row], figure: str) -> bytes:
    """A PNG: each run's learning curve, and its final `figure`."""
    finals = _grouped(runs, [row[figure] for row in rows])
    picture = Figure(figsize=(8, 4.4 + 0.3 * min(len(finals), 60)), layout="constrained")
    picture.suptitle(f"{runs[0].settings.task}: {runs[0].settings.learner}", parse_math=False)
    curves, dots = picture.subplots(2, height_ratios=[3, 0.6 + 0.3 * min(len(finals), 60)])
    for index, (label, own) in enumerate(_grouped(runs, runs).items()):
        # A finished run's checkpoint may have been deleted, and its curve with it.
        for run in (run for run in own if run.folder.checkpoint_file.exists()):
            history = read_progress(run.folder.checkpoint_file).history
            points = [
                (row["steps"], row["training/reward"])
                for row in history
                if "training/reward" in row
            ]
            curves.plot(*np.reshape(points, (-1, 2)).T, color=f"C{index}", alpha=0.8, linewidth=1)
        dots.plot(finals[label], [index] * len(own), "o", color=f"C{index}", alpha=0.8)
    dots.set_yticks(
        range(len(finals)),
        [f"{label:.70}".replace(", ", ",\n", len(finals) < 5) for label in finals],
        parse_math=False,
        fontsize=8,
    )
    dots.set_ylim(len(finals) - 0.5, -0.5)
    curves.set(xlabel="steps", xlim=(0, None))
    curves.xaxis.set_major_formatter(EngFormatter())
    for axes, title in (
        (curves, "Reward per step, while exploring"),
        (dots, f"Final {figure}, for each seed"),
    ):
        axes.set_title(title, loc="left", fontsize=10)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    picture.savefig(content := io.BytesIO(), format="png", dpi=110)
    return content.getvalue()


def _grouped(runs: Sequence[Run], values: Sequence[Any]) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for run, value in zip(runs, values, strict=True):
        groups.setdefault(label_of(run), []).append(value)
    return groups
