"""From rows of routing's `graph` view to the graph over which messages pass.

A drone has *options*: to wait, or to leave its next node by one of the exits. An option has a
*stop* at each node on its shortest way to the goal. Stops of two drones *meet* where they share a
node, and a drone is *near* the options of those within a few steps of it. Nothing here looks at
what a drone will do: times are those of flying alone.

With *deadlines*, the edge on which a drone flies to its goal is closed, as it is for good. Options
and stops then also know how long the trip is if each goal closes as soon as its drone can park.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.angles import clipped
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.routing.distances import FAR
from kspfly.tasks.routing.maps import SPEED
from kspfly.tasks.routing.rules import HORIZON
from kspfly_agents.algorithms.mpnn.workspace import (
    DRONE_SIZE,
    EDGE_SIZE,
    GOAL,
    HEAD_SIZE,
    NODE_SIZE,
    REMAINING,
    SOURCE,
    TARGET,
    Workspace,
    X,
    Y,
    earliest_arrival,
    fill_field,
    read_arcs,
    set_deadlines,
)

DRONE_INPUTS, OPTION_INPUTS, STOP_INPUTS, MEETING_INPUTS, NEAR_INPUTS = 7, 14, 14, 20, 13
DEADLINE_INPUTS = 2  # the last of an option's, and of a stop's
MOST_STOPS = 10
LIKELY_DETOUR = 12  # steps; an option that is longer by more concerns only its own drone
NEAR = 3.2 * SPEED

DRONE, ACTION, ONWARD = range(3)  # columns of `Graph.option_links`
OPTION, BEFORE, AFTER = range(3)  # of `Graph.stop_links`


class Graph(NamedTuple):
    """Of a batch of worlds. Inputs are float32 rows, and links are indices of rows."""

    drones: Any  # (worlds * drones, DRONE_INPUTS)
    options: Any
    option_links: Any  # its drone; the action; the node after the next one, or -1
    stops: Any
    stop_links: Any  # its option; the stops before and after it, or itself
    meetings: Any
    meeting_links: Any  # from a stop, to a stop
    nearness: Any
    near_links: Any  # from a drone, to an option


def sizes_of(row: Floats) -> tuple[int, int, int]:
    """The nodes, edges and drones that a row has room for."""
    nodes, edges, drones = (int(size) for size in np.resize(row, HEAD_SIZE)[2:])
    if (
        min(nodes, edges, drones) < 1
        or len(row) != HEAD_SIZE + nodes * NODE_SIZE + edges * EDGE_SIZE + drones * DRONE_SIZE
    ):
        raise InputError(
            "This policy reads routing's graph view, which these observations are not. Make the "
            "environment with **policy.task_settings."
        )
    return nodes, edges, drones


def graph_of(rows: Floats, deadlines: bool) -> Graph:
    """`rows` is (worlds, observation) float32."""
    nodes, edges, drones = sizes_of(rows[0])
    _check(rows, nodes, edges, drones)
    room = 16 * drones * len(rows) + 256
    while True:
        graph = Graph(
            np.zeros((len(rows) * drones, DRONE_INPUTS), np.float32),
            *_lists(room // 2, OPTION_INPUTS, 3),
            *_lists(room, STOP_INPUTS, 3),
            *_lists(4 * room, MEETING_INPUTS, 2),
            *_lists(room // 2, NEAR_INPUTS, 2),
        )
        work = Workspace.empty(nodes, edges, room, deadlines)
        if _build(rows, nodes, edges, graph, work):
            counts = work.counts.repeat(2)
            return Graph(
                graph.drones, *(part[:n] for part, n in zip(graph[1:], counts, strict=True))
            )
        room *= 4


def _lists(room: int, inputs: int, links: int) -> tuple[Array, Array]:
    return np.empty((room, inputs), np.float32), np.empty((room, links), np.int64)


def _check(rows: Floats, nodes: int, edges: int, drones: int) -> None:
    """Compiled code checks no bounds."""
    ways = rows[:, HEAD_SIZE + nodes * NODE_SIZE : -drones * DRONE_SIZE].reshape(-1, EDGE_SIZE)
    fleet = rows[:, -drones * DRONE_SIZE :].reshape(-1, DRONE_SIZE)
    fleet = fleet[fleet[:, GOAL] >= 0]
    named = np.concatenate([ways[:, :2].ravel(), fleet[:, [SOURCE, TARGET, GOAL]].ravel()])
    steps = np.concatenate([ways[:, 2], fleet[:, REMAINING], rows[:, 1]])
    fits = (rows[:, 2:HEAD_SIZE] == (nodes, edges, drones)).all() and rows[:, 0].min() >= 0
    fits = fits and rows[:, 0].max() < drones and 0 <= named.min() <= named.max() < nodes
    if not (fits and 0 <= steps.min() <= steps.max() < FAR):
        raise InputError(
            "These observations name nodes or drones that they lack. Pass them on unchanged."
        )


@inlined
def _soft(steps: float, half: float) -> float:
    return steps / (abs(steps) + half)


@inlined
def _add_option(
    graph: Graph,
    work: Workspace,
    drone: int,
    action: int,
    onward: int,
    own: Floats,
    towards: Floats,
) -> int:
    option = work.counts[0]
    work.counts[0] += 1
    links = graph.option_links[option]
    links[DRONE], links[ACTION], links[ONWARD] = drone, action, onward
    for column in range(OPTION_INPUTS):
        graph.options[option, column] = 0
    east, north = towards[X] - own[X], towards[Y] - own[Y]
    share = min(SPEED / (math.sqrt(east * east + north * north) + 1e-9), 1.0)
    work.ahead[option, 0], work.ahead[option, 1] = own[X] + share * east, own[Y] + share * north
    return option


@inlined
def _add_stops(
    graph: Graph,
    work: Workspace,
    option: int,
    own: Floats,
    way: int,
    field: int,
    slack: int,
    likely: bool,
) -> None:
    """From the drone's next node, by the arc `way`, and on down the field. -1 is no arc."""
    goal, node, time = int(own[GOAL]), int(own[TARGET]), int(own[REMAINING])
    came_from, came_in, first = int(own[SOURCE]) if time else -1, time, work.counts[1]
    for rank in range(MOST_STOPS):
        index = work.counts[1]
        work.counts[1] += 1
        stop, row, links = work.stops[index], graph.stops[index], graph.stop_links[index]
        links[OPTION], links[BEFORE], links[AFTER] = option, max(index - 1, first), index
        graph.stop_links[links[BEFORE], AFTER] = index
        stop["drone"], stop["node"], stop["time"] = graph.option_links[option, DRONE], node, time
        stop["came_from"], stop["came_in"], stop["committed"] = came_from, came_in, rank == 0
        stop["goes_to"] = work.arcs[way]["target"] if way >= 0 else -2
        stop["goes_in"] = work.arcs[way]["steps"] if way >= 0 else 0
        stop["is_goal"], stop["slack"], stop["bypass"] = node == goal, slack, 0
        raced = 0
        if work.claimed[node]:  # how much longer the trip is if the owner parks here first
            if work.bypasses[0, node] < 0:
                fill_field(work, 3, goal, work.parked, node)
                start = int(own[TARGET])
                work.bypasses[0, node] = work.fields[3, start] - work.fields[0, start]
                arrival = earliest_arrival(work, start, int(own[REMAINING]), goal, node)
                work.bypasses[1, node] = arrival - own[REMAINING] - work.fields[0, start]
            stop["bypass"], raced = work.bypasses[0, node], work.bypasses[1, node]
        row[12], row[13] = _soft(raced, 20), raced > slack
        if likely or rank == 0:
            stop["earlier"], work.last_stops[node] = work.last_stops[node], index
        free = 0
        for arc in work.arcs[work.first_arc[node] : work.first_arc[node + 1]]:
            free += not work.parked[arc["target"]]
        row[0], row[1], row[2], row[3] = time / HORIZON, _soft(time, 4), rank == 0, rank == 1
        row[4], row[5], row[6] = node == goal, work.claimed[node], _soft(stop["bypass"], 20)
        row[7], row[8], row[9] = stop["bypass"] > slack, free / 3, free > 2
        row[10], row[11] = _soft(came_in, 10), _soft(stop["goes_in"], 10)
        if way < 0:
            return
        came_from, came_in, node = node, stop["goes_in"], stop["goes_to"]
        time, way = time + came_in, -1
        for arc in range(work.first_arc[node], work.first_arc[node + 1] if node != goal else 0):
            through = work.arcs[arc]["steps"] + work.fields[field, work.arcs[arc]["target"]]
            if through == work.fields[field, node]:
                way = arc


