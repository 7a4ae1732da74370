"""The game's curves: cubic Hermite splines that are constant beyond their end keys."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import kernel

Segments = tuple[tuple[np.float32, ...], ...]


class Curve:
    """Keys are `x y in out`, separated by semicolons. One slope means both, and none zero."""

    def __init__(self, keys: str | Sequence[Sequence[float]]) -> None:
        if isinstance(keys, str):
            keys = [[float(number) for number in key.split()] for key in keys.split(";")]
        rows = keys if len(keys) > 1 else [keys[0][:2], [keys[0][0] + 1, keys[0][1]]]
        self._x = np.array([row[0] for row in rows])
        y = np.array([row[1] for row in rows])
        arriving = np.array([row[2] if len(row) > 2 else 0.0 for row in rows])[1:]
        leaving = np.array([row[-1] if len(row) > 2 else 0.0 for row in rows])[:-1]
        width = np.diff(self._x)
        chord = np.diff(y) / width
        square = (3 * chord - 2 * leaving - arriving) / width
        cube = (leaving + arriving - 2 * chord) / width**2
        self._cubics = np.stack([y[:-1], leaving, square, cube])  # (4, segments), from the left key

    def __call__(self, x: ArrayLike) -> Floats:
        values = np.array(x, float, order="C")
        _evaluate(self._x, self._cubics, values.reshape(-1))
        return values[()]

    def pieces(self) -> Floats:
        """(keys, 5): each key, then the cubic's coefficients in the distance from that key."""
        beyond = np.array([self(self._x[-1]), 0.0, 0.0, 0.0])
        return np.column_stack([self._x, np.vstack([self._cubics.T, beyond])])

    def segments(self) -> Segments:
        """(left key, then the cubic's coefficients in x) per segment, for compiled code."""
        rows = []
        for left, cubic in zip(self._x, self._cubics.T, strict=False):
            coefficients = Polynomial(cubic)(Polynomial([-left, 1.0])).coef
            rows.append(tuple(np.array([left, *coefficients, 0, 0, 0][:5], np.float32)))
        return tuple(rows)


@kernel
def _evaluate(keys: Floats, cubics: Floats, values: Floats) -> None:
    """Replace each of `values` by the curve's value there."""
    for index in range(len(values)):
        inside, segment = min(max(values[index], keys[0]), keys[-1]), 0
        while segment < len(keys) - 2 and inside >= keys[segment + 1]:
            segment += 1
        offset, values[index] = inside - keys[segment], cubics[3, segment]
        for power in range(2, -1, -1):
            values[index] = cubics[power, segment] + offset * values[index]
