"""What a plane sees, all from its own point of view. An eliminated plane's inputs are all 0."""

import math

from kspfly.flight.angles import clipped
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.dogfight import rules
from kspfly.tasks.dogfight.arena import ARENA_RADIUS, Pose, off_axis, sight
from kspfly.tasks.scaling import squash

LIMIT = 3.0
_OWN = (
    "points",
    "height",
    "climb",
    "ordered_climb",
    "bank",
    "roll_rate",
    "airspeed",
    "outward",
    "time",
)
_BASE = ("points", "distance", "right", "ahead", "above", "covered")
_PLANE = (*_BASE, "sees_right", "sees_above", "covers", "bank")
_OWN_SIZE, _BASE_SIZE, _PLANE_SIZE = len(_OWN), len(_BASE), len(_PLANE)


def names(team_size: int) -> list[str]:
    """Enemies, and teammates, come nearest first."""
    bases = [f"{base}_{name}" for base in ("enemy_base", "own_base") for name in _BASE]
    planes = [f"enemy_{rank}" for rank in range(team_size)]
    planes += [f"mate_{rank}" for rank in range(team_size - 1)]
    return [*_OWN, *bases, *(f"{plane}_{name}" for plane in planes for name in _PLANE)]


@inlined
def _put_sight(row: Floats, own: Pose, other: Pose, points: float, radius: float) -> None:
    distance, right, above = sight(own, other)
    row[0], row[1] = points, math.log(distance / rules.RANGE + 0.05)
    row[2], row[3], row[4] = squash(right, 6.0), math.cos(math.radians(right)), squash(above, 6.0)
    row[5] = rules.is_covered(distance, off_axis(right, above), radius)


@inlined
def _put_planes(row: Floats, poses: Array, hit_points: Array, index: int, side: int) -> None:
    size, own, last = len(poses) // 2, poses[index], (-1.0, 0)
    for rank in range(size):
        nearest = (math.inf, -1)
        for other in range(side * size, (side + 1) * size):
            key = ((own["x"] - poses[other]["x"]) ** 2 + (own["y"] - poses[other]["y"]) ** 2, other)
            if other != index and hit_points[other] > 0 and last < key < nearest:
                nearest = key
        if nearest[1] < 0:
            return
        theirs, each, last = poses[nearest[1]], row[rank * _PLANE_SIZE :], nearest
        _put_sight(
            each, own, theirs, hit_points[nearest[1]] / rules.PLANE_POINTS, rules.PLANE_RADIUS
        )
        distance, right, above = sight(theirs, own)
        each[6], each[7] = squash(right, 10.0), squash(above, 10.0)
        each[8] = rules.is_covered(distance, off_axis(right, above), rules.PLANE_RADIUS)
        each[9] = theirs["bank"] / rules.HARD_BANK


@kernel
def observe(
    first: int,
    arenas: Array,
    poses: Array,
    bases: Array,
    orders: Array,
    hit_points: Array,
    base_points: Array,
    time_used: Floats,  # (worlds,), as a share
    observation: Floats,  # (worlds, the planes from `first` on, names), zero on entry
) -> None:
    size = poses.shape[1] // 2
    for world in range(len(poses)):
        for agent in range(observation.shape[1]):
            index, row = first + agent, observation[world, agent]
            if hit_points[world, index] == 0:
                continue
            own, side = poses[world, index], index // size
            row[0] = hit_points[world, index] / rules.PLANE_POINTS
            row[1] = min((own["z"] - arenas[world]["floor"]) / 750 - 2, 2)
            row[2], row[3] = own["climb"] / 30, orders[world, index]["climb"] / 30
            row[4], row[5] = own["bank"] / rules.EASY_BANK, own["roll_rate"] / 60
            row[6] = (own["speed"] - rules.SPEED) / rules.SPEED_REACH
            row[7], row[8] = (own["x"] ** 2 + own["y"] ** 2) / ARENA_RADIUS**2, time_used[world]
            for rank, owner in enumerate((1 - side, side)):
                points = base_points[world, owner] / (rules.BASE_POINTS_EACH * size)
                _put_sight(
                    row[_OWN_SIZE + rank * _BASE_SIZE :],
                    own,
                    bases[world, owner],
                    points,
                    rules.BASE_RADIUS,
                )
                start = _OWN_SIZE + 2 * _BASE_SIZE + rank * size * _PLANE_SIZE
                _put_planes(row[start:], poses[world], hit_points[world], index, owner)
            for column in range(len(row)):
                row[column] = clipped(row[column], -LIMIT, LIMIT)
