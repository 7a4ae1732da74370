"""Measuring in flight the pitch stick that each g takes. Stored policies know these numbers."""

from typing import Any

from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Reading
from kspfly.numerics.compiler import inlined

BRIEF_SECONDS, LONG_SECONDS = 0.5, 2.5  # a swing of stick or load is the first mean less the second
SWING_SECONDS = 20.0  # for which swings are remembered
LEAST_SWING = 3e-4  # g²; after less than this, the stick for each g is mostly guessed from the trim
MOST_STICK_PER_G = 0.8

# The fields of a record for `note_response`.
RESPONSE = [
    ("stick_per_g", "f8"),
    ("brief_means", "f8", 2),  # of the pitch stick and the load
    ("long_means", "f8", 2),
    ("moments", "f8", 2),  # the mean products of their swings with the load's
]


@inlined
def note_response(record: Any, now: Reading, dt: float) -> None:
    """After each step, and once with no `dt` when the pilot takes the controls.

    The pitch stick that each g takes differs twentyfold between a nose-heavy jet and a neutral one
    of the same authority, and the game reports nothing like it. It is the slope of a line through
    the recent swings of stick and load.
    """
    brief, long = record["brief_means"], record["long_means"]
    load = now["lift"] / (STANDARD_GRAVITY * max(now["mass"], 1.0))
    quick = min(dt / BRIEF_SECONDS, 1.0) if dt else 1.0
    slow = min(dt / LONG_SECONDS, 1.0) if dt else 1.0
    for index, value in enumerate((now["stick_pitch"], load)):
        brief[index] += quick * (value - brief[index])
        long[index] += slow * (brief[index] - long[index])
    moments, load_swing = record["moments"], brief[1] - long[1]
    for index in range(2):
        product = load_swing * (brief[index] - long[index])
        moments[index] += min(dt / SWING_SECONDS, 1.0) * (product - moments[index])
    guess = clipped(long[0] / max(long[1], 1.0), 0.0, 0.6)
    slope = (moments[0] + LEAST_SWING * guess) / (moments[1] + LEAST_SWING)
    record["stick_per_g"] = clipped(slope, 0.0, MOST_STICK_PER_G)
