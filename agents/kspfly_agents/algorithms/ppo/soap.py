"""SOAP: Adam, in the axes along which each weight matrix's gradients are uncorrelated.

Vyas, Morwani, Zhao, Shapira, Brandfonbrener, Janson and Kakade, 2024. A flight's inputs move
together, so most of a gradient lies in a few directions, and Adam is slow to learn the rest.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.9, 0.99  # what is left of a mean, and of a mean square, after one step
_RENEWAL = 20  # steps between two searches for the axes


class Soap(torch.optim.Optimizer):
    def __init__(self, weights: Iterable[Tensor], weight_decay: float = 0.0) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in group["params"]:
            if weight.grad is not None:
                direction = _direction(weight.grad, self.state[weight])
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction, alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    """A vector, such as a bias, keeps its own axes, and so gets plain Adam."""
    if not state:
        state.update(step=torch.zeros(()), mean=gradient * 0, square=gradient * 0)
    steps, matrix = int(state["step"].add_(1)), gradient.dim() == 2
    if matrix:
        _follow_axes(gradient, state, steps)
        gradient = state["row_axes"].T @ gradient @ state["column_axes"]
    mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM) / (1 - _MOMENTUM**steps)
    square = state["square"].lerp_(gradient.square(), 1 - _MEMORY) / (1 - _MEMORY**steps)
    direction = mean.div_(square.sqrt_().add_(1e-8))
    return state["row_axes"] @ direction @ state["column_axes"].T if matrix else direction


def _follow_axes(gradient: Tensor, state: dict[str, Tensor], steps: int) -> None:
    for side, lines in (("row", gradient), ("column", gradient.T)):
        if steps == 1:
            state[f"{side}_axes"] = torch.eye(len(lines), device=lines.device)
            state[f"{side}_products"] = lines.new_zeros(len(lines), len(lines))
        products = state[f"{side}_products"].addmm_(lines, lines.T, beta=_MEMORY)
        # A gradient that is not finite has no axes. The trainer finds it in the weights.
        if steps % _RENEWAL == 0 and products.isfinite().all():
            axes = torch.linalg.eigh(products.double()).eigenvectors.float().contiguous()
            turn = axes.T @ state[f"{side}_axes"]
            state[f"{side}_axes"] = axes
            for name, by in (("mean", turn), ("square", turn.square())):
                state[name] = by @ state[name] if side == "row" else state[name] @ by.T
