"""The optimiser. Making any of torch's own classes imports its compiler, which takes a second."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

Moments = dict[str, Tensor]  # of one weight, under torch's names; empty until its first step


class Optimiser:
    """AdamW (Loshchilov and Hutter, 2019), by torch's functional form of it."""

    beta2 = 0.999  # what is left of a mean square after one step

    def __init__(self, weights: Iterable[Tensor], weight_decay: float = 0.0) -> None:
        self.weights = list(weights)
        self.weight_decay = weight_decay
        self.moments: list[Moments] = [{} for _ in self.weights]

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Move each weight that has a `grad`."""
        rows = []
        for weight, own in zip(self.weights, self.moments, strict=True):
            if weight.grad is not None:
                if not own:
                    zeros = torch.zeros_like(weight)
                    own.update(step=weight.new_zeros(()), exp_avg=zeros, exp_avg_sq=zeros.clone())
                rows.append((weight, weight.grad, own))
        weights, gradients, moments = zip(*rows, strict=True)
        self.move(weights, gradients, moments, learning_rate)

    def move(
        self,
        weights: Sequence[Tensor],
        gradients: Sequence[Tensor],
        moments: Sequence[Moments],
        learning_rate: float,
    ) -> None:
        adamw(
            list(weights),
            list(gradients),
            [own["exp_avg"] for own in moments],
            [own["exp_avg_sq"] for own in moments],
            [],
            [own["step"] for own in moments],
            fused=True,
            lr=learning_rate,
            beta1=0.9,
            beta2=self.beta2,
            weight_decay=self.weight_decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )

    def state_dict(self) -> dict[str, Tensor]:
        by_weight = enumerate(self.moments)
        return {f"{at}/{name}": value for at, own in by_weight for name, value in own.items()}

    def load_state_dict(self, state: Mapping[str, Tensor]) -> None:
        self.moments = [{} for _ in self.weights]
        for key, value in state.items():
            at, name = key.split("/")
            self.moments[int(at)][name] = value.to(self.weights[int(at)].device, copy=True)