@inlined
def _add_drone(
    graph: Graph, work: Workspace, drone: int, own: Floats, places: Floats, left: int
) -> None:
    """`left` is the steps that the episode still has."""
    goal, node, remaining = int(own[GOAL]), int(own[TARGET]), int(own[REMAINING])
    work.claimed[goal] = False
    for each in range(len(work.parked)):
        work.bypasses[0, each] = -1
    fill_field(work, 0, goal, work.parked, goal)
    fill_field(work, 1, goal, work.parked, node)  # never coming back
    fill_field(work, 2, goal, work.claimed, node)  # nor passing anyone's goal
    best = remaining + work.fields[0, node]
    row = graph.drones[drone]
    row[1], row[2], row[3] = remaining == 0, _soft(remaining, 3), min(best / HORIZON, 1)
    row[4], row[5], row[6] = clipped((left - best) / 50, -0.2, 2), best > left, left / HORIZON
    graph.options[_add_option(graph, work, drone, int(own[SOURCE]), -1, own, own), 0] = 1
    ways = range(work.first_arc[node], work.first_arc[node + 1])
    for way in range(-1, 0) if node == goal else ways:
        onward, field, total, direct, safe = node, 0, best, best, best
        if way >= 0:
            onward, steps = work.arcs[way]["target"], remaining + work.arcs[way]["steps"]
            total, direct = steps + work.fields[0, onward], steps + work.fields[1, onward]
            safe, field = steps + work.fields[2, onward], 1 if direct <= left else 0
        length = direct if field else total
        # Far from its node, a drone's long shots are not yet worth a thought.
        if remaining > 3 and length > best + 3 * LIKELY_DETOUR and total > best:
            continue
        action = node if remaining else onward
        option = _add_option(graph, work, drone, action, onward, own, places[NODE_SIZE * action :])
        row = graph.options[option]
        row[1], row[2] = _soft(min(total, FAR) - min(best, FAR), 10), total == best
        row[3], row[4] = _soft(direct - best, 20), _soft(safe - best, 20)
        row[5], row[6], row[7], row[8] = total > left, direct > left, safe > left, way < 0
        row[9], row[10] = work.parked[onward], remaining > 0 and onward == own[SOURCE]
        row[11] = clipped((left - length) / 50, -0.2, 2)
        raced = earliest_arrival(work, onward, steps, goal, node) if way >= 0 else best
        row[12], row[13] = _soft(raced - best, 10), raced > left
        likely = length <= best + LIKELY_DETOUR
        _add_stops(graph, work, option, own, way, field, left - length, likely)
    work.claimed[goal] = True


