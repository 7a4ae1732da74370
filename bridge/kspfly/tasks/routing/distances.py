"""The fewest steps from each node to a goal, around blocked nodes."""

from typing import NamedTuple

from kspfly.numerics.arrays import Array, Mask
from kspfly.numerics.compiler import inlined

FAR = 10**6  # steps, where there is no way
_LAST = -1


class Roads(NamedTuple):
    arcs: Array  # ARC, by source
    first_arc: Array  # (nodes + 1,)
    queue: Array  # (nodes,) working memory: 0, or for a queued node the next one plus 1, or _LAST


@inlined
def fill_distances(roads: Roads, goal: int, blocked: Mask, steps: Array) -> None:
    for node in range(len(steps)):
        steps[node] = FAR
    steps[goal], roads.queue[goal] = 0, _LAST
    _spread(roads, goal, goal, blocked, steps)


@inlined
def avoid(roads: Roads, closed: int, blocked: Mask, steps: Array) -> None:
    """Mend `steps` now that the node `closed` is blocked. Only the nodes behind it cost work."""
    steps[closed], roads.queue[closed] = FAR, _LAST
    node = tail = closed
    while node >= 0:
        for index in range(roads.first_arc[node], roads.first_arc[node + 1]):
            other = roads.arcs[index]["target"]
            if 0 < steps[other] < _by_best_exit(roads, other, steps):
                steps[other] = FAR
                tail = _enqueue(roads, tail, other)
        node = roads.queue[node] - 1
    node = closed
    while node >= 0:
        if not blocked[node]:
            steps[node] = _by_best_exit(roads, node, steps)
        node = roads.queue[node] - 1
    _spread(roads, closed, tail, blocked, steps)


@inlined
def _by_best_exit(roads: Roads, node: int, steps: Array) -> int:
    best = FAR
    for index in range(roads.first_arc[node], roads.first_arc[node + 1]):
        best = min(best, roads.arcs[index]["steps"] + steps[roads.arcs[index]["target"]])
    return best


@inlined
def _enqueue(roads: Roads, tail: int, node: int) -> int:
    """The new tail."""
    if roads.queue[node]:
        return tail
    roads.queue[tail], roads.queue[node] = node + 1, _LAST
    return node


@inlined
def _spread(roads: Roads, node: int, tail: int, blocked: Mask, steps: Array) -> None:
    """Bellman and Ford's way, from the queue that runs from `node` to `tail`."""
    while node >= 0:
        for index in range(roads.first_arc[node], roads.first_arc[node + 1]):
            arc = roads.arcs[index]
            other, through = arc["target"], steps[node] + arc["steps_back"]
            if through < steps[other] and not blocked[other]:
                steps[other] = through
                tail = _enqueue(roads, tail, other)
        following, roads.queue[node] = roads.queue[node] - 1, 0
        node = following
