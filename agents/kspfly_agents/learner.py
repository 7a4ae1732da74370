"""The contract between the training loop and a learning algorithm."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import torch
from torch import nn

from kspfly.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly.settings import Settings
from kspfly_agents.replay import Replay


class Learner(ABC):
    """`progress` runs from 0 to 1 over a run, and drives every schedule."""

    settings_type: ClassVar[type[Settings]]

    def __init__(self, settings: Any, session: SessionInfo, seed: int) -> None:
        torch.manual_seed(seed)
        self.random = np.random.default_rng(seed)
        self.figures: dict[str, float] = {}  # the latest of whatever is worth plotting

    @abstractmethod
    def attach(self, session: SessionInfo) -> None:
        """Experience now comes from another session, perhaps with other reward weights."""

    @property
    @abstractmethod
    def actor(self) -> nn.Module:
        """The network that a policy file stores."""

    @abstractmethod
    def start_from(self, actor: nn.Module) -> None: ...

    @abstractmethod
    def parts(self) -> dict[str, nn.Module | torch.optim.Optimizer | Replay]:
        """Everything that a checkpoint must hold, by name."""

    @abstractmethod
    def explore(self, step: Step, progress: float) -> Array:
        """Actions, (worlds, agents, ...), to learn from."""

    @abstractmethod
    def remember(self, before: Step, actions: Array, after: Step) -> None: ...

    @abstractmethod
    def learn(self, progress: float) -> None:
        """Take the gradient steps that new experience has earned."""

    @staticmethod
    @torch.no_grad()
    def follow(target: nn.Module, online: nn.Module, rate: float) -> None:
        """Move a target network's weights a share of the way to the online network's."""
        for slow, fast in zip(target.parameters(), online.parameters(), strict=True):
            slow.lerp_(fast, rate)
