"""What learners that replay single n-step transitions share."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
from pydantic import Field
from torch import Tensor

from kspfly.numerics.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly_agents.algorithms.learner import Part
from kspfly_agents.algorithms.replay_buffer import NStepWindows, ReplayBuffer, transition_type
from kspfly_agents.algorithms.replay_learner import ReplayLearner, ReplaySettings


class OffPolicySettings(ReplaySettings):
    discount: float = Field(0.97, ge=0, lt=1)
    n_steps: int = Field(4, ge=1, le=100)
    """Rewards in a target before it falls back on the network's own estimate."""
    huber: float | None = Field(None, gt=0)
    """If given, the loss is linear for errors above this, and so overlooks rare crashes."""
    target_rate: float = Field(0.01, gt=0, le=1)
    """How far a target network moves towards the online one at each update."""


class Batch(NamedTuple):
    """Tensors are (batch, agents, ...). Names end in their time: t, or n steps later."""

    observation_t: Tensor
    action_t: Tensor
    alive_t: Tensor
    reward: Tensor  # times 1 - discount, so that values are the size of one reward
    discount: Tensor
    observation_n: Tensor


class OffPolicyLearner(ReplayLearner):
    def __init__(self, settings: OffPolicySettings, session: SessionInfo, seed: int) -> None:
        super().__init__(settings, session, seed)
        self._common = settings
        self._replay = ReplayBuffer(transition_type(session.spec), settings.replay_size)
        self.attach(session)

    @abstractmethod
    def update(self, batch: Batch, learning_rate: float) -> None:
        """Take one gradient step."""

    def attach(self, session: SessionInfo) -> None:
        settings, spec = self._common, session.spec
        self._weights = (spec.weights() * (1 - settings.discount)).astype(np.float32)
        self._windows = NStepWindows(spec, session.worlds, settings.n_steps, settings.discount)

    def parts(self) -> dict[str, Part]:
        return {"replay": self._replay}

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        transitions = self._windows.add(before, actions, after)
        self._replay.add(transitions)
        self.count_transitions(len(transitions), self._replay.added)

    def improve(self, learning_rate: float, progress: float) -> None:
        rows = self._replay.sample(self._common.batch_size, self.random)
        reward = np.einsum("bat,t->ba", rows["terms"], self._weights)
        before = rows["observation"], rows["action"], rows["alive"]
        after = reward, rows["discount"], rows["next_observation"]
        self.update(Batch(*map(self.tensor, (*before, *after))), learning_rate)
