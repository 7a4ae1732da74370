"""How well a flight held its band."""

import math
from typing import Any

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.telemetry import Reading, reading
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.cruise.situation import Situation
from kspfly.tasks.spec import Score

BAND = (10.0, 0.01, 2.0, 5.0)  # m, Mach, degrees of roll, degrees of heading

SCORES = (
    Score("crashes", "sum"),
    Score("cut_off", "sum"),
    Score("in_band", "mean", "share"),
    Score("worst_in_band", "min", "share"),
    Score("altitude_rms", "mean", "m"),
    Score("mach_rms"),
    Score("roll_rms", "mean", "deg"),
    Score("heading_rms", "mean", "deg"),
)


# Sums over the time after `settle_seconds`, and what ends a flight early.
CARD = np.dtype(
    [
        *(("seconds", "f8"), ("in_band", "f8"), ("squares", "f8", len(BAND))),
        ("leash", "f8"),  # m of altitude error at which to cut off
        ("cut_off", "f8"),
    ]
)


@inlined
def _errors(now: Reading, situation: Situation) -> tuple[float, float, float, float]:
    """In the order of BAND."""
    return (
        situation["altitude_error"],
        situation["mach_error"],
        now["roll"],
        situation["heading_error"],
    )


@inlined
def _within(errors: tuple[float, float, float, float]) -> bool:
    inside = True
    for index in range(len(BAND)):
        inside &= abs(errors[index]) <= BAND[index]
    return inside


@inlined
def add(card: Any, now: Reading, situation: Situation, since_settled: float, dt: float) -> None:
    errors, counted = _errors(now, situation), clipped(since_settled, 0.0, dt)
    card["seconds"] += counted
    card["in_band"] += counted * _within(errors)
    for index in range(len(BAND)):
        card["squares"][index] += counted * errors[index] ** 2


@kernel
def fill(
    cards: Array, telemetry: Floats, situations: Array, full_seconds: float, scores: Floats
) -> None:
    """Time lost to an early ending is out of band. With no counted time, it is as it stands.

    An endless flight has infinite `full_seconds`, and no share in band if it ends early.
    """
    for world in range(len(cards)):
        card, now, row = cards[world], reading(telemetry[world, 0]), scores[world]
        errors, counted = _errors(now, situations[world]), card["seconds"] > 1e-6
        row[0], row[1] = now["crashed"] > 0, card["cut_off"] > 0 and now["crashed"] == 0
        if row[0] or row[1]:
            row[2] = card["in_band"] / full_seconds if math.isfinite(full_seconds) else math.nan
        else:
            row[2] = card["in_band"] / card["seconds"] if counted else _within(errors)
        row[3] = row[2]
        for index in range(len(BAND)):
            square = card["squares"][index] / card["seconds"] if counted else errors[index] ** 2
            row[4 + index] = math.sqrt(square)
