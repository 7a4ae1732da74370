"""The game's left-handed frames, written apart from `kspfly.flight.frames` on purpose.

"World" here is the planet's own frame as kRPC has it: x through latitude 0, longitude 0,
y through the north pole, z through 90° east. A vessel's axes are right, nose and belly.
Quaternions are (x, y, z, w). Plain tuples are faster than arrays for one vessel at a time.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

Vector = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]

ZERO: Vector = (0.0, 0.0, 0.0)
X: Vector = (1.0, 0.0, 0.0)
Y: Vector = (0.0, 1.0, 0.0)
Z: Vector = (0.0, 0.0, 1.0)
IDENTITY: Quaternion = (0.0, 0.0, 0.0, 1.0)


def plus(a: Vector, b: Vector, times: float = 1.0) -> Vector:
    return a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2]


def scaled(a: Vector, factor: float) -> Vector:
    return plus(ZERO, a, factor)


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    ax, ay, az = a
    bx, by, bz = b
    return ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx


def unit(a: Vector) -> Vector:
    """As in Unity, a tiny vector has no direction and gives zero."""
    size = math.hypot(*a)
    return scaled(a, 1 / size) if size > 1e-9 else ZERO


def inverse(q: Quaternion) -> Quaternion:
    return -q[0], -q[1], -q[2], q[3]


def product(a: Quaternion, b: Quaternion) -> Quaternion:
    x, y, z = plus(plus(cross(a[:3], b[:3]), b[:3], a[3]), a[:3], b[3])
    return x, y, z, a[3] * b[3] - dot(a[:3], b[:3])


def turned(q: Quaternion, v: Vector) -> Vector:
    x, y, z, w = q
    vx, vy, vz = v
    tx, ty, tz = 2 * (y * vz - z * vy), 2 * (z * vx - x * vz), 2 * (x * vy - y * vx)
    return (
        vx + w * tx + y * tz - z * ty,
        vy + w * ty + z * tx - x * tz,
        vz + w * tz + x * ty - y * tx,
    )


def about(axis: Vector, degrees: float) -> Quaternion:
    half = math.radians(degrees) / 2
    return *scaled(axis, math.sin(half)), math.cos(half)


def from_axes(x: Vector, y: Vector, z: Vector) -> Quaternion:
    """The rotation that takes X, Y and Z to these three."""
    # Each row is the answer times one of its own components; the largest is the most exact.
    rows = (
        (1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2], y[2] - z[1]),
        (x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1], z[0] - x[2]),
        (z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2], x[1] - y[0]),
        (y[2] - z[1], z[0] - x[2], x[1] - y[0], 1 + x[0] + y[1] + z[2]),
    )
    sizes = [rows[0][0], rows[1][1], rows[2][2], rows[3][3]]
    a, b, c, d = rows[sizes.index(max(sizes))]
    size = math.hypot(a, b, c, d)
    return a / size, b / size, c / size, d / size


def pitch_heading_roll(q: Quaternion) -> Vector:
    """Degrees, as the server finds them: Unity's Z-X-Y Euler angles of shuffled axes."""
    shuffled = (q[2], q[0], q[1], q[3])
    right, up, forward = (turned(shuffled, axis) for axis in (X, Y, Z))
    about_x = math.degrees(math.atan2(-forward[1], math.hypot(forward[0], forward[2])))
    about_y = math.degrees(math.atan2(forward[0], forward[2])) % 360
    about_z = math.degrees(math.atan2(right[1], up[1])) % 360
    return -about_x, about_y, 270 - about_z if about_z >= 90 else -90 - about_z


def from_pitch_heading_roll(pitch: float, heading: float, roll: float) -> Quaternion:
    x, y, z, w = product(product(about(Y, heading), about(X, -pitch)), about(Z, 270 - roll))
    return y, z, x, w


