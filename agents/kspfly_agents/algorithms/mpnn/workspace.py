"""The map as a row of the `graph` view gives it, and the distances from which inputs are made."""

from typing import NamedTuple

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined
from kspfly.tasks.routing import graph_view as view
from kspfly.tasks.routing.atlas import ARC
from kspfly.tasks.routing.distances import FAR, Roads, fill_distances

HEAD_SIZE, NODE_SIZE, EDGE_SIZE, DRONE_SIZE = (
    len(view.HEAD),
    len(view.NODE),
    len(view.EDGE),
    len(view.DRONE),
)
X, Y, SOURCE, TARGET, REMAINING, GOAL = range(DRONE_SIZE)
_STOP = np.dtype(
    [
        (name, "i4")
        for name in (
            *("drone", "node", "time", "came_from", "came_in", "goes_to", "goes_in"),
            *("committed", "is_goal", "slack", "bypass", "earlier"),
        )
    ]
)


class Workspace(NamedTuple):
    """Scratch arrays, since kernels cannot allocate."""

    counts: Array  # options, stops, meetings and nearness so far
    arcs: Array  # ARC, by source
    first_arc: Array  # (nodes + 1,)
    lengths: Array  # (edges,) steps; 0 for one that is unused or closed
    deadlines: Array  # (nodes,): when each closes, or nothing if they are left out
    queue: Array  # (nodes,) for `Roads`
    bypasses: Array  # (2, nodes): of the present drone, then with deadlines; -1 while unknown
    last_stops: Array  # (nodes,): each begins a chain, through `earlier`, of those that others meet
    parked: Mask  # (nodes,)
    claimed: Mask  # (nodes,): parked, or another drone's goal
    fields: Array  # (4, nodes) of steps to a goal
    stops: Array  # _STOP, beside `Graph.stops`
    ahead: Floats  # (options, 2): where each option is after one step

    @staticmethod
    def empty(nodes: int, edges: int, room: int, deadlines: bool) -> "Workspace":
        """`room` is for so many stops, and half as many options."""
        return Workspace(
            counts=np.zeros(4, np.int64),
            arcs=np.empty(2 * edges, ARC),
            first_arc=np.empty(nodes + 1, np.int64),
            lengths=np.empty(edges, np.int32),
            deadlines=np.empty(nodes if deadlines else 0, np.int32),
            queue=np.zeros(nodes, np.int32),
            bypasses=np.empty((2, nodes), np.int32),
            last_stops=np.empty(nodes, np.int32),
            parked=np.empty(nodes, bool),
            claimed=np.empty(nodes, bool),
            fields=np.empty((4, nodes), np.int32),
            stops=np.empty(room, _STOP),
            ahead=np.empty((room // 2, 2)),
        )


@inlined
def read_arcs(ways: Floats, fleet: Floats, work: Workspace) -> None:
    first, lengths = work.first_arc, work.lengths
    for node in range(len(first)):
        first[node] = 0
    for edge in range(len(lengths)):
        one, other, lengths[edge] = (
            ways[edge * EDGE_SIZE],
            ways[edge * EDGE_SIZE + 1],
            ways[edge * EDGE_SIZE + 2],
        )
        for at in range(0, len(fleet) if len(work.deadlines) else 0, DRONE_SIZE):
            source, target = fleet[at + SOURCE], fleet[at + TARGET]
            on_it = (source == one and target == other) or (source == other and target == one)
            if on_it and target == fleet[at + GOAL]:
                lengths[edge] = 0
        for end in range(2 if lengths[edge] else 0):
            first[int(ways[edge * EDGE_SIZE + end])] += 1
    for node in range(1, len(first)):
        first[node] += first[node - 1]
    for edge in range(len(lengths)):
        for end in range(2 if lengths[edge] else 0):
            source = int(ways[edge * EDGE_SIZE + end])
            first[source] -= 1
            arc = work.arcs[first[source]]
            arc["source"], arc["target"] = source, ways[edge * EDGE_SIZE + 1 - end]
            arc["steps"] = arc["steps_back"] = lengths[edge]


@inlined
def set_deadlines(fleet: Floats, work: Workspace) -> None:
    for node in range(len(work.deadlines)):
        work.deadlines[node] = FAR
    for at in range(0, len(fleet) if len(work.deadlines) else 0, DRONE_SIZE):
        goal = int(fleet[at + GOAL])
        if goal >= 0:
            fill_field(work, 3, goal, work.parked, goal)
            steps = fleet[at + REMAINING] + work.fields[3, int(fleet[at + TARGET])]
            work.deadlines[goal] = min(steps, FAR)


@inlined
def earliest_arrival(work: Workspace, start: int, time: int, goal: int, without: int) -> int:
    """When a drone that is at `start` at `time` can arrive, if nobody waits for it to pass."""
    if not len(work.deadlines):
        return FAR
    times, changed = work.fields[3], True
    for node in range(len(times)):
        times[node] = FAR
    times[start] = time
    while changed:
        changed = False
        for arc in work.arcs[: work.first_arc[-1]]:
            node, through = arc["source"], times[arc["source"]] + arc["steps"]
            passable = times[node] + 1 < work.deadlines[node] and node != without
            if passable and through < times[arc["target"]]:
                times[arc["target"]], changed = through, True
    return times[goal]


@inlined
def fill_field(work: Workspace, field: int, goal: int, blocked: Mask, also: int) -> None:
    """Steps to `goal` around the `blocked` nodes, and one more."""
    before, blocked[also] = blocked[also], True
    fill_distances(Roads(work.arcs, work.first_arc, work.queue), goal, blocked, work.fields[field])
    blocked[also] = before
