"""The DQN learner. With several agents, they share one network and learn independently."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor, nn

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.actor import Actor
from kspfly_agents.algorithms.dqn.network import QNetwork
from kspfly_agents.algorithms.dqn.relative import RewardChanges
from kspfly_agents.algorithms.dqn.settings import FINE_TUNING, IN_GAME, DqnSettings, NetworkSettings
from kspfly_agents.algorithms.dqn.targets import action_gap, q_target
from kspfly_agents.algorithms.layers import mean_of_living, pick
from kspfly_agents.algorithms.learner import Part
from kspfly_agents.algorithms.off_policy import Batch, OffPolicyLearner


class DqnLearner(OffPolicyLearner):
    settings_type = DqnSettings
    in_game = IN_GAME
    fine_tuning = FINE_TUNING

    def __init__(self, settings: DqnSettings, session: SessionInfo, seed: int) -> None:
        self._settings = settings
        super().__init__(settings, session, seed)
        layout = session.spec.layout
        if not layout.discrete:
            raise InputError(
                f"DQN needs discrete actions, but '{session.task}' has continuous ones with "
                "these settings. Use --agent maddpg."
            )
        self._actions = len(layout.action)
        self._online = QNetwork(len(layout.observation), self._actions, settings.network)
        self._online.to(self.device)
        self._target = copy.deepcopy(self._online).requires_grad_(False)
        self._optimiser = self.optimiser_for(self._online)
        self._latest: tuple[Tensor, ...] = ()  # of the last update

    @staticmethod
    def make_actor(layout: Layout, network: Mapping[str, Any], agents: Sequence[str]) -> QNetwork:
        settings = NetworkSettings.parse(network, "The policy's network")
        return QNetwork(len(layout.observation), len(layout.action), settings)

    @property
    def actor(self) -> QNetwork:
        # The target network is a running average of the online one, and flies more steadily.
        return self._target

    def start_from(self, actor: Actor) -> None:
        for network in (self._online, self._target):
            network.load_state_dict(actor.state_dict())

    def parts(self) -> dict[str, Part]:
        networks = {"online": self._online, "target": self._target}
        return {**super().parts(), **networks, "optimiser": self._optimiser}

    def attach(self, session: SessionInfo) -> None:
        super().attach(session)
        self._changes = RewardChanges(session.worlds, self._settings.discount)

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        if self._settings.network.relative:
            after = replace(after, reward_terms=self._changes.terms(after))
        super().remember(before, actions, after)

    def explore(self, step: Step, progress: float) -> Array:
        greedy = self._online.act(self.tensor(step.observation)).cpu().numpy()
        return self.sometimes_random(greedy, self._actions, self.exploration(progress))

    def update(self, batch: Batch, learning_rate: float) -> None:
        settings, action_t = self._settings, batch.action_t.long()
        with torch.no_grad():
            q_n = self._target(batch.observation_n)
            chooser_n = self._online(batch.observation_n) if settings.double else q_n
            target = q_target(batch.reward, batch.discount, q_n, chooser_n)
            if settings.gap:
                target -= settings.gap * action_gap(self._target(batch.observation_t), action_t)
        q_t = pick(self._online(batch.observation_t), action_t)
        if settings.huber:
            losses = nn.functional.smooth_l1_loss(
                q_t, target, reduction="none", beta=settings.huber
            )
        else:
            losses = (q_t - target).square() / 2
        self.descend(self._optimiser, (losses * batch.alive_t).mean(), learning_rate)
        self.soft_update(self._target, self._online, settings.target_rate)
        self._latest = losses.detach(), q_t.detach(), batch.alive_t

    def report(self) -> dict[str, float]:
        if self._latest:
            losses, q_t, alive_t = self._latest
            for name, values in (("loss", losses), ("q_value", q_t)):
                self.figures[name] = mean_of_living(values, alive_t).item()
        return self.figures
