"""Logarithmic scales, on which one number serves for centimetres and for kilometres."""

import numpy as np

from kspfly.numerics.arrays import Numbers
from kspfly.numerics.compiler import elementwise


@elementwise
def _arcsinh(size: Numbers) -> Numbers:
    """Of what is not negative. The library's is several times slower."""
    return np.log(size + np.sqrt(size * size + 1))


@elementwise
def squash(value: Numbers, fine: float, farthest: float = 1e100) -> Numbers:
    """An input for a network: linear within `fine`, logarithmic beyond, flat past `farthest`."""
    return np.copysign(0.5 * _arcsinh(np.minimum(np.abs(value), farthest) * (1 / fine)), value)


@elementwise
def closeness(error: Numbers, fine: float, worst: float) -> Numbers:
    """A reward: 1 without error, falling with its logarithm beyond `fine`, and 0 at `worst`."""
    return np.maximum(1 - _arcsinh(np.abs(error) * (1 / fine)) * (1 / _arcsinh(worst / fine)), 0.0)
