"""One drone's quickest way in space and time, around the drones that have booked theirs.

It is A* over arcs. All the times at which the drone can be at a point are one set of bits, so
waiting costs the search nothing, as in safe-interval planning (Phillips and Likhachev, 2011).
"""

from typing import NamedTuple

import numpy as np

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.routing.atlas import Atlas, exits_of
from kspfly.tasks.routing.crowd import leading_zeros, trailing_zeros
from kspfly.tasks.routing.rules import HORIZON, Traffic, too_near

Times = tuple[int, int]  # bits: of the first _WORD steps, and of the rest
_WORD = 51
_EARLY, _LATE = (1 << _WORD) - 1, (1 << HORIZON + 1 - _WORD) - 1
_NEVER = HORIZON + 1
_MOST_PAIRS = 30_000_000
_SLOT = np.dtype(
    [(name, "i8") for name in ("held_early", "held_late", "early", "late", "searched")]
)
_SEARCHES, WORK, _OPEN = range(3)


class Timetable(NamedTuple):
    """Of one world at a time. Its points are counted from its map's first."""

    first_near: Array  # (the atlas's points + 1,)
    near: Array  # the points that are too near to each, itself included
    slots: Array  # (points,) _SLOT: when it is booked, and when the latest search can be there
    open_arcs: Array  # (arcs,)
    estimates: Array  # (the atlas's arcs,): of the arrival by an open arc, or 0
    counts: Array  # of searches, of WORK in points visited, and of open arcs

    @staticmethod
    def empty(atlas: Atlas, clearance: float) -> "Timetable":
        maps = np.repeat(np.arange(len(atlas.first_arc)), np.diff(atlas.first_point))
        by_x, first = np.lexsort((atlas.points["x"], maps)), np.zeros(len(maps) + 1, np.int64)
        _list_near(atlas, by_x, maps, clearance, first, np.zeros(0, np.uint32))
        if first.sum() > _MOST_PAIRS:
            raise InputError(
                "So many of this map's edges run within 5 of each other that the planner cannot "
                "list them. Scale the coordinates up, or remove edges."
            )
        first = first.cumsum()
        near = np.zeros(first[-1], np.uint32)
        _list_near(atlas, by_x, maps, clearance, np.append(0, first[:-1]), near)
        slots = np.zeros(np.diff(atlas.first_point).max(), _SLOT)
        open_arcs, estimates = np.zeros((2, len(atlas.arcs)), np.int64)
        return Timetable(first, near, slots, open_arcs, estimates, np.zeros(3, np.int64))


@kernel
def _list_near(
    atlas: Atlas, by_x: Array, maps: Array, clearance: float, ends: Array, near: Array
) -> None:
    """Each point's list grows at `ends[point + 1]`. With no room in `near`, it only counts."""
    for rank in range(len(by_x)):
        point, base = by_x[rank], atlas.first_point[maps[by_x[rank]]]
        for other in by_x[rank : atlas.first_point[maps[point] + 1]]:
            east = atlas.points[other]["x"] - atlas.points[point]["x"]
            if east > clearance:
                break
            if too_near(east, atlas.points[other]["y"] - atlas.points[point]["y"], clearance):
                for one, two in ((point, other), (other, point)):
                    if len(near):
                        near[ends[one + 1]] = two - base
                    ends[one + 1] += 1
                    if one == two:
                        break


@inlined
def _only(time: int) -> Times:
    return (1 << time, 0) if time < _WORD else (0, 1 << time - _WORD)


@inlined
def _first(early: int, late: int) -> int:
    return trailing_zeros(early) if early else min(_WORD + trailing_zeros(late), _NEVER)


@inlined
def _a_step_later(early: int, late: int) -> Times:
    return early << 1 & _EARLY, (late << 1 | early >> _WORD - 1) & _LATE


@inlined
def _staying(early: int, late: int, free: Times) -> Times:
    """The times that are free, each with those that follow it while the point stays free."""
    early &= free[0]
    early |= (free[0] + early ^ free[0]) & free[0]  # the carry runs through the free bits
    late = (late | early >> _WORD - 1) & free[1]
    return early, late | (free[1] + late ^ free[1]) & free[1]


@inlined
def _free(table: Timetable, point: int) -> Times:
    early = late = 0
    for other in table.near[table.first_near[point] : table.first_near[point + 1]]:
        early, late = (
            early | table.slots[other]["held_early"],
            late | table.slots[other]["held_late"],
        )
    return ~early & _EARLY, ~late & _LATE


@inlined
def _reached(table: Timetable, place: int) -> Times:
    slot = table.slots[place]
    return (slot["early"], slot["late"]) if slot["searched"] == table.counts[_SEARCHES] else (0, 0)


@inlined
def clear(table: Timetable, points: int) -> None:
    for slot in table.slots[:points]:
        slot["held_early"] = slot["held_late"] = 0
    table.counts[WORK] = 0


@kernel
def toggle(table: Timetable, path: Array, base: int, now: int) -> None:
    """Book a path, or cancel it. No two drones are ever at one point."""
    for time in range(now, _WORD):
        table.slots[path[time] - base]["held_early"] ^= 1 << time
    for time in range(max(now, _WORD), _NEVER):
        table.slots[path[time] - base]["held_late"] ^= 1 << time - _WORD
    table.counts[WORK] += 8


