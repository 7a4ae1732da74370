"""Stability augmentation, which makes an unstable or lopsided aircraft fly like a sound one.

For each axis, a Kalman filter follows the stick that the air itself seems to apply: a slope times
the angle of attack, the roll rate or the sideslip, and an offset. A slope that turns the aircraft
further out of the airflow is met by feedback, and an offset, as from a lost part, by trim.
"""

import math
from typing import Any

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.controls import PITCH, ROLL, YAW
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.telemetry import Reading, reading
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel

# (3,) are the pitch, roll and yaw axes, in radians, seconds and sticks.
STABILISER = np.dtype(
    [
        ("slope", "f8", 3),
        ("offset", "f8", 3),
        ("doubt", "f8", (3, 3)),  # the slope's variance, the covariance, and the offset's variance
        ("known", "?"),  # the filter has begun
        ("follows", "?"),  # the next reading does, from these:
        ("cause", "f8", 3),
        ("rate", "f8", 3),
        ("surface", "f8", 3),  # where the control surfaces have got to
        ("usual_attack", "f8"),
    ]
)
_FIRST_DOUBT = ((2.0, 0.01), (0.01, 0.01), (2.0, 0.01))  # variances of the slope and the offset
_DRIFT = ((0.01, 2e-4), (5e-4, 8e-4), (0.01, 1e-4))  # the same, gained each second
_NOISE, _RATE_NOISE, _MISFIT = 1e-3, 0.05, 0.05  # stick²; rad/s²; of the reading's square
_SURFACE_SPEED = 1.6  # sticks a second
_LONGEST_STEP = 0.3  # s; in longer ones the response has died down
_WASH_OUT = 8.0  # s, after which a new angle of attack counts as the usual one
_UNSTABLE, _MOST_INSTABILITY = 0.7, 40.0  # 1/s²; ten steps a second cannot hold more
# For pitch and yaw: the stiffness that is added to any aircraft, in 1/s²; the feedback for each
# unit of instability; and the damping for the root of that.
_PITCH_FLOOR, _PITCH_GAIN, _PITCH_DAMPING = 0.3, 1.05, 0.5
_YAW_FLOOR, _YAW_GAIN, _YAW_DAMPING = 1.5, 1.5, 0.75


@kernel
def identify_all(
    stabilisers: Array, watches: Array, telemetry: Floats, grounds: Array, authority: Floats
) -> None:
    """After each step, whoever flew it."""
    for index in range(len(stabilisers)):
        own, now, dt = stabilisers[index], reading(telemetry[index]), watches[index]["dt"]
        flying = not grounds[index]["contact"] and now["airspeed"] > 15.0
        if dt == 0 and own["follows"] and flying:
            continue
        causes = now["angle_of_attack"], now["roll_rate"], now["sideslip"]
        rates = now["pitch_rate"], now["roll_rate"], now["yaw_rate"]
        sticks = now["stick_pitch"], now["stick_roll"], now["stick_yaw"]
        follows = own["follows"] and flying and dt < _LONGEST_STEP
        for axis in range(3):
            cause, rate = math.radians(causes[axis]), math.radians(rates[axis])
            power, move = max(authority[index, axis], 0.05), sticks[axis] - own["surface"][axis]
            if flying and not own["known"]:  # it is taken to be in trim
                own["doubt"][axis, 0], own["doubt"][axis, 2] = _FIRST_DOUBT[axis]
                own["doubt"][axis, 0] /= min(power, 1.0) ** (4 * (axis == 2))  # a weak rudder
                _correct(own, axis, cause, -sticks[axis], power, 0.0)
            if follows:
                reach = _SURFACE_SPEED * dt
                move = clipped(move, -reach, reach)
                applied = own["surface"][axis] + move * (1 - abs(move) / (2 * reach))
                felt = (rate - own["rate"][axis]) / (dt * power) - applied
                _correct(own, axis, (cause + own["cause"][axis]) / 2, felt, power, dt)
            own["cause"][axis], own["rate"][axis] = cause, rate
            own["surface"][axis] += move
        own["usual_attack"] += (dt / _WASH_OUT if follows else 1.0) * (
            own["cause"][0] - own["usual_attack"]
        )
        margin = -_UNSTABLE if watches[index]["unstable"] else _UNSTABLE
        watches[index]["unstable"] = own["slope"][0] * authority[index, 0] > margin
        watches[index]["yawing"] = _yawing(own, now, max(authority[index, 2], 0.05))
        own["known"], own["follows"] = own["known"] or flying, flying


@inlined
def _yawing(own: Any, now: Reading, power: float) -> float:
    """The size of the mode in which its sideslip grows by itself, in yaw stick."""
    unstable = -own["slope"][2] * power
    if unstable < _UNSTABLE:
        return 0.0
    soon = own["cause"][2] - (own["rate"][2] - _turning(now)) / math.sqrt(unstable)
    return abs(own["slope"][2] * soon)


@inlined
def _turning(now: Reading) -> float:
    """rad/s of yaw, in a level turn."""
    return G * math.sin(math.radians(now["roll"])) / max(now["airspeed"], 30.0)


@inlined
def _correct(own: Any, axis: int, cause: float, felt: float, power: float, dt: float) -> None:
    doubt = own["doubt"]
    doubt[axis, 0] += _DRIFT[axis][0] * dt
    doubt[axis, 2] += _DRIFT[axis][1] * dt
    slope, offset = doubt[axis, 0] * cause + doubt[axis, 1], doubt[axis, 1] * cause + doubt[axis, 2]
    spread = slope * cause + offset + _NOISE + (_RATE_NOISE / power) ** 2 + _MISFIT * felt**2
    innovation = (felt - own["slope"][axis] * cause - own["offset"][axis]) / spread
    own["slope"][axis] += slope * innovation
    own["offset"][axis] += offset * innovation
    doubt[axis, 0] -= slope * slope / spread
    doubt[axis, 1] -= slope * offset / spread
    doubt[axis, 2] -= offset * offset / spread


@inlined
def trim_stick(own: Any) -> float:
    """The pitch stick that holds the usual angle of attack."""
    return -own["slope"][0] * own["usual_attack"] - own["offset"][0]


@inlined
def stabilise(own: Any, now: Reading, authority: Floats, controls: Floats) -> None:
    """Add to the sticks in `controls`, (4,)."""
    pitch, yaw = max(authority[0], 0.05), max(authority[2], 0.05)
    bank, turning = math.radians(now["roll"]), _turning(now)
    pitching = math.radians(now["pitch_rate"]) - turning * math.tan(clipped(bank, -1.05, 1.05))
    attack = math.radians(now["angle_of_attack"]) - own["usual_attack"]
    unstable = clipped(own["slope"][0] * pitch + _PITCH_FLOOR, 0.0, _MOST_INSTABILITY)
    feedback = _PITCH_GAIN * unstable * attack + _PITCH_DAMPING * math.sqrt(unstable) * pitching
    controls[PITCH] = clipped(controls[PITCH] - feedback / pitch, -1.0, 1.0)

    controls[ROLL] = clipped(controls[ROLL] - own["offset"][1], -1.0, 1.0)

    unstable = clipped(_YAW_FLOOR - own["slope"][2] * yaw, 0.0, _MOST_INSTABILITY)
    feedback = _YAW_GAIN * unstable * math.radians(now["sideslip"])
    feedback -= _YAW_DAMPING * math.sqrt(unstable) * (math.radians(now["yaw_rate"]) - turning)
    controls[YAW] = clipped(controls[YAW] + feedback / yaw - own["offset"][2], -1.0, 1.0)
