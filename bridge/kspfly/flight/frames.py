"""Right-handed frames, for batches with any leading shape. Angles are in degrees.

planet: turns with Kerbin; x through latitude 0, longitude 0, y through 90° east, z north.
NED:    north, east, down at the aircraft.
body:   forward, right, down.
"""

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.kerbin import RADIUS
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import kernel


def planet_position(latitude: ArrayLike, longitude: ArrayLike, altitude: ArrayLike) -> Floats:
    """(..., 3) metres in the planet frame."""
    phi, lam = np.broadcast_arrays(np.radians(latitude), np.radians(longitude))
    up = np.stack([np.cos(phi) * np.cos(lam), np.cos(phi) * np.sin(lam), np.sin(phi)], axis=-1)
    return up * np.add(RADIUS, altitude)[..., None]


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
        product = np.empty(np.broadcast(first, other).shape)
        product[...], second = first, np.empty_like(product)
        second[...] = other
        _multiply(product.reshape(-1, 4), second.reshape(-1, 4))
        first = product
    return first


@kernel
def _multiply(first: Floats, second: Floats) -> None:
    """In place. Compiled, since trimming composes turns at every step."""
    for row in range(len(first)):
        a, b, c, d = first[row, 0], first[row, 1], first[row, 2], first[row, 3]
        w, x, y, z = second[row, 0], second[row, 1], second[row, 2], second[row, 3]
        first[row, 0] = a * w - b * x - c * y - d * z
        first[row, 1] = a * x + b * w + c * z - d * y
        first[row, 2] = a * y - b * z + c * w + d * x
        first[row, 3] = a * z + b * y - c * x + d * w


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
