"""Where aircraft are and how they move relative to one another, from telemetry alone."""

import math

import numpy as np

from kspfly.flight import frames
from kspfly.flight.kerbin import RADIUS
from kspfly.flight.telemetry import FIELDS, Telemetry, reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined, kernel


def positions(telemetry: Telemetry) -> Floats:
    """(..., 3) m in the planet frame."""
    found = np.empty((*telemetry.values.shape[:-1], 3))
    _positions(rows_of(telemetry).reshape(-1, len(FIELDS)), found.reshape(-1, 3))
    return found


def velocities(telemetry: Telemetry) -> Floats:
    """(..., 3) m/s in the planet frame."""
    found = np.empty((*telemetry.values.shape[:-1], 3))
    _velocities(rows_of(telemetry).reshape(-1, len(FIELDS)), found.reshape(-1, 3))
    return found


def rows_of(telemetry: Telemetry) -> Floats:
    """Its values, in the one form for which kernels are compiled."""
    return np.require(telemetry.values, float, ["C", "W"])


@inlined
def _turn(degrees: float) -> complex:
    return complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))


@kernel
def _positions(telemetry: Floats, found: Floats) -> None:
    for index in range(len(found)):
        now = reading(telemetry[index])
        outward_polar = (RADIUS + now["altitude"]) * _turn(now["latitude"])
        x_y = outward_polar.real * _turn(now["longitude"])
        found[index, 0], found[index, 1], found[index, 2] = x_y.real, x_y.imag, outward_polar.imag


@kernel
def _velocities(telemetry: Floats, found: Floats) -> None:
    for index in range(len(found)):
        now = reading(telemetry[index])
        # Each turn is in one plane, and so a product of complex numbers.
        forward_right = now["airspeed"] * _turn(now["sideslip"])
        forward_down = forward_right.real * _turn(now["angle_of_attack"])
        right_down = complex(forward_right.imag, forward_down.imag) * _turn(now["roll"])
        forward_up = complex(forward_down.real, -right_down.imag) * _turn(now["pitch"])
        north_east = complex(forward_up.real, right_down.real) * _turn(now["heading"])
        outward_polar = complex(forward_up.imag, north_east.real) * _turn(now["latitude"])
        x_y = complex(outward_polar.real, north_east.imag) * _turn(now["longitude"])
        found[index, 0], found[index, 1], found[index, 2] = x_y.real, x_y.imag, outward_polar.imag


def track_axes(position: Floats, velocity: Floats) -> Floats:
    """(..., 3, 3): as rows, the level directions ahead and to the right of a path, and up."""
    up = position / np.linalg.norm(position, axis=-1, keepdims=True)
    right = np.cross(velocity, up)
    right /= np.linalg.norm(right, axis=-1, keepdims=True) + 1e-9
    return np.stack([np.cross(up, right), right, up], axis=-2)


def moved(
    latitude: Floats,
    longitude: Floats,
    altitude: Floats,
    heading: Floats,
    ahead: Floats,
    right: Floats,
) -> tuple[Floats, Floats, Floats]:
    """The latitude, longitude and parallel heading some metres ahead of and beside a place."""
    path = frames.compose(frames.ned_to_planet(latitude, longitude), frames.turn(2, heading))
    offset = np.stack([ahead, right, -(RADIUS + altitude)], axis=-1)
    x, y, z = np.moveaxis(frames.rotate(path, offset), -1, 0)
    latitude, longitude = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
    to_ned = frames.ned_to_planet(latitude, longitude) * [1, -1, -1, -1]
    north, east, _ = np.moveaxis(frames.rotate(to_ned, frames.rotate(path, (1.0, 0, 0))), -1, 0)
    return latitude, longitude, np.degrees(np.arctan2(east, north))
