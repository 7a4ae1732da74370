"""Flying on the wheels: the take-off, and the sticks for any roll along a runway."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.controls import (
    ALL_CONTROL_NAMES,
    GEAR,
    PITCH,
    ROLL,
    STEERING,
    THROTTLE,
    YAW,
)
from kspfly.flight.great_circle import beside
from kspfly.flight.pilot_batch import PilotBatch
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.numerics.arrays import Array, Floats, Mask, Numbers
from kspfly.numerics.compiler import inlined, kernel

ROTATE_SPEED = 45.0  # m/s, where the aircraft's own is not known
ROTATION_RATE = 3.0  # degrees/s
_MOST_PITCH, _TAIL_ROOM = 11.0, 2.5  # degrees
_LINE_SECONDS, _MOST_ASKEW = 5.0, 3.0  # in which it makes for its line, by at most these degrees
_LEAST_AUTHORITY = 0.3  # rad/s²: at a walking pace the sticks do nothing, and must not bang about

_ATTITUDE_GAIN = 1.2  # 1/s
_MOST_RATE = 5.0  # degrees/s
_RATE_GAIN = 3.0  # 1/s
_TRIM_GAIN = 8.0  # 1/s²: the wheels hold the nose down, so it takes a growing pull to raise it
_EASING = 1.0  # 1/s, at which that pull is let go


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
        self._batch = PilotBatch(shape, memory, wishes=2, least_authority=_LEAST_AUTHORITY)

    def engage(self, now: Telemetry, mask: Mask | slice = slice(None)) -> None:
        memories, rows = self._batch.memories, self._batch.chosen(mask)
        chosen = Telemetry(self._batch.rows_of(now)[rows])
        memories["trim"][rows], memories["time"][rows] = chosen["stick_pitch"], chosen["time"]

    def fly(self, now: Telemetry, authority: Floats, pitch: ArrayLike, way: ArrayLike) -> Floats:
        """Controls, (..., 4), at idle. Where `pitch` is NaN, the nose is left on its wheel."""
        return self._batch.fly(_fly, now, authority, (pitch, way))


@kernel
def _fly(
    memories: Array, telemetry: Floats, authority: Floats, wishes: Floats, controls: Floats
) -> None:
    for index in range(len(memories)):
        memory: Any = memories[index]
        now, sticks = reading(telemetry[index]), controls[index]
        dt, memory["time"] = clipped(now["time"] - memory["time"], 0.0, 1.0), now["time"]
        for axis, error, rate in (
            (PITCH, wishes[0, index] - now["pitch"], now["pitch_rate"]),
            (ROLL, -now["roll"], now["roll_rate"]),
            (YAW, wrapped(wishes[1, index] - now["heading"]), now["yaw_rate"]),
        ):
            if not math.isnan(error):
                wanted = clipped(_ATTITUDE_GAIN * error, -_MOST_RATE, _MOST_RATE)
                sticks[axis] = math.radians(wanted - rate) / authority[index, axis - PITCH]
        easing = _EASING * memory["trim"] * math.isnan(wishes[0, index])
        trim = memory["trim"] + (_TRIM_GAIN * sticks[PITCH] - easing) * dt
        memory["trim"] = clipped(trim, -1.0, 1.0)
        for axis in (PITCH, ROLL, YAW):
            stick = _RATE_GAIN * sticks[axis] + (axis == PITCH) * memory["trim"]
            sticks[axis] = clipped(stick, -1.0, 1.0)


class TakeOff:
    """From the wheels into a steady climb, along a line through where each aircraft stood."""

    def __init__(
        self,
        start: Telemetry,
        undercarriage: Array,
        heading: ArrayLike,
        rotate_speed: ArrayLike = ROTATE_SPEED,
    ) -> None:
        """All are shaped like the batch, or broadcast to it."""
        self._line = start["latitude"].copy(), start["longitude"].copy(), np.asarray(heading, float)
        self._most = take_off_pitch(undercarriage["stance"], undercarriage["tail_strike"])
        self._rotate_speed = np.asarray(rotate_speed, float)
        self._pitch = np.full(start["time"].shape, np.nan)
        self._time = start["time"].copy()
        self._speed = start["airspeed"].copy()  # half a second ago, roughly
        self._pilot = RunwayPilot(*self._pitch.shape)
        self._pilot.engage(start)

    def travelled(self, now: Telemetry) -> tuple[Floats, Floats]:
        """Metres along each one's line, and to the right of it."""
        return beside(*self._line, now["latitude"], now["longitude"])

    def way(self, now: Telemetry) -> Floats:
        return way_to_line(self._line[2], self.travelled(now)[1], now["airspeed"])

    def controls(self, now: Telemetry, authority: Floats, together: bool = False) -> Floats:
        """(..., 7). `together` keeps the whole batch at the pace of its slowest."""
        speed, dt = now["airspeed"], np.clip(now["time"] - self._time, 0.0, 1.0)
        self._time = now["time"].copy()
        begins = np.isnan(self._pitch) & (speed >= self._rotate_speed)
        pitch = np.where(begins, now["pitch"], self._pitch)
        self._pitch = np.minimum(pitch + ROTATION_RATE * dt, self._most)
        controls = np.zeros((*speed.shape, len(ALL_CONTROL_NAMES)))
        controls[..., :GEAR] = self._pilot.fly(now, authority, self._pitch, self.way(now))
        controls[..., THROTTLE] = controls[..., GEAR] = 1.0
        if together:
            # Engines are slow, so the pace is set by where each will be in some seconds. Without
            # the acceleration, each would in turn wait for the last to have waited, for ever.
            self._speed += 2.0 * np.minimum(dt, 0.5) * (speed - self._speed)
            soon = self.travelled(now)[0] + 8.0 * speed + 48.0 * (speed - self._speed)
            controls[..., THROTTLE] = np.clip(1.0 - 0.03 * (soon - soon.min() - 2.0), 0.0, 1.0)
        yaw = controls[..., YAW], authority[..., 2]
        controls[..., STEERING] = steering(*yaw, speed, now["mass"])
        return controls
