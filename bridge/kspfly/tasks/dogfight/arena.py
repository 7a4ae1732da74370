"""The arena's own frame: x from red's side to blue's, y to its left, and z the altitude, in metres.

It is flat. Over the arena the planet curves by less than a degree, which the guns ignore.
"""

import math
from typing import Any

import numpy as np

from kspfly.flight import frames
from kspfly.flight.angles import angle, wrapped
from kspfly.flight.capabilities import Planet
from kspfly.flight.telemetry import reading
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel

ARENA_RADIUS = 5000.0  # a turn beyond it leaves any two aircraft well within the game's 22 km

ARENA = np.dtype(
    [("axes", "f8", (3, 3)), ("floor", "f8"), ("level", "f8"), ("ceiling", "f8"), ("radius", "f8")]
)
# A plane or a base. Angles are degrees; `course` is of the nose, anticlockwise from x.
POSE = np.dtype(
    [
        (name, "f8")
        for name in ("x", "y", "z", "course", "pitch", "bank", "roll_rate", "speed", "climb")
    ]
)
Pose = Any


def arenas_at(
    latitude: Floats, longitude: Floats, heading: Floats, level: Floats, planet: Planet
) -> Array:
    """Centred on those places, with x along `heading`, for a fight around the altitude `level`."""
    turn = frames.compose(frames.ned_to_planet(latitude, longitude), frames.turn(2, heading))
    arenas = np.zeros(len(level), ARENA)
    arenas["axes"] = frames.rotate(turn[:, None], np.diag([1.0, -1.0, -1.0]))
    arenas["floor"], arenas["level"], arenas["ceiling"] = level / 2, level, level + 1500
    arenas["radius"] = planet.radius + level
    return arenas


def on_the_planet(arenas: Array, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The latitudes and longitudes of (worlds, points)."""
    radius = arenas["radius"][:, None]
    local = np.stack([x, y, np.sqrt(radius**2 - x**2 - y**2)], axis=-1)
    out, east, north = np.moveaxis(local @ arenas["axes"], -1, 0)
    return np.degrees(np.arctan2(north, np.hypot(out, east))), np.degrees(np.arctan2(east, out))


@inlined
def _along(axis: Floats, x: float, y: float, z: float) -> float:
    return axis[0] * x + axis[1] * y + axis[2] * z


@kernel
def locate(arenas: Array, telemetry: Floats, first: int, poses: Array) -> None:
    """Fill (worlds, planes) from the telemetry, whose rows begin with the plane `first`."""
    count = poses.shape[1]
    for world in range(len(poses)):
        axes, radius = arenas[world]["axes"], arenas[world]["radius"]
        for plane in range(count):
            now, pose = reading(telemetry[world, (plane - first) % count]), poses[world, plane]
            latitude, longitude = math.radians(now["latitude"]), math.radians(now["longitude"])
            rise, spread = math.sin(latitude), math.cos(latitude)
            sine, cosine = math.sin(longitude), math.cos(longitude)
            pose["x"] = radius * _along(axes[0], spread * cosine, spread * sine, rise)
            pose["y"] = radius * _along(axes[1], spread * cosine, spread * sine, rise)
            north = -rise * cosine, -rise * sine, spread
            bearing = angle(_along(axes[1], *north), _along(axes[0], *north))
            pose["z"], pose["course"] = now["altitude"], wrapped(bearing - now["heading"])
            pose["pitch"], pose["bank"], pose["roll_rate"] = (
                now["pitch"],
                now["roll"],
                now["roll_rate"],
            )
            pose["speed"], pose["climb"] = now["airspeed"], now["vertical_speed"]


@inlined
def bearing_off(own: Pose, x: float, y: float) -> float:
    """Degrees to the right of the nose."""
    return wrapped(own["course"] - angle(y - own["y"], x - own["x"]))


@inlined
def sight(own: Pose, other: Pose) -> tuple[float, float, float]:
    """The distance, and the degrees to the right of and above the flight path."""
    level = math.sqrt((other["x"] - own["x"]) ** 2 + (other["y"] - own["y"]) ** 2)
    height = other["z"] - own["z"]
    slope = angle(own["climb"], math.sqrt(max(own["speed"] ** 2 - own["climb"] ** 2, 0.0)))
    distance = math.sqrt(level * level + height * height)
    return distance, bearing_off(own, other["x"], other["y"]), angle(height, level) - slope


@inlined
def off_axis(right: float, above: float) -> float:
    return math.sqrt(right * right + above * above)
