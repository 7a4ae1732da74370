"""The benchmark's rules, compiled."""

import math
from typing import Any, NamedTuple

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask, Seeds
from kspfly.numerics.compiler import inlined, kernel
from kspfly.numerics.randomness import draw
from kspfly.tasks.routing.atlas import Atlas, exits_of
from kspfly.tasks.routing.crowd import Crowd, disperse, first_of, gather
from kspfly.tasks.routing.distances import Roads, avoid, fill_distances
from kspfly.tasks.routing.maps import SPEED

HORIZON = 100  # steps; also the cost of a drone that never arrives
ARRIVAL, MOVE, WAIT, COLLISION, DELAY = range(5)  # reward terms
TERMS = 5
_REACH = 3 * SPEED + 0.1  # drones further apart cannot collide in one step

WORLD = np.dtype([(name, "i4") for name in ("map", "step", "drones", "collided", "over")])
# `arrival` is a step, or 0. `outlook` is the drone's cost if nothing more held it up.
DRONE = np.dtype(
    [(name, "i4") for name in ("point", "goal", "arrival", "waited", "outlook", "struck")]
)


class Traffic(NamedTuple):
    worlds: Array  # (worlds,) WORLD
    drones: Array  # (worlds, drones) DRONE; a world uses the first so many
    parked: Mask  # (worlds, nodes)
    distances: Array  # (worlds, drones, nodes): steps to the drone's goal, around parked drones
    queue: Array  # (nodes,): working memory, as is the crowd
    crowd: Crowd

    @staticmethod
    def empty(worlds: int, drones: int, nodes: int) -> "Traffic":
        tables = np.zeros((worlds, nodes), bool), np.zeros((worlds, drones, nodes), np.int32)
        working = np.zeros(nodes, np.int32), Crowd.empty(drones, nodes)
        return Traffic(
            np.zeros(worlds, WORLD), np.zeros((worlds, drones), DRONE), *tables, *working
        )


@inlined
def gap(one: Any, other: Any) -> float:
    return math.sqrt((one["x"] - other["x"]) ** 2 + (one["y"] - other["y"]) ** 2)


@inlined
def too_near(east: float, north: float, least: float) -> bool:
    # The slow, exactly rounded length decides only the close calls.
    return east * east + north * north < least * least + 0.01 and math.hypot(east, north) < least


@inlined
def _collide(atlas: Atlas, one: int, other: int) -> bool:
    points = atlas.points
    east, north = points[one]["x"] - points[other]["x"], points[one]["y"] - points[other]["y"]
    return too_near(east, north, SPEED)


@inlined
def steps_left(point: Any, distances: Array) -> int:
    return point["remaining"] + distances[point["target"]]


@inlined
def _roads(atlas: Atlas, traffic: Traffic, world: int) -> Roads:
    return Roads(atlas.arcs, atlas.first_arc[traffic.worlds[world]["map"]], traffic.queue)


@inlined
def _outlook(atlas: Atlas, traffic: Traffic, world: int, index: int) -> int:
    drone, state = traffic.drones[world, index], traffic.worlds[world]
    if drone["arrival"]:
        return drone["arrival"]
    left = steps_left(atlas.points[drone["point"]], traffic.distances[world, index])
    return HORIZON if state["collided"] else min(state["step"] + left, HORIZON)


