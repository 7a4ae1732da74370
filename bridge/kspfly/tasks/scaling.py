"""Logarithmic scales, on which one number serves for centimetres and for kilometres."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined


def squash(value: Floats, fine: ArrayLike, farthest: float = np.inf) -> Floats:
    """An input for a network: linear within `fine`, logarithmic beyond, flat past `farthest`."""
    return 0.5 * np.arcsinh(np.minimum(np.maximum(value, -farthest), farthest) / fine)


def closeness(error: Floats, fine: ArrayLike, worst: ArrayLike) -> Floats:
    """A reward: 1 without error, falling with its logarithm beyond `fine`, and 0 at `worst`."""
    return np.maximum(
        1 - np.arcsinh(np.abs(error) / fine) / np.arcsinh(np.divide(worst, fine)), 0.0
    )


@inlined
def _arcsinh(size: float) -> float:
    """Of a number that is not negative. The library's is several times slower."""
    return math.log(size + math.sqrt(size * size + 1))


@inlined
def squash_one(value: float, fine: float, farthest: float = 1e100) -> float:
    """`squash`, for compiled code."""
    return math.copysign(0.5 * _arcsinh(min(abs(value), farthest) * (1 / fine)), value)


@inlined
def closeness_one(error: float, fine: float, worst: float) -> float:
    """`closeness`, for compiled code."""
    return max(1 - _arcsinh(abs(error) * (1 / fine)) * (1 / _arcsinh(worst / fine)), 0.0)
