"""The `routing` task."""

from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import BackendProvider
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.base import Outcome, Task, recipes_beside
from kspfly.tasks.legend import Legend
from kspfly.tasks.routing import local_view, official_view, rules
from kspfly.tasks.routing.atlas import Atlas, atlas_of
from kspfly.tasks.routing.drawing import Drawing
from kspfly.tasks.routing.generated import built_in, room_on
from kspfly.tasks.routing.graph_view import GraphView
from kspfly.tasks.routing.planner import BEST, TEACHING, Effort, Planner
from kspfly.tasks.routing.problems import read_problems
from kspfly.tasks.routing.settings import RoutingSettings, Trips
from kspfly.tasks.spec import Box, Discrete, Score, TaskSpec

STEP_SECONDS = 0.2  # the benchmark has no clock; this paces its replays
_OPTIONS = "The reset options"


class Routing(Task):
    """Drones fly along a graph's edges to their goals, and must never come within 5 of each other.

    Agents: drone_0, ...
    Action: a node id. On a node, a neighbour flies towards it. On an edge, the node ahead flies
        on; there is no turning back. Anything else waits, on an edge too. `info["action_mask"]`
        is the official one, and `info["xy"]` the drone's place.
    Observation: the benchmark's `onehot_fov`: the drone's place over the nodes, with -1 for
        those next to it that others hold, then its goal, one-hot. `view` offers two others.
    Reward: 100 for arriving, -5 for a move, -50 for a wait, and -50 to all for a collision.
        `delay`, of no weight by default, is the rise of the least cost that it can still have.
    Start: random different nodes, unless `reset(options=...)` gives `starts` and `goals`.
    Rules: a drone flies 5 in a step, and parks for good on its goal, which it then blocks.
    Termination: a drone's on arrival; everyone's on a collision, which discards its step.
    Truncation: after 100 steps.
    Scores: `cost` sums the steps of the arrivals, with 100 for each drone that never arrives.
    Pilots: `planner` routes the drones one by one in space and time, in the best of many orders.
        `shortest` flies the shortest way around parked drones, and avoids nobody else. `shielded`
        is that pilot with the shield. `cautious` takes the first exit of the `local` view that is
        not flagged as a risk, or else waits.
    """

    settings_type = RoutingSettings
    recipes = recipes_beside(__file__)
    read_problems = staticmethod(read_problems)
    pilots = ("planner", "cautious", "shielded", "shortest")
    pays_ended_agents = True  # a collision costs parked drones too

    def __init__(self, settings: RoutingSettings, worlds: int, backends: BackendProvider) -> None:
        super().__init__(settings, worlds, backends)
        self._settings, self._maps = settings, settings.maps
        named = settings.map if isinstance(settings.map, str) else None
        self._atlas = _built_in_atlas(named) if named else atlas_of(self._maps)
        self._nodes = nodes = self._atlas.mainland.shape[1]
        self._traffic = rules.Traffic.empty(worlds, settings.drones, nodes)
        self._working = np.zeros((2, max(nodes, settings.drones)), np.int64)
        self._room = np.array(room_on(settings.map_set) if settings.map_set else [settings.drones])
        self._drawing = Drawing(self._maps, settings.drones)
        self._planners: dict[Effort, Planner] = {}
        self._dt, self._valid = np.full(worlds, STEP_SECONDS), np.ones(worlds, bool)
        observation = Box.within(official_view.names(nodes), 1.0)
        action = Discrete(tuple(f"node_{node}" for node in range(nodes)))
        if settings.view == "local":
            observation, action = Box.within(local_view.NAMES, 1.0), Discrete(local_view.CHOICES)
        elif settings.view == "graph":
            self._graph = GraphView(self._maps, self._atlas, settings.drones)
            observation = Box.within(self._graph.names, 2e9)
        self.spec = TaskSpec(
            agents=tuple(f"drone_{index}" for index in range(settings.drones)),
            observation=observation,
            action=action,
            step_seconds=STEP_SECONDS,
            reward_weights=settings.weights.model_dump(),
            scores=(Score("cost"), Score("goal_rate", unit="share"), Score("collisions", "sum")),
            agent_details=("xy", "action_mask", *["advice", "planned_cost"] * settings.advice),
            board=self._drawing.board,
            legend=Legend(
                outcomes={"collisions": "collided"},
                terminated="all arrived",
                truncated="out of time",
            ),
        )

    @classmethod
    def bytes_per_world(cls, settings: RoutingSettings) -> int:
        numbers = max(2 * len(each.nodes) + 3 * len(each.edges) for each in settings.maps)
        return settings.drones * (3000 + 16 * (numbers + 6 * settings.drones))

    def reset(self, mask: Mask, options: Mapping[str, Any]) -> None:
        atlas, traffic, mask, count = self._atlas, self._traffic, mask.copy(), self._settings.drones
        mixed = self._settings.map_set
        if options:
            trips = Trips.parse(options, _OPTIONS)
            if mixed:
                raise InputError(f"'{mixed}' draws its own starts and goals. Choose one map.")
            trips.check(self._maps[0], count, _OPTIONS)
            traffic.worlds["drones"][mask] = count
            traffic.drones["point"][mask], traffic.drones["goal"][mask] = trips.starts, trips.goals
        elif not mixed and count > (room := (atlas.mainland >= 0).sum()):
            raise InputError(
                f"Only {room} of the map's nodes are connected, too few for {count} drones. Add "
                "edges, or give 'starts' and 'goals'."
            )
        else:
            fewest = min(2, count) if mixed else count
            rules.draw_problems(
                atlas, mask, self.random.streams, traffic, fewest, self._room, self._working[0]
            )
        rules.begin(atlas, mask, traffic)
        self.__dict__.pop("_choices", None)
        for planner in self._planners.values():
            planner.plans[mask] = -1

    def taking_part(self) -> Mask:
        return np.arange(self._settings.drones) < self._traffic.worlds["drones"][:, None]

    def step(self, actions: Array) -> Outcome:
        traffic, shield = self._traffic, self._settings.shield
        if self._settings.view == "local":
            actions = self._nodes_of(actions)
        terms = np.zeros((*actions.shape, rules.TERMS))
        rules.play(self._atlas, traffic, actions, shield, self._working[0], terms)
        self.__dict__.pop("_choices", None)
        terminated = (traffic.drones["arrival"] + traffic.worlds["collided"][:, None]) > 0
        out_of_time = traffic.worlds["step"] == rules.HORIZON
        return Outcome(terms, terminated, out_of_time, self._dt, self._valid)

    def observe(self) -> Array:
        if self._settings.view == "graph":
            return self._graph.observe(self._traffic)
        if self._settings.view == "local":
            return self._local_rows()
        rows = np.zeros((*self._traffic.drones.shape, *self.spec.observation.shape), np.float32)
        official_view.observe(self._atlas, self._traffic, self._working, rows)
        return rows

    def details(self) -> dict[str, Array]:
        points = self._atlas.points[self._traffic.drones["point"]]
        xy = np.stack([points["x"], points["y"]], axis=-1)
        if self._settings.view == "local":
            legal = (self._choices >= 0).astype(np.int8)
        else:
            legal = np.zeros((*points.shape, self._nodes), np.int8)
            official_view.mark_legal(self._atlas, self._traffic, legal)
        details = {"xy": xy, "action_mask": legal}
        if self._settings.advice:
            details["advice"] = self._advice(TEACHING)
            details["planned_cost"] = self._planners[TEACHING].costs.copy()
        return details | self._drawing.details(self._traffic, xy, self.taking_part())

    def scores(self) -> Floats:
        worlds, arrivals = self._traffic.worlds, self._traffic.drones["arrival"]
        arrived = np.count_nonzero(arrivals, axis=1)
        cost = arrivals.sum(axis=1) + rules.HORIZON * (worlds["drones"] - arrived)
        return np.column_stack([cost, arrived / worlds["drones"], worlds["collided"]])

    def scripted_actions(self, pilot: str) -> Array:
        nodes = self._choices[..., 1].clip(0)
        if pilot == "planner":
            nodes = self._advice(BEST)[..., 0]
        elif pilot == "shielded":
            rules.hold_back(self._atlas, self._traffic, nodes, self._working[0])
        elif pilot == "cautious":
            nodes = self._nodes_of(local_view.first_safe(self._local_rows())).clip(0)
        if self._settings.view == "local":
            return (self._choices == nodes[..., None]).argmax(axis=-1)
        return nodes

    @cached_property
    def _choices(self) -> Array:
        """(worlds, drones, local choices): the node of each, until the drones next move."""
        nodes = np.full((*self._traffic.drones.shape, len(local_view.CHOICES)), -1)
        local_view.rank(self._atlas, self._traffic, nodes)
        return nodes

    def _nodes_of(self, choices: Array) -> Array:
        return np.take_along_axis(self._choices, choices[..., None], -1)[..., 0].copy()

    def _local_rows(self) -> Floats:
        rows = np.zeros((*self._traffic.drones.shape, len(local_view.NAMES)), np.float32)
        local_view.observe(self._atlas, self._traffic, self._choices, rows)
        return rows

    def _advice(self, effort: Effort) -> Array:
        if effort not in self._planners:
            self._planners[effort] = Planner(self._atlas, self._traffic, effort)
        return self._planners[effort].advice(self.random.streams)


@lru_cache(maxsize=16)
def _built_in_atlas(name: str) -> Atlas:
    return atlas_of(built_in(name))
