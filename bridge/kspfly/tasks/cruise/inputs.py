"""What a cruise policy sees. Everything here is something that the game reports too."""

from collections.abc import Callable

import numpy as np

from kspfly.arrays import Floats
from kspfly.flight.controls import PITCH, ROLL, THROTTLE, YAW
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.tasks.cruise.situation import Situation
from kspfly.tasks.scaling import squash

Input = Callable[[Situation], Floats]

LIMIT = 5.0  # every input is clipped to this, either way

# Larger errors look like these, so that a policy far from its target is on known ground.
FARTHEST_ALTITUDE, FARTHEST_MACH, FARTHEST_HEADING = 250.0, 0.1, 20.0


def _in_weights(force: str) -> Input:
    return lambda s: s.telemetry[force] / (STANDARD_GRAVITY * np.maximum(s.telemetry["mass"], 1))


FULL: dict[str, Input] = {
    "altitude_error": lambda s: squash(s.altitude_error, 4.0, FARTHEST_ALTITUDE),
    "vertical_speed": lambda s: squash(s.telemetry["vertical_speed"], 1.0),
    "vertical_acceleration": lambda s: squash(s.vertical_acceleration, 0.5),
    "mach_error": lambda s: squash(s.mach_error, 0.003, FARTHEST_MACH),
    "acceleration": lambda s: squash(s.acceleration, 0.15),
    "heading_error": lambda s: squash(s.heading_error, 0.7, FARTHEST_HEADING),
    "roll": lambda s: squash(s.telemetry["roll"], 1.5),
    "roll_rate": lambda s: squash(s.telemetry["roll_rate"], 2.0),
    "pitch_rate": lambda s: squash(s.telemetry["pitch_rate"], 0.5),
    "yaw_rate": lambda s: squash(s.telemetry["yaw_rate"], 0.3),
    "angle_of_attack": lambda s: s.telemetry["angle_of_attack"] / 4,
    "sideslip": lambda s: squash(s.telemetry["sideslip"], 0.2),
    "throttle": lambda s: 2 * s.controls[..., THROTTLE] - 1,
    "spool_lag": lambda s: squash(s.controls[..., THROTTLE] - s.telemetry["spool"], 0.02),
    "stick_pitch": lambda s: s.controls[..., PITCH] * 5,
    "stick_roll": lambda s: squash(s.controls[..., ROLL], 0.007),
    "stick_yaw": lambda s: squash(s.controls[..., YAW], 0.015),
    "last_pitch_move": lambda s: s.last_move[..., PITCH],
    "last_roll_move": lambda s: s.last_move[..., ROLL],
}

PUBLISHED: dict[str, Input] = {
    "altitude/12000": lambda s: s.telemetry["altitude"] / 12_000,
    "pitch/90": lambda s: s.telemetry["pitch"] / 90,
    "roll/180": lambda s: s.telemetry["roll"] / 180,
    "mach": lambda s: s.telemetry["mach"],
}

FORCES = {f"{force}/weight": _in_weights(force) for force in ("lift", "drag", "thrust")}

INPUTS = {"full": FULL, "published": PUBLISHED, "published+forces": PUBLISHED | FORCES}
