"""WQMIX's three networks. They share weights between agents, and so fit any team.

A batch lists its agents side by side, (time, members, ...), and `Teams` says who is whose.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.networks import Actor, FourierFeatures, mask_inputs, perceptron, pick
from kspfly_agents.algorithms.wqmix.settings import NetworkSettings

_CROWD = 0.25  # scales sums over a team


class Teams(NamedTuple):
    belongs: Tensor  # (teams, members) of 0 and 1
    alive: Tensor  # (time, members) of 0 and 1

    def total(self, values: Tensor) -> Tensor:
        """(time, members, features) to the sum over each team's living, (time, teams, features)."""
        return self.belongs @ (values * self.alive[..., None])


class RecurrentQ(Actor):
    """An input named `can_ACTION` masks that action."""

    def __init__(self, layout: Layout, settings: NetworkSettings) -> None:
        super().__init__()
        self.memory_size = settings.memory
        self.features = FourierFeatures(len(layout.observation), settings.frequencies)
        self.encoder = nn.Linear(self.features.width, settings.width)
        self.gru = nn.GRU(settings.width, settings.memory)
        self.head = perceptron(
            [settings.width + settings.memory, settings.width, len(layout.action)]
        )
        self._masks = mask_inputs(layout)

    def forward(self, inputs: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """From (time, members, features) and (members, memory): values, and the last memory."""
        seen = self.encoder(inputs).relu_()
        recalled, _ = self.gru(seen, memory[None])
        return self.head(torch.cat([seen, recalled], dim=-1)), recalled[-1]

    def best(self, values: Tensor, observation: Tensor) -> Tensor:
        if self._masks:
            values = values.masked_fill(observation[..., self._masks] == 0, -torch.inf)
        return values.argmax(dim=-1)

    @torch.no_grad()
    def act(self, observation: Tensor, memory: Tensor | None = None) -> Tensor:
        assert memory is not None
        rows = observation.reshape(1, -1, observation.shape[-1])
        values, renewed = self(self.features(rows), memory.view(-1, self.memory_size))
        memory.copy_(renewed.view_as(memory))
        return self.best(values, rows).view(observation.shape[:-1])


class Mixer(nn.Module):
    """The team's value, which never falls as a member's rises. Weights come from the state."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.member = nn.Linear(inputs, 2 * width)
        self.first = nn.Linear(2 * width, width)
        self.team = perceptron([2 * width, 2 * width, 2 * width + 1])
        self._width = width

    def forward(self, values: Tensor, inputs: Tensor, teams: Teams) -> Tensor:
        """`values` is (time, members); the result is (time, teams)."""
        seen = self.member(inputs).relu_()
        bias, second, base = self.team(_CROWD * teams.total(seen)).split(self._width, dim=-1)
        hidden = teams.total((self.first(seen) + 1).abs() * values[..., None]) + bias
        # Leaky, so that a team in deep trouble still has a gradient.
        hidden = hidden + nn.functional.elu(hidden)
        return (hidden * (second + 0.5).abs()).mean(dim=-1) + base[..., 0]


class CentralCritic(nn.Module):
    """The value of a joint action, with no restriction on its form."""

    def __init__(self, inputs: int, actions: int, width: int) -> None:
        super().__init__()
        self.member = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, width))
        self.action = nn.Embedding(actions, width)
        self.own = perceptron([width, actions])
        self.team = perceptron([width, width, 1])

    def forward(self, inputs: Tensor, actions: Tensor, teams: Teams) -> Tensor:
        seen = self.member(inputs)
        own = pick(self.own(seen.relu()), actions)[..., None]
        together = self.team(_CROWD * teams.total((seen + self.action(actions)).relu_()))
        return (teams.total(own) + together)[..., 0]
