"""The DQN learner. With several agents, they share one network and learn independently.

Names end in the time that they belong to: t, or n steps later.
"""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array, Floats
from kspfly.session.interface import SessionInfo, Step
from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.dqn.network import QNetwork
from kspfly_agents.algorithms.dqn.settings import FINE_TUNING, IN_GAME, DqnSettings, NetworkSettings
from kspfly_agents.algorithms.learner import Part
from kspfly_agents.algorithms.networks import Actor, mean_of_living, pick
from kspfly_agents.algorithms.replay_learner import Batch, OffPolicyLearner

GAIN = 4.0  # lifts relative values well above the jitter of the optimiser


def q_target(reward: Tensor, discount: Tensor, q_n: Tensor, selector_n: Tensor) -> Tensor:
    """The n-step target. With another network as `selector_n`, it is double Q-learning's.

    Van Hasselt, Guez and Silver, 2016.
    """
    return reward + discount * pick(q_n, selector_n.argmax(dim=-1))


def action_gap(q_t: Tensor, action_t: Tensor) -> Tensor:
    """How much worse than the best the taken action looks.

    Taking a share of this off the target leaves the best action's value alone and spreads
    the others, which one small increment otherwise separates by less than the network's
    error. Bellemare, Ostrovski, Guez, Thomas and Munos, 2016.
    """
    return q_t.amax(dim=-1) - pick(q_t, action_t)


class RewardShaping:
    """Values relative to the present reward.

    Where rewards change slowly, a state's value is mostly the reward that it has just paid, and one
    action adds a hundredth of that. A network that learns only the difference resolves the actions
    far sooner. It is potential-based shaping, with the last reward as the potential, so the best
    policy stays the same: Ng, Harada and Russell, 1999.
    """

    def __init__(self, worlds: int, discount: float) -> None:
        self._discount = discount
        self._last: Floats | float = 0.0
        self._follows = np.zeros(worlds, bool)  # the coming step goes on from the last

    def terms(self, step: Step) -> Floats:
        """In place of the step's own, (worlds, agents, terms). Call it for every step."""
        terms = step.reward_terms
        changes = np.where(self._follows[:, None, None], terms - self._last, 0.0)
        self._last, self._follows = terms, step.valid & ~step.ended
        lost = self._discount * step.terminated[..., None] * terms  # nothing is paid after the end
        return (changes - lost) * (GAIN / (1 - self._discount))


class DqnLearner(OffPolicyLearner):
    settings_type = DqnSettings
    in_game = IN_GAME
    fine_tuning = FINE_TUNING
    rehearses = True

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
        self._shaping = RewardShaping(session.worlds, self._settings.discount)

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        if self._settings.network.relative:
            after = replace(after, reward_terms=self._shaping.terms(after))
        super().remember(before, actions, after)

    def explore(self, step: Step, progress: float) -> Array:
        greedy = self._online.act(self.tensor(step.observation)).cpu().numpy()
        return self.epsilon_greedy(greedy, self._actions, self.exploration(progress))

    def update(self, batch: Batch, learning_rate: float) -> None:
        settings, action_t = self._settings, batch.action_t.long()
        with torch.no_grad():
            q_n = self._target(batch.observation_n)
            selector_n = self._online(batch.observation_n) if settings.double else q_n
            target = q_target(batch.reward, batch.discount, q_n, selector_n)
            if settings.gap:
                target -= settings.gap * action_gap(self._target(batch.observation_t), action_t)
        q_t = pick(self._online(batch.observation_t), action_t)
        if settings.huber:
            losses = nn.functional.smooth_l1_loss(
                q_t, target, reduction="none", beta=settings.huber
            )
        else:
            losses = (q_t - target).square() / 2
        loss = (losses * batch.alive_t).mean() + self.rehearsal_loss(self._online)
        self.gradient_step(self._optimiser, loss, learning_rate)
        self.soft_update(self._target, self._online, settings.target_rate)
        self._latest = losses.detach(), q_t.detach(), batch.alive_t

    def report(self) -> dict[str, float]:
        if self._latest:
            losses, q_t, alive_t = self._latest
            for name, values in (("loss", losses), ("q_value", q_t)):
                self.figures[name] = mean_of_living(values, alive_t).item()
        return self.figures