@inlined
def _put_meeting(row: Floats, mine: Any, theirs: Any) -> None:
    later = theirs["time"] - mine["time"]
    against_in, against_out = (
        theirs["goes_to"] == mine["came_from"],
        theirs["came_from"] == mine["goes_to"],
    )
    row[0], row[1], row[2] = _soft(later, 2), _soft(later, 15), max(1 - abs(later) / 4, 0)
    row[3], row[4] = against_in, against_in and -2 * theirs["goes_in"] <= later <= 1
    row[5], row[6] = against_out, against_out and -1 <= later <= 2 * mine["goes_in"]
    row[7] = theirs["came_from"] == mine["came_from"]
    row[8] = theirs["goes_to"] == mine["goes_to"]
    row[9], row[10], row[11] = theirs["committed"], theirs["is_goal"], mine["is_goal"]
    # Where one parks, the other must be past: how long that takes, and whether there is time.
    row[12] = _soft(max(later + 2, 0), 20) if mine["is_goal"] else 0
    row[13] = _soft(max(2 - later, 0), 20) if theirs["is_goal"] else 0
    row[14] = _soft(min(theirs["bypass"], theirs["slack"]) - later, 10) if mine["is_goal"] else 0
    row[15] = _soft(min(mine["bypass"], mine["slack"]) + later, 10) if theirs["is_goal"] else 0
    row[16], row[17] = theirs["slack"] < 0, theirs["drone"] < mine["drone"]
    row[18], row[19] = against_out and theirs["committed"], later == 0


