"""The geometry of an aircraft on its wheels. Points are (count, 3), in m and the body frame."""

import numpy as np

from kspfly.flight import frames
from kspfly.numerics.arrays import Array, Floats

SAG = 0.15  # m by which tyres give under the whole weight, roughly
_TILTS = np.radians(np.arange(0, 45.01, 0.25))


def resting(tyres: Floats) -> tuple[float, float]:
    """The height in m and the pitch in degrees at which three or more tyres just touch."""
    line = np.linalg.lstsq(np.c_[tyres[:, 0], np.ones(len(tyres))], tyres[:, 2])[0]
    pitch = float(np.degrees(np.arctan(line[0])))
    return float((tyres @ down_at(pitch, 0.0)).max()), pitch


def down_at(pitch: Array | float, roll: float) -> Floats:
    """(3,): which way is down, in this attitude."""
    return frames.rotate(frames.body_to_ned(0.0, pitch, roll) * (1, -1, -1, -1), (0.0, 0.0, 1.0))


def strike_angles(tyres: Floats, hull: Floats, down: Floats) -> tuple[float, float]:
    """Degrees by which it can tilt back on its tyres, and sideways, before its hull touches."""
    angles = []
    for towards in np.array([(-1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, -1.0, 0.0)]):
        side = towards - down * (down @ towards)
        downs = np.outer(down, np.cos(_TILTS)) + np.outer(
            side / np.linalg.norm(side), np.sin(_TILTS)
        )
        struck = (hull @ downs).max(axis=0) > (tyres @ downs).max(axis=0) - SAG
        angles.append(float(np.degrees(_TILTS[struck.argmax() if struck.any() else -1])))
    return angles[0], min(angles[1:])
