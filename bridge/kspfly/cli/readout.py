"""The instruments that `fly` shows in the terminal."""

import time
from typing import Self

import numpy as np
from rich import box
from rich.live import Live
from rich.table import Table

from kspfly.cli.display import console, figure, say
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import Session, Step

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
        say(f"{ending} after {self._seconds:.1f} s, with a return of {figure(self._return, '')}.")
        scores = zip(self._info.spec.scores, step.details["scores"][0], strict=True)
        figures = ", ".join(f"{score.name} {figure(value, score.unit)}" for score, value in scores)
        both_sides = self._info.settings.get("red") == self._info.settings.get("blue") == "seat"
        say(f"For red: {figures}" if both_sides else figures)
        if self._overruns and self._info.settings.get("realtime"):
            say(f"{self._overruns} step(s) overran their time by more than half.")
