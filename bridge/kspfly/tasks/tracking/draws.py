"""Starts and goals within an aircraft's envelope, from numbers drawn evenly from 0 to 1."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kspfly.flight.envelope import Envelope, Point
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.tasks.tracking.settings import Reach, Upsets

LOWEST = 500.0  # m, of a drawn start or goal
STEEPEST_START = 60.0  # degrees
_MOST_SECONDS_AWAY = 25.0  # in height, at its airspeed, or a slow aircraft would never arrive
START_DRAWS, GOAL_DRAWS = 9, 17
_RECOVERY_LOAD, _RECOVERY_SECONDS = 2.0, 4.0  # g, and how long a pilot may take to begin pulling


class Start(NamedTuple):
    altitude: float
    airspeed: float
    heading: float
    bank: float
    pitch: float


def draw_start(envelope: Envelope, upsets: Upsets, draws: Sequence[float]) -> Start:
    height, pace, heading, banked, bank, pitched, pitch, slow, slowness = draws
    easy, banked, pitched, slow = (
        envelope.easy,
        banked < upsets.bank,
        pitched < upsets.pitch,
        slow < upsets.slow,
    )
    lowest = LOWEST * (3 if banked or pitched or slow else 1)  # with room to recover
    altitude = _between(min(lowest, easy.ceiling), easy.ceiling, height)
    slowest, fastest = easy.speeds_at(altitude)
    # Halfway between even in the speed, and even in its logarithm.
    airspeed = _between(math.sqrt(slowest), math.sqrt(fastest), pace) ** 2
    altitude, airspeed = easy.nearest(altitude, airspeed)
    if slow:
        stall = envelope.speeds_at(altitude)[0]
        airspeed = _between(stall, easy.speeds_at(altitude)[0], _between(0.15, 0.7, slowness))
    pitch = _between(-_steepest_dive(altitude, airspeed), STEEPEST_START, pitch)
    bank = _between(-180, 180, bank)
    return Start(altitude, airspeed, 360 * heading, banked * bank, pitch if pitched else math.nan)


def draw_goal(envelope: Envelope, here: Point, reach: Reach, draws: Sequence[float]) -> Point:
    """Where it has power to spare, as it has all the way there."""
    easy = envelope.easy
    here = easy.nearest(here.altitude, max(here.airspeed, 1.0))
    metres = min(reach.altitude, _MOST_SECONDS_AWAY * here.airspeed)
    lowest = max(here.altitude - metres, min(LOWEST, here.altitude))
    highest = min(here.altitude + metres, easy.ceiling)
    for height, pace in zip(draws[::2], draws[1::2], strict=False):
        factor = 1 + _between(-reach.airspeed, reach.airspeed, pace)
        goal = Point(_between(lowest, highest, height), here.airspeed * factor)
        way = ([_between(*ends, k / 3) for ends in zip(here, goal, strict=True)] for k in (3, 2, 1))
        if all(easy.holds(*point) for point in way):
            return goal
    return here


def _steepest_dive(altitude: float, airspeed: float) -> float:
    """Degrees, from which it can pull out well above the sea."""
    radius = airspeed**2 / (_RECOVERY_LOAD * STANDARD_GRAVITY)
    for dive in range(int(STEEPEST_START), 0, -5):
        angle = math.radians(dive)
        lost = _RECOVERY_SECONDS * airspeed * math.sin(angle) + radius * (1 - math.cos(angle))
        if lost < altitude - 2 * LOWEST:
            return dive
    return 0.0


def _between(least: float, most: float, share: float) -> float:
    return least + (most - least) * share
