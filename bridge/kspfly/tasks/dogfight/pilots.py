"""The scripted pilots, which are frozen. They order a bank and a climb, and say whether to fire."""

import math
from typing import Any

from kspfly.flight.angles import angle, clipped
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.numerics.arrays import Array, Floats, Seeds
from kspfly.numerics.compiler import inlined, kernel
from kspfly.numerics.randomness import draw
from kspfly.tasks.dogfight import rules
from kspfly.tasks.dogfight.arena import Pose, off_axis, sight
from kspfly.tasks.dogfight.rules import CLIMB_STEP, EASY_BANK, HARD_BANK, RANGE, STEEPEST_CLIMB

PILOTS = ("instinct", "aimed", "rusher", "random", "gunner")
INSTINCT, AIMED, RUSHER, RANDOM, GUNNER = range(5)
TURN_GAIN, ROLL_LAG = 0.8, 0.9  # 1/s, and s
FLOOR_MARGIN = 300.0  # m
LEAD = 20.0  # degrees that `aimed` steers ahead of a plane that crosses its way
LANE = 100.0  # m of height between teammates that are near each other


@inlined
def _decide(
    pilot: int, arena: Any, poses: Array, bases: Array, hit_points: Array, index: int
) -> tuple[float, float, bool]:
    """The arrays are one world's."""
    size, own = len(poses) // 2, poses[index]
    enemy = 1 - index // size
    target, radius = bases[enemy], rules.BASE_RADIUS
    distance, right, above = sight(own, target)
    height, lead = target["z"] + LANE * (index % size - (size - 1) / 2), 0.0
    for other in range(enemy * size, (enemy + 1) * size if pilot != RUSHER else 0):
        seen = sight(own, poses[other])
        if hit_points[other] > 0 and seen[0] * off_axis(seen[1], seen[2]) < distance * off_axis(
            right, above
        ):
            distance, right, above = seen
            radius, height = rules.PLANE_RADIUS, poses[other]["z"]
            crossing = math.radians(own["course"] - right - poses[other]["course"])
            lead = LEAD * math.sin(crossing)
    fires = rules.is_covered(distance, off_axis(right, above), radius)
    if pilot == AIMED and not fires:
        right += lead
    climb = (height - own["z"]) * own["speed"] / max(distance, RANGE / 2)
    for mate in range((1 - enemy) * size, (2 - enemy) * size):
        below = own["z"] - poses[mate]["z"]
        if (
            mate != index
            and hit_points[mate] > 0
            and abs(below) < LANE / 2
            and sight(own, poses[mate])[0] < 2 * LANE
        ):
            climb, fires = poses[mate]["climb"] + math.copysign(2 * CLIMB_STEP, below), False
    climb = max(climb, 0.15 * (arena["floor"] + FLOOR_MARGIN - own["z"]))
    return _bank_for(own, distance, right), clipped(climb, -STEEPEST_CLIMB, STEEPEST_CLIMB), fires


@inlined
def _bank_for(own: Pose, distance: float, right: float) -> float:
    speed = max(own["speed"], 30.0)
    turn_radius = speed**2 / (G * math.tan(math.radians(HARD_BANK)))
    if abs(right) > 45 and distance < 2.2 * turn_radius * math.sin(
        math.radians(min(abs(right), 90))
    ):
        return 0.0  # it lies inside the turn, so first get away
    turning = G * math.tan(math.radians(clipped(own["bank"], -80.0, 80.0))) / speed
    wanted = TURN_GAIN * (math.radians(right) - ROLL_LAG * turning)
    return clipped(angle(wanted * speed, G), -HARD_BANK, HARD_BANK)


@inlined
def _as_choice(
    bank: float, climb: float, fires: bool, ordered_climb: float, endangered: bool
) -> int:
    steeper = climb - ordered_climb
    vertical = rules.CLIMB if steeper > 0 else rules.DIVE
    if endangered and steeper > 0:
        return rules.CLIMB
    if fires:
        return rules.FIRE
    if abs(steeper) > (1.6 if abs(bank) > EASY_BANK else 0.7) * CLIMB_STEP:
        return vertical
    if abs(bank) > (EASY_BANK + HARD_BANK) / 2:
        return rules.HARD_RIGHT if bank > 0 else rules.HARD_LEFT
    if abs(bank) > EASY_BANK / 2:
        return rules.RIGHT if bank > 0 else rules.LEFT
    return rules.STRAIGHT


@kernel
def fly(
    pilot: int,
    first: int,
    streams: Seeds,
    arenas: Array,
    poses: Array,
    bases: Array,
    hit_points: Array,
    orders: Array,
    actions: Floats,  # (worlds, the planes from `first` on, 1 for a choice or else 4), filled
) -> None:
    for world in range(len(poses)):
        for column in range(actions.shape[1]):
            index, action, arena = first + column, actions[world, column], arenas[world]
            if pilot == RANDOM:
                low, high = (0, len(rules.CHOICES)) if len(action) == 1 else (-1, 1)
                for axis in range(len(action)):
                    action[axis] = draw(streams, world, low, high)
                continue
            bank, climb, fires = _decide(
                pilot, arena, poses[world], bases[world], hit_points[world], index
            )
            if len(action) == 1:
                own = poses[world, index]
                endangered = own["z"] + 5 * own["climb"] < arena["floor"] + FLOOR_MARGIN
                action[0] = _as_choice(
                    bank, climb, fires, orders[world, index]["climb"], endangered
                )
                if pilot == GUNNER and action[0] == rules.STRAIGHT:
                    action[0] = rules.FIRE
            else:
                action[0], action[1] = bank / HARD_BANK, climb / STEEPEST_CLIMB
                action[2], action[3] = 0.0, 1.0 if fires or pilot == GUNNER else -1.0
