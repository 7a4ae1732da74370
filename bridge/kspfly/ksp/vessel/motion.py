"""From kRPC's left-handed frames to our telemetry.

The game's planet frame has x through latitude 0, longitude 0, y north, and z through 90° east.
Its vessel frame has x right, y through the nose, and z through the belly.
"""

import math
from collections.abc import Sequence

Vector = Sequence[float]


def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _angle(y: float, x: float) -> float:
    return math.degrees(math.atan2(y, x))


def read_motion(
    position: Vector, rotation: Vector, velocity: Vector, spin: Vector, air_force: Vector
) -> dict[str, float]:
    """Telemetry fields from readings in the planet frame; `rotation` is (x, y, z, w)."""
    phi = math.atan2(position[1], math.hypot(position[0], position[2]))
    lam = math.atan2(position[2], position[0])
    up = (math.cos(phi) * math.cos(lam), math.sin(phi), math.cos(phi) * math.sin(lam))
    north = (-math.sin(phi) * math.cos(lam), math.cos(phi), -math.sin(phi) * math.sin(lam))
    east = (-math.sin(lam), 0.0, math.cos(lam))

    x, y, z, w = rotation
    right = (1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w))
    nose = (2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w))
    belly = (2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y))

    forward, rightward, downward = (_dot(velocity, axis) for axis in (nose, right, belly))
    airspeed = math.hypot(*velocity)
    drag = -_dot(air_force, velocity) / airspeed if airspeed else 0.0
    return {
        "latitude": math.degrees(phi),
        "longitude": math.degrees(lam),
        "pitch": _angle(_dot(nose, up), math.hypot(_dot(right, up), _dot(belly, up))),
        "roll": _angle(-_dot(right, up), -_dot(belly, up)),
        "heading": _angle(_dot(nose, east), _dot(nose, north)) % 360.0,
        # A change of handedness turns the sense of a rotation round.
        "pitch_rate": -math.degrees(_dot(spin, right)),
        "roll_rate": -math.degrees(_dot(spin, nose)),
        "yaw_rate": -math.degrees(_dot(spin, belly)),
        "airspeed": airspeed,
        "vertical_speed": _dot(velocity, up),
        "angle_of_attack": _angle(downward, forward),
        "sideslip": _angle(rightward, math.hypot(forward, downward)),
        "lift": math.sqrt(max(_dot(air_force, air_force) - drag * drag, 0.0)),
        "drag": drag,
    }
