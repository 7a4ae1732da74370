"""The optimisers. Making any of torch's own imports its compiler, which takes a second."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor
from torch.optim.adamw import adamw

Moments = dict[str, Tensor]  # of one weight, under torch's names; empty until its first step
_PRECONDITION_INTERVAL = 20  # steps between two of SOAP's searches for the axes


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


class Soap(Optimiser):
    """SOAP: Adam, in the axes along which each weight matrix's gradients are uncorrelated.

    Vyas, Morwani, Zhao, Shapira, Brandfonbrener, Janson and Kakade, 2024. A flight's inputs move
    together, so most of a gradient lies in a few directions, and Adam is slow to learn the rest.
    """

    beta2 = 0.99

    def move(
        self,
        weights: Sequence[Tensor],
        gradients: Sequence[Tensor],
        moments: Sequence[Moments],
        learning_rate: float,
    ) -> None:
        """A vector, such as a bias, keeps its own axes, and so gets plain Adam."""
        changes, gradients = list(weights), list(gradients)
        matrices = [at for at, weight in enumerate(weights) if weight.dim() == 2]
        renew = (int(moments[0]["step"]) + 1) % _PRECONDITION_INTERVAL == 0
        for at in matrices:
            own = moments[at]
            self._follow_axes(gradients[at], own, renew)
            gradients[at] = own["row_axes"].T @ gradients[at] @ own["column_axes"]
            changes[at] = torch.zeros_like(weights[at])
        super().move(changes, gradients, moments, learning_rate)
        left = 1 - learning_rate * self.weight_decay
        for at in matrices:
            own = moments[at]
            weights[at].addmm_(own["row_axes"] @ changes[at], own["column_axes"].T, beta=left)

    def _follow_axes(self, gradient: Tensor, own: Moments, renew: bool) -> None:
        for side, lines in (("row", gradient), ("column", gradient.T)):
            if f"{side}_axes" not in own:
                own[f"{side}_axes"] = torch.eye(len(lines), device=lines.device)
                own[f"{side}_products"] = lines.new_zeros(len(lines), len(lines))
            products = own[f"{side}_products"].addmm_(lines, lines.T, beta=self.beta2)
            # A gradient that is not finite has no axes. The trainer finds it in the weights.
            if renew and products.isfinite().all():
                found = torch.linalg.eigh(products.cpu().double())  # a GPU is far slower at it
                axes = found.eigenvectors.to(products).contiguous()
                turn = axes.T @ own[f"{side}_axes"]
                own[f"{side}_axes"] = axes
                for name, by in (("exp_avg", turn), ("exp_avg_sq", turn.square())):
                    own[name] = by @ own[name] if side == "row" else own[name] @ by.T
