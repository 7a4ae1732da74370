"""The scripted baseline: a prioritised planner in space and time.

Drones are routed one after another, each by A* around those before it. Many orders are tried,
and then small groups are routed anew. Everyone standing still is the plan to beat, so there is
always one without a collision.
"""

from typing import NamedTuple

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Seeds
from kspfly.numerics.compiler import inlined, kernel
from kspfly.numerics.randomness import draw
from kspfly.tasks.routing.atlas import Atlas, exits_of
from kspfly.tasks.routing.maps import SPEED
from kspfly.tasks.routing.rules import HORIZON, Traffic, steps_left, too_near

_GROUPS_PER_ORDER = 8
_LARGEST_GROUP = 5
_NOWHERE = 1e30
_TIMES = HORIZON + 1


class Effort(NamedTuple):
    orders: int
    clearance: float
    early_waits: float  # the chance that a route spends its spare time first, and not last


BEST = Effort(200, SPEED, 0.3)
# A pupil needs one answer for one situation, and cannot see the rounding that decides close calls.
TEACHING = Effort(4, SPEED + 0.05, 0.0)


class _Desk(NamedTuple):
    """Working memory. A state is a time and a point of the map, as time * points + point."""

    seen: Array  # (states,): the number of the search that last reached it
    parent: Array  # (states,)
    below: Array  # (states,): the next in its stack
    stacks: Array  # (_TIMES + 1,): the top state, for each estimate of the arrival
    searches: Array  # (1,)
    places: Floats  # (_TIMES, drones, 2) of the drones that have a route
    trial: Array  # (drones, _TIMES) points
    costs: Array  # (2, drones): of the plan, and of the trial
    order: Array  # (drones,)


class Planner:
    def __init__(self, atlas: Atlas, traffic: Traffic, effort: Effort) -> None:
        self._about = atlas, traffic, effort
        worlds, drones = traffic.drones.shape
        self.plans = np.full((worlds, drones, _TIMES), -1, np.int32)  # points; -1 forgets a plan
        states = _TIMES * int(np.diff(atlas.first_point).max())
        seen, parent, below = np.zeros((3, states), np.int32)
        self._desk = _Desk(
            seen,
            parent,
            below,
            stacks=np.zeros(_TIMES + 1, np.int32),
            searches=np.zeros(1, np.int32),
            places=np.zeros((_TIMES, drones, 2)),
            trial=np.zeros((drones, _TIMES), np.int32),
            costs=np.zeros((2, drones), np.int32),
            order=np.zeros(drones, np.int32),
        )

    def advice(self, streams: Seeds) -> Array:
        """(worlds, drones, 2): the action, and the node for which it will leave the next node.

        A world that has strayed from its plan gets a new one.
        """
        advice = np.zeros((*self.plans.shape[:2], 2), np.int64)
        _advise(*self._about, streams, self.plans, self._desk, advice)
        return advice


@inlined
def _is_clear(desk: _Desk, time: int, x: float, y: float, clearance: float) -> bool:
    places = desk.places[time]
    for other in range(len(places)):
        if too_near(places[other, 0] - x, places[other, 1] - y, clearance):
            return False
    return True


@inlined
def _book(atlas: Atlas, desk: _Desk, index: int, path: Array, now: int) -> None:
    for time in range(now, _TIMES):
        point = atlas.points[path[time]]
        desk.places[time, index, 0], desk.places[time, index, 1] = point["x"], point["y"]


@kernel
def _route(
    atlas: Atlas,
    traffic: Traffic,
    world: int,
    index: int,
    clearance: float,
    patient: bool,
    desk: _Desk,
) -> int:
    """Put one drone's best path into the trial, and return its cost; 0 if it is trapped."""
    state, drone = traffic.worlds[world], traffic.drones[world, index]
    base, now = atlas.first_point[state["map"]], state["step"]
    size, goal = atlas.first_point[state["map"] + 1] - base, base + drone["goal"]
    distances, home = traffic.distances[world, index], atlas.points[goal]
    earliest = HORIZON  # it parks for good, so only after all others have passed
    while earliest > now and _is_clear(desk, earliest, home["x"], home["y"], clearance):
        earliest -= 1
    desk.searches[0] += 1
    for estimate in range(_TIMES + 1):
        desk.stacks[estimate] = -1
    estimate, current = 0, now * size + drone["point"] - base
    while True:
        time, point = current // size, current % size + base
        if point == goal or (time == HORIZON and estimate == _TIMES):
            break
        here = atlas.points[point]
        exits = exits_of(atlas, state["map"], here["target"])
        moves = 1 if here["remaining"] else len(exits)
        # The last one stacked is tried first. A drone that cannot arrive would rather wait.
        for turn in range(moves + 1 if time < HORIZON else 0):
            move, following = moves - 1 - turn if patient or estimate == _TIMES else turn - 1, point
            if move >= 0:
                following = here["next"] if here["remaining"] else exits[move]["entry"]
            reached, there = (time + 1) * size + following - base, atlas.points[following]
            if desk.seen[reached] == desk.searches[0] or (following == goal and time < earliest):
                continue
            desk.seen[reached] = desk.searches[0]
            if _is_clear(desk, time + 1, there["x"], there["y"], clearance):
                arrival = max(time + 1 + steps_left(there, distances), earliest + 1, estimate)
                arrival = min(arrival, _TIMES)
                desk.parent[reached], desk.below[reached] = current, desk.stacks[arrival]
                desk.stacks[arrival] = reached
        while desk.stacks[estimate] < 0:
            estimate += 1
            if estimate > _TIMES:
                return 0
        current = desk.stacks[estimate]
        desk.stacks[estimate] = desk.below[current]
    for moment in range(HORIZON, now - 1, -1):
        desk.trial[index, moment] = current % size + base
        if moment <= time:
            current = desk.parent[current]
    return time


