"""Right-handed frames, for batches with any leading shape. Angles are in degrees.

planet: turns with Kerbin; x through latitude 0, longitude 0, y through 90° east, z north.
NED:    north, east, down at the aircraft.
body:   forward, right, down.
"""

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.kerbin import RADIUS
from kspfly.numerics.arrays import Floats


def wrap_degrees(angle: Floats) -> Floats:
    """The same angle within [-180, 180)."""
    return (angle + 180.0) % 360.0 - 180.0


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
        a, b, c, d = (first[..., i] for i in range(4))
        w, x, y, z = (other[..., i] for i in range(4))
        scalar = a * w - b * x - c * y - d * z
        along_x = a * x + b * w + c * z - d * y
        along_y = a * y - b * z + c * w + d * x
        along_z = a * z + b * y - c * x + d * w
        first = np.stack([scalar, along_x, along_y, along_z], axis=-1)
    return first


def rotate(quaternion: Floats, vector: ArrayLike) -> Floats:
    """(..., 3): `vector`, given in the turned axes, in the original ones."""
    axis = quaternion[..., 1:]
    swing = 2 * np.cross(axis, np.asarray(vector))
    return vector + quaternion[..., :1] * swing + np.cross(axis, swing)


def ned_to_planet(latitude: ArrayLike, longitude: ArrayLike) -> Floats:
    """(..., 4) quaternion that turns NED vectors into planet ones."""
    return compose(turn(2, longitude), turn(1, np.subtract(-90.0, latitude)))


def body_to_ned(heading: ArrayLike, pitch: ArrayLike, roll: ArrayLike) -> Floats:
    """(..., 4) quaternion that turns body vectors into NED ones."""
    return compose(turn(2, heading), turn(1, pitch), turn(0, roll))
