"""What an aircraft reports, under the same names in `info`, messages and logs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kspfly.flight.controls import CONTROL_NAMES
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import sliced

# Positive is nose up, right wing down and nose right.
UNITS = {
    "time": "s",  # the game's clock; the simulator's starts at each reset
    "latitude": "deg",
    "longitude": "deg",
    "altitude": "m",  # above sea level
    "pitch": "deg",
    "roll": "deg",
    "heading": "deg",
    "pitch_rate": "deg/s",  # about the aircraft's own axes
    "roll_rate": "deg/s",
    "yaw_rate": "deg/s",
    "airspeed": "m/s",
    "mach": "1",
    "vertical_speed": "m/s",
    "angle_of_attack": "deg",
    "sideslip": "deg",  # positive when moving to the right of the nose
    "dynamic_pressure": "Pa",
    "g_load": "g",  # unsigned, as in the game
    "lift": "N",  # size of the air's force across the flight path
    "drag": "N",  # and against it
    "thrust": "N",
    "mass": "kg",
    "fuel": "kg",
    "spool": "1",  # the engines' actual throttle, which lags the lever
    "throttle": "1",
    "stick_pitch": "1",
    "stick_roll": "1",
    "stick_yaw": "1",
    "crashed": "1",
}
FIELDS = tuple(UNITS)
COLUMN = {name: column for column, name in enumerate(FIELDS)}
_CONTROLS = slice(COLUMN[CONTROL_NAMES[0]], COLUMN[CONTROL_NAMES[-1]] + 1)
_READING = np.dtype([(name, "f8") for name in FIELDS])

Reading = Any  # one aircraft's telemetry in compiled code, as a record


@sliced
def reading(row: Floats) -> Reading:
    return row.view(_READING)[0]


@dataclass(slots=True)
class Telemetry:
    """A batch of readings: `telemetry["mach"]` is a view shaped like the batch."""

    values: Floats  # (..., fields) float64; a backend's is (worlds, aircraft, fields)

    @classmethod
    def zeros(cls, *shape: int) -> Self:
        return cls(np.zeros((*shape, len(FIELDS))))

    def __getitem__(self, name: str) -> Floats:
        return self.values[..., COLUMN[name]]

    def __setitem__(self, name: str, value: Floats | float) -> None:
        self.values[..., COLUMN[name]] = value

    @property
    def controls(self) -> Floats:
        """(..., 4): the controls that the aircraft last acted on."""
        return self.values[..., _CONTROLS]
