"""The contract between the training loop and a learning algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from kspfly.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly.settings import Settings
from kspfly.tasks.spec import Layout
from kspfly_agents.replay import Replay

Part = nn.Module | torch.optim.Optimizer | Replay


class Actor(nn.Module, ABC):
    """The network that a policy file stores."""

    agents: tuple[str, ...] = ()  # where each has its own weights: the last axis but one

    @abstractmethod
    def act(self, observation: Tensor) -> Tensor:
        """(..., observation) to (..., *action), without exploring."""


class Learner(ABC):
    """`progress` runs from 0 to 1 over a run, and drives every schedule."""

    settings_type: ClassVar[type[Settings]]

    def __init__(self, settings: Any, session: SessionInfo, seed: int) -> None:
        torch.manual_seed(seed)
        self.random = np.random.default_rng(seed)
        self.figures: dict[str, float] = {}  # the latest of whatever is worth plotting

    @staticmethod
    @abstractmethod
    def make_actor(layout: Layout, network: Mapping[str, Any], agents: Sequence[str]) -> Actor:
        """An untrained actor; `network` holds the settings of that name."""

    @abstractmethod
    def attach(self, session: SessionInfo) -> None:
        """Experience breaks off here, and goes on from `session`, perhaps with other weights."""

    @property
    @abstractmethod
    def actor(self) -> Actor: ...

    @abstractmethod
    def start_from(self, actor: Actor) -> None: ...

    @abstractmethod
    def parts(self) -> dict[str, Part]:
        """Everything that a checkpoint must hold, by name."""

    @abstractmethod
    def explore(self, step: Step, progress: float) -> Array:
        """Actions, (worlds, agents, ...), to learn from."""

    @abstractmethod
    def remember(self, before: Step, actions: Array, after: Step) -> None: ...

    @abstractmethod
    def learn(self, progress: float) -> None:
        """Take the gradient steps that new experience has earned."""
