"""How far a run has come."""

from dataclasses import dataclass, field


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
