"""The whole situation in each drone's row: the map, and every drone's place and goal.

A row describes itself, so that one policy can read any map and any number of drones. After the
HEAD come the nodes, the edges and the drones. An unused edge has no steps; an unused drone's
goal is -1.
"""

from collections.abc import Sequence

import numpy as np

from kspfly.numerics.arrays import Floats
from kspfly.tasks.routing.atlas import Atlas
from kspfly.tasks.routing.maps import RouteMap
from kspfly.tasks.routing.rules import Traffic

HEAD = ("own_number", "step", "nodes", "edges", "drones")
NODE = ("x", "y")  # from node 0
EDGE = ("from", "to", "steps")
DRONE = ("x", "y", "source", "target", "remaining", "goal")


class GraphView:
    def __init__(self, maps: Sequence[RouteMap], atlas: Atlas, drones: int) -> None:
        self._atlas = atlas
        by_map = [atlas.arcs[first[0] : first[-1]] for first in atlas.first_arc]
        by_map = [arcs[arcs["source"] < arcs["target"]] for arcs in by_map]
        nodes = np.zeros((len(maps), atlas.mainland.shape[1], len(NODE)))
        edges = np.zeros((len(maps), max(map(len, by_map)), len(EDGE)))
        for index, (each, arcs) in enumerate(zip(maps, by_map, strict=True)):
            nodes[index, : len(each.nodes)] = np.subtract(each.nodes, each.nodes[0])
            edges[index, : len(arcs)] = arcs[["source", "target", "steps"]].tolist()
        sizes = nodes.shape[1], edges.shape[1], drones
        parts = np.tile([0, 0, *sizes], (len(maps), 1)), nodes, edges
        self._maps = np.hstack([part.reshape(len(maps), -1) for part in parts])
        self.names = HEAD + tuple(
            f"{kind}_{index}_{name}"
            for kind, size, names in zip(
                ("node", "edge", "drone"), sizes, (NODE, EDGE, DRONE), strict=True
            )
            for index in range(size)
            for name in names
        )

    def observe(self, traffic: Traffic) -> Floats:
        worlds, slots = traffic.worlds, np.arange(traffic.drones.shape[1])
        points = self._atlas.points[traffic.drones["point"]]
        origins = self._atlas.points[self._atlas.first_point[worlds["map"], None]]
        columns = [points[name] - origins[name] for name in NODE]
        columns += [*(points[name] for name in DRONE[2:-1]), traffic.drones["goal"]]
        drones = np.stack(columns, axis=-1)
        drones[slots >= worlds["drones"][:, None]] = -1
        shared = np.hstack([self._maps[worlds["map"]], drones.reshape(len(worlds), -1)])
        shared[:, 1] = worlds["step"]
        rows = shared.astype(np.float32)[:, None].repeat(len(slots), axis=1)
        rows[..., 0] = slots
        return rows
