"""What the tracking task knows of a flight beyond its telemetry."""

import math

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.autopilot import level_attack
from kspfly.flight.kerbin import STANDARD_GRAVITY, TICK
from kspfly.flight.pitch_response import RESPONSE
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.tasks.goals import AIRSPEED, ERRORS, Situation, note_accelerations, note_errors
from kspfly.tasks.tracking import values

# Axes are pitch, roll and yaw.
SITUATION = np.dtype(
    [
        *ERRORS,
        ("most_bank", "f8"),  # degrees
        ("most_descent", "f8"),  # m/s
        ("most_climb", "f8"),
        ("mean_drag", "f8"),  # N, over the last few seconds; 0 before the first step
        ("mean_slip", "f8"),  # degrees, likewise
        ("seconds", "f8"),  # that the last step took
        ("spin_up", "f8", 3),  # degrees/s² about each axis, over that step
        ("earlier_spin_up", "f8", 3),  # over the step before
        ("action", "f8", 4),  # the last
        ("earlier_action", "f8", 4),
        ("stick_travel", "f8"),  # of all three, in the last step
        *RESPONSE,  # a task that leaves these at 0 gets moves by the authority alone
    ]
)


@inlined
def note_motion(situation: Situation, before: Reading, now: Reading, dt: float) -> None:
    situation["seconds"] = dt = max(dt, TICK)
    note_accelerations(situation, before, now, dt)
    drag, slip = situation["mean_drag"], situation["mean_slip"]
    if drag == 0:
        drag, slip = before["drag"], before["sideslip"]
    situation["mean_drag"] = drag + min(dt / values.DRAG_SECONDS, 1.0) * (now["drag"] - drag)
    situation["mean_slip"] = slip + min(dt / values.SLIP_SECONDS, 1.0) * (now["sideslip"] - slip)
    spin_up = situation["spin_up"]
    for axis in range(3):
        situation["earlier_spin_up"][axis] = spin_up[axis]
    spin_up[0] = (now["pitch_rate"] - before["pitch_rate"]) / dt
    spin_up[1] = (now["roll_rate"] - before["roll_rate"]) / dt
    spin_up[2] = (now["yaw_rate"] - before["yaw_rate"]) / dt


@inlined
def note_goal(situation: Situation, now: Reading, goal: Floats) -> None:
    """The errors from it, and the limits on the way there."""
    note_errors(situation, now, goal)
    drag = situation["mean_drag"] or now["drag"]
    stick, load = situation["long_means"][0], situation["long_means"][1]
    most_load = load + (values.TURNING_STICK - stick) / max(situation["stick_per_g"], 0.01)
    bank, descent, climb = _limits(now, max(goal[AIRSPEED], 1.0), drag, most_load)
    situation["most_bank"], situation["most_descent"] = bank, descent
    situation["most_climb"] = climb


@inlined
def _limits(
    now: Reading, goal_airspeed: float, drag: float, most_load: float
) -> tuple[float, float, float]:
    """The most bank, in degrees, and the most descent and climb, in m/s.

    A slow aircraft may bank and climb less, and one in a steep dive must level its wings first.
    No turn may need more g than `most_load`, which the stick can give. One that is short of speed
    and of power is held back too: a jet's thrust falls with its speed, and what it loses in a hard
    turn it may never win back. `drag` is a mean over some seconds, in N.
    """
    attack = level_attack(now)
    descent = min(values.FASTEST_CLIMB, values.STEEPEST_CLIMB * now["airspeed"])
    shortfall = (goal_airspeed - now["airspeed"] - 2.0) / min(0.1 * goal_airspeed, 18.0)
    shortfall = clipped(shortfall, 0.0, 1.0)
    full_thrust = now["thrust"] / max(now["spool"], 0.02)
    spare = (full_thrust - drag) / (STANDARD_GRAVITY * max(now["mass"], 1.0))

    cosine = max(attack / values.TURNING_ATTACK, 1 / max(most_load, 1.0))
    bank = math.degrees(math.acos(min(cosine, 1.0)))
    steepest = values.FAST_TURN_BANK - clipped((550.0 - now["airspeed"]) / 30.0, 0.0, 10.0)
    steepest -= 35.0 * shortfall * clipped(1 - spare / values.AMPLE_THRUST, 0.0, 1.1)
    diving = clipped((-now["vertical_speed"] - descent - 15.0) / 30.0, 0.0, 1.0)

    # Shares of `descent`. Short of speed, it climbs on half its spare power, or sinks at high drag.
    by_power = clipped(0.5 * spare * now["airspeed"] / max(descent, 1.0), 0.0, 1.0)
    by_power -= max(attack - 8.0, 0.0) / 10.0
    share = min((values.TURNING_ATTACK - attack) / 5.0, 1 + shortfall * (by_power - 1))
    climb = descent * clipped(share, -0.4, 1.0)
    return clipped(bank, values.SLOW_TURN_BANK, steepest) * (1 - diving), descent, climb


@inlined
def course_error(now: Reading, situation: Situation) -> float:
    """Degrees, of the path and not the nose. To bank against a swaying nose feeds the sway.

    A lasting sideslip is left out, or a lopsided aircraft would never hold its heading.
    """
    roll, sway = math.radians(now["roll"]), now["sideslip"] - situation["mean_slip"]
    drift = sway * math.cos(roll) - now["angle_of_attack"] * math.sin(roll)
    return situation["heading_error"] + drift
