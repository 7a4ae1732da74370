"""The rules, compiled. Lengths are pixels with y downwards; headings turn anticlockwise from x.

The constants are frozen: published results are compared against them.
"""

import math

import numpy as np

from kspfly.flight.angles import angle, clipped, wrapped
from kspfly.numerics.arrays import Array, Floats, Mask, Seeds
from kspfly.numerics.compiler import inlined, kernel
from kspfly.numerics.randomness import draw
from kspfly.tasks import contest
from kspfly.tasks.board import HIT, MISSED
from kspfly.tasks.contest import MISS, UNDECIDED, hit_base, hit_plane

WIDTH, HEIGHT = 1200, 800
DIAGONAL = math.hypot(WIDTH, HEIGHT)
PLANE_SIZE, BASE_SIZE, BULLET_WIDTH, BULLET_HEIGHT = 48, 64, 6, 3
PLANE_POINTS, BASE_POINTS_EACH = 4, 5  # a base has this many for each plane of a side
SPEED, TURN = 22.5, 20.0  # in a step
SPEED_REACH = 7.5  # either way, with continuous actions; the original's is not published
BULLET_SPEED, SCATTER, RANGE = 45.0, 4.0, 600.0
BULLET_STEPS = math.ceil(RANGE / BULLET_SPEED)  # the last of which is always a miss

BASE_SHOT, PLANE_SHOT, TERMS = range(contest.TERMS, contest.TERMS + 3)  # reward terms

# A plane or a base, with its last move.
PIECE = np.dtype([("x", "f8"), ("y", "f8"), ("heading", "f8"), ("dx", "f8"), ("dy", "f8")])
# `fate` is 0 once it is gone, MISSED while it flies, and HIT for the one step in which it does.
BULLET = np.dtype([("dx", "f8"), ("dy", "f8"), ("x", "i2"), ("y", "i2"), ("fate", "f4")])

# Each choice, as the continuous actions speed, turn (to the left) and fire.
CHOICES = {"straight": (0, 0, -1), "fire": (0, 0, 1), "left": (0, 1, -1), "right": (0, -1, -1)}
STRAIGHT, FIRE, LEFT, RIGHT = range(4)


def step_limit(team_size: int) -> int:
    return 100 + 20 * team_size


@inlined
def sight(plane: Array, x: float, y: float) -> tuple[float, float]:
    """The distance to a point, and its angle off the nose, positive to the right."""
    east, north = x - plane["x"], plane["y"] - y
    return math.sqrt(east * east + north * north), wrapped(plane["heading"] - angle(north, east))


@inlined
def _whole(streams: Seeds, world: int, least: int, most: int) -> float:
    return np.floor(draw(streams, world, least, most + 1))


@inlined
def _spawn(piece: Array, size: int, side: int, streams: Seeds, world: int) -> None:
    third = (WIDTH - size) // 3
    least, most = (2 * third, WIDTH - size) if side else (size, third)
    piece["x"] = _whole(streams, world, least, most)
    piece["y"] = _whole(streams, world, size, HEIGHT - size)
    piece["dx"] = piece["dy"] = 0.0


@kernel
def restart(mask: Mask, streams: Seeds, planes: Array, bases: Array, bullets: Array) -> None:
    for world in range(len(mask)):
        if not mask[world]:
            continue
        for side in range(2):
            _spawn(bases[world, side], BASE_SIZE, side, streams, world)
        for index in range(planes.shape[1]):
            plane, side = planes[world, index], 2 * index // planes.shape[1]
            _spawn(plane, PLANE_SIZE, side, streams, world)
            plane["heading"] = wrapped(180 * side + _whole(streams, world, -90, 90))
            for slot in range(BULLET_STEPS):
                bullets[world, slot, index]["fate"] = 0


@inlined
def _touches(bullet: Array, piece: Array, size: int) -> bool:
    across, down = abs(bullet["x"] - piece["x"]), abs(bullet["y"] - piece["y"])
    return (across < (size + BULLET_WIDTH) / 2) & (down < (size + BULLET_HEIGHT) / 2)


