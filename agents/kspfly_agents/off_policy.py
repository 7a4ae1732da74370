"""What learners with a replay share: n-step experience, schedules, and the pace of updates."""

import math
from abc import abstractmethod
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from kspfly.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly.settings import Settings
from kspfly_agents.learner import Learner, Part
from kspfly_agents.replay import NStepWindows, Replay

Widths = Annotated[list[Annotated[int, Field(ge=1, le=4096)]], Field(max_length=8)]


class OffPolicySettings(Settings):
    discount: float = Field(0.97, ge=0, lt=1)
    n_steps: int = Field(4, ge=1, le=100)
    """Rewards in a target before it falls back on the network's own estimate."""
    huber: float = Field(0.01, gt=0)
    """The loss is squared for errors below this, and linear above."""
    learning_rate: float = Field(1e-3, gt=0, le=1)
    final_learning_rate: float = Field(5e-5, gt=0, le=1)
    """Reached at the end of training, along a cosine."""
    weight_decay: float = Field(0.0, ge=0, le=10)
    """AdamW's, against learning a small replay by heart."""
    batch_size: int = Field(256, ge=1, le=65_536)
    steps_per_update: float = Field(256, ge=0.01)
    """New transitions for each gradient step."""
    replay_size: int = Field(250_000, ge=1, le=50_000_000)
    warmup_steps: int = Field(10_000, ge=1)
    """Transitions gathered before the first update."""
    target_rate: float = Field(0.01, gt=0, le=1)
    """How far a target network moves towards the online one at each update."""
    exploration: float = Field(0.5, ge=0, le=1)
    """The chance of a random action at first."""
    final_exploration: float = Field(0.05, ge=0, le=1)
    exploration_share: float = Field(0.3, gt=0, le=1)
    """The share of training over which exploration falls."""


class Batch(NamedTuple):
    """Tensors are (batch, agents, ...). Names end in their time: t, or n steps later."""

    observation_t: Tensor
    action_t: Tensor
    alive_t: Tensor
    reward: Tensor  # times 1 - discount, so that values are the size of one reward
    discount: Tensor
    observation_n: Tensor


class OffPolicyLearner(Learner):
    def __init__(self, settings: OffPolicySettings, session: SessionInfo, seed: int) -> None:
        super().__init__(settings, session, seed)
        self._common = settings
        self._replay = Replay(session.spec, settings.replay_size)
        self._updates_owed = 0.0
        self.attach(session)

    @abstractmethod
    def update(self, batch: Batch, learning_rate: float) -> None:
        """Take one gradient step."""

    def attach(self, session: SessionInfo) -> None:
        settings, spec = self._common, session.spec
        self._weights = spec.weights().astype(np.float32)
        self._windows = NStepWindows(spec, session.worlds, settings.n_steps, settings.discount)

    def parts(self) -> dict[str, Part]:
        return {"replay": self._replay}

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        transitions = self._windows.add(before, actions, after)
        self._replay.add(transitions)
        if len(self._replay) >= min(self._common.warmup_steps, self._common.replay_size):
            self._updates_owed += len(transitions) / self._common.steps_per_update

    def learn(self, progress: float) -> None:
        first, last = self._common.learning_rate, self._common.final_learning_rate
        rate = last + (first - last) * (1 + math.cos(math.pi * progress)) / 2
        self.figures["learning_rate"] = rate
        while self._updates_owed >= 1:
            self._updates_owed -= 1
            self.update(self._sample(), rate)

    def exploration(self, progress: float) -> float:
        settings = self._common
        ends = settings.exploration, settings.final_exploration
        amount = float(np.interp(progress, [0, settings.exploration_share], ends))
        self.figures["exploration"] = amount
        return amount

    def sometimes_random(self, choices: Array, count: int, chance: float) -> Array:
        at_random = self.random.integers(count, size=choices.shape)
        return np.where(self.random.random(choices.shape) < chance, at_random, choices)

    def optimiser_for(self, network: nn.Module) -> torch.optim.Optimizer:
        decay = self._common.weight_decay
        return torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True)

    @staticmethod
    def descend(optimiser: torch.optim.Optimizer, loss: Tensor, learning_rate: float) -> None:
        """One step down `loss`, for the optimiser's own weights alone."""
        (group,) = optimiser.param_groups
        group["lr"] = learning_rate
        optimiser.zero_grad()
        loss.backward(inputs=group["params"])
        optimiser.step()

    @staticmethod
    @torch.no_grad()
    def follow(target: nn.Module, online: nn.Module, rate: float) -> None:
        """Move a target network's weights a share of the way to the online network's."""
        for slow, fast in zip(target.parameters(), online.parameters(), strict=True):
            slow.lerp_(fast, rate)

    def _sample(self) -> Batch:
        rows = self._replay.sample(self._common.batch_size, self.random)
        reward = (rows["terms"] * self._weights).sum(-1) * (1 - self._common.discount)
        before = rows["observation"], rows["action"], rows["alive"]
        after = reward, rows["discount"], rows["next_observation"]
        return Batch(*map(torch.from_numpy, (*before, *after)))
