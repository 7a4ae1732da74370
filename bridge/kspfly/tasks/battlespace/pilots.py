"""The scripted pilots. `instinct` is the published opponent."""

from kspfly.flight.angles import clipped
from kspfly.numerics.arrays import Array, Floats, Seeds
from kspfly.numerics.compiler import inlined, kernel
from kspfly.numerics.randomness import draw
from kspfly.tasks.battlespace.rules import DIAGONAL, FIRE, LEFT, RANGE, RIGHT, TURN, sight

PILOTS = ("instinct", "aimed", "random")
INSTINCT, AIMED, RANDOM = range(3)
FIRING_ANGLE = 20.0  # degrees
NOISE = 0.15
FIRING_CHANCE = 0.4


@inlined
def _target(
    planes: Array, bases: Array, hit_points: Array, world: int, index: int
) -> tuple[float, float]:
    """The distance and angle of whichever enemy has the least product of the two."""
    size = planes.shape[1] // 2
    own, enemy = planes[world, index], 1 if index < size else 0
    distance, off = sight(own, bases[world, enemy]["x"], bases[world, enemy]["y"])
    for other in range(enemy * size, (enemy + 1) * size):
        seen = sight(own, planes[world, other]["x"], planes[world, other]["y"])
        # Without branches, which the processor could not predict here.
        better = (hit_points[world, other] > 0) & (seen[0] * abs(seen[1]) < distance * abs(off))
        distance, off = seen[0] if better else distance, seen[1] if better else off
    return distance, off


@kernel
def choose(
    pilot: int,
    first: int,
    streams: Seeds,
    planes: Array,
    bases: Array,
    hit_points: Array,
    choices: Array,  # (worlds, the planes from `first` on), filled
) -> None:
    for world in range(len(planes)):
        for column in range(choices.shape[1]):
            if pilot == RANDOM:
                choices[world, column] = int(draw(streams, world, 0, 4))
                continue
            distance, off = _target(planes, bases, hit_points, world, first + column)
            fires = (distance < RANGE / 2) & (abs(off) < FIRING_ANGLE)
            if pilot == AIMED:
                fires = abs(off) <= TURN / 2
            turn = LEFT + (RIGHT - LEFT) * (off > 0)
            choices[world, column] = turn + (FIRE - turn) * fires


@kernel
def steer(
    pilot: int,
    first: int,
    streams: Seeds,
    planes: Array,
    bases: Array,
    hit_points: Array,
    actions: Floats,  # (worlds, the planes from `first` on, 3), filled
) -> None:
    for world in range(len(planes)):
        for column in range(actions.shape[1]):
            distance, off = _target(planes, bases, hit_points, world, first + column)
            fire = 0.0
            if pilot == AIMED:
                fire = 1.0 if abs(off) <= TURN / 2 else -1.0
            elif distance < 2 * RANGE / 3 and abs(off) < FIRING_ANGLE:
                fire = 1.0 if draw(streams, world, 0, 1) < FIRING_CHANCE else -1.0
            wanted = (2 * distance / DIAGONAL - 1, clipped(-off / TURN, -1.0, 1.0), fire)
            for axis in range(3):
                noise = draw(streams, world, -1, 1)
                value = noise if pilot == RANDOM else wanted[axis] + NOISE * noise
                actions[world, column, axis] = clipped(value, -1.0, 1.0)
