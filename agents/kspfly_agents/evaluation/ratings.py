"""Elo ratings, from games between policies and against the scripted pilots."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from kspfly.numerics.arrays import Floats
from kspfly.policies.base import Policy
from kspfly.session.interface import Bridge, SessionRequest
from kspfly_agents.evaluation.episodes import evaluate
from kspfly_agents.evaluation.opponents import OpposedBridge

ANCHOR = 1000.0  # the rating of the task's first scripted pilot
GAMES = 200  # for each pair
MOST_RATED = 9


def rating_table(
    bridge: Bridge, task: str, settings: Mapping[str, Any], policies: Sequence[Policy], seed: int
) -> list[dict[str, Any]]:
    """One row for each player, best first. Of many policies, an even spread plays."""
    spread = np.linspace(0, len(policies) - 1, min(len(policies), MOST_RATED)).round()
    rated = [policies[int(index)] for index in spread]
    pilots = bridge.describe().task(task).pilots
    names = [*(policy.name for policy in rated), *pilots]
    wins, ties = np.zeros((2, len(names), len(names)))
    for red, blue in combinations(range(len(names)), 2):
        if red >= len(rated):
            break
        scripted = blue >= len(rated)
        through = bridge if scripted else OpposedBridge(bridge, rated[blue])
        chosen = {**settings, "blue": names[blue]} if scripted else settings
        request = SessionRequest(task, chosen, GAMES, labels={"purpose": "rating"})
        with through.open(request) as session:
            figures = evaluate(session, rated[red], GAMES, seed)
        wins[red, blue], wins[blue, red] = (
            GAMES * figures[key] for key in ("win_rate", "loss_rate")
        )
        ties[red, blue] = ties[blue, red] = GAMES * figures["tie_rate"]
    ratings = elo(wins + ties / 2)
    counts = np.column_stack(
        [ratings - ratings[len(rated)] + ANCHOR, wins.sum(1), wins.sum(0), ties.sum(1)]
    )
    rows = [
        {"player": name, **dict(zip(("rating", "wins", "losses", "ties"), row, strict=True))}
        for name, row in zip(names, counts.round().astype(int).tolist(), strict=True)
    ]
    return sorted(rows, key=lambda row: -row["rating"])


def elo(points: Floats) -> Floats:
    """The Bradley-Terry fit (Zermelo's iteration) to `points[i, j]`, which i took from j.

    Each pair that met is given one more tie, or a player that never scored would sink for ever.
    """
    points = points + 0.5 * (points + points.T > 0)
    games, strength = points + points.T, np.ones(len(points))
    for _ in range(2000):
        strength = points.sum(axis=1) / (games / (strength[:, None] + strength)).sum(axis=1)
        strength /= strength.max()
    return 400 * np.log10(strength)
