"""Fixed problems, on which `kspfly eval` can score a task instead of on random episodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Problem:
    label: Mapping[str, Any]  # the first columns of its row. Problems are totalled by its "map"
    settings: Mapping[str, Any]
    options: Mapping[str, Any]  # of the reset


@dataclass(frozen=True)
class ProblemSet:
    problems: Sequence[Problem]
    totals: Mapping[str, Literal["sum", "mean"]]  # the scores to show, and how problems combine
    shown_settings: tuple[str, ...] = ()  # those that a result should state
