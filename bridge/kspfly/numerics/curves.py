"""The game's curves: cubic Hermite splines that are constant beyond their end keys."""

from collections.abc import Sequence

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined, kernel

Segments = tuple[tuple[np.float32, ...], ...]


class Curve:
    """Keys are `x y in out`, separated by semicolons. One slope means both, and none zero."""

    def __init__(self, keys: str | Sequence[Sequence[float]]) -> None:
        if isinstance(keys, str):
            keys = [[float(number) for number in key.split()] for key in keys.split(";")]
        rows = keys if len(keys) > 1 else [keys[0][:2], [keys[0][0] + 1, keys[0][1]]]
        x = np.array([row[0] for row in rows])
        y = np.array([row[1] for row in rows])
        arriving = np.array([row[2] if len(row) > 2 else 0.0 for row in rows])[1:]
        leaving = np.array([row[-1] if len(row) > 2 else 0.0 for row in rows])[:-1]
        width = np.diff(x)
        chord = np.diff(y) / width
        square = (3 * chord - 2 * leaving - arriving) / width
        cube = (leaving + arriving - 2 * chord) / width**2
        cubics = np.vstack([np.column_stack([y[:-1], leaving, square, cube]), [y[-1], 0, 0, 0]])
        # (keys, 5): each key, then the cubic's coefficients in the distance from that key.
        self.pieces = np.column_stack([x, cubics])

    def __call__(self, x: ArrayLike) -> Floats:
        values = np.array(x, float, order="C")
        _evaluate(self.pieces, values.reshape(-1))
        return values[()]

    def segments(self) -> Segments:
        """(left key, then the cubic's coefficients in x) per segment, for compiled code."""
        rows = []
        for left, *cubic in self.pieces[:-1]:
            coefficients = Polynomial(cubic)(Polynomial([-left, 1.0])).coef
            rows.append(tuple(np.array([left, *coefficients, 0, 0, 0][:5], np.float32)))
        return tuple(rows)


@inlined
def value_at(pieces: Floats, x: float) -> float:
    """For compiled code, of a curve's `pieces`."""
    inside, key = min(max(x, pieces[0, 0]), pieces[-1, 0]), 0
    while key < len(pieces) - 2 and inside >= pieces[key + 1, 0]:
        key += 1
    at, piece = inside - pieces[key, 0], pieces[key]
    return piece[1] + at * (piece[2] + at * (piece[3] + at * piece[4]))


@kernel
def _evaluate(pieces: Floats, values: Floats) -> None:
    for index in range(len(values)):
        values[index] = value_at(pieces, values[index])
