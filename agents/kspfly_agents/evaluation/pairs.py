"""Whether one pilot beats another by more than the noise, in as few flights as will tell."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kspfly_agents.evaluation.episodes import Flights, Pilot
from kspfly_agents.evaluation.statistics import Estimate, mean_of, rate_difference

LEAST_PAIRS, MOST_PAIRS = 3, 6


def has_won(lead: Estimate, pairs: int) -> bool | None:
    """Whether the interval of a pilot's lead is above 0. None asks for another pair.

    It gives up as soon as that pilot is behind.
    """
    if pairs >= LEAST_PAIRS and lead.low > 0:
        return True
    return None if lead.value > 0 and pairs < MOST_PAIRS else False


def clear_win(
    fly: Callable[[Pilot, int], Flights],
    new: Pilot,
    old: Pilot,
    score: str,
    seed: int,
    should_stop: Callable[[], bool] = lambda: False,
) -> tuple[Flights, Flights] | None:
    """The flights of `new` and of `old`, if it `has_won` by `score`.

    `fly` flies some episodes from a seed.
    """
    flown: tuple[list[Flights], list[Flights]] = [], []
    pairs = 0
    while True:
        turns = [*zip((new, old), flown, strict=True)]
        # They take turns to go first, for an aircraft grows lighter from one flight to the next.
        for pilot, own in turns[:: -1 if len(flown[0]) % 2 else 1]:
            own.append(fly(pilot, seed + pairs))
            if should_stop():
                return None
        ours, theirs = map(joined, flown)
        column = [each.name for each in ours.scores].index(score)
        estimate = rate_difference if ours.scores[column].combine == "rate" else mean_of
        pairs = len(ours.table)
        if (won := has_won(estimate((ours.table - theirs.table)[:, column]), pairs)) is not None:
            return (ours, theirs) if won else None


def joined(flights: list[Flights]) -> Flights:
    """Of one pilot, whose seeds follow on from each other."""
    return replace(flights[0], table=np.vstack([each.table for each in flights]))
