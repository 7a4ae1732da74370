"""How much pitch stick an aircraft takes for each g, found from how it has been flying.

That differs twentyfold between a nose-heavy jet and a neutral one of the same authority, and the
game reports nothing like it. It is the slope of a line through the recent swings of stick and load.
"""

import math

from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Reading
from kspfly.numerics.compiler import inlined
from kspfly.tasks.goals import Situation
from kspfly.tasks.scaling import squash

INPUTS = ("stick_per_g", "pitch_stiffness", "pitch_stick_swing", "load_swing")

_BRIEF, _LONG, _MEMORY = 0.5, 2.5, 20.0  # s: a swing is the first mean less the second
_LEAST_SWING = 3e-4  # g²; after less than this, the slope is mostly guessed from the trim
_MOST_STICK_PER_G = 0.8


@inlined
def note_response(situation: Situation, now: Reading, dt: float) -> None:
    """After each step, and once with no `dt` when the pilot takes the controls."""
    brief, long = situation["brief_means"], situation["long_means"]
    load = now["lift"] / (STANDARD_GRAVITY * max(now["mass"], 1.0))
    for index, value in enumerate((now["stick_pitch"], load)):
        brief[index] += (min(dt / _BRIEF, 1.0) if dt else 1.0) * (value - brief[index])
        long[index] += (min(dt / _LONG, 1.0) if dt else 1.0) * (brief[index] - long[index])
    moments, load_swing = situation["moments"], brief[1] - long[1]
    for index in range(2):
        product = load_swing * (brief[index] - long[index])
        moments[index] += min(dt / _MEMORY, 1.0) * (product - moments[index])
    guess = clipped(long[0] / max(long[1], 1.0), 0.0, 0.6)
    slope = (moments[0] + _LEAST_SWING * guess) / (moments[1] + _LEAST_SWING)
    situation["stick_per_g"] = clipped(slope, 0.0, _MOST_STICK_PER_G)


@inlined
def read(situation: Situation, pitch_authority: float) -> tuple[float, ...]:
    """As INPUTS."""
    brief, long, per_g = situation["brief_means"], situation["long_means"], situation["stick_per_g"]
    return (
        3 * math.sqrt(per_g) - 1.3,
        2 * squash(per_g * pitch_authority, 0.3) - 1.5,
        squash((brief[0] - long[0]) * pitch_authority, 0.1),
        squash(brief[1] - long[1], 0.1),
    )
