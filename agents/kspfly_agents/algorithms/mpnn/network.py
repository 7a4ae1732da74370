"""The message-passing network. `graph.py` says what its drones, options and stops are."""

import numpy as np
import torch
from torch import Tensor, nn

from kspfly.numerics.arrays import Array
from kspfly.tasks.routing import graph_view
from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.mpnn import graph as graphs
from kspfly_agents.algorithms.mpnn.graph import Graph
from kspfly_agents.algorithms.mpnn.settings import NetworkSettings
from kspfly_agents.algorithms.networks import Actor

_SURE = 0.95  # a drone whose likeliest action has less chance is in doubt
_SLIGHT = 1e-3  # of its chances, which a drone that has decided to wait needs to tell its way


def segment_sum(values: Tensor, owners: Tensor, count: int) -> Tensor:
    """(count, ...): the total of the rows that each owns."""
    return values.new_zeros(count, *values.shape[1:]).index_add_(0, owners, values)


def ways_of(graph: Graph, chances: Tensor) -> Tensor:
    """(options,): the chance of each way if its drone goes at all. A wait keeps its own."""
    owner, goes = graph.option_links[graphs.DRONE], graph.option_links[graphs.ONWARD] >= 0
    going = segment_sum(chances * goes, owner, len(graph.drones)).index_select(0, owner)
    return chances / torch.where(goes, going, 1.0)


def segment_softmax(logits: Tensor, owners: Tensor, count: int) -> Tensor:
    """A softmax over the rows of each owner."""
    weights = (15 * (logits / 15).tanh()).exp()  # bounded, so that no maximum need be found
    return weights / segment_sum(weights, owners, count).index_select(0, owners)


class _Messages(nn.Module):
    """Each receiver's sum of a function of sender, receiver and the link between them."""

    def __init__(self, width: int, link_inputs: int) -> None:
        super().__init__()
        self.sender = nn.Linear(width, width, bias=False)
        self.receiver = nn.Linear(width, width)
        self.link = nn.Parameter(torch.randn(link_inputs, width) * link_inputs**-0.5)

    def forward(
        self,
        senders: Tensor,
        receivers: Tensor,
        inputs: Tensor,
        links: Tensor,
        weights: Tensor | None = None,
    ) -> Tensor:
        each = self.sender(senders).index_select(0, links[0])
        each = each.add_(self.receiver(receivers).index_select(0, links[1]))
        each = each.addmm_(inputs, self.link).relu_()
        return segment_sum(each if weights is None else each * weights, links[1], len(receivers))


def _update(parts: int, width: int) -> nn.Module:
    layers = nn.Linear(parts * width, 2 * width), nn.ReLU(inplace=True), nn.Linear(2 * width, width)
    return nn.Sequential(*layers)


