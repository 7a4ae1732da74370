"""What an adaptation flies in the game, all under the supervisor."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import stdtrit

from kspfly.errors import StateError
from kspfly.flight.conditions import Conditions
from kspfly.numerics.arrays import Floats
from kspfly.session.interface import Bridge, SessionRequest
from kspfly.supervisor.limits import GUARD
from kspfly_agents.adaptation.folder import Pair
from kspfly_agents.evaluation.episodes import Pilot, fly, name_of

MEASURING_TASK = "flight-test"
PAIRS, PAIR_SECONDS = 5, 75.0
_CONFIDENCE = 0.9  # that the new policy is the better

OnFlown = Callable[[float], bool]  # given the seconds of a step, it says whether to go on


def measure(bridge: Bridge, seconds: float, seed: int, log_dir: Path, on_flown: OnFlown) -> None:
    """Test manoeuvres, from the flight as it is found."""
    settings, labels = {"episode_seconds": seconds, "expendable": False}, {"purpose": "measuring"}
    request = SessionRequest(
        MEASURING_TASK, settings, labels=labels, log_dir=log_dir, guard=Conditions()
    )
    flown = 0.0
    with bridge.open(request) as session:
        for step in fly(session, session.info.spec.pilots[0], seed, {"engage": True}):
            flown += float(step.dt[0])
            if not on_flown(float(step.dt[0])):
                return
    if flown < seconds - 1:
        raise StateError(f"The test flight ended after {flown:.0f} s of {seconds:.0f}.")


def fly_pair(
    bridge: Bridge,
    task: str,
    settings: Mapping[str, Any],
    pilots: tuple[Pilot, Pilot],
    seed: int,
    log_dir: Path,
    on_flown: OnFlown,
) -> Pair | None:
    """None if it was stopped. They take turns to go first, since the fuel burns meanwhile."""
    settings = {**settings, "episode_seconds": PAIR_SECONDS, "expendable": False}
    rewards: list[Floats] = [np.zeros(0)] * 2  # for each step; NaN where the pilot did not fly
    for which in (seed % 2, 1 - seed % 2):
        labels = {"purpose": "trial", "policy": name_of(pilots[which])}
        request = SessionRequest(task, settings, labels=labels, log_dir=log_dir, guard=Conditions())
        own, flown = [], 0.0
        with bridge.open(request) as session:
            for step in fly(session, pilots[which], seed):
                if not on_flown(float(step.dt[0])):
                    return None
                if step.dt[0]:
                    flown += float(step.dt[0])
                    own.append(np.nan if step.details[GUARD].any() else step.reward[0].mean())
                elif own and not step.valid[0]:
                    raise StateError("The game broke a trial flight off.")
        left = max(round((PAIR_SECONDS - flown) / session.info.spec.step_seconds), 0)
        rewards[which] = np.array(own + [np.nan] * left)
    worst = min(np.nanmin([*each, np.inf]) for each in rewards)
    worst = worst if np.isfinite(worst) else 0.0
    old, new = (float(np.nan_to_num(each, nan=worst).mean()) for each in rewards)
    first, second = (float(np.isnan(each).mean()) for each in rewards)
    return Pair(seed=seed, reward=(old, new), supervised=(first, second))


def is_better(pairs: list[Pair]) -> bool:
    """By a paired t-test, so that one lucky flight decides nothing."""
    gains = np.array([new - old for old, new in (pair.reward for pair in pairs)])
    doubt = stdtrit(len(gains) - 1, _CONFIDENCE) * gains.std(ddof=1) / np.sqrt(len(gains))
    return bool(gains.mean() > doubt)
