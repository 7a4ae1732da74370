"""What the tracking task knows of a flight beyond its telemetry."""

import math
from typing import Any

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.tasks.goals import AIRSPEED, ALTITUDE, HEADING
from kspfly.tasks.tracking.limits import limits

Situation = Any  # one world's, in compiled code
_DRAG_SECONDS, _SLIP_SECONDS = 4.0, 10.0
_MOST_STICK = 0.9  # in a steady turn

# An error is the value less its goal. Axes are pitch, roll and yaw.
SITUATION = np.dtype(
    [
        ("altitude_error", "f8"),  # m
        ("airspeed_error", "f8"),  # m/s
        ("heading_error", "f8"),  # degrees
        ("most_bank", "f8"),  # degrees
        ("most_descent", "f8"),  # m/s
        ("most_climb", "f8"),
        ("mean_drag", "f8"),  # N, over the last few seconds; 0 before the first step
        ("mean_slip", "f8"),  # degrees, likewise
        ("seconds", "f8"),  # that the last step took
        ("vertical_acceleration", "f8"),  # m/s², over that step
        ("acceleration", "f8"),  # along the path, likewise
        ("spin_up", "f8", 3),  # degrees/s² about each axis, likewise
        ("earlier_spin_up", "f8", 3),  # over the step before
        ("action", "f8", 4),  # the last
        ("earlier_action", "f8", 4),
        ("stick_travel", "f8"),  # of all three, in the last step
        # For response.py. A task that leaves them at 0 gets moves that follow the authority alone.
        ("stick_per_g", "f8"),
        ("brief_means", "f8", 2),  # of the pitch stick and the load
        ("long_means", "f8", 2),
        ("moments", "f8", 2),  # the mean products of their swings with the load's
    ]
)


@inlined
def note_motion(situation: Situation, before: Reading, now: Reading, dt: float) -> None:
    situation["seconds"] = dt = max(dt, TICK)
    situation["vertical_acceleration"] = (now["vertical_speed"] - before["vertical_speed"]) / dt
    situation["acceleration"] = (now["airspeed"] - before["airspeed"]) / dt
    drag, slip = situation["mean_drag"], situation["mean_slip"]
    if drag == 0:
        drag, slip = before["drag"], before["sideslip"]
    situation["mean_drag"] = drag + min(dt / _DRAG_SECONDS, 1.0) * (now["drag"] - drag)
    situation["mean_slip"] = slip + min(dt / _SLIP_SECONDS, 1.0) * (now["sideslip"] - slip)
    spin_up = situation["spin_up"]
    for axis in range(3):
        situation["earlier_spin_up"][axis] = spin_up[axis]
    spin_up[0] = (now["pitch_rate"] - before["pitch_rate"]) / dt
    spin_up[1] = (now["roll_rate"] - before["roll_rate"]) / dt
    spin_up[2] = (now["yaw_rate"] - before["yaw_rate"]) / dt


@inlined
def note_errors(situation: Situation, now: Reading, goal: Floats) -> None:
    situation["altitude_error"] = now["altitude"] - goal[ALTITUDE]
    situation["airspeed_error"] = now["airspeed"] - goal[AIRSPEED]
    situation["heading_error"] = wrapped(now["heading"] - goal[HEADING])
    drag = situation["mean_drag"] or now["drag"]
    stick, load = situation["long_means"][0], situation["long_means"][1]
    most_load = load + (_MOST_STICK - stick) / max(situation["stick_per_g"], 0.01)
    bank, descent, climb = limits(now, max(goal[AIRSPEED], 1.0), drag, most_load)
    situation["most_bank"], situation["most_descent"] = bank, descent
    situation["most_climb"] = climb


@inlined
def course_error(now: Reading, situation: Situation) -> float:
    """Degrees, of the path and not the nose. To bank against a swaying nose feeds the sway.

    A lasting sideslip is left out, or a lopsided aircraft would never hold its heading.
    """
    roll, sway = math.radians(now["roll"]), now["sideslip"] - situation["mean_slip"]
    drift = sway * math.cos(roll) - now["angle_of_attack"] * math.sin(roll)
    return situation["heading_error"] + drift
