"""How far a run has come, and how much of its steps and hours that has used up."""

import math
import time
from dataclasses import dataclass, field

from kspfly_agents.training.settings import TrainingSettings

MOST_FOR_EVALUATION = 0.25  # of the hours


@dataclass
class Progress:
    steps: int = 0
    share: float = 0.0  # of the run, by steps or by time, whichever is further
    planned_steps: int = 0  # what `share` was a share of
    episodes: int = 0
    flight_seconds: float = 0.0  # in training episodes, over all worlds
    wall_seconds: float = 0.0
    sessions: int = 0  # opened so far; each has its own seeds
    best_return: float | None = None  # in validation; or the best score, with `keep_by`
    history: list[dict[str, float]] = field(default_factory=list)  # each row has "steps"


class Budget:
    def __init__(self, settings: TrainingSettings, progress: Progress, began: float) -> None:
        self._settings = settings
        self._progress = progress
        self._began = began
        self._seconds = settings.hours * 3600 if settings.hours else math.inf
        self._earlier_wall = progress.wall_seconds
        self._earlier_flight = progress.flight_seconds
        # An interrupted run's schedules go on as they were. One that is extended, or whose
        # hours ran out, goes on from where its steps have taken it.
        if progress.share >= 1 or progress.planned_steps != settings.steps:
            progress.share = min(progress.steps / settings.steps, 1.0)
        progress.planned_steps = settings.steps
        self._earlier_share = progress.share

    def update(self, evaluation_flight_seconds: float) -> None:
        """Set the progress's share and wall time, leaving room for an evaluation that long."""
        progress, elapsed = self._progress, time.monotonic() - self._began
        progress.wall_seconds = self._earlier_wall + elapsed
        by_time = 0.0
        if self._settings.hours:
            pace = elapsed / max(progress.flight_seconds - self._earlier_flight, 1e-9)
            reserve = min(evaluation_flight_seconds * pace, MOST_FOR_EVALUATION * self._seconds)
            used = elapsed / (self._seconds - reserve)
            by_time = self._earlier_share + (1 - self._earlier_share) * used
        share = max(progress.share, progress.steps / self._settings.steps, by_time)
        progress.share = min(share, 1.0)

    def out_of_time(self) -> bool:
        return time.monotonic() - self._began > self._seconds
