"""The rules, compiled. Lengths are metres. The constants are frozen: results depend on them."""

import math

import numpy as np

from kspfly.flight.angles import angle, clipped
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks import contest
from kspfly.tasks.contest import (
    BASE,
    DEATH,
    FIRST_PLANE,
    MISS,
    MISSED,
    UNDECIDED,
    hit_base,
    hit_plane,
)
from kspfly.tasks.dogfight.arena import ARENA_RADIUS, Pose, bearing_off, off_axis, sight

PLANE_POINTS, BASE_POINTS_EACH = 4, 45
RANGE, CONE = 1500.0, 8.0  # a gun hits what lies within this many degrees of the flight path
PLANE_RADIUS, BASE_RADIUS = 10.0, 100.0
COLLISION = 12.0
SPEED, SPEED_REACH = 170.0, 30.0  # m/s
EASY_BANK, HARD_BANK, ROLL_RATE = 40.0, 72.0, 120.0  # degrees, and degrees/s
CLIMB_STEP, STEEPEST_CLIMB = 15.0, 45.0  # m/s
HOLDING_HEIGHT, HOLDING_GAP = 500.0, 100.0  # of eliminated aircraft, above the ceiling

TERMS = contest.TERMS + 3
ACCIDENT, APPROACH, AIM = range(contest.TERMS, TERMS)  # further reward terms

CHOICES = ("straight", "fire", "left", "right", "hard_left", "hard_right", "climb", "dive")
STRAIGHT, FIRE, LEFT, RIGHT, HARD_LEFT, HARD_RIGHT, CLIMB, DIVE = range(8)
_BANKS = np.array([0, 0, -EASY_BANK, EASY_BANK, -HARD_BANK, HARD_BANK, 0, 0])

ORDER = np.dtype([(name, "f8") for name in ("bank", "climb", "speed", "fire")])  # to the autopilot


def take_choices(orders: Array, choices: Array) -> None:
    """A climb stays as it was ordered until it is changed. All else holds for one step."""
    change = CLIMB_STEP * (1.0 * (choices == CLIMB) - (choices == DIVE))
    orders["climb"] = np.clip(orders["climb"] + change, -STEEPEST_CLIMB, STEEPEST_CLIMB)
    orders["bank"], orders["speed"], orders["fire"] = _BANKS[choices], SPEED, choices == FIRE


def take_numbers(orders: Array, actions: Floats) -> None:
    bank, climb, speed, fire = np.moveaxis(actions, -1, 0)
    orders["bank"], orders["climb"] = HARD_BANK * bank, STEEPEST_CLIMB * climb
    orders["speed"], orders["fire"] = SPEED + SPEED_REACH * speed, fire > 0


@kernel
def confine(arenas: Array, poses: Array, hit_points: Array, orders: Array) -> None:
    """Overrule orders that leave the arena or pass its ceiling, and park eliminated aircraft."""
    for world in range(len(poses)):
        ceiling = arenas[world]["ceiling"]
        for plane in range(poses.shape[1]):
            pose, order = poses[world, plane], orders[world, plane]
            if hit_points[world, plane] == 0:
                holding = ceiling + HOLDING_HEIGHT + HOLDING_GAP * plane
                order["climb"] = clipped(
                    0.2 * (holding - pose["z"]), -STEEPEST_CLIMB, STEEPEST_CLIMB
                )
                order["bank"] = EASY_BANK if pose["z"] > ceiling else 0.0
                order["speed"], order["fire"] = SPEED, 0
            elif pose["z"] + 4 * order["climb"] > ceiling:
                order["climb"] = CLIMB_STEP * np.floor((ceiling - pose["z"]) / 4 / CLIMB_STEP)
                order["climb"] = max(order["climb"], -STEEPEST_CLIMB)
            inward = bearing_off(pose, 0.0, 0.0)
            if pose["x"] ** 2 + pose["y"] ** 2 > ARENA_RADIUS**2 and abs(inward) > 45:
                side = pose["bank"] if abs(inward) > 150 and abs(pose["bank"]) > 10 else inward
                order["bank"] = math.copysign(HARD_BANK, side)


