"""The sticks for any roll along a runway."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.controls import (
    PITCH,
    ROLL,
    YAW,
)
from kspfly.flight.pilot_batch import PilotBatch
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.numerics.arrays import Array, Floats, Mask, Numbers
from kspfly.numerics.compiler import inlined, kernel

_MOST_PITCH, _TAIL_ROOM = 11.0, 2.5  # degrees
_LINE_SECONDS, _MOST_ASKEW = 5.0, 3.0  # in which it makes for its line, by at most these degrees
_LEAST_AUTHORITY = 0.3  # rad/s²: at a walking pace the sticks do nothing, and must not bang about

_ATTITUDE_GAIN = 1.2  # 1/s
_MOST_RATE = 5.0  # degrees/s
_RATE_GAIN = 3.0  # 1/s
_TRIM_GAIN = 8.0  # 1/s²: the wheels hold the nose down, so it takes a growing pull to raise it
_EASING = 1.0  # 1/s, at which that pull is let go
# A fast jet has great authority, and may yet need most of its stick to lift its nose wheel.
_STUCK, _LEAST_GROWTH = (2.5, 0.3), 0.1  # degrees short, and degrees/s; sticks a second


@inlined
def take_off_pitch(stance: Numbers, tail_strike: Numbers) -> Numbers:
    """Degrees. One that sits on its tail flies off as it stands."""
    return np.minimum(np.maximum(tail_strike - _TAIL_ROOM, stance), _MOST_PITCH)


@inlined
def way_to_line(heading: Numbers, right: Numbers, speed: Numbers) -> Numbers:
    """The heading that leads onto a line, from `right` m beside it."""
    turn = np.degrees(right / (_LINE_SECONDS * np.maximum(speed, 10.0)))
    return heading - np.minimum(np.maximum(turn, -_MOST_ASKEW), _MOST_ASKEW)


@inlined
def steering(yaw_stick: Numbers, authority: Numbers, speed: Numbers, mass: Numbers) -> Numbers:
    """The wheels follow the yaw stick, and turn about as fast as it would in a quarter second."""
    wheelbase = 0.22 * mass ** (1 / 3)  # m, roughly
    angle = 0.25 * np.maximum(authority, _LEAST_AUTHORITY) * wheelbase / np.maximum(speed, 1.0)
    return yaw_stick * np.minimum(angle / math.radians(30.0), 1.0)


class RunwayPilot:
    """Holds a pitch and a heading with the wings level, for a batch of any shape."""

    def __init__(self, *shape: int) -> None:
        memory = [("trim", "f8"), ("time", "f8")]
        self._batch = PilotBatch(shape, memory, setpoints=2, least_authority=_LEAST_AUTHORITY)

    def engage(self, now: Telemetry, mask: Mask | slice = slice(None)) -> None:
        memories, rows = self._batch.memories, self._batch.chosen(mask)
        chosen = Telemetry(self._batch.rows_of(now)[rows])
        memories["trim"][rows], memories["time"][rows] = chosen["stick_pitch"], chosen["time"]

    def fly(self, now: Telemetry, authority: Floats, pitch: ArrayLike, way: ArrayLike) -> Floats:
        """Controls, (..., 4), at idle. Where `pitch` is NaN, the nose is left on its wheel."""
        return self._batch.fly(_fly, now, authority, (pitch, way))


@kernel
def _fly(
    memories: Array, telemetry: Floats, authority: Floats, setpoints: Floats, controls: Floats
) -> None:
    for index in range(len(memories)):
        memory: Any = memories[index]
        now, sticks = reading(telemetry[index]), controls[index]
        dt, memory["time"] = clipped(now["time"] - memory["time"], 0.0, 1.0), now["time"]
        for axis, error, rate in (
            (PITCH, setpoints[0, index] - now["pitch"], now["pitch_rate"]),
            (ROLL, -now["roll"], now["roll_rate"]),
            (YAW, wrapped(setpoints[1, index] - now["heading"]), now["yaw_rate"]),
        ):
            if not math.isnan(error):
                wanted = clipped(_ATTITUDE_GAIN * error, -_MOST_RATE, _MOST_RATE)
                sticks[axis] = math.radians(wanted - rate) / authority[index, axis - PITCH]
        easing = _EASING * memory["trim"] * math.isnan(setpoints[0, index])
        growth = _TRIM_GAIN * sticks[PITCH] - easing
        if setpoints[0, index] - now["pitch"] > _STUCK[0] and now["pitch_rate"] < _STUCK[1]:
            growth = max(growth, _LEAST_GROWTH)
        trim = memory["trim"] + growth * dt
        memory["trim"] = clipped(trim, -1.0, 1.0)
        for axis in (PITCH, ROLL, YAW):
            stick = _RATE_GAIN * sticks[axis] + (axis == PITCH) * memory["trim"]
            sticks[axis] = clipped(stick, -1.0, 1.0)
