"""Scoring a policy or a scripted pilot over whole episodes."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from kspfly.errors import UnavailableError
from kspfly.session.interface import Session, Step
from kspfly.session.rollout import rollout
from kspfly_agents.policies.base import Policy
from kspfly_agents.policies.seating import SeatedPolicies

Pilot = Policy | str  # a policy, or the name of one of the task's scripted pilots
Figures = dict[str, float]

# Seeds from here up belong to training and validation, so an evaluation never meets them.
FIRST_RESERVED_SEED = 2**62
MAX_BROKEN_FLIGHTS = 3


def name_of(pilot: Pilot) -> str:
    return pilot if isinstance(pilot, str) else pilot.name


def fly(
    session: Session, pilot: Pilot, seed: int | None, options: Mapping[str, Any] | None = None
) -> Iterator[Step]:
    """One episode in every world: its start, then each step."""
    seated = pilot if isinstance(pilot, str) else SeatedPolicies(session, pilot).actions
    return rollout(session, seated, seed, options)


def evaluate(
    session: Session,
    pilot: Pilot,
    episodes: int,
    seed: int,
    seconds: float = np.inf,
    should_stop: Callable[[], bool] = lambda: False,
    options: Mapping[str, Any] | None = None,
) -> Figures:
    """Fly episode i under `seed + i`, each for at most `seconds`, and combine their scores.

    Once `should_stop`, the flights in the air count as they stand, and no more begin.
    """
    worlds, scores = session.info.worlds, session.info.spec.scores
    rows: list[Any] = []  # for each episode: its return, its length, then its scores
    broken = 0
    while len(rows) < episodes and not (rows and should_stop()):
        returns, lengths, intact = np.zeros(worlds), np.zeros(worlds), True
        flying = np.zeros(worlds, bool)
        for step in fly(session, pilot, seed + len(rows), options):
            returns += step.reward.mean(axis=1)
            lengths += step.dt * step.valid
            # The game broke it off, or the autopilot stood in for a late pilot.
            intact &= bool(step.valid[flying].all())
            flying = ~step.ended
            if lengths.max() > seconds - 1e-6 or should_stop():
                break
        if intact:
            rows.extend(np.column_stack([returns, lengths, step.details["scores"]]))
        elif (broken := broken + 1) > MAX_BROKEN_FLIGHTS or should_stop():
            raise UnavailableError(
                "The game kept breaking the flight off, or the pilot kept falling behind it, so it "
                "cannot be scored. Leave the game alone while it flies, and run 'kspfly doctor'."
            )
    table = np.array(rows[:episodes])
    figures = {"episodes": len(table), "return": table[:, 0].mean(), "seconds": table[:, 1].mean()}
    for score, column in zip(scores, table[:, 2:].T, strict=True):
        if score.combine == "rate":
            low, high = wilson_interval(column.mean(), len(column))
            figures |= {
                score.name: column.mean(),
                f"{score.name}_low": low,
                f"{score.name}_high": high,
            }
        else:
            figures[score.name] = getattr(np, score.combine)(column)
    return {name: _plain(value) for name, value in figures.items()}


def wilson_interval(rate: float, trials: int) -> tuple[float, float]:
    """95 % for a share of `trials`. Unlike the normal one, it holds near 0 and 1."""
    spread = 1.959964**2 / trials
    middle = (rate + spread / 2) / (1 + spread)
    reach = math.sqrt(spread * (rate * (1 - rate) + spread / 4)) / (1 + spread)
    return max(round(middle - reach, 9), 0.0), min(round(middle + reach, 9), 1.0)


def _plain(value: float) -> float:
    return int(value) if float(value).is_integer() else float(f"{value:.10g}")
