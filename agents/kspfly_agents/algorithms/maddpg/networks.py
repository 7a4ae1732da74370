"""Actors and critics for a whole team at once. Tensors are (..., agents, features)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.maddpg.settings import ActorSettings, MaddpgSettings
from kspfly_agents.algorithms.networks import ACTIVATIONS, Actor, FourierFeatures, perceptron


class TeamActor(Actor):
    """Each agent's output depends on its own observation and nothing else."""

    def __init__(self, layout: Layout, settings: ActorSettings, agents: Sequence[str]) -> None:
        super().__init__()
        self.discrete = layout.discrete
        self.agents = () if settings.shared else tuple(agents)
        self.features = FourierFeatures(len(layout.observation), settings.frequencies)
        widths = [self.features.width, *settings.hidden, len(layout.action)]
        self.layers = perceptron(widths, len(self.agents) or None, ACTIVATIONS[settings.activation])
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
    """Each agent's value, from its own and its teammates' observations and actions.

    Actions are within -1..1, or one-hot. For discrete ones it gives a value for each of the
    agent's own choices. Unless it is `central`, it sees no teammate: independent DDPG.
    """

    def __init__(
        self,
        layout: Layout,
        settings: MaddpgSettings,
        central: bool,
        separate: int | None,
        observed: int,  # numbers in an observation, with its Fourier features
    ) -> None:
        super().__init__()
        self._discrete, self._advantage_scale = layout.discrete, settings.advantage_scale
        self._action_scale = settings.action_scale
        actions, width = len(layout.action), settings.teammate_width * central
        own = observed if layout.discrete else observed + actions
        outputs = actions if layout.discrete else settings.quantiles
        widths = [own + width * max(settings.neighbours, 1), *settings.critic_hidden, outputs]
        activation = ACTIVATIONS[settings.network.activation]
        self.layers = perceptron(widths, separate, activation, settings.layer_norm)
        self.condense = perceptron([observed + actions, width], separate) if central else None

    def teammates(self, observation: Tensor, action: Tensor, attention: Tensor) -> Tensor:
        """For each agent, what the others see and do, condensed. See `attention_to`."""
        if self.condense is None:
            return observation[..., :0]
        each = self.condense(torch.cat([observation, action], dim=-1)).relu()
        return (attention.flatten(-3, -2) @ each).reshape(*observation.shape[:-1], -1)

    def forward(self, observation: Tensor, action: Tensor, teammates: Tensor) -> Tensor:
        """(..., agents, quantiles) of the value of `action`, or of probabilities of choices."""
        if self._discrete:
            weights = (
                self._advantage_scale * action + (1 - self._advantage_scale) / action.shape[-1]
            )
            values = self.layers(torch.cat([observation, teammates], dim=-1))
            return (values * weights).sum(dim=-1, keepdim=True)
        action = self._action_scale * action
        return self.layers(torch.cat([observation, action, teammates], dim=-1))


def attention_to(neighbours: Tensor, alive: Tensor) -> Tensor:
    """(..., agents, places, agents): the living teammates in each place of a critic's inputs.

    `neighbours`, (..., agents, places), are their indices, or -1. Given no places, all share one.
    """
    agents = torch.arange(alive.shape[-1], device=alive.device)
    if neighbours.shape[-1]:
        return (neighbours[..., None] == agents) * alive[..., None, None, :]
    return (agents[:, None, None] != agents) * alive[..., None, None, :]