class _Round(nn.Module):
    def __init__(self, width: int, intents: bool) -> None:
        super().__init__()
        self._intents = intents
        self.meetings = _Messages(width, graphs.MEETING_INPUTS)
        self.nearness = _Messages(width, graphs.NEAR_INPUTS)
        self.to_stops = nn.Linear(width, width)
        self.stop = nn.Linear(3 * width, width)
        self.option, self.drone = _update(4, width), _update(2, width)
        self.norm = nn.LayerNorm(width)
        self.logit = nn.Linear(width, 1)

    def forward(
        self, graph: Graph, drones: Tensor, options: Tensor, stops: Tensor, chances: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        owner, option = graph.option_links[graphs.DRONE], graph.stop_links[graphs.OPTION]
        stops = stops + self.to_stops(options).index_select(0, option)
        # A message counts as much as its sender is so far likely to come that way.
        weights = ways_of(graph, chances) if self._intents else chances
        weights = weights.index_select(0, option.index_select(0, graph.meeting_links[0]))
        met = self.meetings(
            stops, stops, graph.meetings, graph.meeting_links, weights[:, None] + 0.05
        )
        following = stops.index_select(0, graph.stop_links[graphs.AFTER])
        stops = self.stop(torch.cat([stops, met, following], dim=-1)).relu_()
        near = self.nearness(drones, options, graph.nearness, graph.near_links)
        heard = [
            options,
            segment_sum(stops, option, len(options)),
            near,
            drones.index_select(0, owner),
        ]
        options = self.norm(options + self.option(torch.cat(heard, dim=-1)))
        chances = segment_softmax(self.logit(options)[:, 0], owner, len(drones))
        leaning = segment_sum(options * chances[:, None], owner, len(drones))
        return drones + self.drone(torch.cat([drones, leaning], dim=-1)), options, stops, chances


class RoutingNetwork(Actor):
    any_size = True

    def __init__(self, settings: NetworkSettings) -> None:
        super().__init__()
        width, self._deadlines = settings.width, settings.deadlines
        unread = 0 if settings.deadlines else graphs.DEADLINE_INPUTS
        self.drones = nn.Linear(graphs.DRONE_INPUTS, width)
        self.options = nn.Linear(graphs.OPTION_INPUTS - unread, width)
        self.stops = nn.Linear(graphs.STOP_INPUTS - unread, width)
        self.first_logit = nn.Linear(self.options.in_features, 1)
        self.rounds = nn.ModuleList(_Round(width, settings.intents) for _ in range(settings.rounds))
        self.logit = nn.Sequential(_update(2, width), nn.ReLU(), nn.Linear(width, 1))
        self._repeats, self._passes = settings.repeats, settings.passes
        self.decided = nn.Linear(2, width, bias=False) if settings.passes > 1 else None

    def read(self, rows: np.ndarray) -> Graph:
        """The graph of (worlds, observation), as tensors, with a row for each kind of link."""
        graph = graphs.graph_of(np.ascontiguousarray(rows, np.float32), self._deadlines)
        options, stops = self.options.in_features, self.stops.in_features
        graph = graph._replace(options=graph.options[:, :options], stops=graph.stops[:, :stops])
        parts = (part.T.copy() if part.dtype == np.int64 else part for part in graph)
        return Graph(*(torch.from_numpy(part).to(self.drones.weight.device) for part in parts))

    def forward(self, graph: Graph, decided: Tensor | None = None) -> list[Tensor]:
        """The chance of each option, (options,): before each round, and at the end.

        `decided` is (options,): 1 for the choice of each drone that has decided.
        """
        owner, drones = graph.option_links[graphs.DRONE], self.drones(graph.drones)
        options = self.options(graph.options) + drones.index_select(0, owner)
        stops = self.stops(graph.stops)
        chances = segment_softmax(self.first_logit(graph.options)[:, 0], owner, len(drones))
        history, known, doubt = [chances], torch.zeros_like(chances), torch.ones_like(chances)
        if self.decided and decided is not None:
            settled = segment_sum(decided, owner, len(drones)).index_select(0, owner).sign()
            options = options + self.decided(torch.stack([decided, settled], dim=-1))
            known, doubt = decided, 1 - (1 - _SLIGHT) * settled
        for each in [*self.rounds] * self._repeats:
            believed = known + doubt * chances
            drones, options, stops, chances = each(graph, drones, options, stops, believed)
            history.append(chances)
        both = torch.cat([options, drones.index_select(0, owner)], dim=-1)
        return [*history, segment_softmax(self.logit(both)[:, 0], owner, len(drones))]

    @torch.no_grad()
    def choose(self, rows: np.ndarray, random: np.random.Generator | None = None) -> Array:
        """(worlds, drones) actions for (worlds, observation): the likeliest, or drawn by chance."""
        nodes, _, count = graphs.sizes_of(rows[0])
        actions, worlds = np.zeros((len(rows), count), int), np.arange(len(rows))
        graph, decided = self.read(rows), None
        settled = np.zeros((len(rows), count), bool)
        for later_passes in reversed(range(1 if random else self._passes)):
            owner, action, _ = graph.option_links.cpu().numpy()
            chances = self(graph, decided)[-1].cpu().numpy()
            table = np.bincount(owner * nodes + action, chances, len(worlds) * count * nodes)
            table = table.reshape(len(worlds), count, nodes)
            odds = table**2 / random.exponential(size=table.shape) if random else table
            actions[worlds] = np.where(settled, actions[worlds], odds.argmax(axis=-1))
            # Of the drones in doubt, the surest decides. A world goes on while it has another.
            sureness = table.max(axis=-1)
            doubtful = ~settled & (sureness > 0) & (sureness < _SURE)
            again = doubtful.sum(axis=1) > 1
            if not (later_passes and again.any()):
                break
            settled[np.arange(len(worlds)), (sureness * doubtful).argmax(axis=1)] = True
            chances *= (action == actions[worlds].ravel()[owner]) & settled.ravel()[owner]
            np.maximum.at(best := np.full(settled.size, 1e-9), owner, chances)
            marks = (chances == best[owner])[again[owner // count]]
            decided = torch.from_numpy(marks).to(graph.drones)
            worlds, settled = worlds[again], settled[again]
            graph = self.read(rows[worlds])
        return actions

    def act(self, observation: Tensor, memory: Tensor | None = None) -> Tensor:
        rows = observation.reshape(-1, observation.shape[-1]).cpu().numpy()
        # The drones of a world see the same, so it is thought through once for all of them.
        fresh = np.append(True, (rows[1:, 1:] != rows[:-1, 1:]).any(axis=1))
        actions = self.choose(rows[fresh])
        own = rows[:, 0].astype(int).clip(0, actions.shape[1] - 1)
        return torch.from_numpy(actions[fresh.cumsum() - 1, own]).view(observation.shape[:-1])

    def difference(self, own: Layout, task: Layout) -> str:
        reads = task.observation[: len(graph_view.HEAD)] == graph_view.HEAD
        return "" if reads else "it reads routing's view=graph"
