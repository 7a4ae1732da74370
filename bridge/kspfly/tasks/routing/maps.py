"""A map as data."""

import math
from typing import Annotated, Self

from pydantic import Field, model_validator

from kspfly.config.settings import Settings

SPEED = 5.0  # a step's length, and the least distance between two drones
MAX_NODES, MAX_EDGES, MAX_POINTS = 500, 2000, 50_000

Coordinate = Annotated[float, Field(ge=-1e9, le=1e9)]


class RouteMap(Settings):
    name: str = Field("", max_length=200)
    nodes: list[tuple[Coordinate, Coordinate]] = Field(min_length=2, max_length=MAX_NODES)
    """The x and y of node 0, 1, and so on."""
    edges: list[tuple[int, int]] = Field(min_length=1, max_length=MAX_EDGES)
    """Pairs of nodes. Each edge can be flown either way."""

    @model_validator(mode="after")
    def _edges_join_nodes(self) -> Self:
        for edge in self.edges:
            for end in edge:
                if not 0 <= end < len(self.nodes):
                    raise ValueError(f"the edge {edge[0]}-{edge[1]} ends at the unknown node {end}")
            if self.nodes[edge[0]] == self.nodes[edge[1]]:
                raise ValueError(f"the edge {edge[0]}-{edge[1]} has no length. Remove it")
        length = sum(math.dist(self.nodes[one], self.nodes[other]) for one, other in self.edges)
        if 2 * length / SPEED > MAX_POINTS:
            raise ValueError(
                f"the edges are {length:,.0f} long in all, over {MAX_POINTS * SPEED / 2:,.0f}."
                f" A drone flies {SPEED:g} in a step: scale the coordinates down"
            )
        return self
