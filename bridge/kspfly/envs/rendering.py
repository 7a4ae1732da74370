"""The render modes of every view. A view tells its renderer of each reset and step."""

import sys
import time
from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from kspfly.errors import InputError, StateError, suggest
from kspfly.flight.telemetry import COLUMN, Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.session.interface import SessionInfo, SessionRequest, Step
from kspfly.tasks.board import MARKS
from kspfly.tasks.goals import GOALS, present_targets
from kspfly.telemetry.logbook import Logbook

RENDER_MODES = ["human", "rgb_array"]
_STEPS_CHARTED = 600


def check_render_mode(mode: str | None) -> None:
    if mode is not None and mode not in RENDER_MODES:
        raise InputError(f"There is no render mode '{mode}'. {suggest(str(mode), RENDER_MODES)}")


def renderer_for(mode: str | None, info: SessionInfo) -> "Renderer":
    return {None: Renderer, "human": _PageRenderer, "rgb_array": _FrameRenderer}[mode](info)


class Renderer:
    """Renders nothing, as a view without a render mode does."""

    def __init__(self, info: SessionInfo) -> None:
        self._info = info
        self.metadata: dict[str, Any] = {"render_fps": max(round(1 / info.spec.step_seconds), 1)}

    def restarted(self, step: Step, mask: Mask | None = None) -> Step:
        """Take note of a reset of the worlds in `mask`, or of all, and return it."""
        return step

    def stepped(self, step: Step) -> Step:
        """Take note of a step, and return it."""
        return step

    def frame(self, world: int = 0) -> Array | None:
        return None

    def close(self) -> None:
        pass


class _FrameRenderer(Renderer):
    def __init__(self, info: SessionInfo) -> None:
        from kspfly.telemetry import picture

        super().__init__(info)
        self._picture = picture.picture
        self._columns = [COLUMN[name] for name in picture.HISTORY]
        self._latest: Step | None = None
        self._history: deque[list[Floats]] = deque(maxlen=_STEPS_CHARTED)
        self._steps = np.zeros(info.worlds, int)
        self._elapsed = np.zeros(info.worlds)

    def restarted(self, step: Step, mask: Mask | None = None) -> Step:
        chosen = slice(None) if mask is None else mask
        self._steps[chosen] = self._elapsed[chosen] = 0
        if self._history:  # the other worlds have not moved
            for held, new in zip(self._history[-1], self._entry(step), strict=True):
                held[chosen] = new[chosen]
        else:
            self._history.append(self._entry(step))
        self._latest = step
        return step

    def stepped(self, step: Step) -> Step:
        self._steps += 1
        self._elapsed += step.dt
        self._history.append(self._entry(step))
        self._latest = step
        return step

    def frame(self, world: int = 0) -> Array:
        if self._latest is None:
            raise StateError("There is nothing to render yet. Call reset first.")
        spec, recent = self._info.spec, list(self._history)[-self._steps[world] - 1 :]
        now = Telemetry(self._latest.details["telemetry"][world]) if spec.aircraft else None
        track, rewards, marks = (np.array([entry[i][world] for entry in recent]) for i in range(3))
        minutes, seconds = divmod(round(self._elapsed[world], 1), 60)
        title = f"{self._info.task}   {minutes:.0f}:{seconds:04.1f}"
        targets = dict(spec.targets)
        if now is not None and spec.commands and GOALS in self._latest.details:
            targets = present_targets(targets, self._latest.details[GOALS][world], now)
        if spec.board:
            spec = replace(spec, board=spec.board.of_world(self._latest.details, world))
        planet = self._info.capabilities.planet
        return self._picture(spec, planet, title, now, track, rewards[1:], marks, targets)

    def _entry(self, step: Step) -> list[Floats]:
        """Copies of the track, the rewards and the marks."""
        spec, nothing = self._info.spec, np.zeros((self._info.worlds, 0))
        track = step.details["telemetry"][..., self._columns] if spec.aircraft else nothing
        return [track, step.reward.copy(), step.details[MARKS].copy() if spec.board else nothing]


class _PageRenderer(Renderer):
    """Shows the page of `kspfly watch` from the first step on, and holds steps to real time."""

    def __init__(self, info: SessionInfo) -> None:
        from kspfly.telemetry.live import LivePage

        super().__init__(info)
        logbook = Logbook(watched=True)
        recorder = logbook.begin(info, SessionRequest(info.task, {}))
        assert recorder is not None
        self._recorder = recorder
        self.page = LivePage(logbook, "your program")
        self._due: float | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has a page of its own, which shows its flights from its next reset on."""
        return _PageRenderer, (self._info,)

    def restarted(self, step: Step, mask: Mask | None = None) -> Step:
        chosen = np.ones(self._info.worlds, bool) if mask is None else mask
        self._recorder.sampler.restart(step, step.details, chosen, None, {})
        return step

    def stepped(self, step: Step) -> Step:
        if self._due is None:
            print(f"Watch the flight at {self.page.url}", file=sys.stderr)
            self.page.open_in_browser()
            self._due = time.monotonic()
        self._recorder.sampler.advance(step, step.details, lambda: step.details["scores"])
        self._due = max(self._due + float(step.dt.max()), time.monotonic())
        time.sleep(max(self._due - time.monotonic(), 0.0))
        return step

    def close(self) -> None:
        self._recorder.close()
        self.page.stop()