@inlined
def _passes_within(
    one: Pose, other: Pose, one_before: Pose, other_before: Pose, least: float
) -> bool:
    x, y = one_before["x"] - other_before["x"], one_before["y"] - other_before["y"]
    z = one_before["z"] - other_before["z"]
    dx, dy, dz = one["x"] - other["x"] - x, one["y"] - other["y"] - y, one["z"] - other["z"] - z
    share = clipped(-(x * dx + y * dy + z * dz) / (dx * dx + dy * dy + dz * dz + 1e-9), 0.0, 1.0)
    return (x + share * dx) ** 2 + (y + share * dy) ** 2 + (z + share * dz) ** 2 < least * least


@inlined
def is_covered(distance: float, off: float, radius: float) -> bool:
    """Whether a gun reaches a sphere that is `off` degrees from the flight path."""
    return distance < RANGE and off < CONE + angle(radius, distance)


@inlined
def _aim(poses: Array, base: Pose, flying: Mask, shooter: int) -> int:
    """What a shot hits: the nearest that it covers."""
    size, own = len(poses) // 2, poses[shooter]
    distance, right, above = sight(own, base)
    struck, nearest = MISSED, RANGE
    if is_covered(distance, off_axis(right, above), BASE_RADIUS):
        struck, nearest = BASE, distance
    enemies = size if shooter < size else 0
    for target in range(enemies, enemies + size):
        distance, right, above = sight(own, poses[target])
        if (
            flying[target]
            and distance < nearest
            and is_covered(distance, off_axis(right, above), PLANE_RADIUS)
        ):
            struck, nearest = FIRST_PLANE + target, distance
    return struck


@inlined
def _alignment(poses: Array, base: Pose, flying: Mask, plane: int) -> float:
    """1 with the nose on an enemy or its base, and a half with that 45° off."""
    size = len(poses) // 2
    least = off_axis(*sight(poses[plane], base)[1:])
    for enemy in range(size, 2 * size) if plane < size else range(size):
        if flying[enemy]:
            least = min(least, off_axis(*sight(poses[plane], poses[enemy])[1:]))
    return 1 - math.sqrt(least / 180)


@kernel
def settle(
    arenas: Array,
    poses: Array,  # (worlds, planes) POSE, after the step
    before: Array,
    bases: Array,  # (worlds, 2) POSE
    orders: Array,
    crashed: Mask,
    flying: Mask,  # (worlds, planes): who began the step with hit points
    hit_points: Array,
    base_points: Array,
    results: Array,
    shots: Array,  # (worlds, planes), NO_SHOT on entry
    terms: Floats,  # (worlds, planes, TERMS), zero on entry
) -> None:
    """All guns fire at once, at the end of the step."""
    count = poses.shape[1]
    for world in range(len(poses)):
        if results[world] != UNDECIDED:
            continue
        now, then = poses[world], before[world]
        for plane in range(count):
            if not flying[world, plane]:
                continue
            lost = crashed[world, plane] or now[plane]["z"] < arenas[world]["floor"]
            for other in range(count):
                if other != plane and flying[world, other]:
                    lost |= _passes_within(
                        now[plane], now[other], then[plane], then[other], COLLISION
                    )
            if lost:
                hit_points[world, plane] = 0
                terms[world, plane, ACCIDENT] = terms[world, plane, DEATH] = 1
        for plane in range(count):
            if not flying[world, plane] or terms[world, plane, ACCIDENT]:
                continue
            base = bases[world, 1 - 2 * plane // count]
            terms[world, plane, APPROACH] = (
                sight(then[plane], base)[0] - sight(now[plane], base)[0]
            ) / RANGE
            terms[world, plane, AIM] = _alignment(now, base, flying[world], plane)
            if orders[world, plane]["fire"]:
                shots[world, plane] = struck = _aim(now, base, flying[world], plane)
                if struck == MISSED:
                    terms[world, plane, MISS] = 1
                elif struck == BASE:
                    hit_base(base_points, terms, world, plane)
                else:
                    hit_plane(hit_points, terms, world, plane, struck - FIRST_PLANE)
