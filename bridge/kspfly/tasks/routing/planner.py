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
        self._atlas, self._traffic, self._effort = atlas, traffic, effort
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
        _plan(self._atlas, self._traffic, self._effort, streams, self._desk)
        _advise(self._atlas, self._traffic, self.plans, self.costs, advice)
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
def _has_strayed(traffic: Traffic, world: int, plan: Array) -> bool:
    state, strayed = traffic.worlds[world], False
    for index in range(0 if state["over"] else state["drones"]):
        strayed |= plan[index, state["step"]] != traffic.drones[world, index]["point"]
    return strayed


@inlined
def _book_kept(atlas: Atlas, traffic: Traffic, world: int, desk: _Desk) -> tuple[int, int, bool]:
    """Book the paths that drones have kept to, and list those that fly, the strayed ones first.

    Returns how many fly, how many of those have strayed, and whether the plan can be mended.
    """
    state, plan, order = traffic.worlds[world], desk.plans[world], desk.order
    base, now = atlas.first_point[state["map"]], state["step"]
    clear(desk.table, atlas.first_point[state["map"] + 1] - base)
    count, strayed, mendable = 0, 0, plan[0, now] >= 0
    for index, drone in enumerate(traffic.drones[world, : state["drones"]]):
        if not drone["arrival"]:
            order[count], count = index, count + 1
            desk.nodes[0, index] = _nodes_wanted(atlas, traffic, world, index)
        if plan[index, now] == drone["point"]:
            toggle(desk.table, plan[index], base, now)
            desk.nodes[1, index] = _nodes_of(atlas, plan[index, now:])
        elif drone["arrival"]:
            mendable = False  # others may have been meant to pass first
        else:
            order[strayed], order[count - 1], strayed = index, order[strayed], strayed + 1
    return count, strayed, mendable


@inlined
def _stand_still(atlas: Atlas, traffic: Traffic, world: int, desk: _Desk) -> None:
    state, plan = traffic.worlds[world], desk.plans[world]
    base, now = atlas.first_point[state["map"]], state["step"]
    clear(desk.table, atlas.first_point[state["map"] + 1] - base)
    for index, drone in enumerate(traffic.drones[world, : state["drones"]]):
        desk.costs[world, index] = drone["arrival"] or HORIZON
        for time in range(now, _TIMES):
            plan[index, time] = drone["point"]
        toggle(desk.table, plan[index], base, now)
        desk.nodes[1, index] = _nodes_of(atlas, plan[index, HORIZON:])


@kernel
def _plan(atlas: Atlas, traffic: Traffic, effort: Effort, streams: Seeds, desk: _Desk) -> None:
    for world in range(len(desk.plans)):
        state, plan, table = traffic.worlds[world], desk.plans[world], desk.table
        if not _has_strayed(traffic, world, plan):
            continue
        base, now, about = atlas.first_point[state["map"]], state["step"], (atlas, traffic, world)
        count, strayed, mending = _book_kept(atlas, traffic, world, desk)
        flying = desk.order[:count]
        # A mended plan need be no better than it was.
        orders, hoped = 0, max(_delay(traffic, world, flying, desk), 0)
        mending = mending and _reroute(
            *about, flying[:strayed], HORIZON * count, effort, streams, desk
        )
        if not mending:
            orders, hoped = effort.orders, 0
            _stand_still(atlas, traffic, world, desk)
        for attempt in range(orders + effort.groups):
            lost = _delay(traffic, world, flying, desk) - hoped
            enough = mending and attempt >= _GROUPS_PER_STEP_LOST * lost
            if lost <= 0 or enough or table.counts[WORK] > effort.work:
                break
            _shuffle(flying, streams, world)
            # In a crowd most orders trap somebody, so the groups get most of the work.
            whole = attempt < orders and table.counts[WORK] < effort.work // 3
            group = flying[: count if whole else _pick_group(traffic, world, flying, streams, desk)]
            for index in group:
                toggle(table, plan[index], base, now)
            spare = _delay(traffic, world, group, desk)
            if not _reroute(*about, group, spare, effort, streams, desk):
                for index in group:
                    toggle(table, plan[index], base, now)


@kernel
def _advise(atlas: Atlas, traffic: Traffic, plans: Array, costs: Array, advice: Array) -> None:
    for world in range(len(plans)):
        state, plan = traffic.worlds[world], plans[world]
        now = state["step"]
        for index, drone in enumerate(traffic.drones[world]):
            if index >= state["drones"] or state["over"]:
                costs[world, index] = drone["outlook"] * (index < state["drones"])
                continue
            here, there = atlas.points[plan[index, now]], atlas.points[plan[index, now + 1]]
            waits = plan[index, now] == plan[index, now + 1]
            advice[world, index, 0] = here["source"] if waits else there["target"]
            for time in range(now, max(costs[world, index], now) + 1):
                advice[world, index, 1] = atlas.points[plan[index, time]]["target"]
                if advice[world, index, 1] != here["target"]:
                    break
