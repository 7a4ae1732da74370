"""How steeply a pilot may bank and climb. They bind the scripted pilot, and shape the reward."""

import math

from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Reading
from kspfly.numerics.compiler import inlined

MOST_BANK = 60.0  # degrees
MOST_CLIMB = 50.0  # m/s, up or down
STEEPEST = 0.3  # of the airspeed, likewise
_LEAST_BANK = 20.0
_TURNING_ATTACK = 13.0  # degrees


@inlined
def level_attack(now: Reading) -> float:
    """Roughly the angle of attack that level flight would take, as lift grows in step with it."""
    load = now["lift"] / (STANDARD_GRAVITY * max(now["mass"], 1.0))
    return abs(now["angle_of_attack"]) / max(load, 0.5)


@inlined
def limits(now: Reading, goal_airspeed: float) -> tuple[float, float, float]:
    """The most bank, in degrees, and the most descent and climb, in m/s.

    A slow aircraft may bank and climb less, and one in a steep dive must level its wings first.
    """
    attack, descent = level_attack(now), min(MOST_CLIMB, STEEPEST * now["airspeed"])
    bank = math.degrees(math.acos(min(attack / _TURNING_ATTACK, 1.0)))
    diving = clipped((-now["vertical_speed"] - descent - 15.0) / 30.0, 0.0, 1.0)
    lift_to_spare = (_TURNING_ATTACK - attack) / 5.0
    speed_to_spare = (now["airspeed"] / goal_airspeed - 0.8) / 0.15
    # Short of its speed, it climbs only while drag is low, and sinks once drag is high.
    regardless = (max(5.0 - attack, 0.0) - max(attack - 8.0, 0.0)) / 10.0
    climb = descent * clipped(min(lift_to_spare, max(speed_to_spare, regardless)), -0.4, 1.0)
    return clipped(bank, _LEAST_BANK, MOST_BANK) * (1 - diving), descent, climb
