"""Straight and steady flight, by Newton's method on JSBSim's own accelerations."""

import numpy as np

from kspfly.flight.controls import CONTROLS_HIGH, CONTROLS_LOW
from kspfly.jsbsim.flight import JsbsimFlight, Pose
from kspfly.numerics.arrays import Floats

# A trim is (6,): the angle of attack and the sideslip in degrees, and then the four controls.
_LOW, _HIGH = np.array([-8.0, -8.0, *CONTROLS_LOW]), np.array([16.0, 8.0, *CONTROLS_HIGH])
_GUESS = np.array([2.0, 0.0, 0.7, 0.0, 0.0, 0.0])
_NUDGE = np.array([0.1, 0.1, 0.02, 0.01, 0.01, 0.01])
_LONGEST_MOVE = np.array([4.0, 2.0, 0.25, 0.3, 0.3, 0.3])
_TOLERANCE = np.array([0.01, 0.01, 0.01, 0.001, 0.001, 0.001])  # m/s² and rad/s²
_MOST_MOVES = 15


def hold(flight: JsbsimFlight, pose: Pose, trim: Floats) -> Floats:
    return flight.hold(pose._replace(attack=trim[0], sideslip=trim[1]), trim[2:].tolist())


def find_trim(flight: JsbsimFlight, pose: Pose) -> Floats | None:
    """With the wings level, whatever the pose's bank and pitch."""
    pose, trim = pose._replace(bank=0.0, pitch=np.nan), _GUESS
    for _ in range(_MOST_MOVES):
        error = hold(flight, pose, trim) / _TOLERANCE
        if np.abs(error).max() < 1:
            return trim
        nudges = np.where(trim + _NUDGE > _HIGH, -_NUDGE, _NUDGE)
        slopes = np.transpose(
            [hold(flight, pose, trim + nudge) / _TOLERANCE - error for nudge in np.diag(nudges)]
        )
        if not np.isfinite(slopes).all():
            return None
        move = -nudges * np.linalg.lstsq(slopes, error)[0]
        moved = np.clip(trim + np.clip(move, -_LONGEST_MOVE, _LONGEST_MOVE), _LOW, _HIGH)
        if np.abs((moved - trim) / _NUDGE).max() < 0.002:  # against a stop
            return None
        trim = moved
    return None
