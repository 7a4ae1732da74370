"""Telling that a save has been loaded. Only 0.7.0 counts loads, so the clock must often do."""

import math
from typing import Any, NamedTuple

from kspfly.flight.kerbin import TICK

JUMP = 3.0  # s that nobody can account for, which suggest that a later save was loaded


class Mark(NamedTuple):
    """A moment of the game."""

    time: float
    loads: Any = None  # their count, where the server has one


def seconds_between(earlier: Mark, later: Mark) -> float:
    """Of one flight; NaN if a load surely lies between them."""
    seconds = later.time - earlier.time
    return seconds if seconds > -TICK / 2 and later.loads == earlier.loads else math.nan
