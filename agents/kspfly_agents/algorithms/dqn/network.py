"""The Q-network."""

import torch
from torch import Tensor, nn

from kspfly_agents.algorithms.dqn.settings import NetworkSettings
from kspfly_agents.algorithms.networks import Actor


class QNetwork(Actor):
    def __init__(self, inputs: int, actions: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.trunk = nn.Sequential(*[nn.Tanh()] * settings.squash_inputs)
        for width in settings.hidden:
            activation = nn.Tanh() if settings.activation == "tanh" else nn.ReLU(inplace=True)
            self.trunk.extend([nn.Linear(inputs, width), activation])
            inputs = width
        self.head = nn.Linear(inputs, actions + settings.dueling)
        # (actions, outputs). Dueling adds the first output, a state's value, to centred advantages.
        mixing = torch.eye(actions)
        if settings.dueling:
            mixing = torch.cat([torch.ones(actions, 1), mixing - 1 / actions], dim=1)
        self.mixing = nn.Buffer(mixing, persistent=False)

    def forward(self, observation: Tensor) -> Tensor:
        """(..., inputs) to the value of each action, (..., actions)."""
        return nn.functional.linear(self.head(self.trunk(observation)), self.mixing)

    @torch.no_grad()
    def act(self, observation: Tensor, memory: Tensor | None = None) -> Tensor:
        return self(observation).argmax(dim=-1)
