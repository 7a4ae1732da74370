"""Right-handed frames, for batches with any leading shape. Angles are in degrees.

planet: turns with Kerbin; x through latitude 0, longitude 0, y through 90° east, z north.
NED:    north, east, down at the aircraft.
body:   forward, right, down.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.kerbin import RADIUS
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined, kernel

Quaternion = tuple[Any, Any, Any, Any]


def planet_position(
    latitude: ArrayLike, longitude: ArrayLike, altitude: ArrayLike, radius: float = RADIUS
) -> Floats:
    """(..., 3) metres in the planet frame."""
    phi, lam = np.broadcast_arrays(np.radians(latitude), np.radians(longitude))
    up = np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)
    return up * np.add(radius, altitude)[..., None]


def turn(axis: int, angle: ArrayLike) -> Floats:
    """(..., 4) quaternion, scalar first, of a turn about axis 0, 1 or 2."""
    half = np.radians(angle) / 2
    quaternion = np.zeros((*half.shape, 4))
    quaternion[..., 0] = np.cos(half)
    quaternion[..., 1 + axis] = np.sin(half)
    return quaternion


def compose(first: Floats, *others: Floats) -> Floats:
    """Chain turns, each about the axes that the one before it left."""
    for other in others:
        both = np.empty((2, *np.broadcast(first, other).shape))
        both[0], both[1] = first, other
        _multiply(*both.reshape(2, -1, 4))
        first = both[0]
    return first


@inlined
def turn_of_one(axis: int, angle: float) -> Quaternion:
    """`turn` for compiled code."""
    half = math.radians(angle) / 2
    sine = math.sin(half)
    return math.cos(half), sine * (axis == 0), sine * (axis == 1), sine * (axis == 2)


@inlined
def product(first: Any, second: Any) -> Quaternion:
    """`compose` for compiled code, of two tuples or rows."""
    a, b, c, d = first[0], first[1], first[2], first[3]
    w, x, y, z = second[0], second[1], second[2], second[3]
    return (
        a * w - b * x - c * y - d * z,
        a * x + b * w + c * z - d * y,
        a * y - b * z + c * w + d * x,
        a * z + b * y - c * x + d * w,
    )


@kernel
def _multiply(first: Floats, second: Floats) -> None:
    for index in range(len(first)):
        row = first[index]
        row[0], row[1], row[2], row[3] = product(row, second[index])


def rotate(quaternion: Floats, vector: ArrayLike) -> Floats:
    """(..., 3): `vector`, given in the turned axes, in the original ones."""
    pure = np.zeros((*np.shape(vector)[:-1], 4))
    pure[..., 1:] = vector
    return compose(quaternion, pure, quaternion * (1.0, -1.0, -1.0, -1.0))[..., 1:]


def ned_to_planet(latitude: ArrayLike, longitude: ArrayLike) -> Floats:
    """(..., 4) quaternion that turns NED vectors into planet ones."""
    return compose(turn(2, longitude), turn(1, np.subtract(-90.0, latitude)))


def body_to_ned(heading: ArrayLike, pitch: ArrayLike, roll: ArrayLike) -> Floats:
    """(..., 4) quaternion that turns body vectors into NED ones."""
    return compose(turn(2, heading), turn(1, pitch), turn(0, roll))
