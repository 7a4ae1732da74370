"""The scripted baseline: a prioritised planner in space and time.

Drones are routed one after another, each around those before it. Many orders are tried, and then
small groups are routed anew. Everyone standing still is the plan to beat, so there is always one
without a collision, however little work is allowed.
"""

from typing import NamedTuple

import numpy as np

from kspfly.numerics.arrays import Array, Seeds
from kspfly.numerics.compiler import inlined, kernel
from kspfly.numerics.randomness import draw
from kspfly.tasks.routing.atlas import Atlas, exits_of
from kspfly.tasks.routing.maps import SPEED
from kspfly.tasks.routing.rules import HORIZON, Traffic
from kspfly.tasks.routing.search import WORK, Timetable, clear, route, toggle

_LARGEST_GROUP = 5
_STRANGERS = 0.15  # the chance that a drone joins a group though it is in no member's way
_GROUPS_PER_STEP_LOST = 6  # tried in mending a plan
_TIMES = HORIZON + 1


class Effort(NamedTuple):
    orders: int
    groups: int
    work: int  # points searched for one plan, after which no more orders or groups are tried
    clearance: float
    early_waits: float  # the chance that a route spends its spare time first, and not last


BEST = Effort(200, 1600, 4_000_000, SPEED, 0.3)
# A pupil needs one answer for one situation, and cannot see the rounding that decides close calls.
TEACHING = Effort(12, 150, 400_000, SPEED + 0.05, 0.0)


class _Desk(NamedTuple):
    plans: Array  # (worlds, drones, _TIMES) points; -1 forgets a plan
    costs: Array  # (worlds, drones) in those plans
    table: Timetable
    trial: Array  # (drones, _TIMES) points
    trial_costs: Array  # (drones,)
    order: Array  # (drones,): those that still fly
    # (2, drones) sets of nodes, each as the bit of its number modulo 63: on a drone's shortest
    # way, and in its plan
    nodes: Array


class Planner:
    def __init__(self, atlas: Atlas, traffic: Traffic, effort: Effort) -> None:
        self._about = atlas, traffic, effort
        worlds, drones = traffic.drones.shape
        self.plans = np.full((worlds, drones, _TIMES), -1, np.int32)
        self.costs = np.zeros((worlds, drones), np.int32)
        self._desk = _Desk(
            self.plans,
            self.costs,
            Timetable.empty(atlas, effort.clearance),
            trial=np.zeros((drones, _TIMES), np.int32),
            trial_costs=np.zeros(drones, np.int32),
            order=np.zeros(drones, np.int64),
            nodes=np.zeros((2, drones), np.int64),
        )

    def advice(self, streams: Seeds) -> Array:
        """(worlds, drones, 2): the action, and the node for which it will leave the next node.

        Where drones have strayed from a plan, it is mended.
        """
        advice = np.zeros((*self.plans.shape[:2], 2), np.int64)
        _advise(*self._about, streams, self._desk, advice)
        return advice


@inlined
def _shuffle(drones: Array, streams: Seeds, world: int) -> None:
    for rank in range(len(drones)):
        other = int(draw(streams, world, 0, rank + 1))
        drones[rank], drones[other] = drones[other], drones[rank]


@inlined
def _nodes_of(atlas: Atlas, path: Array) -> int:
    nodes = 0
    for point in path:
        nodes |= 1 << atlas.points[point]["target"] % 63
    return nodes


@inlined
def _nodes_wanted(atlas: Atlas, traffic: Traffic, world: int, index: int) -> int:
    node = atlas.points[traffic.drones[world, index]["point"]]["target"]
    distances, nodes, last = traffic.distances[world, index], 0, -1
    while node != last:
        nodes, last = nodes | 1 << node % 63, node
        for arc in exits_of(atlas, traffic.worlds[world]["map"], last):
            if arc["steps"] + distances[arc["target"]] == distances[last]:
                node = arc["target"]
    return nodes


@kernel
def _reroute(
    atlas: Atlas,
    traffic: Traffic,
    world: int,
    group: Array,
    spare: int,
    effort: Effort,
    streams: Seeds,
    desk: _Desk,
) -> bool:
    """Route and book `group` in its order, if that can be done with `spare` steps of delay."""
    state, drones = traffic.worlds[world], traffic.drones[world]
    base, now = atlas.first_point[state["map"]], state["step"]
    for rank, index in enumerate(group):
        patient, least = draw(streams, world, 0, 1) < effort.early_waits, drones[index]["outlook"]
        most, path = min(least + spare, HORIZON), desk.trial[index]
        cost = route(atlas, traffic, world, index, most, patient, desk.table, path)
        if not cost:
            for booked in group[:rank]:
                toggle(desk.table, desk.trial[booked], base, now)
            return False
        toggle(desk.table, path, base, now)
        desk.trial_costs[index], spare = cost, spare - (cost - least)
    for index in group:
        desk.costs[world, index] = desk.trial_costs[index]
        desk.nodes[1, index] = _nodes_of(atlas, desk.trial[index, now:])
        for time in range(now, _TIMES):
            desk.plans[world, index, time] = desk.trial[index, time]
    return True


