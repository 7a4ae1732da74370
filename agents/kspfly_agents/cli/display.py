"""What the commands show in the terminal. Piped output gets plain lines."""

import json
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from rich import box
from rich.console import Console
from rich.live import Live
from rich.progress import (
    BarColumn,
    TaskProgressColumn,
    TextColumn,
    TimeRemainingColumn,
)
from rich.progress import Progress as Bar
from rich.table import Table

from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import Session, Step
from kspfly_agents.comparison import Comparison
from kspfly_agents.problem_scores import ProblemScores
from kspfly_agents.training.progress import Progress

console = Console(markup=False, emoji=False, highlight=False)


def say(text: str) -> None:
    console.print(text, soft_wrap=True)


def point_at_logs(*logs: Path | None) -> None:
    if paths := [f'"{log}"' if " " in str(log) else str(log) for log in logs if log]:
        say(f"To replay it: kspfly report {' '.join(paths)}")


def _figure(value: float, unit: str) -> str:
    if unit == "share":
        return f"{value:.2%}"
    number = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{number} {unit}".strip()


def print_comparison(result: Comparison) -> None:
    info, episodes = result.session, result.figures["episodes"]
    units = {"return": "", "seconds": "s"} | {score.name: score.unit for score in info.spec.scores}
    columns = {result.policy: result.figures, **result.baselines}
    say(f"{info.task} ({info.backend}): {episodes} episode(s) from seed {result.seed}")
    if result.settings:
        say(f"Settings: {json.dumps(result.settings, ensure_ascii=False):.300}")
    table = Table("", box=box.SIMPLE_HEAD)
    for name in columns:
        table.add_column(name, justify="right", overflow="fold")
    for name, unit in units.items():
        table.add_row(name, *(_figure(figures[name], unit) for figures in columns.values()))
        if f"{name}_low" in result.figures:
            ends = ((each[f"{name}_low"], each[f"{name}_high"]) for each in columns.values())
            table.add_row("  95 % interval", *(f"{100 * low:.1f}-{high:.1%}" for low, high in ends))
    console.print(table)
    if result.ratings:
        print_rows(result.ratings)


def print_problem_scores(scores: ProblemScores) -> None:
    pilots = scores.by_pilot()
    print_rows(next(iter(pilots.values()))["problems"])
    print_rows(
        [
            {
                "pilot": pilot,
                "map": name,
                **{key: row[key] for key in ("cost", "goal_rate", "collisions")},
            }
            for pilot, figures in pilots.items()
            for name, row in (*figures["maps"].items(), ("all", figures))
        ]
    )
    point_at_logs(*scores.results[-1].logs[:1])


def print_rows(rows: Sequence[Mapping[str, Any]]) -> None:
    """A table with a column for each key. Numbers are set to the right."""
    table = Table(box=box.SIMPLE_HEAD)
    for name, value in rows[0].items():
        table.add_column(
            name, justify="left" if isinstance(value, str) else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(
            *(f"{cell:,.6g}" if isinstance(cell, float) else str(cell) for cell in row.values())
        )
    console.print(table)


class TrainingBar:
    def __init__(self) -> None:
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
            text += (
                f", best {progress.best_under.get('keep_by', 'return')} {progress.best_return:.4g}"
            )
        self._bar.update(self._row, completed=progress.share, description=text)
        if twentieths != self._twentieths and not console.is_terminal:
            say(f"{progress.share:4.0%} {progress.wall_seconds:5.0f} s  {text}")
        self._twentieths = twentieths


_GAUGES = {
    "altitude": ("altitude", "{:,.1f} m"),
    "vertical_speed": ("climb", "{:+.1f} m/s"),
    "mach": ("Mach", "{:.3f}"),
    "heading": ("heading", "{:.1f}°"),
    "roll": ("roll", "{:+.1f}°"),
    "throttle": ("throttle", "{:.0%}"),
    "fuel": ("fuel", "{:,.0f} kg"),
}


class Readout:
    """The first world's instruments during a flight, and its scores afterwards."""

    def __init__(self, session: Session, pilot: str) -> None:
        self._info = info = session.info
        self._shared = session.seats != info.spec.agents
        self._rows = [info.spec.agents.index(seat) for seat in session.seats]
        self._scripted = np.zeros(len(info.spec.agents), bool)
        seat = f"{', '.join(session.seats)} in " if self._shared else ""
        self._title = f"{pilot} flies {seat}{info.task} ({info.backend})"
        self._live = Live(console=console, auto_refresh=False)
        self._last: Step | None = None
        self._seconds = self._return = self._next_line = self._drawn_at = 0.0
        self._overruns = 0

    def __enter__(self) -> Self:
        say(self._title)
        if console.is_terminal:
            self._live.start()
        return self

    def show(self, step: Step) -> None:
        self._last = step
        self._seconds += step.dt[0]
        self._return += step.reward[0, self._rows].mean()
        self._overruns += step.dt[0] > 1.5 * self._info.spec.step_seconds
        if self._shared and step.valid[0]:
            for row in np.setdiff1d(np.flatnonzero(step.scripted != self._scripted), self._rows):
                flyer = "the scripted pilot" if step.scripted[row] else "a client"
                say(f"{self._info.spec.agents[row]} is now flown by {flyer}.")
            self._scripted = step.scripted
        if "telemetry" not in step.details:
            return
        rows = Telemetry(step.details["telemetry"][0])
        if console.is_terminal:
            if time.monotonic() - self._drawn_at > 0.1 or step.ended[0]:
                self._drawn_at = time.monotonic()
                self._live.update(self._panel(rows), refresh=True)
        elif self._seconds > self._next_line - 1e-6:
            self._next_line += 10
            gauges = (
                f"{label} {form.format(rows[name][self._rows[0]])}"
                for name, (label, form) in _GAUGES.items()
            )
            say(f"{self._seconds:5.0f} s  {', '.join(gauges)}")

    def _panel(self, rows: Telemetry) -> Table:
        spec = self._info.spec
        table = Table(f"{self._seconds:.0f} s", box=box.SIMPLE_HEAD)
        for heading in (*spec.aircraft, *(["target"] if spec.targets else [])):
            table.add_column(heading, justify="right", min_width=10)
        for name, (label, form) in _GAUGES.items():
            target = [form.format(spec.targets[name])] if name in spec.targets else []
            table.add_row(label, *(form.format(value) for value in rows[name]), *target)
        return table

    def __exit__(self, *_: object) -> None:
        self._live.stop()
        if (step := self._last) is None:
            return
        ending = "Stopped"
        if step.terminated.any():
            ending = "Terminated"
        elif step.truncated.any():
            ending = "Finished" if step.valid[0] else "Broken off by the game"
        say(f"{ending} after {self._seconds:.1f} s, with a return of {_figure(self._return, '')}.")
        scores = zip(self._info.spec.scores, step.details["scores"][0], strict=True)
        figures = ", ".join(f"{score.name} {_figure(value, score.unit)}" for score, value in scores)
        both_sides = self._info.settings.get("red") == self._info.settings.get("blue") == "seat"
        say(f"For red: {figures}" if both_sides else figures)
        if self._overruns and self._info.settings.get("realtime"):
            say(f"{self._overruns} step(s) overran their time by more than half.")
