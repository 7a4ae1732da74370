"""How an aircraft's control part and root part sit in it.

kRPC's attitude and sticks are in the control part's axes: x right, y nose, z belly.
"""

import math
from collections.abc import Sequence

from kspfly.flight.telemetry import COLUMN
from kspfly.numerics.arrays import Floats

MOST_TILT = 12.0  # degrees between the control part's nose and the aircraft's
MOST_ROLL = 20.0  # degrees about the nose
_FLAT = 0.4  # of 1, for an aircraft that is all span and no height
MOST_FLEX = 8.0  # degrees that the root part may turn against the control part in flight
CURE = (
    "Right-click a cockpit, probe core or docking port that faces forward, upright, and choose "
    "'Control from here'. If its menu has 'Control Point', set that to face forward."
)

Vector = Sequence[float]
Quaternion = Sequence[float]  # x, y, z, w


def misalignment(
    thrusts: Sequence[Vector], inertia: Sequence[float], telemetry: Floats, parked: bool
) -> float | None:
    """The degrees by which the control part is turned, if that is too many to fly.

    An engine may be tilted, and an aircraft may be stalled or on a slope. So the nose counts as
    wrong only if it is off every line of thrust, and also off the flight path or the ground.
    """
    pitch, roll, attack, slip = (
        float(telemetry[COLUMN[name]]) for name in ("pitch", "roll", "angle_of_attack", "sideslip")
    )
    off_thrust = min((_degrees(y / (math.hypot(x, y, z) or 1)) for x, y, z in thrusts), default=0)
    if parked:
        # On its wheels, a level part that faces sideways or backwards shows only in the thrust.
        sideways = all(abs(math.degrees(math.atan2(x, y))) > MOST_TILT for x, y, _ in thrusts)
        confirmed, rolled = sideways or abs(pitch) > MOST_TILT / 2, abs(roll)
    else:
        off_path = _degrees(math.cos(math.radians(attack)) * math.cos(math.radians(slip)))
        confirmed, rolled = off_path > MOST_TILT, _span_angle(inertia)
    if confirmed and off_thrust > MOST_TILT:
        return off_thrust
    return rolled if rolled > MOST_ROLL else None


def tilt(thrusts: Sequence[Vector], inertia: Sequence[float]) -> float:
    """Degrees by which the control part's nose is above the aircraft's.

    Engines and masses can each lie askew by themselves, so it is only what they agree on.
    """
    along = math.degrees(math.atan2(-2 * inertia[5], inertia[8] - inertia[4])) / 2
    angles = [along, *(math.degrees(math.atan2(z, y)) for _, y, z in thrusts)]
    return min(angles, key=abs) if thrusts and min(angles) * max(angles) > 0 else 0.0


def _span_angle(inertia: Sequence[float]) -> float:
    """Degrees, up to 90, from the right axis to the wings; 0 where the mass does not show it."""
    along, across, about_nose = inertia[8] - inertia[0], -2 * inertia[2], inertia[4]
    clear = math.hypot(along, across) > _FLAT * about_nose
    return abs(math.degrees(math.atan2(across, along))) / 2 if clear else 0.0


def turn_between(before: Quaternion, after: Quaternion) -> float:
    """Degrees."""
    return 2 * _degrees(abs(sum(a * b for a, b in zip(before, after, strict=True))))


def angle_and_axis(turn: Quaternion) -> tuple[float, Vector]:
    *axis, w = turn
    size = math.hypot(*axis)
    if size < 1e-4:
        return 0.0, (1.0, 0.0, 0.0)
    return math.degrees(2 * math.atan2(size, w)), tuple(each / size for each in axis)


def _degrees(cosine: float) -> float:
    return math.degrees(math.acos(min(max(cosine, -1.0), 1.0)))
