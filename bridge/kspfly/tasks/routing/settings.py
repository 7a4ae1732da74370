"""The settings of `routing`, and the options of its resets."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from kspfly.config.files import names_file
from kspfly.config.schema import AID
from kspfly.config.settings import Settings
from kspfly.errors import InputError
from kspfly.tasks.routing.atlas import parts_of
from kspfly.tasks.routing.crowd import MAX_DRONES
from kspfly.tasks.routing.generated import NAME, SETS, built_in, room_on
from kspfly.tasks.routing.maps import RouteMap


class RoutingWeights(Settings):
    """The defaults are the benchmark's."""

    arrival: float = 100.0
    move: float = -5.0
    wait: float = -50.0
    collision: float = -50.0
    delay: float = 0.0


class RoutingSettings(Settings):
    map: Annotated[str | RouteMap, names_file("map", built_in=NAME.pattern)] = "grid_5x4"
    """grid_WxH, random_N, mixed, varied, a folder with node.csv and edge.csv, or their data."""
    drones: int = Field(4, ge=1, le=MAX_DRONES)
    """On `mixed` and `varied`, the most: each episode draws a map, and a number that suits it."""
    view: Literal["official", "local", "graph"] = "official"
    """What drones observe. With `local`, actions are ranked exits instead of node ids."""
    shield: Annotated[bool, AID] = False
    """Turn a move into a wait if it would collide, or enter an edge against its traffic."""
    advice: bool = False
    """Put a quick planner's choices and costs into `info`, for policies that learn from it."""
    weights: RoutingWeights = RoutingWeights()

    @field_validator("map", mode="before")
    @classmethod
    def _one_error_for_a_map(cls, value: Any) -> Any:
        if isinstance(value, str):
            return built_in(value) and value
        return RouteMap.parse(value, "its data")

    @model_validator(mode="after")
    def _fits_the_map(self) -> Self:
        if name := self.map_set:
            if self.view == "official":
                raise ValueError(
                    f"the official view has one map's size. With '{name}', set view=local"
                )
            if self.drones > (room := max(room_on(name))):
                raise ValueError(f"'{name}' has room for {room} drones. Lower 'drones'")
        nodes = max(len(each.nodes) for each in self.maps)
        if self.drones > nodes:
            raise ValueError(f"{self.drones} drones do not fit on {nodes} nodes. Lower 'drones'")
        return self

    @property
    def map_set(self) -> str | None:
        return self.map if isinstance(self.map, str) and self.map in SETS else None

    @property
    def maps(self) -> tuple[RouteMap, ...]:
        return built_in(self.map) if isinstance(self.map, str) else (self.map,)


class Trips(Settings):
    starts: list[int]
    """A node for each drone."""
    goals: list[int]

    def check(self, route_map: RouteMap, drones: int, source: str) -> None:
        count, parts = len(route_map.nodes), parts_of(route_map)
        for name, nodes in (("starts", self.starts), ("goals", self.goals)):
            if len(nodes) != drones:
                raise InputError(
                    f"{source}: '{name}' has {len(nodes)} nodes for {drones} drones. Give one each."
                )
            for node in nodes:
                if not 0 <= node < count:
                    raise InputError(
                        f"{source}: '{name}' has the unknown node {node}. Use 0 to {count - 1}."
                    )
                if nodes.count(node) > 1:
                    raise InputError(f"{source}: '{name}' has node {node} twice. Change one.")
        for drone in np.flatnonzero(np.equal(self.starts, self.goals)):
            raise InputError(f"{source}: drone {drone} starts on its goal. Move one of them.")
        for drone in np.flatnonzero(parts[self.starts] != parts[self.goals]):
            raise InputError(
                f"{source}: the goal {self.goals[drone]} of drone {drone} is unreachable from its "
                f"start {self.starts[drone]}. Add an edge, or choose another."
            )
