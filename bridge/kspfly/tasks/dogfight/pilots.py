"""The scripted pilots, which are frozen. All but `random` are one pilot in several styles."""

import math
from typing import Any, NamedTuple

import numpy as np

from kspfly.flight.angles import angle, clipped
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.numerics.arrays import Array, Floats, Seeds
from kspfly.numerics.compiler import inlined, kernel
from kspfly.numerics.randomness import draw
from kspfly.tasks.dogfight import rules
from kspfly.tasks.dogfight.arena import Pose, bearing_off, off_axis, sight
from kspfly.tasks.dogfight.rules import CLIMB_STEP, EASY_BANK, HARD_BANK, RANGE, STEEPEST_CLIMB

# The numbers that all styles share. Those that differ are in `Style` and `STYLES`.
OFF_THE_NOSE = 45.0  # degrees, within which a plane faces another, and beyond which it is turning
FLOOR_MARGIN = 300.0  # m above the floor, which it keeps to
FLOOR_GAIN = 0.15  # 1/s, from its depth within that to its least climb
FLOOR_SECONDS = 5.0  # for which it looks ahead, where a climb takes the place of a shot
LANE = 100.0  # m of height between teammates that are near each other
# Of a climb's step, by which it must be off before it spends a choice on it: in a turn, and else.
TURNING_CLIMB_ERROR, LEVEL_CLIMB_ERROR = 1.6, 0.7


class Style(NamedTuple):
    """How a pilot fights. It goes for the target of least cost: distance times angle."""

    trigger_held: float = 0.0  # 1 fires always, and 0 when the gun covers the target
    # Speeds are as in an action: -1..1.
    base_speed: float = 0.0  # with the nose towards the base
    chase_speed: float = 0.0  # towards a plane
    turn_speed: float = 0.0  # with the target more than 45° off
    angle_bias: float = 0.0  # degrees added to each angle, so that the nearer target wins
    plane_cost: float = 1.0  # multiplies a plane's
    wounded_cost: float = 1.0  # and again for each hit that it has taken
    raider_cost: float = 1.0  # and if it is within gun range of the own base
    facing_cost: float = 1.0  # and if its nose is within 45° of this pilot
    lead: float = 0.0  # degrees that it steers ahead of a plane that crosses its way
    turn_gain: float = 0.8  # 1/s
    roll_lag: float = 0.9  # s
    base_room: float = 2.2  # turn radii; with the base within them, it first gets away
    chase_room: float = 2.2  # likewise for a plane
    climb_reach: float = RANGE / 2  # m; towards a nearer target it climbs as if that were so far
    climb_lead: float = 0.0  # of the climb that it lacks, ordered on top to hurry the autopilot
    lane: float = LANE  # m of height between teammates on their way to the base


STYLE = np.dtype([(name, "f8") for name in Style._fields])
STYLES = {
    "ace": Style(
        trigger_held=1,
        chase_speed=-1,
        turn_speed=-1,
        angle_bias=15,
        plane_cost=0.03,
        raider_cost=0.5,
        facing_cost=0.25,
        lead=9,
        turn_gain=1.7,
        roll_lag=0.5,
        chase_room=0,
        climb_reach=1500,
        climb_lead=0.2,
        lane=90,
    ),
    "instinct": Style(),
    "aimed": Style(lead=20),
    "rusher": Style(plane_cost=math.inf),
}
PILOTS = (*STYLES, "random")


@inlined
def _target(style: Any, poses: Array, bases: Array, hit_points: Array, index: int) -> int:
    """An enemy plane, or -1 for the base. The arrays are one world's."""
    size, own = len(poses) // 2, poses[index]
    enemy = 1 - index // size
    distance, right, above = sight(own, bases[enemy])
    target, least = -1, distance * (off_axis(right, above) + style["angle_bias"])
    for other in range(enemy * size, (enemy + 1) * size):
        distance, right, above = sight(own, poses[other])
        cost = distance * (off_axis(right, above) + style["angle_bias"]) * style["plane_cost"]
        for _ in range(rules.PLANE_POINTS - hit_points[other]):
            cost *= style["wounded_cost"]
        if sight(poses[other], bases[1 - enemy])[0] < RANGE:
            cost *= style["raider_cost"]
        if abs(bearing_off(poses[other], own["x"], own["y"])) < OFF_THE_NOSE:
            cost *= style["facing_cost"]
        if hit_points[other] > 0 and cost < least:
            target, least = other, cost
    return target


