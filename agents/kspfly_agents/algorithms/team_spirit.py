"""Sharing rewards and values within a team, as OpenAI Five did (Berner and others, 2019)."""

import numpy as np

from kspfly.numerics.arrays import Array, Mask


def shared(amounts: Array, counted: Mask, spirit: float, axis: int = 1) -> Array:
    """Each agent's amount, moved by `spirit` towards the mean of those that are `counted`."""
    total, count = (np.sum(each, axis, keepdims=True) for each in (amounts * counted, counted))
    return amounts + spirit * ((total / count.clip(min=1)).astype(amounts.dtype) - amounts)
