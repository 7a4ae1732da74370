"""Logarithmic scales, on which one number serves for centimetres and for kilometres."""

import numpy as np
from numpy.typing import ArrayLike

from kspfly.arrays import Floats


def squash(value: Floats, fine: ArrayLike, farthest: float = np.inf) -> Floats:
    """An input for a network: linear within `fine`, logarithmic beyond, flat past `farthest`."""
    return 0.5 * np.arcsinh(np.minimum(np.maximum(value, -farthest), farthest) / fine)


def closeness(error: Floats, fine: ArrayLike, worst: ArrayLike) -> Floats:
    """A reward: 1 without error, falling with its logarithm beyond `fine`, and 0 at `worst`."""
    return np.maximum(
        1 - np.arcsinh(np.abs(error) / fine) / np.arcsinh(np.divide(worst, fine)), 0.0
    )
