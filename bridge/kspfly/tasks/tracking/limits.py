"""How steeply a pilot may bank and climb. They bind the scripted pilot, and shape the reward."""

import math

from kspfly.flight.angles import clipped
from kspfly.flight.autopilot import level_attack
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Reading
from kspfly.numerics.compiler import inlined

MOST_BANK = 70.0  # degrees, from 550 m/s, where turns are wide; up to 250 m/s it is 60
MOST_CLIMB = 50.0  # m/s, up or down
STEEPEST = 0.3  # of the airspeed, likewise
_LEAST_BANK = 20.0
_TURNING_ATTACK = 13.0  # degrees
_AMPLE_THRUST = 0.2  # beyond the drag, as a share of the weight


@inlined
def limits(
    now: Reading, goal_airspeed: float, drag: float, most_load: float
) -> tuple[float, float, float]:
    """The most bank, in degrees, and the most descent and climb, in m/s.

    A slow aircraft may bank and climb less, and one in a steep dive must level its wings first.
    No turn may need more g than `most_load`, which the stick can give. One that is short of speed
    and of power is held back too: a jet's thrust falls with its speed, and what it loses in a hard
    turn it may never win back. `drag` is a mean over some seconds, in N, or every pull would lower
    the limits that called for it.
    """
    attack, descent = level_attack(now), min(MOST_CLIMB, STEEPEST * now["airspeed"])
    shortfall = (goal_airspeed - now["airspeed"] - 2.0) / min(0.1 * goal_airspeed, 18.0)
    shortfall = clipped(shortfall, 0.0, 1.0)
    full_thrust = now["thrust"] / max(now["spool"], 0.02)
    spare = (full_thrust - drag) / (STANDARD_GRAVITY * max(now["mass"], 1.0))

    bank = math.degrees(math.acos(min(max(attack / _TURNING_ATTACK, 1 / max(most_load, 1.0)), 1.0)))
    steepest = MOST_BANK - clipped((550.0 - now["airspeed"]) / 30.0, 0.0, 10.0)
    steepest -= 35.0 * shortfall * clipped(1 - spare / _AMPLE_THRUST, 0.0, 1.1)
    diving = clipped((-now["vertical_speed"] - descent - 15.0) / 30.0, 0.0, 1.0)

    # Shares of `descent`. Short of speed, it climbs on half its spare power, or sinks at high drag.
    by_power = clipped(0.5 * spare * now["airspeed"] / max(descent, 1.0), 0.0, 1.0)
    by_power -= max(attack - 8.0, 0.0) / 10.0
    share = min((_TURNING_ATTACK - attack) / 5.0, 1 + shortfall * (by_power - 1))
    climb = descent * clipped(share, -0.4, 1.0)
    return clipped(bank, _LEAST_BANK, steepest) * (1 - diving), descent, climb
