"""What a plane sees. Every number is within -1..1, and an eliminated plane's are all -1."""

import math
from typing import Any

from kspfly.flight.angles import wrapped
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.battlespace.rules import (
    BASE_POINTS_EACH,
    DIAGONAL,
    HEIGHT,
    PLANE_POINTS,
    WIDTH,
    sight,
)


def names(team_size: int, team: bool) -> list[str]:
    enemies = [f"enemy_{index}" for index in range(team_size)]
    published = ["enemy_base_distance", "enemy_base_angle"]
    published += [f"{enemy}_{what}" for enemy in enemies for what in ("alive", "distance", "angle")]
    if not team:
        return published
    points = [f"{owner}_points" for owner in ("own", "own_base", "enemy_base", *enemies)]
    points += [f"{enemy}_to_own_base" for enemy in enemies]
    walls = ["own_base_distance", "own_base_angle", "along", "across", "course_x", "course_y"]
    mates = [
        f"mate_{index}_{what}"
        for index in range(team_size - 1)
        for what in ("points", "distance", "angle", "heading", "to_enemy_base")
    ]
    return [*published, *points, *walls, *mates]


@inlined
def _put_sight(row: Floats, column: int, own: Array, piece: Any) -> None:
    distance, off = sight(own, piece["x"], piece["y"])
    row[column], row[column + 1] = 2 * distance / DIAGONAL - 1, off / 360


@inlined
def _gap(one: Any, other: Any) -> float:
    return 2 * math.sqrt((one["x"] - other["x"]) ** 2 + (one["y"] - other["y"]) ** 2) / DIAGONAL - 1


@inlined
def _put_team(
    row: Floats, index: int, planes: Array, bases: Array, hit_points: Array, base_points: Array
) -> None:
    """The arrays are one world's."""
    size = len(planes) // 2
    side, own, column = index // size, planes[index], 3 * size + 2
    row[column] = 2 * hit_points[index] / PLANE_POINTS - 1
    row[column + 1] = 2 * base_points[side] / (BASE_POINTS_EACH * size) - 1
    row[column + 2] = 2 * base_points[1 - side] / (BASE_POINTS_EACH * size) - 1
    for enemy in range(size):
        row[column + 3 + enemy] = 2 * hit_points[(1 - side) * size + enemy] / PLANE_POINTS - 1
        if hit_points[(1 - side) * size + enemy] > 0:
            row[column + 3 + size + enemy] = _gap(planes[(1 - side) * size + enemy], bases[side])
    column += 3 + 2 * size
    _put_sight(row, column, own, bases[side])
    # Blue sees the field turned half round, so that one policy can play either side.
    turned, heading = 1 - 2 * side, math.radians(own["heading"])
    row[column + 2] = turned * (2 * own["x"] / WIDTH - 1)
    row[column + 3] = turned * (1 - 2 * own["y"] / HEIGHT)
    row[column + 4], row[column + 5] = turned * math.cos(heading), turned * math.sin(heading)
    column += 6
    for mate in range(side * size, (side + 1) * size):
        if mate != index:
            if hit_points[mate] > 0:
                row[column] = 2 * hit_points[mate] / PLANE_POINTS - 1
                _put_sight(row, column + 1, own, planes[mate])
                row[column + 3] = wrapped(own["heading"] - planes[mate]["heading"]) / 360
                row[column + 4] = _gap(planes[mate], bases[1 - side])
            column += 5


@kernel
def observe(
    first: int,
    planes: Array,
    bases: Array,
    hit_points: Array,
    base_points: Array,
    observation: Floats,  # (worlds, the planes from `first` on, names), -1 on entry
) -> None:
    size = planes.shape[1] // 2
    for world in range(len(planes)):
        for agent in range(observation.shape[1]):
            index, row = first + agent, observation[world, agent]
            if hit_points[world, index] == 0:
                continue
            own, enemy = planes[world, index], 1 - index // size
            _put_sight(row, 0, own, bases[world, enemy])
            for rank in range(size):
                if hit_points[world, enemy * size + rank] > 0:
                    row[2 + 3 * rank] = 1
                    _put_sight(row, 3 + 3 * rank, own, planes[world, enemy * size + rank])
            if len(row) > 3 * size + 2:
                _put_team(
                    row, index, planes[world], bases[world], hit_points[world], base_points[world]
                )
