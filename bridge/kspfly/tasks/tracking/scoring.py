"""Whether a flight reached its goals, how soon, and how calmly."""

import math
from typing import Any

import numpy as np

from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.spec import Score
from kspfly.tasks.tracking.situation import Situation

BAND = (10.0, 2.0, 2.0)  # m, m/s, degrees
HOLD_SECONDS = 60.0  # at the end of a flight that succeeds; in a shorter one, its last fifth

SCORES = (
    Score("success", "rate", "share"),
    Score("crashes", "sum"),
    Score("time_to_goal", "mean", "s"),
    Score("stick_movement", "mean", "1/s"),
    Score("peak_g", "mean", "g"),
)

# Times are seconds since the reset.
CARD = np.dtype(
    [
        ("goal_set", "f8"),  # when the present goal was
        ("last_outside", "f8"),  # of its band
        ("earlier_goals", "f8"),  # how many
        ("earlier_seconds", "f8"),  # that it took to reach them
        ("stick_travel", "f8"),
        ("peak_g", "f8"),
        ("crashed", "f8"),
    ]
)


def note_new_goals(cards: Array, mask: Mask, elapsed: Floats) -> None:
    mask = mask & (elapsed > cards["goal_set"])  # one that was never flown does not count
    cards["earlier_goals"][mask] += 1
    cards["earlier_seconds"][mask] += (cards["last_outside"] - cards["goal_set"])[mask]
    cards["goal_set"][mask] = cards["last_outside"][mask] = elapsed[mask]


@inlined
def add(card: Any, now: Reading, situation: Situation, elapsed: float) -> None:
    if not (
        abs(situation["altitude_error"]) <= BAND[0]
        and abs(situation["airspeed_error"]) <= BAND[1]
        and abs(situation["heading_error"]) <= BAND[2]
    ):
        card["last_outside"] = elapsed
    card["stick_travel"] += situation["stick_travel"]
    card["crashed"] = now["crashed"]
    if not now["crashed"]:
        card["peak_g"] = max(card["peak_g"], now["g_load"])


@kernel
def fill(cards: Array, elapsed: Floats, full_seconds: float, scores: Floats) -> None:
    """A goal that is not reached takes all its time; after a crash, that is `full_seconds`.

    Those are infinite in an endless flight, which then has no such time.
    """
    hold = min(HOLD_SECONDS, full_seconds / 5)
    for world in range(len(cards)):
        card, row, crashed = cards[world], scores[world], cards[world]["crashed"] > 0
        reached = full_seconds if crashed else card["last_outside"]
        row[0], row[1] = elapsed[world] - reached > hold - 1e-6, crashed
        seconds = card["earlier_seconds"] + reached - card["goal_set"]
        row[2] = seconds / (card["earlier_goals"] + 1) if math.isfinite(seconds) else math.nan
        row[3], row[4] = card["stick_travel"] / max(elapsed[world], 1e-9), card["peak_g"]
