"""SOAP: Adam, in the axes along which each weight matrix's gradients are uncorrelated.

Vyas, Morwani, Zhao, Shapira, Brandfonbrener, Janson and Kakade, 2024. A flight's inputs move
together, so most of a gradient lies in a few directions, and Adam is slow to learn the rest.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from kspfly_agents.algorithms.optimiser import Moments, Optimiser

_RENEWAL = 20  # steps between two searches for the axes


class Soap(Optimiser):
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
        renew = (int(moments[0]["step"]) + 1) % _RENEWAL == 0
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
