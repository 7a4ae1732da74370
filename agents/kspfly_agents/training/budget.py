"""How much of a run is used up, by steps and by the wall clock."""

import math
import time

from kspfly_agents.training.progress import Progress
from kspfly_agents.training.settings import TrainingSettings

MOST_FOR_EVALUATION = 0.25  # of the hours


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
