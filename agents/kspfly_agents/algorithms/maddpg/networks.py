"""Actors and critics for a whole team at once. Tensors are (..., agents, features)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.maddpg.settings import ActorSettings
from kspfly_agents.algorithms.networks import Actor, FourierFeatures, perceptron


class TeamActor(Actor):
    """Each agent's output depends on its own observation and nothing else."""

    def __init__(self, layout: Layout, settings: ActorSettings, agents: Sequence[str]) -> None:
        super().__init__()
        self.discrete = layout.discrete
        self.agents = () if settings.shared else tuple(agents)
        self.features = FourierFeatures(len(layout.observation), settings.frequencies)
        widths = [self.features.width, *settings.hidden, len(layout.action)]
        self.layers = perceptron(widths, len(self.agents) or None)
        # What tanh's -1..1 stands for. The learner sets it, and it is saved with the weights.
        self.middle = nn.Buffer(torch.zeros(len(layout.action)))
        self.reach = nn.Buffer(torch.ones(len(layout.action)))

    def forward(self, observation: Tensor) -> Tensor:
        """Logits of the choices, or the actions before tanh."""
        return self.layers(self.features(observation))

    @torch.no_grad()
    def act(self, observation: Tensor, memory: Tensor | None = None) -> Tensor:
        outputs = self(observation)
        return outputs.argmax(-1) if self.discrete else self.middle + self.reach * outputs.tanh()


class TeamCritic(nn.Module):
    """Each agent's value, from the whole team's observations and actions.

    Actions are within -1..1, or one-hot. For discrete ones it gives a value for each of the
    agent's own choices. With a `teammate_width` of 0 it sees no teammate: independent DDPG.
    """

    def __init__(
        self,
        layout: Layout,
        hidden: Sequence[int],
        teammate_width: int,
        separate: int | None,
        observed: int | None = None,  # numbers in an observation, before its Fourier features
        advantage_scale: float = 1.0,
    ) -> None:
        super().__init__()
        self._discrete, self._advantage_scale = layout.discrete, advantage_scale
        observed, actions = observed or len(layout.observation), len(layout.action)
        own, outputs = (observed, actions) if layout.discrete else (observed + actions, 1)
        self.layers = perceptron([own + teammate_width, *hidden, outputs], separate)
        self.condense = None
        if teammate_width:
            self.condense = perceptron([observed + actions, teammate_width], separate)

    def teammates(self, observation: Tensor, action: Tensor, alive: Tensor) -> Tensor:
        """For each agent, the sum of what the living others see and do, condensed."""
        if self.condense is None:
            return observation[..., :0]
        each = self.condense(torch.cat([observation, action], dim=-1)).relu() * alive[..., None]
        return each.sum(dim=-2, keepdim=True) - each

    def forward(self, observation: Tensor, action: Tensor, teammates: Tensor) -> Tensor:
        """(..., agents): the value of `action`, which may be the probabilities of choices."""
        if self._discrete:
            weights = (
                self._advantage_scale * action + (1 - self._advantage_scale) / action.shape[-1]
            )
            return (self.layers(torch.cat([observation, teammates], dim=-1)) * weights).sum(dim=-1)
        return self.layers(torch.cat([observation, action, teammates], dim=-1))[..., 0]