@kernel
def route(
    atlas: Atlas,
    traffic: Traffic,
    world: int,
    index: int,
    most: int,
    patient: bool,
    table: Timetable,
    path: Array,
) -> int:
    """Fill one drone's `path`, and return its cost; 0 if it has none that costs at `most` so much.

    One that cannot arrive keeps out of the way. A `patient` one waits early rather than late.
    """
    state, drone, counts = traffic.worlds[world], traffic.drones[world, index], table.counts
    base, now, distances = atlas.first_point[state["map"]], state["step"], traffic.distances[world]
    goal, point = base + drone["goal"], int(drone["point"])
    # It parks for good, so only after all others have passed.
    free = _free(table, goal)
    busy_early, busy_late = ~free[0] & _EARLY, ~free[1] & _LATE
    earliest = (
        _WORD + 64 - leading_zeros(busy_late) if busy_late else 64 - leading_zeros(busy_early)
    )
    counts[_SEARCHES] += 1
    counts[_OPEN], arrival, refuge = 0, _NEVER, -1
    early, late = _only(now)
    free = _free(table, point)
    free = free[0] | early, free[1] | late
    while True:
        while early or late:  # along one arc
            counts[WORK] += 1
            if point == goal:
                early, late = (
                    early & -1 << min(earliest, _WORD),
                    late & -1 << max(earliest - _WORD, 0),
                )
                arrival = min(arrival, _first(early, late))
                break
            slot, here, known = (
                table.slots[point - base],
                atlas.points[point],
                _reached(table, point - base),
            )
            early, late = _staying(early, late, free)
            slot["early"], slot["late"] = early | known[0], late | known[1]
            slot["searched"] = counts[_SEARCHES]
            early, late = early & ~known[0], late & ~known[1]
            if refuge < 0 and late >> HORIZON - _WORD:
                refuge = point
            if not here["remaining"]:
                _open_exits(
                    atlas,
                    state["map"],
                    here["target"],
                    _first(early, late),
                    distances[index],
                    table,
                )
                break
            point = here["next"]
            free, (early, late) = _free(table, point), _a_step_later(early, late)
        if not counts[_OPEN]:
            break
        arc, estimate = _take_best(table)
        estimate = max(estimate, earliest)
        if estimate >= min(arrival, most + 1) and (
            arrival <= most or most < HORIZON or refuge >= 0
        ):
            break
        point, known = atlas.arcs[arc]["entry"], _reached(table, atlas.arcs[arc]["source"])
        free, (early, late) = _free(table, point), _a_step_later(known[0], known[1])
    for arc in table.open_arcs[: counts[_OPEN]]:
        table.estimates[arc] = 0
    if arrival > most and (most < HORIZON or refuge < 0):
        return 0
    point, cost = goal if arrival <= most else refuge, min(arrival, HORIZON)
    for time in range(HORIZON, now - 1, -1):
        if time < cost:
            point = _before(atlas, state["map"], point, time, patient, table)
        path[time] = point
    return cost


@inlined
def _open_exits(
    atlas: Atlas, map_index: int, node: int, time: int, distances: Array, table: Timetable
) -> None:
    if time >= HORIZON:
        return
    for index in range(atlas.first_arc[map_index, node], atlas.first_arc[map_index, node + 1]):
        estimate = time + atlas.arcs[index]["steps"] + distances[atlas.arcs[index]["target"]]
        if not table.estimates[index]:
            table.open_arcs[table.counts[_OPEN]], table.estimates[index] = index, estimate
            table.counts[_OPEN] += 1
        table.estimates[index] = min(table.estimates[index], estimate)


@inlined
def _take_best(table: Timetable) -> tuple[int, int]:
    """The open arc with the soonest arrival, and that arrival. Of equals, the newest."""
    arcs, last = table.open_arcs, table.counts[_OPEN] - 1
    best = last
    for rank in range(last - 1, -1, -1):
        if table.estimates[arcs[rank]] < table.estimates[arcs[best]]:
            best = rank
    arc, estimate = arcs[best], table.estimates[arcs[best]]
    arcs[best], table.estimates[arc], table.counts[_OPEN] = arcs[last], 0, last
    return arc, estimate


@inlined
def _since(table: Timetable, place: int, time: int) -> int:
    """When the search first came to a point, if it can be there at `time`."""
    (early, late), wanted = _reached(table, place), _only(time)
    return _first(early, late) if early & wanted[0] or late & wanted[1] else _NEVER


@inlined
def _before(
    atlas: Atlas, map_index: int, point: int, time: int, patient: bool, table: Timetable
) -> int:
    """Where the drone is at `time`, to be at `point` a step later."""
    base, here = atlas.first_point[map_index], atlas.points[point]
    best, soonest = point, _since(table, point - base, time)
    if soonest < _NEVER and not patient:
        return point
    if here["remaining"]:
        behind = point - 1 if atlas.points[point - 1]["next"] == point else base + here["source"]
        return behind if _since(table, behind - base, time) < soonest else point
    for out in exits_of(atlas, map_index, here["target"]):
        for arc in exits_of(atlas, map_index, out["target"]):
            behind = arc["entry"] + arc["steps"] - 2 if arc["steps"] > 1 else base + arc["source"]
            if arc["target"] == here["target"] and _since(table, behind - base, time) < soonest:
                best, soonest = behind, _since(table, behind - base, time)
    return best
