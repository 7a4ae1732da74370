"""WQMIX's targets and weights. Tensors are (time, teams)."""

import torch
from torch import Tensor


def lambda_returns(
    reward: Tensor, discount: Tensor, value_next: Tensor, flown: Tensor, td_lambda: float
) -> Tensor:
    """Peng's Q(λ). `flown` is 1 for real steps; the last of them relies on `value_next` alone."""
    returns = reward + discount * value_next
    for time in range(len(reward) - 2, -1, -1):
        td_errors_later = flown[time + 1] * (returns[time + 1] - value_next[time])
        returns[time] += discount[time] * td_lambda * td_errors_later
    return returns


def optimistic_weights(mixed: Tensor, target: Tensor, alpha: float) -> Tensor:
    """A joint action that is undervalued counts in full."""
    return torch.where(mixed < target, 1.0, alpha)


def central_weights(
    was_greedy: Tensor, greedy_value: Tensor, target: Tensor, alpha: float
) -> Tensor:
    """The greedy joint action counts in full, and so does any that turned out better."""
    return torch.where(was_greedy | (target > greedy_value), 1.0, alpha)
