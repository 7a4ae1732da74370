"""The DQN learner. With several agents, they share one network and learn independently."""

import copy
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from kspfly.arrays import Array
from kspfly.errors import InputError
from kspfly.session.interface import SessionInfo, Step
from kspfly.tasks.spec import Discrete, Layout
from kspfly_agents.dqn.network import QNetwork
from kspfly_agents.dqn.settings import DqnSettings, NetworkSettings
from kspfly_agents.dqn.targets import action_gap, pick, q_target
from kspfly_agents.learner import Actor, Learner, Part
from kspfly_agents.replay import NStepWindows, Replay


class DqnLearner(Learner):
    settings_type = DqnSettings

    def __init__(self, settings: DqnSettings, session: SessionInfo, seed: int) -> None:
        super().__init__(settings, session, seed)
        spec = session.spec
        if not isinstance(spec.action, Discrete):
            raise InputError(
                f"DQN needs discrete actions, but '{session.task}' has continuous ones with "
                "these settings. Choose a discrete task, or a learner from another library."
            )
        self._settings = settings
        self._actions = len(spec.action.names)
        self._online = QNetwork(len(spec.observation.names), self._actions, settings.network)
        self._target = copy.deepcopy(self._online).requires_grad_(False)
        self._optimiser = torch.optim.Adam(self._online.parameters(), fused=True)
        self._replay = Replay(spec, settings.replay_size)
        self._updates_owed = 0.0
        self.attach(session)

    @staticmethod
    def make_actor(layout: Layout, network: Mapping[str, Any]) -> QNetwork:
        settings = NetworkSettings.parse(network, "The policy's network")
        return QNetwork(len(layout.observation), len(layout.action), settings)

    def attach(self, session: SessionInfo) -> None:
        settings = self._settings
        self._weights = session.spec.weights().astype(np.float32)
        self._windows = NStepWindows(
            session.spec, session.worlds, settings.n_steps, settings.discount
        )

    @property
    def actor(self) -> QNetwork:
        # The target network is a running average of the online one, and flies more steadily.
        return self._target

    def start_from(self, actor: Actor) -> None:
        for network in (self._online, self._target):
            network.load_state_dict(actor.state_dict())

    def parts(self) -> dict[str, Part]:
        return {
            "online": self._online,
            "target": self._target,
            "optimiser": self._optimiser,
            "replay": self._replay,
        }

    def explore(self, step: Step, progress: float) -> Array:
        settings = self._settings
        chance = np.interp(
            progress,
            [0, settings.exploration_share],
            [settings.exploration, settings.final_exploration],
        )
        self.figures["exploration"] = float(chance)
        greedy = self._online.act(torch.tensor(step.observation, dtype=torch.float32)).numpy()
        at_random = self.random.integers(self._actions, size=greedy.shape)
        return np.where(self.random.random(greedy.shape) < chance, at_random, greedy)

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        transitions = self._windows.add(before, actions, after)
        self._replay.add(transitions)
        if len(self._replay) >= min(self._settings.warmup_steps, self._settings.replay_size):
            self._updates_owed += len(transitions) / self._settings.steps_per_update

    def learn(self, progress: float) -> None:
        first, last = self._settings.learning_rate, self._settings.final_learning_rate
        rate = last + (first - last) * (1 + math.cos(math.pi * progress)) / 2
        self._optimiser.param_groups[0]["lr"] = self.figures["learning_rate"] = rate
        while self._updates_owed >= 1:
            self._updates_owed -= 1
            self._update(self._replay.sample(self._settings.batch_size, self.random))

    def _update(self, batch: Array) -> None:
        settings = self._settings
        observation_t = torch.from_numpy(batch["observation"])
        observation_n = torch.from_numpy(batch["next_observation"])
        action_t = torch.from_numpy(batch["action"].astype(np.int64))
        # Scaled so that values are the size of one reward, whatever the discount.
        reward = torch.from_numpy(
            (batch["terms"] * self._weights).sum(-1) * (1 - settings.discount)
        )

        with torch.no_grad():
            q_n = self._target(observation_n)
            chooser_n = self._online(observation_n) if settings.double else q_n
            target = q_target(reward, torch.from_numpy(batch["discount"]), q_n, chooser_n)
            if settings.gap:
                target -= settings.gap * action_gap(self._target(observation_t), action_t)

        q_t = pick(self._online(observation_t), action_t)
        errors = nn.functional.smooth_l1_loss(q_t, target, reduction="none", beta=settings.huber)
        loss = (errors * torch.from_numpy(batch["alive"])).mean()
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()
        self.follow(self._target, self._online, settings.target_rate)
        self.figures.update(loss=loss.item(), q_value=q_t.detach().mean().item())