@inlined
def _delay(traffic: Traffic, world: int, group: Array, desk: _Desk) -> int:
    delay = 0
    for index in group:
        delay += desk.costs[world, index] - traffic.drones[world, index]["outlook"]
    return delay


@inlined
def _pick_group(traffic: Traffic, world: int, flying: Array, streams: Seeds, desk: _Desk) -> int:
    """Bring a delayed drone and some that are in its way to the front, and say how many."""
    size, count, wanted = int(draw(streams, world, 2, _LARGEST_GROUP + 1)), 0, 0
    for rank in range(2 * len(flying)):
        place = rank % len(flying)
        index = flying[place]
        if place < count or count == size:
            continue
        if count:
            joins = desk.nodes[1, index] & wanted or draw(streams, world, 0, 1) < _STRANGERS
        else:
            joins = desk.costs[world, index] > traffic.drones[world, index]["outlook"]
        if joins:
            flying[count], flying[place] = index, flying[count]
            count, wanted = count + 1, wanted | desk.nodes[0, index]
    if draw(streams, world, 0, 1) < 0.5:
        _shuffle(flying[:count], streams, world)
    return count


@inlined
def _plan(
    atlas: Atlas, traffic: Traffic, world: int, effort: Effort, streams: Seeds, desk: _Desk
) -> None:
    state, drones, table = traffic.worlds[world], traffic.drones[world], desk.table
    plan, costs, order = desk.plans[world], desk.costs[world], desk.order
    base, now = atlas.first_point[state["map"]], state["step"]
    points, mending = atlas.first_point[state["map"] + 1] - base, plan[0, now] >= 0
    clear(table, points)
    count = strayed = hoped = 0  # `hoped` is the delay at which there is no need to go on
    for index in range(state["drones"]):
        if drones[index]["arrival"]:
            # Its plan may have been to wait, so that others could pass.
            mending &= plan[index, now] == drones[index]["point"]
            costs[index] = drones[index]["arrival"]
        else:
            order[count], count = index, count + 1
            hoped += costs[index] - drones[index]["outlook"]
            desk.nodes[0, index] = _nodes_wanted(atlas, traffic, world, index)
        if plan[index, now] == drones[index]["point"]:
            toggle(table, plan[index], base, now)
            desk.nodes[1, index] = _nodes_of(atlas, plan[index, now:])
        elif not drones[index]["arrival"]:
            order[strayed], order[count - 1], strayed = index, order[strayed], strayed + 1
    flying, about = order[:count], (atlas, traffic, world)
    mending = mending and _reroute(*about, order[:strayed], HORIZON * count, effort, streams, desk)
    if not mending:
        clear(table, points)
        for index in range(state["drones"]):
            costs[index] = drones[index]["arrival"] or HORIZON
            for time in range(now, _TIMES):
                plan[index, time] = drones[index]["point"]
            toggle(table, plan[index], base, now)
            desk.nodes[1, index] = _nodes_of(atlas, plan[index, HORIZON:])
    orders, hoped = (0, max(hoped, 0)) if mending else (effort.orders, 0)
    for attempt in range(orders + effort.groups):
        lost = _delay(traffic, world, flying, desk) - hoped
        enough = mending and attempt >= _GROUPS_PER_STEP_LOST * lost
        if lost <= 0 or enough or table.counts[WORK] > effort.work:
            return
        _shuffle(flying, streams, world)
        # In a crowd most orders trap somebody, so the groups get most of the work.
        whole = attempt < orders and table.counts[WORK] < effort.work // 3
        group = flying[: count if whole else _pick_group(traffic, world, flying, streams, desk)]
        for index in group:
            toggle(table, plan[index], base, now)
        if not _reroute(*about, group, _delay(traffic, world, group, desk), effort, streams, desk):
            for index in group:
                toggle(table, plan[index], base, now)


@kernel
def _advise(
    atlas: Atlas, traffic: Traffic, effort: Effort, streams: Seeds, desk: _Desk, advice: Array
) -> None:
    for world in range(len(advice)):
        state, plan, drones = traffic.worlds[world], desk.plans[world], traffic.drones[world]
        now, strayed = state["step"], False
        for index in range(len(drones)):
            if index >= state["drones"] or state["over"]:
                desk.costs[world, index] = drones[index]["outlook"] * (index < state["drones"])
            else:
                strayed |= plan[index, now] != drones[index]["point"]
        if state["over"]:
            continue
        if strayed:
            _plan(atlas, traffic, world, effort, streams, desk)
        for index in range(state["drones"]):
            here, there = atlas.points[plan[index, now]], atlas.points[plan[index, now + 1]]
            waits = plan[index, now] == plan[index, now + 1]
            advice[world, index, 0] = here["source"] if waits else there["target"]
            for time in range(now, max(desk.costs[world, index], now) + 1):
                advice[world, index, 1] = atlas.points[plan[index, time]]["target"]
                if advice[world, index, 1] != here["target"]:
                    break
