"""Where aircraft are and how they move relative to one another, from telemetry alone."""

import numpy as np

from kspfly.flight import frames
from kspfly.flight.kerbin import RADIUS
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats


def positions(telemetry: Telemetry) -> Floats:
    """(..., 3) m in the planet frame."""
    place = telemetry["latitude"], telemetry["longitude"], telemetry["altitude"]
    return frames.planet_position(*place)


def velocities(telemetry: Telemetry) -> Floats:
    """(..., 3) m/s in the planet frame."""
    names = ("angle_of_attack", "sideslip", "roll", "pitch", "heading", "latitude", "longitude")
    angles = np.radians([telemetry[name] for name in names])
    attack, slip, roll, pitch, heading, latitude, longitude = np.exp(1j * angles)
    # Each turn is in one plane, and so a product of complex numbers.
    forward_down = telemetry["airspeed"] * slip.real * attack
    right_down = (telemetry["airspeed"] * slip.imag + 1j * forward_down.imag) * roll
    forward_up = (forward_down.real - 1j * right_down.imag) * pitch
    north_east = (forward_up.real + 1j * right_down.real) * heading
    outward_polar = (forward_up.imag + 1j * north_east.real) * latitude
    x_y = (outward_polar.real + 1j * north_east.imag) * longitude
    return np.stack([x_y.real, x_y.imag, outward_polar.imag], axis=-1)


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


def nearest_approach(gap: Floats, change: Floats) -> tuple[Floats, Floats]:
    """Along `gap + share * change`, (..., 3): the share in 0..1 that is nearest, and that gap."""
    share = np.clip(-(gap * change).sum(-1) / ((change * change).sum(-1) + 1e-9), 0.0, 1.0)
    return share, gap + share[..., None] * change
