"""What learners with a replay buffer share: how often they update, and how they explore."""

from abc import abstractmethod

import numpy as np
from pydantic import Field

from kspfly.numerics.arrays import Array
from kspfly.session.interface import SessionInfo
from kspfly_agents.algorithms.learner import Learner, LearnerSettings


class ReplaySettings(LearnerSettings):
    batch_size: int = Field(256, ge=1, le=65_536)
    steps_per_update: float = Field(256, ge=0.01)
    """New transitions for each gradient step."""
    replay_size: int = Field(250_000, ge=1, le=50_000_000)
    warmup_steps: int = Field(10_000, ge=1)
    """Transitions gathered before the first update."""
    exploration: float = Field(0.5, ge=0, le=1)
    """The chance of a random action at first."""
    final_exploration: float = Field(0.05, ge=0, le=1)
    exploration_share: float = Field(0.3, gt=0, le=1)
    """The share of training over which exploration falls."""


class ReplayLearner(Learner):
    def __init__(self, settings: ReplaySettings, session: SessionInfo, seed: int) -> None:
        super().__init__(settings, session, seed)
        self._schedule = settings
        self._updates_due = 0.0

    @abstractmethod
    def improve(self, learning_rate: float, progress: float) -> None:
        """Take one gradient step."""

    def count_transitions(self, new: int, gathered: int) -> None:
        """`new` transitions have come, and the replay has now been given `gathered` in all."""
        if gathered >= self._schedule.warmup_steps or self.has_learned():
            self._updates_due += new / self._schedule.steps_per_update

    def learn(self, progress: float) -> None:
        """Take the gradient steps that the new transitions are worth."""
        rate = self.learning_rate(progress)
        while self._updates_due >= 1:
            self._updates_due -= 1
            self.improve(rate, progress)

    def exploration(self, progress: float) -> float:
        first, last = self._schedule.exploration, self._schedule.final_exploration
        amount = first + (last - first) * min(progress / self._schedule.exploration_share, 1.0)
        self.figures["exploration"] = amount
        return amount

    def sometimes_random(self, choices: Array, count: int, chance: float) -> Array:
        at_random = self.random.integers(count, size=choices.shape)
        return np.where(self.random.random(choices.shape) < chance, at_random, choices)