@inlined
def _fire(bullet: Array, plane: Array, scatter: float) -> None:
    heading = math.radians(plane["heading"] + scatter)
    bullet["x"], bullet["y"], bullet["fate"] = plane["x"], plane["y"], MISSED
    bullet["dx"], bullet["dy"] = BULLET_SPEED * math.cos(heading), -BULLET_SPEED * math.sin(heading)


@inlined
def _on_course(bullet: Array, piece: Array, size: int) -> bool:
    """Whether a new bullet will pass within a piece's box, if that goes on as it last moved."""
    x, y = piece["x"] - bullet["x"], piece["y"] - bullet["y"]
    dx, dy = bullet["dx"] - piece["dx"], bullet["dy"] - piece["dy"]
    steps = clipped((x * dx + y * dy) / (dx * dx + dy * dy), 1.0, BULLET_STEPS - 1.0)
    return max(abs(x - steps * dx), abs(y - steps * dy)) < size / 2


@inlined
def _move(plane: Array, speed: float, turn: float) -> None:
    plane["heading"] = wrapped(plane["heading"] + TURN * turn)
    heading, length = math.radians(plane["heading"]), SPEED + SPEED_REACH * speed
    edge = PLANE_SIZE / 2
    plane["dx"], plane["dy"] = length * math.cos(heading), -length * math.sin(heading)
    plane["x"] = clipped(np.floor(plane["x"] + plane["dx"]), edge, WIDTH - edge)
    plane["y"] = clipped(np.floor(plane["y"] + plane["dy"]), edge, HEIGHT - edge)


@kernel
def play(
    actions: Floats,  # (worlds, planes, 3)
    streams: Seeds,
    planes: Array,  # (worlds, planes) PIECE
    bases: Array,  # (worlds, 2) PIECE
    bullets: Array,  # (worlds, BULLET_STEPS, planes) BULLET, a ring indexed by the step of firing
    steps: Array,  # (worlds,)
    hit_points: Array,
    base_points: Array,
    results: Array,
    terms: Floats,  # (worlds, planes, TERMS), zero on entry
) -> None:
    count = planes.shape[1]
    size = count // 2
    for world in range(len(planes)):
        if results[world] != UNDECIDED:
            continue
        newest = steps[world] % BULLET_STEPS
        steps[world] += 1
        for index in range(count):
            if hit_points[world, index] > 0 and actions[world, index, 2] > 0:
                shot, enemy = bullets[world, newest, index], 1 if index < size else 0
                _fire(shot, planes[world, index], draw(streams, world, -SCATTER, SCATTER))
                terms[world, index, BASE_SHOT] = _on_course(shot, bases[world, enemy], BASE_SIZE)
                aimed = False
                for target in range(enemy * size, (enemy + 1) * size):
                    alive = hit_points[world, target] > 0
                    aimed |= alive & _on_course(shot, planes[world, target], PLANE_SIZE)
                terms[world, index, PLANE_SHOT] = aimed
        for index in range(count):
            if hit_points[world, index] > 0:
                _move(planes[world, index], actions[world, index, 0], actions[world, index, 1])
        slot = newest
        for rank in range(BULLET_STEPS):  # the oldest first
            slot = slot + 1 if slot + 1 < BULLET_STEPS else 0
            for shooter in range(count):
                bullet = bullets[world, slot, shooter]
                if bullet["fate"] != MISSED:
                    bullet["fate"] = 0
                    continue
                bullet["x"] = x = int(bullet["x"] + bullet["dx"])
                bullet["y"] = y = int(bullet["y"] + bullet["dy"])
                enemy = 1 if shooter < size else 0
                if rank == 0 or not (0 <= x <= WIDTH and 0 <= y <= HEIGHT):
                    bullet["fate"] = 0
                    terms[world, shooter, MISS] += 1
                elif _touches(bullet, bases[world, enemy], BASE_SIZE):
                    bullet["fate"] = HIT
                    hit_base(base_points, terms, world, shooter)
                else:
                    for target in range(enemy * size, (enemy + 1) * size):
                        alive = hit_points[world, target] > 0
                        if alive & _touches(bullet, planes[world, target], PLANE_SIZE):
                            bullet["fate"] = HIT
                            hit_plane(hit_points, terms, world, shooter, target)
                            break