@inlined
def _add_meetings(graph: Graph, work: Workspace, first: int) -> bool:
    for one in range(first, work.counts[1]):
        mine = work.stops[one]
        window, earlier = (
            2 * max(mine["came_in"], mine["goes_in"]) + 8,
            work.last_stops[mine["node"]],
        )
        while earlier >= 0:
            other, theirs = earlier, work.stops[earlier]
            earlier, parks = theirs["earlier"], mine["is_goal"] or theirs["is_goal"]
            timely = parks or abs(theirs["time"] - mine["time"]) <= window
            if timely and theirs["drone"] != mine["drone"]:
                index = work.counts[2]
                if index == len(graph.meetings):
                    return False
                work.counts[2] += 1
                graph.meeting_links[index, 0], graph.meeting_links[index, 1] = other, one
                _put_meeting(graph.meetings[index], mine, theirs)
    return True


@inlined
def _apart(one: Floats, other: Floats) -> float:
    return math.sqrt((one[X] - other[X]) ** 2 + (one[Y] - other[Y]) ** 2)


@inlined
def _add_nearness(graph: Graph, work: Workspace, fleet: Floats, base: int, first: int) -> bool:
    for option in range(first, work.counts[0]):
        drone, ahead = graph.option_links[option, DRONE], work.ahead[option]
        own = fleet[(drone - base) * DRONE_SIZE :]
        for other in range(base, base + len(fleet) // DRONE_SIZE):
            theirs = fleet[(other - base) * DRONE_SIZE :]
            if other == drone or theirs[GOAL] < 0 or _apart(own, theirs) > NEAR:
                continue
            standing = likely = worst = _apart(ahead, theirs)
            for move in range(first, work.counts[0]):
                if graph.option_links[move, DRONE] == other and not graph.options[move, 0]:
                    worst = min(worst, _apart(ahead, work.ahead[move]))
                    if graph.options[move, 2]:
                        likely = _apart(ahead, work.ahead[move])
            index = work.counts[3]
            if index == len(graph.nearness):
                return False
            work.counts[3] += 1
            graph.near_links[index, 0], graph.near_links[index, 1] = other, option
            row = graph.nearness[index]
            for rank, distance in enumerate((standing, likely, worst)):
                row[2 * rank], row[2 * rank + 1] = distance < SPEED + 0.05, distance / NEAR
            row[6], row[7] = _apart(own, theirs) / NEAR, other < drone
            row[8], row[9] = own[TARGET] == theirs[TARGET], own[TARGET] == theirs[SOURCE]
            row[10], row[11] = own[SOURCE] == theirs[TARGET], own[SOURCE] == theirs[SOURCE]
            row[12] = _soft(theirs[REMAINING] - own[REMAINING], 1)
    return True


@kernel
def _build(rows: Floats, nodes: int, edges: int, graph: Graph, work: Workspace) -> bool:
    """False if the lists lack room."""
    ways, start = HEAD_SIZE + nodes * NODE_SIZE, HEAD_SIZE + nodes * NODE_SIZE + edges * EDGE_SIZE
    for world in range(len(rows)):
        row = rows[world]
        fleet, first_option, first_stop = row[start:], work.counts[0], work.counts[1]
        count = len(fleet) // DRONE_SIZE
        read_arcs(row[ways:start], fleet, work)
        for node in range(nodes):
            work.parked[node] = work.claimed[node] = False
            work.last_stops[node] = -1
        for index in range(count):
            own = fleet[index * DRONE_SIZE :]
            if own[GOAL] >= 0:
                work.claimed[int(own[GOAL])] = True
                if int(own[GOAL]) == int(own[TARGET]) and own[REMAINING] < 1:
                    work.parked[int(own[GOAL])] = True
                    graph.drones[world * count + index, 0] = 1
        set_deadlines(fleet, work)
        for index in range(count):
            own, drone = fleet[index * DRONE_SIZE :], world * count + index
            if own[GOAL] < 0 or graph.drones[drone, 0]:
                continue
            most = work.first_arc[int(own[TARGET]) + 1] - work.first_arc[int(own[TARGET])] + 2
            options, stops = work.counts[0] + most, work.counts[1] + most * MOST_STOPS
            if options > len(graph.options) or stops > len(graph.stops):
                return False
            _add_drone(graph, work, drone, own, row[HEAD_SIZE:], HORIZON - int(row[1]))
        if not (
            _add_meetings(graph, work, first_stop)
            and _add_nearness(graph, work, fleet, world * count, first_option)
        ):
            return False
    return True
