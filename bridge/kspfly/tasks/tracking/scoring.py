"""Whether a flight reached its goals, how soon, and how calmly."""

import math

from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks import scorecard
from kspfly.tasks.goals import Situation
from kspfly.tasks.spec import Score

BAND = (10.0, 2.0, 2.0)  # m, m/s, degrees
HOLD_SECONDS = 60.0  # at the end of a flight that succeeds; in a shorter one, its last fifth

SCORES = (
    Score("success", "rate", "share"),
    scorecard.CRASHES,
    Score("time_to_goal", "mean", "s"),
    scorecard.STICK_MOVEMENT,
    Score("peak_g", "mean", "g"),
)


def blank_cards(worlds: int) -> Array:
    """Each counts from its present goal. `earlier_seconds` were taken to reach `earlier_goals`."""
    own = "earlier_goals", "earlier_seconds", "stick_travel", "peak_g", "crashed"
    return scorecard.blank_cards(worlds, BAND, *own)


def note_new_goals(cards: Array, mask: Mask, elapsed: Floats) -> None:
    mask = mask & (elapsed > cards["counted_from"])  # one that was never flown does not count
    cards["earlier_goals"][mask] += 1
    cards["earlier_seconds"][mask] += (cards["last_outside"] - cards["counted_from"])[mask]
    cards["counted_from"][mask] = cards["last_outside"][mask] = elapsed[mask]


@inlined
def add(card: scorecard.Card, now: Reading, situation: Situation, elapsed: float) -> None:
    errors = situation["altitude_error"], situation["airspeed_error"], situation["heading_error"]
    scorecard.add(card, errors, BAND, elapsed, situation["seconds"])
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
        seconds = card["earlier_seconds"] + reached - card["counted_from"]
        row[2] = seconds / (card["earlier_goals"] + 1) if math.isfinite(seconds) else math.nan
        row[3], row[4] = card["stick_travel"] / max(elapsed[world], 1e-9), card["peak_g"]
