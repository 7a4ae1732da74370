"""The game's curves: cubic Hermite splines that are constant beyond their end keys."""

import numpy as np
from numpy.polynomial import Polynomial
from numpy.typing import ArrayLike

from kspfly.arrays import Floats

Segments = tuple[tuple[np.float32, ...], ...]


class Curve:
    """Keys are `x y in out`, separated by semicolons. One slope means both, and none zero."""

    def __init__(self, keys: str) -> None:
        rows = [[float(number) for number in key.split()] for key in keys.split(";")]
        self._x = np.array([row[0] for row in rows])
        y = np.array([row[1] for row in rows])
        arriving = np.array([row[2] if len(row) > 2 else 0.0 for row in rows])[1:]
        leaving = np.array([row[-1] if len(row) > 2 else 0.0 for row in rows])[:-1]
        width = np.diff(self._x)
        chord = np.diff(y) / width
        square = (3 * chord - 2 * leaving - arriving) / width
        cube = (leaving + arriving - 2 * chord) / width**2
        self._cubics = np.stack(
            [y[:-1], leaving, square, cube]
        )  # (4, segments), from each left key

    def __call__(self, x: ArrayLike) -> Floats:
        inside = np.clip(x, self._x[0], self._x[-1])
        segment = np.searchsorted(self._x[1:-1], inside, side="right")
        offset = inside - self._x[segment]
        constant, linear, square, cube = self._cubics[:, segment]
        return constant + offset * (linear + offset * (square + offset * cube))

    def segments(self) -> Segments:
        """(left key, then the cubic's coefficients in x) per segment, for compiled code."""
        rows = []
        for left, cubic in zip(self._x, self._cubics.T, strict=False):
            coefficients = Polynomial(cubic)(Polynomial([-left, 1.0])).coef
            rows.append(tuple(np.array([left, *coefficients, 0, 0, 0][:5], np.float32)))
        return tuple(rows)
