"""Angles in degrees, for compiled code. `angle` and `clipped` also take the simulator's lanes."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from kspfly.numerics.arrays import Numbers
from kspfly.numerics.compiler import inlined

TAN_EIGHTH = math.tan(math.pi / 8)
# arctan(x) / x in degrees, as a polynomial in x², highest power first. Good to 1e-12.
ARCTAN_SERIES = tuple(
    Chebyshev.interpolate(lambda x: np.degrees(np.arctan(x**0.5)) / x**0.5, 9, [0, TAN_EIGHTH**2])
    .convert(kind=Polynomial)
    .coef[::-1]
)


@inlined
def angle(y: float, x: float) -> float:
    """atan2 without branches, several times faster than the library's."""
    small, large = min(abs(x), abs(y)), max(abs(x), abs(y))
    # Signs stand in for conditions, which would be compiled into jumps after all.
    wide = 0.5 - math.copysign(0.5, TAN_EIGHTH * large - small)
    tangent = (small - wide * large) / (large + wide * small + 1e-300)
    square = tangent * tangent
    odd = ARCTAN_SERIES[0] * (square * square) + ARCTAN_SERIES[2]
    even = ARCTAN_SERIES[1] * (square * square) + ARCTAN_SERIES[3]
    for index in range(4, len(ARCTAN_SERIES), 2):  # two chains, which the processor overlaps
        odd = odd * (square * square) + ARCTAN_SERIES[index]
        even = even * (square * square) + ARCTAN_SERIES[index + 1]
    degrees = tangent * (odd * square + even) + 45.0 * wide
    shallow, ahead = math.copysign(1.0, abs(x) - abs(y)), math.copysign(1.0, x + 0.0)
    degrees = 45.0 * (1 - shallow) + shallow * degrees
    return math.copysign(90.0 * (1 - ahead) + ahead * degrees, y + 0.0)


@inlined
def wrapped(degrees: Numbers) -> Numbers:
    """The same angle within [-180, 180)."""
    return degrees - 360.0 * np.floor((degrees + 180.0) / 360.0)


@inlined
def clipped(value: float, low: float, high: float) -> float:
    """In lanes, it turns NaN into `low`."""
    return min(max(value, low), high)
