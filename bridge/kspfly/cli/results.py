"""What `train` and `eval` show in the terminal."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any, Self

from rich import box
from rich.progress import (
    BarColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.progress import Progress as Bar
from rich.table import Table

from kspfly.cli.display import console, figure, point_at_logs, print_rows, say
from kspfly.tasks.spec import Score
from kspfly_agents.evaluation.comparison import Comparison
from kspfly_agents.evaluation.problem_scores import ProblemScores
from kspfly_agents.training.progress import Progress


def print_comparison(result: Comparison) -> None:
    info, episodes = result.session, result.figures["episodes"]
    say(f"{info.task} ({info.backend}): {episodes} episode(s) from seed {result.seed}")
    if result.settings:
        say(f"Settings: {json.dumps(_files_by_name(result.settings), ensure_ascii=False)}")
    table = Table("", box=box.SIMPLE_HEAD)
    for name in (result.policy, *result.baselines):
        table.add_column(name, justify="right", overflow="fold")
    scores = result.flights.scores
    for score in scores:
        _add_rows(table, score.name, score, [result.figures, *result.baselines.values()])
    if result.differences and episodes > 1:
        table.add_row()
        table.add_row("Policy's lead")
        for score in (scores[0], *[score for score in scores if score.combine == "rate"][:1]):
            _add_rows(table, f"in {score.name}", score, [{}, *result.differences.values()])
    console.print(table)
    if result.ratings:
        print_rows(result.ratings)


def _add_rows(table: Table, label: str, score: Score, pilots: Sequence[Mapping[str, Any]]) -> None:
    """Each pilot's figure, and under it its interval, unless no episode differed."""
    values, lows, highs = (
        [figures.get(score.name + end) for figures in pilots] for end in ("", "_low", "_high")
    )
    table.add_row(label, *("" if value is None else figure(value, score.unit) for value in values))
    if lows != highs:
        spans = (_span(low, high, score.unit) for low, high in zip(lows, highs, strict=True))
        table.add_row("  95 % interval", *spans, style="dim")


def _span(low: float | None, high: float | None, unit: str) -> str:
    if low is None or high is None:
        return ""
    if unit == "share":
        return f"{100 * low:.1f}..{high:.1%}"
    return f"{figure(low, '')}..{figure(high, '')}"


def _files_by_name(value: Any) -> Any:
    """Settings with an aircraft's or a map's name in place of its whole content."""
    if isinstance(value, Mapping):
        return value.get("name") or {key: _files_by_name(value[key]) for key in value}
    return [_files_by_name(item) for item in value] if isinstance(value, list) else value


def print_problem_scores(scores: ProblemScores) -> None:
    pilots = scores.by_pilot()
    print_rows(next(iter(pilots.values()))["problems"])
    print_rows(
        [
            {
                "pilot": pilot,
                "map": name,
                **{key: row[key] for key in scores.problem_set.totals},
            }
            for pilot, figures in pilots.items()
            for name, row in (*figures["maps"].items(), ("all", figures))
        ]
    )
    point_at_logs(*scores.results[-1].logs[:1])


class TrainingBar:
    def __init__(self, keep_by: str) -> None:
        self._keep_by = keep_by
        columns = BarColumn(20), TaskProgressColumn(), TimeRemainingColumn()
        self._bar = Bar(
            *columns,
            TextColumn("{task.description}"),
            console=console,
            refresh_per_second=2,
            disable=not console.is_terminal,
        )
        self._row = self._bar.add_task("starting", total=1.0)
        self._shown_at = 0.0
        self._twentieths = -1

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if console.is_terminal:
            self._bar.stop()

    def show(self, progress: Progress) -> None:
        twentieths = int(progress.share * 20)
        if time.monotonic() - self._shown_at < 0.25 and twentieths == self._twentieths:
            return
        self._shown_at = time.monotonic()
        text = f"{progress.steps:,} steps"
        rewards = [row["training/reward"] for row in progress.history if "training/reward" in row]
        if rewards:
            text += f", reward {rewards[-1]:.3g}"
        if progress.best_return is not None:
            text += f", best {self._keep_by} {progress.best_return:.4g}"
        self._bar.update(self._row, completed=progress.share, description=text)
        if twentieths != self._twentieths and not console.is_terminal:
            say(f"{progress.share:4.0%} {progress.wall_seconds:5.0f} s  {text}")
        self._twentieths = twentieths
