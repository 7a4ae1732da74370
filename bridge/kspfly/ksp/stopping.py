"""Whether an aircraft that is on or just over the ground should stop there, or fly away."""

from collections.abc import Iterable
from typing import NamedTuple

from kspfly.flight.angles import wrapped
from kspfly.flight.runways import OVERRUN, Runway
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array

STOPPED = 0.5  # m/s
FLARE_HEIGHT = 8.0  # m under the wheels, below which a landing is safer finished than given up
_BOUNCE = 1.0  # m
_FLARE_SINK = 1.5  # m/s on average, from there
_MOST_SINK = 5.0  # m/s, that a flare can still take away
_SLOWEST_FLIGHT = 30.0  # m/s
_MOST_ASKEW = 15.0  # degrees
_BESIDE = 30.0  # m off a runway's edge, from which a roll can still be steered back
# To be on the safe side: the seconds for which a jet goes on pushing, and the brakes' share.
_SPOOL_SECONDS, _BRAKING = 4.0, 0.75


class Strip(NamedTuple):
    """The runway that an aircraft is running along."""

    runway: Runway  # from the end behind it
    left: float  # m of pavement ahead
    right: float  # m beside the centre line


def strip_under(now: Telemetry, runways: Iterable[Runway]) -> Strip | None:
    """`now` is of one aircraft."""
    for runway in (end for each in runways for end in (each, each.reversed())):
        along, right = map(float, runway.locate(now["latitude"], now["longitude"]))
        on_it = -OVERRUN < along < runway.length + OVERRUN
        beside_it = abs(right) < runway.width / 2 + _BESIDE
        if on_it and beside_it and abs(wrapped(now["heading"] - runway.heading)) < _MOST_ASKEW:
            return Strip(runway, runway.length + OVERRUN - along, right)
    return None


def is_rolling(ground: Array, wheels: Array) -> bool:
    """On its wheels, or in a mere bounce."""
    return bool(ground["contact"] or ground["height"] - wheels["legs"] < _BOUNCE)


def should_stop(now: Telemetry, ground: Array, wheels: Array, runways: Iterable[Runway]) -> bool:
    """`ground` is its GROUND, and `wheels` its UNDERCARRIAGE."""
    clearance, speed = float(ground["height"] - wheels["legs"]), float(now["airspeed"])
    if not ground["contact"] and (clearance > FLARE_HEIGHT or ground["gear"] < 1):
        return False
    strip, under_power = strip_under(now, runways), now["throttle"] > 0.9
    fastest = speed + _SPOOL_SECONDS * float(now["thrust"] / now["mass"])
    run = speed + fastest**2 / (2 * _BRAKING * max(float(wheels["braking"]), 0.3))
    if is_rolling(ground, wheels):  # it goes on only with a take-off that is too late to give up
        flies = speed > _SLOWEST_FLIGHT and under_power
        return not flies or bool(ground["contact"] and (strip is None or run < strip.left))
    if strip is None or under_power or abs(strip.right) > strip.runway.width / 2:
        return False
    room = run + speed * clearance / _FLARE_SINK < strip.left
    return bool(room and -now["vertical_speed"] < _MOST_SINK)
