"""What the scores of flights share: when they count, and sums of a flight's errors over that time.

A task keeps one card for each world, with any fields of its own. Times are seconds since the reset.
"""

import math
from typing import Any

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.numerics.arrays import Array
from kspfly.numerics.compiler import inlined
from kspfly.tasks.airborne import LONGEST_EPISODE, AirborneSettings
from kspfly.tasks.spec import Score

CRASHES = Score("crashes", "sum")
STICK_MOVEMENT = Score("stick_movement", "mean", "1/s")

Card = Any  # one world's, in compiled code
Errors = tuple[float, ...]  # also a band: how far from 0 each may be


def blank_cards(worlds: int, band: Errors, *own: str) -> Array:
    fields = [
        ("counted_from", "f8"),
        ("seconds", "f8"),  # that have counted
        ("in_band", "f8"),  # of those
        ("squares", "f8", (len(band),)),  # of each error, times those seconds
        ("last_outside", "f8"),  # of the band
    ]
    return np.zeros(worlds, fields + [(name, "f8") for name in own])


def scored_length(settings: AirborneSettings) -> float:
    """Seconds that an episode would last without a mishap; infinite for a free flight."""
    return settings.episode_seconds if settings.episode_seconds < LONGEST_EPISODE else math.inf


def settling_time(settings: AirborneSettings, seconds: float) -> float:
    """Those that the scores leave out, but half of an episode that is no longer."""
    length = scored_length(settings)
    return seconds if length > seconds else length / 2


@inlined
def _within(errors: Errors, band: Errors) -> bool:
    inside = True
    for index in range(len(band)):
        inside &= abs(errors[index]) <= band[index]
    return inside


@inlined
def add(card: Card, errors: Errors, band: Errors, elapsed: float, dt: float) -> None:
    """After a step of `dt`."""
    counted = clipped(elapsed - card["counted_from"], 0.0, dt)
    card["seconds"] += counted
    if _within(errors, band):
        card["in_band"] += counted
    else:
        card["last_outside"] = elapsed
    for index in range(len(band)):
        card["squares"][index] += counted * errors[index] ** 2


@inlined
def share_in_band(card: Card) -> float:
    """Until some time has counted, this and `rms` are absent, which is NaN."""
    return float(card["in_band"] / card["seconds"]) if card["seconds"] > 1e-6 else math.nan


@inlined
def rms(card: Card, index: int) -> float:
    counted = card["seconds"] > 1e-6
    return math.sqrt(card["squares"][index] / card["seconds"]) if counted else math.nan