@inlined
def _decide(
    style: Any, arena: Any, poses: Array, bases: Array, hit_points: Array, index: int
) -> tuple[float, float, float, bool]:
    """A bank, a climb, a speed in -1..1, and whether the gun covers the target."""
    size, own = len(poses) // 2, poses[index]
    side, target = index // size, _target(style, poses, bases, hit_points, index)
    aim = bases[1 - side] if target < 0 else poses[target]
    distance, right, above = sight(own, aim)
    radius = rules.BASE_RADIUS if target < 0 else rules.PLANE_RADIUS
    covers, height = rules.is_covered(distance, off_axis(right, above), radius), aim["z"]
    speed = style["base_speed"] if target < 0 else style["chase_speed"]
    if abs(right) > OFF_THE_NOSE:
        speed = style["turn_speed"]
    if target < 0:
        height += style["lane"] * (index % size - (size - 1) / 2)
    elif not covers:
        right += style["lead"] * math.sin(math.radians(own["course"] - right - aim["course"]))
    climb = (height - own["z"]) * own["speed"] / max(distance, style["climb_reach"])
    climb += style["climb_lead"] * (climb - own["climb"])
    for mate in range(side * size, (side + 1) * size):
        below = own["z"] - poses[mate]["z"]
        if (
            mate != index
            and hit_points[mate] > 0
            and abs(below) < LANE / 2
            and sight(own, poses[mate])[0] < 2 * LANE
        ):
            climb, covers = poses[mate]["climb"] + math.copysign(2 * CLIMB_STEP, below), False
    climb = max(climb, FLOOR_GAIN * (arena["floor"] + FLOOR_MARGIN - own["z"]))
    room = style["base_room"] if target < 0 else style["chase_room"]
    bank = _bank_for(style, own, distance, right, room)
    return bank, clipped(climb, -STEEPEST_CLIMB, STEEPEST_CLIMB), speed, covers


@inlined
def _bank_for(style: Any, own: Pose, distance: float, right: float, room: float) -> float:
    speed = max(own["speed"], 30.0)
    turn_radius = speed**2 / (G * math.tan(math.radians(HARD_BANK)))
    inside = distance < room * turn_radius * math.sin(math.radians(min(abs(right), 90)))
    if abs(right) > OFF_THE_NOSE and inside:
        return 0.0  # it lies inside the turn, so first get away
    turning = G * math.tan(math.radians(clipped(own["bank"], -80.0, 80.0))) / speed
    wanted = style["turn_gain"] * (math.radians(right) - style["roll_lag"] * turning)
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
    allowed = TURNING_CLIMB_ERROR if abs(bank) > EASY_BANK else LEVEL_CLIMB_ERROR
    if abs(steeper) > allowed * CLIMB_STEP:
        return vertical
    if abs(bank) > (EASY_BANK + HARD_BANK) / 2:
        return rules.HARD_RIGHT if bank > 0 else rules.HARD_LEFT
    if abs(bank) > EASY_BANK / 2:
        return rules.RIGHT if bank > 0 else rules.LEFT
    return rules.STRAIGHT


@kernel
def fly(
    styles: Array,  # (worlds,) STYLE
    first: int,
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
            style, own = styles[world], poses[world, index]
            bank, climb, speed, covers = _decide(
                style, arena, poses[world], bases[world], hit_points[world], index
            )
            if len(action) == 1:
                soon = own["z"] + FLOOR_SECONDS * own["climb"]
                endangered = soon < arena["floor"] + FLOOR_MARGIN
                action[0] = _as_choice(
                    bank, climb, covers, orders[world, index]["climb"], endangered
                )
                if style["trigger_held"] and action[0] == rules.STRAIGHT:
                    action[0] = rules.FIRE
            else:
                action[0], action[1] = bank / HARD_BANK, climb / STEEPEST_CLIMB
                action[2], action[3] = speed, 1.0 if covers or style["trigger_held"] else -1.0


@kernel
def fly_at_random(streams: Seeds, actions: Floats) -> None:
    for world in range(len(actions)):
        for action in actions[world]:
            low, high = (0, len(rules.CHOICES)) if len(action) == 1 else (-1, 1)
            for axis in range(len(action)):
                action[axis] = draw(streams, world, low, high)
