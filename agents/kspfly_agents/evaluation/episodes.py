"""Scoring a policy or a scripted pilot over whole episodes."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from kspfly.errors import UnavailableError
from kspfly.numerics.arrays import Floats, Mask
from kspfly.policies.base import Policy
from kspfly.policies.seating import SeatedPolicies
from kspfly.session.interface import Session, Step
from kspfly.session.rollout import rollout
from kspfly.tasks.spec import Score
from kspfly.telemetry.metadata import Metadata
from kspfly.telemetry.tally import Tally
from kspfly_agents.evaluation.statistics import mean_of, rate_difference, rate_of

Pilot = Policy | str  # a policy, or the name of one of the task's scripted pilots
Figures = dict[str, float]

# Seeds from here up belong to training and validation, so an evaluation never meets them.
FIRST_RESERVED_SEED = 2**62
MAX_BROKEN_FLIGHTS = 3
_GENERAL = (Score("return"), Score("seconds", unit="s"))
# An extreme is of the episodes that have the score. A mean of only those would flatter.
_COMBINED: dict[str, Callable[[Floats], float]] = {
    "mean": np.mean,
    "sum": np.sum,
    "min": np.fmin.reduce,
    "max": np.fmax.reduce,
}


def name_of(pilot: Pilot) -> str:
    return pilot if isinstance(pilot, str) else pilot.name


@dataclass(frozen=True)
class Flights:
    """What one pilot's episodes came to. Episode i had the seed `seed + i`."""

    seed: int
    scores: tuple[Score, ...]  # the return and the length, then the task's
    table: Floats  # (episodes, scores)

    def figures(self) -> Figures:
        """Each score, combined over the episodes. Rates come with their intervals."""
        figures: Figures = {"episodes": len(self.table)}
        for score, column in zip(self.scores, self.table.T, strict=True):
            if score.combine == "rate":
                figures |= zip(_names(score), rate_of(column), strict=True)
            else:
                figures[score.name] = _COMBINED[score.combine](column)
        return {name: _plain(value) for name, value in figures.items()}

    def with_intervals(self) -> dict[str, Any]:
        """`figures`, with an interval for every mean too. What is unknown is None.

        That is the interval of a single episode, and a score that some episode does not have.
        """
        figures: dict[str, Any] = {name: _if_known(value) for name, value in self.figures().items()}
        for score, column in zip(self.scores, self.table.T, strict=True):
            if score.combine == "mean":
                ends = np.array(mean_of(column)[1:])
                ends = ends.clip(0, 1) if score.unit == "share" else ends
                figures |= zip(_names(score)[1:], map(_if_known, ends), strict=True)
        return figures

    def minus(self, other: "Flights") -> dict[str, Any]:
        """For every mean and rate, how far it lies above another pilot's on the same flights."""
        figures: dict[str, Any] = {}
        for score, column in zip(self.scores, (self.table - other.table).T, strict=True):
            if score.combine in ("mean", "rate"):
                estimate = mean_of if score.combine == "mean" else rate_difference
                figures |= zip(_names(score), map(_if_known, estimate(column)), strict=True)
        return figures

    def rows(self) -> Iterator[dict[str, Any]]:
        names = [score.name for score in self.scores]
        for episode, values in enumerate(self.table.tolist()):
            figures = dict(zip(names, map(_if_known, values), strict=True))
            yield {"episode": episode, "seed": self.seed + episode, **figures}


def fly(
    session: Session,
    pilot: Pilot,
    seed: int | None,
    options: Mapping[str, Any] | None = None,
    mask: Mask | None = None,
) -> Iterator[Step]:
    """One episode in every world, or in those of `mask`: its start, then each step."""
    seated = pilot if isinstance(pilot, str) else SeatedPolicies(session, pilot).actions
    return rollout(session, seated, seed, options, mask=mask)


def evaluate(session: Session, pilot: Pilot, *arguments: Any, **options: Any) -> Figures:
    """The figures of `fly_episodes`."""
    return fly_episodes(session, pilot, *arguments, **options).figures()


def fly_episodes(
    session: Session,
    pilot: Pilot,
    episodes: int,
    seed: int,
    seconds: float = np.inf,
    should_stop: Callable[[], bool] = lambda: False,
    options: Mapping[str, Any] | None = None,
) -> Flights:
    """Fly episode i under `seed + i`, each for at most `seconds`.

    Once `should_stop`, the flights in the air count as they stand, and no more begin.
    """
    worlds, metadata = session.info.worlds, Metadata.of(session.info, {}, 0)
    rows: list[Any] = []  # for each episode: its return, its length, then its scores
    broken = 0
    while len(rows) < episodes and not (rows and should_stop()):
        tally = Tally(metadata, worlds)
        # Episodes beyond those asked for would be in the log, and not in the figures.
        wanted = np.arange(worlds) < episodes - len(rows) if rows else None
        for step in fly(session, pilot, seed + len(rows), options, wanted):
            tally.follow(step)
            if tally.seconds.max() > seconds - 1e-6 or should_stop():
                break
        flown = tally.settle()
        # The game may have broken one off, or the autopilot stood in for a late pilot.
        if not flown["broken"].any():
            general = (flown[score.name] for score in _GENERAL)
            rows.extend(np.column_stack([*general, step.details["scores"]]))
        elif (broken := broken + 1) > MAX_BROKEN_FLIGHTS or should_stop():
            raise UnavailableError(
                "The game kept breaking the flight off, or the pilot kept falling behind it, so it "
                "cannot be scored. Leave the game alone while it flies, and run 'kspfly doctor'."
            )
    return Flights(seed, (*_GENERAL, *metadata.scores), np.array(rows[:episodes]))


def _names(score: Score) -> tuple[str, str, str]:
    """Of its figure, and of the ends of that figure's interval."""
    return score.name, f"{score.name}_low", f"{score.name}_high"


def _if_known(value: float) -> float | None:
    return _plain(value) if math.isfinite(value) else None


def _plain(value: float) -> float:
    rounded = float(f"{value:.10g}")
    return int(rounded) if rounded.is_integer() else rounded