@kernel
def draw_problems(
    atlas: Atlas,
    mask: Mask,
    streams: Seeds,
    traffic: Traffic,
    fewest: int,
    room: Array,
    nodes: Array,
) -> None:
    """A map, starts and goals. They are all different nodes, as far as the map has enough.

    Unless `fewest` is all of them, the number of drones is drawn too, up to that map's `room`.
    """
    for world in range(len(mask)):
        if not mask[world]:
            continue
        state = traffic.worlds[world]
        state["map"] = chosen = int(draw(streams, world, 0, len(atlas.mainland)))
        size = 0
        for node in atlas.mainland[chosen]:
            if node >= 0:
                other = int(draw(streams, world, 0, size + 1))
                nodes[size] = nodes[other]
                nodes[other] = node
                size += 1
        count = traffic.drones.shape[1]
        if fewest < count:
            most = min(count, room[chosen])
            count = int(draw(streams, world, min(max(fewest, most // 2), most), most + 1))
        state["drones"] = count
        shift = count if count < size else 1
        for index in range(count):
            traffic.drones[world, index]["point"] = atlas.first_point[chosen] + nodes[index % size]
            traffic.drones[world, index]["goal"] = nodes[(index + shift) % size]


@kernel
def begin(atlas: Atlas, mask: Mask, traffic: Traffic) -> None:
    for world in range(len(mask)):
        if not mask[world]:
            continue
        state = traffic.worlds[world]
        state["step"] = state["collided"] = state["over"] = 0
        for node in range(traffic.parked.shape[1]):
            traffic.parked[world, node] = False
        for drone in traffic.drones[world]:
            drone["arrival"] = drone["waited"] = drone["struck"] = 0
        roads, parked = _roads(atlas, traffic, world), traffic.parked[world]
        for index in range(state["drones"]):
            goal = traffic.drones[world, index]["goal"]
            fill_distances(roads, goal, parked, traffic.distances[world, index])
            traffic.drones[world, index]["outlook"] = _outlook(atlas, traffic, world, index)


@inlined
def _destination(atlas: Atlas, map_index: int, drone: Any, action: int) -> int:
    here = atlas.points[drone["point"]]
    if here["remaining"]:
        return here["next"] if action == here["target"] else drone["point"]
    if not drone["arrival"]:
        for arc in exits_of(atlas, map_index, here["target"]):
            if arc["target"] == action:
                return arc["entry"]
    return drone["point"]


@inlined
def _shield(atlas: Atlas, drones: Array, crowd: Crowd, wanted: Array) -> None:
    """Hold back each move that would collide, or enter an edge against its traffic."""
    points = atlas.points
    for index in range(len(drones)):
        now, then = points[drones[index]["point"]], points[wanted[index]]
        if then["remaining"] and not now["remaining"]:
            others = crowd.bound_for[then["source"]] | crowd.bound_for[then["target"]]
            while others:
                other, others = first_of(others)
                theirs = points[wanted[other] if other < index else drones[other]["point"]]
                if theirs["source"] == then["target"] and theirs["target"] == then["source"]:
                    wanted[index] = drones[index]["point"]
    changed = True
    while changed:
        changed = False
        for one in range(len(drones)):
            others = crowd.near[one] & ~(-1 << one)
            while others:
                other, others = first_of(others)
                if _collide(atlas, wanted[one], wanted[other]):
                    stop = drones[one]["point"]
                    held = other if _collide(atlas, stop, wanted[other]) else one
                    changed |= wanted[held] != drones[held]["point"]
                    wanted[held] = drones[held]["point"]


@kernel
def _propose(
    atlas: Atlas, traffic: Traffic, world: int, actions: Array, shield: bool, wanted: Array
) -> None:
    """Fill `wanted` with each drone's next point, and the crowd's `near`."""
    state = traffic.worlds[world]
    drones = traffic.drones[world, : state["drones"]]
    for index in range(len(drones)):
        wanted[index] = _destination(atlas, state["map"], drones[index], actions[index])
    gather(atlas, drones, _REACH, traffic.crowd)
    if shield:
        _shield(atlas, drones, traffic.crowd, wanted)
    disperse(atlas, drones, _REACH, traffic.crowd)


@kernel
def hold_back(atlas: Atlas, traffic: Traffic, actions: Array, wanted: Array) -> None:
    """Turn into waits those of `actions` that the shield would stop."""
    for world in range(len(actions)):
        _propose(atlas, traffic, world, actions[world], True, wanted)
        for index in range(traffic.worlds[world]["drones"]):
            if wanted[index] == traffic.drones[world, index]["point"]:
                actions[world, index] = atlas.points[wanted[index]]["source"]


@inlined
def _park(atlas: Atlas, traffic: Traffic, world: int, node: int) -> None:
    roads, parked = _roads(atlas, traffic, world), traffic.parked[world]
    parked[node] = True
    for index in range(traffic.worlds[world]["drones"]):
        if not traffic.drones[world, index]["arrival"]:
            avoid(roads, node, parked, traffic.distances[world, index])


@inlined
def _move(atlas: Atlas, traffic: Traffic, world: int, wanted: Array, terms: Floats) -> None:
    state = traffic.worlds[world]
    for index in range(state["drones"]):
        drone, there = traffic.drones[world, index], atlas.points[wanted[index]]
        if drone["arrival"]:
            continue
        moved = wanted[index] != drone["point"]
        drone["point"], drone["waited"] = wanted[index], 0 if moved else drone["waited"] + 1
        if there["target"] == drone["goal"] and not there["remaining"]:
            drone["arrival"] = state["step"]
            _park(atlas, traffic, world, drone["goal"])
        terms[index, ARRIVAL if drone["arrival"] else MOVE if moved else WAIT] = 1


@kernel
def play(
    atlas: Atlas,
    traffic: Traffic,
    actions: Array,  # (worlds, drones) node ids
    shield: bool,
    wanted: Array,  # (drones,) working memory
    terms: Floats,  # (worlds, drones, TERMS), zero on entry
) -> None:
    for world in range(len(actions)):
        state = traffic.worlds[world]
        if state["over"]:
            continue
        drones = traffic.drones[world, : state["drones"]]
        state["step"] += 1
        _propose(atlas, traffic, world, actions[world], shield, wanted)
        for one in range(len(drones)):
            others = traffic.crowd.near[one] & ~(-1 << one)
            while others:
                other, others = first_of(others)
                if _collide(atlas, wanted[one], wanted[other]):
                    state["collided"] = drones[one]["struck"] = drones[other]["struck"] = 1
        if not state["collided"]:  # which discards the step
            _move(atlas, traffic, world, wanted, terms[world])
        flying = False
        for index in range(len(drones)):
            outlook = _outlook(atlas, traffic, world, index)
            terms[world, index, COLLISION] = state["collided"]
            terms[world, index, DELAY] = outlook - drones[index]["outlook"]
            drones[index]["outlook"] = outlook
            flying |= drones[index]["arrival"] == 0
        state["over"] = state["collided"] > 0 or state["step"] == HORIZON or not flying