@inlined
def _try_group(
    atlas: Atlas,
    traffic: Traffic,
    world: int,
    group: Array,
    effort: Effort,
    streams: Seeds,
    plan: Array,
    desk: _Desk,
) -> None:
    """Route `group` anew in its order, and keep the result unless it is worse."""
    now, spare = traffic.worlds[world]["step"], 0
    for index in group:
        spare += desk.costs[0, index] - traffic.drones[world, index]["outlook"]
        for time in range(now, _TIMES):
            desk.places[time, index, 0] = _NOWHERE
    for index in group:
        patient = draw(streams, world, 0, 1) < effort.early_waits
        cost = _route(atlas, traffic, world, index, effort.clearance, patient, desk)
        desk.costs[1, index] = cost
        spare = spare - (cost - traffic.drones[world, index]["outlook"]) if cost else -1
        if spare < 0:
            break
        _book(atlas, desk, index, desk.trial[index], now)
    for index in group:
        if spare < 0:
            _book(atlas, desk, index, plan[index], now)
            continue
        desk.costs[0, index] = desk.costs[1, index]
        for time in range(now, _TIMES):
            plan[index, time] = desk.trial[index, time]


@inlined
def _make_plan(
    atlas: Atlas,
    traffic: Traffic,
    world: int,
    effort: Effort,
    streams: Seeds,
    plan: Array,
    desk: _Desk,
) -> None:
    state, drones, flying = traffic.worlds[world], traffic.drones[world], 0
    for index in range(len(drones)):
        desk.costs[0, index] = HORIZON
        for time in range(_TIMES):
            plan[index, time], desk.places[time, index, 0] = drones[index]["point"], _NOWHERE
        if index < state["drones"]:
            _book(atlas, desk, index, plan[index], state["step"])
            if not drones[index]["arrival"]:
                desk.order[flying] = index
                flying += 1
    for attempt in range(effort.orders * (1 + _GROUPS_PER_ORDER)):
        delay = 0
        for rank in range(flying):
            delay += desk.costs[0, desk.order[rank]] - drones[desk.order[rank]]["outlook"]
            other = int(draw(streams, world, 0, rank + 1))
            desk.order[rank], desk.order[other] = desk.order[other], desk.order[rank]
        if not delay:
            return
        count = (
            flying if attempt < effort.orders else int(draw(streams, world, 2, _LARGEST_GROUP + 1))
        )
        _try_group(
            atlas, traffic, world, desk.order[: min(count, flying)], effort, streams, plan, desk
        )


@kernel
def _advise(
    atlas: Atlas,
    traffic: Traffic,
    effort: Effort,
    streams: Seeds,
    plans: Array,
    desk: _Desk,
    advice: Array,
) -> None:
    for world in range(len(plans)):
        state, plan = traffic.worlds[world], plans[world]
        if state["over"]:
            continue
        now, strayed = state["step"], False
        for index in range(state["drones"]):
            strayed |= plan[index, now] != traffic.drones[world, index]["point"]
        if strayed:
            _make_plan(atlas, traffic, world, effort, streams, plan, desk)
        for index in range(state["drones"]):
            here, there = atlas.points[plan[index, now]], atlas.points[plan[index, now + 1]]
            waits = plan[index, now] == plan[index, now + 1]
            advice[world, index, 0] = here["source"] if waits else there["target"]
            for time in range(now, _TIMES):
                advice[world, index, 1] = atlas.points[plan[index, time]]["target"]
                if advice[world, index, 1] != here["target"]:
                    break
