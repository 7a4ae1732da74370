"""What a drone sees around it, in terms that mean the same on every map. Others' goals are not.

Its choices are to wait, or to take one of its exits, ranked by the distance to its goal.
"""

from typing import Any

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.routing.atlas import Atlas, exits_of
from kspfly.tasks.routing.crowd import Crowd, disperse, first_of, gather
from kspfly.tasks.routing.distances import FAR
from kspfly.tasks.routing.maps import SPEED
from kspfly.tasks.routing.rules import HORIZON, Traffic, gap, steps_left

CHOICES = ("wait", "best", "second", "third", "fourth")
_OWN = ("time", "on_node", "steps_to_node", "steps_to_goal", "slack", "goal_next", "waited")
_EACH = (
    *("detour", "steps", "oncoming", "same_way"),
    *("end_taken", "end_taken_by_senior", "end_reached_before", "end_reached_after"),
    *("hits_standing", "hits_moving", "may_hit", "may_hit_senior", "nearest"),
)
NAMES = (
    *(f"can_{choice}" for choice in CHOICES),
    *_OWN,
    *(f"{choice}_{name}" for choice in CHOICES for name in _EACH),
)
_SLOTS, _FIRST_OWN, _FIRST_EACH, _WIDTH = (
    len(CHOICES),
    len(CHOICES),
    len(CHOICES + _OWN),
    len(_EACH),
)
_RISKS = [
    _EACH.index(name) for name in ("oncoming", "hits_standing", "hits_moving", "may_hit_senior")
]
_SIGHT = 4 * SPEED  # from where a choice leads
_REACH = _SIGHT + SPEED + 0.1


def first_safe(rows: Floats) -> Array:
    """The best exit of each row that has no flag of a risk. With none, the choice is to wait."""
    each = rows[..., _FIRST_EACH:].reshape(*rows.shape[:-1], _SLOTS, _WIDTH)
    safe = (rows[..., :_SLOTS] > 0) & ~each[..., _RISKS].any(axis=-1)
    return np.where(safe[..., 1:].any(axis=-1), safe[..., 1:].argmax(axis=-1) + 1, 0)


@inlined
def _soft(steps: float, half: float) -> float:
    """0 to 1, with `half` steps giving one half."""
    return steps / (steps + half)


@inlined
def _rank_exits(exits: Array, distances: Array, nodes: Array) -> None:
    last = -1
    for slot in range(1, _SLOTS):
        best = 2**62
        for arc in exits:
            key = (arc["steps"] + distances[arc["target"]]) * 1024 + arc["target"]
            if last < key < best:
                best, nodes[slot] = key, arc["target"]
        last = best


@kernel
def rank(atlas: Atlas, traffic: Traffic, nodes: Array) -> None:
    """Fill (worlds, drones, CHOICES) with the node that each choice means. It is -1 on entry."""
    for world in range(len(nodes)):
        state = traffic.worlds[world]
        for index in range(state["drones"]):
            drone = traffic.drones[world, index]
            here, own = atlas.points[drone["point"]], nodes[world, index]
            own[0] = here["source"]
            if here["remaining"]:
                own[1] = here["target"]
            elif not drone["arrival"]:
                exits = exits_of(atlas, state["map"], here["target"])
                _rank_exits(exits, traffic.distances[world, index], own)


@inlined
def _put_traffic(
    row: Floats,
    atlas: Atlas,
    drones: Array,
    crowd: Crowd,
    index: int,
    source: int,
    target: int,
    steps: int,
) -> None:
    """Of the way from `source` to `target`, whose end is `steps` away."""
    others = (crowd.bound_for[source] | crowd.bound_for[target]) & ~(1 << index)
    while others:
        other, others = first_of(others)
        theirs = atlas.points[drones[other]["point"]]
        if theirs["remaining"] and theirs["source"] == target and theirs["target"] == source:
            row[2] = 1
        if theirs["target"] != target:
            continue
        lead = steps - theirs["remaining"]
        if not theirs["remaining"]:
            row[4], row[5] = 1, other < index
        elif theirs["source"] == source:
            row[3] = 1 if lead > 0 else -1
        else:
            column = 6 if lead > 0 or (lead == 0 and other < index) else 7
            row[column] = max(row[column], 1 - _soft(abs(lead), 3))


@inlined
def _put_risks(
    row: Floats, atlas: Atlas, map_index: int, drones: Array, crowd: Crowd, index: int, at: Any
) -> None:
    """Of being `at` a point after this step. Drones with lower numbers are senior."""
    others = crowd.near[index]
    while others:
        other, others = first_of(others)
        theirs = atlas.points[drones[other]["point"]]
        distance = gap(at, theirs)
        if distance > _SIGHT:
            continue
        row[12] = max(row[12], min(1 - (distance - SPEED) / (3 * SPEED), 1))
        risk = distance < SPEED
        row[8] = max(row[8], risk)
        if theirs["remaining"]:
            hits = gap(at, atlas.points[theirs["next"]]) < SPEED
            row[9], risk = max(row[9], hits), risk or hits
        elif not drones[other]["arrival"]:
            for arc in exits_of(atlas, map_index, theirs["target"]):
                risk |= gap(at, atlas.points[arc["entry"]]) < SPEED
        if risk:
            row[11 if other < index else 10] = 1


@kernel
def observe(atlas: Atlas, traffic: Traffic, nodes: Array, rows: Floats) -> None:
    """`rows` is (worlds, drones, NAMES), and zero on entry. `nodes` is from `rank`."""
    for world in range(len(rows)):
        state = traffic.worlds[world]
        drones, crowd = traffic.drones[world, : state["drones"]], traffic.crowd
        gather(atlas, drones, _REACH, crowd)
        for index in range(rows.shape[1]):
            row = rows[world, index]
            row[0] = 1
            if index >= len(drones) or drones[index]["arrival"]:
                continue
            drone, distances = drones[index], traffic.distances[world, index]
            here, own = atlas.points[drone["point"]], row[_FIRST_OWN:]
            left = steps_left(here, distances)
            own[0], own[1] = state["step"] / HORIZON, here["remaining"] == 0
            own[2], own[3] = _soft(here["remaining"], 3), min(left / HORIZON, 1)
            own[4] = clipped((HORIZON - state["step"] - left) / HORIZON, -0.1, 1)
            own[5], own[6] = here["target"] == drone["goal"], _soft(drone["waited"], 3)
            for slot in range(_SLOTS):
                node, each = nodes[world, index, slot], row[_FIRST_EACH + slot * _WIDTH :]
                if node < 0:
                    break
                point, steps = drone["point"], here["remaining"]
                if slot == 0:
                    node = here["target"]
                elif steps:
                    point = here["next"]
                else:
                    for arc in exits_of(atlas, state["map"], here["target"]):
                        if arc["target"] == node:
                            point, steps = arc["entry"], arc["steps"]
                row[slot] = 1
                each[0] = _soft(min(steps + distances[node], FAR) - min(left, FAR), 20)
                each[1] = _soft(steps, 10)
                _put_traffic(each, atlas, drones, crowd, index, here["source"], node, steps)
                _put_risks(each, atlas, state["map"], drones, crowd, index, atlas.points[point])
        disperse(atlas, drones, _REACH, crowd)