def from_turn(pitch: float, yaw: float, roll: float) -> Quaternion:
    """In a vessel's axes, from degrees of nose right, then nose up, then right wing down."""
    return product(product(about(Z, -yaw), about(X, -pitch)), about(Y, -roll))


def place_at(latitude: float, longitude: float, radius: float) -> Vector:
    north, east = math.radians(latitude), math.radians(longitude)
    ring = radius * math.cos(north)
    return ring * math.cos(east), radius * math.sin(north), ring * math.sin(east)


def horizon_at(position: Vector) -> Quaternion:
    """The surface frame's rotation: up, north, east."""
    up = unit(position)
    east = unit(cross(up, Y))
    east = Z if east == ZERO else east
    return from_axes(up, cross(east, up), east)


class Frame(NamedTuple):
    """A moving frame, or a vessel's pose, given in the world's axes."""

    origin: Vector = ZERO  # m
    velocity: Vector = ZERO  # m/s
    rotation: Quaternion = IDENTITY
    spin: Vector = ZERO  # rad/s

    def direction_of(self, direction: Vector) -> Vector:
        return turned(inverse(self.rotation), direction)

    def position_of(self, position: Vector) -> Vector:
        return self.direction_of(plus(position, self.origin, -1))

    def rotation_of(self, other: "Frame") -> Quaternion:
        return product(inverse(self.rotation), other.rotation)

    def velocity_of(self, other: "Frame") -> Vector:
        return self.direction_of(plus(other.velocity, self.velocity_at(other.origin), -1))

    def spin_of(self, other: "Frame") -> Vector:
        return self.direction_of(plus(other.spin, self.spin, -1))

    def velocity_at(self, position: Vector) -> Vector:
        return plus(self.velocity, cross(self.spin, plus(position, self.origin, -1)))

    def position_in_world(self, position: Vector) -> Vector:
        return plus(self.origin, turned(self.rotation, position))

    def turned_by(self, turn: Quaternion) -> "Frame":
        """`turn` is in this frame's own axes."""
        return self if turn == IDENTITY else self._replace(rotation=product(self.rotation, turn))

    def over_surface(self) -> "Frame":
        """The level frame that travels with this one."""
        x, y, z = origin = self.origin
        sweep = scaled(cross(origin, self.velocity), 1 / dot(origin, origin))
        eastward = (x * self.velocity[2] - z * self.velocity[0]) / (x * x + z * z + 1e-9)
        spin = plus(sweep, origin, -eastward * y / dot(origin, origin))
        return Frame(origin, self.velocity, horizon_at(origin), spin)


WORLD = Frame()


def mirrored(vector: Sequence[float]) -> Vector:
    """Between the simulator's planet frame, whose z is north, and the world; either way."""
    return vector[0], vector[2], vector[1]


def pose_from_simulator(
    position: Sequence[float],
    velocity: Sequence[float],
    attitude: Sequence[float],  # scalar first; turns forward, right, down into the planet frame
    rates: Sequence[float],  # rad/s: roll, pitch, yaw
) -> Frame:
    q = (attitude[1], attitude[2], attitude[3], attitude[0])
    rotation = from_axes(mirrored(turned(q, Y)), mirrored(turned(q, X)), mirrored(turned(q, Z)))
    # In a left-handed frame, nose up is a negative turn about the right wing; so for all three.
    spin = turned(rotation, (-rates[1], -rates[0], -rates[2]))
    return Frame(mirrored(position), mirrored(velocity), rotation, spin)


def pose_to_simulator(pose: Frame) -> tuple[Vector, Vector, Quaternion, Vector]:
    x, y, z, w = from_axes(*(mirrored(turned(pose.rotation, axis)) for axis in (Y, X, Z)))
    about_right, about_nose, about_belly = pose.direction_of(pose.spin)
    rates = (-about_nose, -about_right, -about_belly)
    return mirrored(pose.origin), mirrored(pose.velocity), (w, x, y, z), rates
