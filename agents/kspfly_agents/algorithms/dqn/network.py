"""The Q-network."""

import torch
from torch import Tensor, nn

from kspfly_agents.algorithms.actor import Actor
from kspfly_agents.algorithms.dqn.settings import NetworkSettings


class QNetwork(Actor):
    def __init__(self, inputs: int, actions: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.settings = settings
        layers: list[nn.Module] = [nn.Tanh()] if settings.squash_inputs else []
        for width in settings.hidden:
            activation = nn.Tanh() if settings.activation == "tanh" else nn.ReLU(inplace=True)
            layers += [nn.Linear(inputs, width), activation]
            inputs = width
        self.trunk = nn.Sequential(*layers)
        self.head = nn.Linear(inputs, actions + settings.dueling)

    def forward(self, observation: Tensor) -> Tensor:
        """(..., inputs) to the value of each action, (..., actions)."""
        outputs = self.head(self.trunk(observation))
        if not self.settings.dueling:
            return outputs
        value, advantages = outputs[..., :1], outputs[..., 1:]
        return advantages + (value - advantages.mean(dim=-1, keepdim=True))

    @torch.no_grad()
    def act(self, observation: Tensor, memory: Tensor | None = None) -> Tensor:
        return self(observation).argmax(dim=-1)
