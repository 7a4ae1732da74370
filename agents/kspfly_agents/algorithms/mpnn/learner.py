"""DAgger (Ross et al., 2011): the policy flies ever more, and the planner says what was right."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly.tasks.routing import graph_view
from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.actor import Actor
from kspfly_agents.algorithms.learner import Part
from kspfly_agents.algorithms.mpnn.graph import Graph
from kspfly_agents.algorithms.mpnn.network import RoutingNetwork, sums
from kspfly_agents.algorithms.mpnn.settings import MpnnSettings, NetworkSettings
from kspfly_agents.algorithms.replay_buffer import ReplayBuffer
from kspfly_agents.algorithms.replay_learner import ReplayLearner

EARLY_ROUNDS = 0.1  # the weight in the loss of each guess before the last
_SOURCE = graph_view.DRONE.index("source")


class MpnnLearner(ReplayLearner):
    settings_type = MpnnSettings
    asks_for = {"advice": True}  # noqa: RUF012

    def __init__(self, settings: MpnnSettings, session: SessionInfo, seed: int) -> None:
        super().__init__(settings, session, seed)
        self._settings = settings
        self._network = RoutingNetwork(settings.network).to(self.device)
        spec = session.spec
        if self._network.difference(spec.layout, spec.layout):
            raise InputError("mpnn learns 'routing' with view=graph. Use that, or another --agent.")
        self._optimiser = self.optimiser_for(self._network)
        self._example = np.dtype(
            [("row", "f4", spec.observation.shape), ("advice", "f4", (len(spec.agents), 2))]
        )
        self._replay = ReplayBuffer(self._example, settings.replay_size)

    @staticmethod
    def make_actor(layout: Layout, network: Mapping[str, Any], agents: Sequence[str]) -> Actor:
        return RoutingNetwork(NetworkSettings.parse(network, "The policy's network"))

    def attach(self, session: SessionInfo) -> None:
        """Each example stands by itself."""

    @property
    def actor(self) -> RoutingNetwork:
        return self._network

    def start_from(self, actor: Actor) -> None:
        self._network.load_state_dict(actor.state_dict())

    def parts(self) -> dict[str, Part]:
        return {"network": self._network, "optimiser": self._optimiser, "replay": self._replay}

    def explore(self, step: Step, progress: float) -> Array:
        actions = step.details["advice"][..., 0].copy()
        own = ~step.ended & (self.random.random(len(actions)) > self.exploration(progress))
        if own.any():
            actions[own] = self._network.choose(step.observation[own, 0]).cpu().numpy()
        return actions

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        rows, advice = before.observation[:, 0], before.details["advice"]
        drones = rows[:, -advice.shape[1] * len(graph_view.DRONE) :].reshape(*actions.shape, -1)
        source, target = drones[..., _SOURCE], drones[..., _SOURCE + 1]
        # Drones with no hope left stand about for most of an episode, which teaches little.
        hopeful = advice[..., 1] != target
        choosing = hopeful & ((source == target) | (advice[..., 0] == source))
        telling = (before.alive & (choosing | (actions != advice[..., 0]))).any(axis=1)
        routine = self.random.random(len(rows)) < self._settings.routine_share
        kept = after.valid & (telling | routine)
        examples = np.zeros(int(kept.sum()), self._example)
        examples["row"], examples["advice"] = rows[kept], advice[kept]
        self._replay.add(examples)
        self.count_transitions(int(after.valid.sum()), self._replay.added)

    def improve(self, learning_rate: float, progress: float) -> None:
        examples = self._replay.sample(self._settings.batch_size, self.random)
        graph = self._network.read(examples["row"])
        right = advised(graph, self.tensor(examples["advice"]).view(-1, 2))
        owner, count = graph.option_links[0], len(graph.drones)
        asked = sums(right, owner, count) > 0
        chances = sums(torch.stack(self._network(graph), dim=-1) * right[:, None], owner, count)
        losses = -chances[asked].log().mean(dim=0)
        loss = losses[-1] + EARLY_ROUNDS * losses[:-1].sum()
        self.descend(self._optimiser, loss, learning_rate, clip=1.0)
        self.figures["loss"] = losses[-1].item()


def advised(graph: Graph, advice: Tensor) -> Tensor:
    """(options,): 1 for those that follow `advice`, (drones, 2), as far ahead as any does."""
    owner, action, onward = graph.option_links
    now = action == advice[owner, 0]
    later = now & (onward == advice[owner, 1])
    return torch.where(sums(later.float(), owner, len(advice))[owner] > 0, later, now).float()
