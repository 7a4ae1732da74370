"""The Q-network. It is so small that autograd would take as long as its arithmetic does."""

import torch
from torch import Tensor, nn

from kspfly_agents.algorithms.actor import Actor
from kspfly_agents.algorithms.dqn.settings import NetworkSettings


class QNetwork(Actor):
    def __init__(self, inputs: int, actions: int, settings: NetworkSettings) -> None:
        super().__init__()
        self.settings = settings
        self.trunk = nn.ModuleDict()
        for index, width in enumerate(settings.hidden):
            # Policy files number the layers as if activations stood between them.
            self.trunk[str(2 * index + settings.squash_inputs)] = nn.Linear(inputs, width)
            inputs = width
        self.head = nn.Linear(inputs, actions + settings.dueling)
        weights: list[Tensor] = list(self.parameters())
        self._layers = list(zip(weights[::2], weights[1::2], strict=True))  # with their biases
        # (actions, outputs). Dueling adds the first output, a state's value, to centred advantages.
        mixing = torch.eye(actions)
        if settings.dueling:
            mixing = torch.cat([torch.ones(actions, 1), mixing - 1 / actions], dim=1)
        self.mixing = nn.Buffer(mixing, persistent=False)

    def forward(self, observation: Tensor) -> Tensor:
        """(..., inputs) to the value of each action, (..., actions)."""
        values, _ = self.trace(observation.reshape(-1, observation.shape[-1]))
        return values.reshape(*observation.shape[:-1], len(self.mixing))

    @torch.no_grad()
    def act(self, observation: Tensor, memory: Tensor | None = None) -> Tensor:
        return self.forward(observation).argmax(dim=-1)

    def trace(self, rows: Tensor) -> tuple[Tensor, list[Tensor]]:
        """(rows, inputs) to the values, (rows, actions), and what each layer was given."""
        given = [rows.tanh() if self.settings.squash_inputs else rows]
        for weight, bias in self._layers[:-1]:
            sums = nn.functional.linear(given[-1], weight, bias)
            given.append(sums.tanh_() if self.settings.activation == "tanh" else sums.relu_())
        outputs = nn.functional.linear(given[-1], *self._layers[-1])
        return nn.functional.linear(outputs, self.mixing), given

    def backpropagate(self, given: list[Tensor], actions: Tensor, slopes: Tensor) -> None:
        """Set each weight's `grad`, from a loss's `slopes` in the values of `actions`, (rows,).

        `given` is from `trace`, and may go on with further rows.
        """
        slopes = self.mixing.index_select(0, actions).mul_(slopes[:, None])
        for index, (weight, bias) in reversed(list(enumerate(self._layers))):
            inputs = given[index][: len(actions)]
            weight.grad, bias.grad = slopes.T @ inputs, slopes.sum(dim=0)
            if index:
                tanh = self.settings.activation == "tanh"
                slopes = (slopes @ weight).mul_(1 - inputs.square() if tanh else inputs.sign())
