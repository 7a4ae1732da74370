"""DAgger (Ross et al., 2011): the policy flies ever more, and the planner says what was right."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array, Mask
from kspfly.session.interface import SessionInfo, Step
from kspfly.tasks.routing import graph_view
from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.learner import Part
from kspfly_agents.algorithms.mpnn.graph import DRONE, Graph
from kspfly_agents.algorithms.mpnn.network import RoutingNetwork, segment_sum, ways_of
from kspfly_agents.algorithms.mpnn.settings import MpnnSettings, NetworkSettings
from kspfly_agents.algorithms.networks import Actor
from kspfly_agents.algorithms.replay_buffer import ReplayBuffer
from kspfly_agents.algorithms.replay_learner import ReplayLearner

EARLY_ROUNDS = 0.1  # the weight in the loss of each guess before the last
_MOST_REGRET = 40  # steps
_SOURCE = graph_view.DRONE.index("source")


class MpnnLearner(ReplayLearner):
    settings_type = MpnnSettings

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
        self._loss: Tensor | None = None
        self.attach(session)

    @classmethod
    def asks_for(cls, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        return {"advice": True}

    @staticmethod
    def make_actor(layout: Layout, network: Mapping[str, Any], agents: Sequence[str]) -> Actor:
        return RoutingNetwork(NetworkSettings.parse(network, "The policy's network"))

    def attach(self, session: SessionInfo) -> None:
        self._turned = np.zeros(session.worlds, bool)  # in the last step, as `remember` has it

    @property
    def actor(self) -> RoutingNetwork:
        return self._network

    def start_from(self, actor: Actor) -> None:
        self._network.load_state_dict(actor.state_dict())

    def parts(self) -> dict[str, Part]:
        return {"network": self._network, "optimiser": self._optimiser, "replay": self._replay}

    def explore(self, step: Step, progress: float) -> Array:
        actions = step.details["advice"][..., 0].copy()
        # Whole episodes are the planner's, since each of those needs only one plan.
        own = ~step.ended & (np.arange(len(actions)) >= self.exploration(progress) * len(actions))
        if own.any():
            actions[own] = self._network.choose(step.observation[own, 0], self.random)
        return actions

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        rows, advice = before.observation[:, 0], before.details["advice"]
        # Most steps teach little. Those at a node do, and those on either side of a start or stop.
        (on_node, waiting), (_, waits_next) = _standing(before), _standing(after)
        turned = (before.alive & (waiting != waits_next)).any(axis=1)
        telling = (before.alive & on_node & ~waiting).any(axis=1) | turned | self._turned
        self._turned = turned
        regret = (after.details["planned_cost"] - before.details["planned_cost"]).sum(axis=1)
        chance = self.random.random(len(rows))
        copies = regret.clip(0, _MOST_REGRET) / self._settings.regret_per_copy + chance
        copies = copies.astype(int) + (
            telling | (regret > 0) | (chance < self._settings.routine_share)
        )
        kept = np.repeat(np.arange(len(rows)), copies * after.valid)
        examples = np.zeros(len(kept), self._example)
        examples["row"], examples["advice"] = rows[kept], advice[kept]
        self._replay.add(examples)
        self.count_transitions(int(after.valid.sum()), self._replay.added)

    def report(self) -> dict[str, float]:
        return self.figures | ({} if self._loss is None else {"loss": self._loss.item()})

    def improve(self, learning_rate: float, progress: float) -> None:
        examples = self._replay.sample(self._settings.batch_size, self.random)
        graph = self._network.read(examples["row"])
        advice = self.tensor(examples["advice"]).view(-1, 2)
        shown = self.tensor(self._shown(examples["advice"].shape[:2])).view(-1)
        owner, count = graph.option_links[DRONE], len(graph.drones)
        right, meant = advised(graph, advice)
        rights = segment_sum(right, owner, count)
        shown = shown * (rights == 1)
        guesses = torch.stack(self._network(graph, right * shown[owner]), dim=-1)
        asked = rights.sign() - shown
        losses = _cross_entropy(guesses, right, owner, asked)
        if self._settings.network.intents:
            ways = torch.stack([ways_of(graph, each) for each in guesses.unbind(-1)], dim=-1)
            losses = losses + _cross_entropy(ways, meant, owner, segment_sum(meant, owner, count))
        losses = losses / asked.sum().clamp(min=1)
        loss = losses[-1] + EARLY_ROUNDS * losses[:-1].sum()
        self.gradient_step(self._optimiser, loss, learning_rate, clip=1.0)
        self._loss = losses[-1].detach()

    def _shown(self, shape: tuple[int, ...]) -> Mask:
        """(examples, drones): those that count as having decided. In half the examples, none."""
        share = self.random.uniform(-0.6, 0.6, (shape[0], 1)) * (self._settings.network.passes > 1)
        return self.random.random(shape) < share


def _standing(step: Step) -> tuple[Mask, Mask]:
    """(worlds, drones): whether each is on a node, and whether it is advised to wait."""
    advice = step.details["advice"]
    drones = step.observation[:, 0, -advice.shape[1] * len(graph_view.DRONE) :]
    source, target = (drones[:, _SOURCE + end :: len(graph_view.DRONE)] for end in range(2))
    return source == target, advice[..., 0] == source


def _cross_entropy(guesses: Tensor, right: Tensor, owner: Tensor, asked: Tensor) -> Tensor:
    """Of each column of `guesses`, summed over the drones that are `asked`."""
    chances = segment_sum(guesses * right[:, None], owner, len(asked))
    return -torch.where(asked[:, None] > 0, chances, 1.0).log().sum(dim=0)


def advised(graph: Graph, advice: Tensor) -> tuple[Tensor, Tensor]:
    """Two of (options,), from `advice`, (drones, 2).

    The first is 1 for those that follow it as far ahead as any does. The second is 1 for the way
    that a waiting drone will take.
    """
    owner, action, onward = graph.option_links
    now, later = action == advice[owner, 0], onward == advice[owner, 1]
    foreseen = segment_sum((now & later).float(), owner, len(advice))[owner] > 0
    return torch.where(foreseen, now & later, now).float(), (later & ~now).float()
