"""The network that a policy file stores."""

from abc import ABC, abstractmethod

from torch import Tensor, nn

from kspfly.tasks.spec import Layout


class Actor(nn.Module, ABC):
    agents: tuple[str, ...] = ()  # where each has its own weights: the last axis but one
    memory_size = 0  # numbers that each agent carries from one step to the next
    any_size = False  # its observations can have any length

    @abstractmethod
    def act(self, observation: Tensor, memory: Tensor | None = None) -> Tensor:
        """(..., observation) to (..., *action), without exploring.

        `memory` is (..., memory_size), zero at an episode's start, and is renewed in place.
        """

    def difference(self, own: Layout, task: Layout) -> str:
        """How this actor, made for `own`, fails to fit `task`; empty if it fits."""
        return own.difference(task)
