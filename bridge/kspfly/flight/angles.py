"""Angles in degrees, for compiled code."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from kspfly.compiler import inlined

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
    steep = abs(y) > abs(x)
    small, large = (abs(x), abs(y)) if steep else (abs(y), abs(x))
    wide = small > TAN_EIGHTH * large
    tangent = (small - large if wide else small) / ((small + large if wide else large) + 1e-300)
    series = 0.0
    for index in range(len(ARCTAN_SERIES)):
        series = series * (tangent * tangent) + ARCTAN_SERIES[index]
    degrees = tangent * series + (45.0 if wide else 0.0)
    degrees = 90.0 - degrees if steep else degrees
    degrees = 180.0 - degrees if x < 0 else degrees
    return -degrees if y < 0 else degrees


@inlined
def wrapped(degrees: float) -> float:
    """The same angle within [-180, 180)."""
    return degrees - 360.0 * np.floor((degrees + 180.0) / 360.0)


@inlined
def clipped(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
