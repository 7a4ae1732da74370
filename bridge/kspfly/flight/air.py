"""Kerbin's atmosphere, from the game's own curves."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from kspfly.numerics.arrays import Floats
from kspfly.numerics.curves import Curve

GAS_CONSTANT = 287.058  # J/kg/K
ADIABATIC_INDEX = 1.4
SEA_LEVEL_PRESSURE = 101_325.0  # Pa
REFERENCE_DENSITY = 1.225  # kg/m³, at which a jet gives its rated thrust

# Over altitude in metres.
PRESSURE_KPA = Curve(
    "0 101.325 -0.015016; 1241.025 84.02916 -0.012898; 2439.593 69.68138 -0.011079;"
    "3597.11 57.78001 -0.0095154; 4714.942 47.90862 -0.0081725; 5794.409 39.72148 -0.0070189;"
    "6836.791 32.93169 -0.0060279; 7843.328 27.30109 -0.0051767; 8815.22 22.63206 -0.0044456;"
    "10786.42 15.3684 -0.0030165; 12101.4 11.87313 -0.0023292; 13417.05 9.172798 -0.0017986;"
    "16678.47 4.842261 -0.00094484; 21143.1 2.050097 -0.00038941;"
    "26977.92 0.6905929 -0.00012525; 33593.82 0.2201734 -3.6268e-5;"
    "42081.87 0.05768469 -9.0631e-6; 49312.13 0.01753794 -3.0294e-6;"
    "56669.95 0.004591824 -8.8271e-7; 62300.84 0.001497072 -3.0771e-7; 70000 0"
)
BASE_TEMPERATURE = Curve(
    "0 288.15 -0.008125; 8815.22 216.65 -0.008097 0; 16050.39 216.65 0 0.001242;"
    "25729.23 228.65 0.001237 0.003465; 37879.44 270.65 0.003449 0;"
    "41129.24 270.65 0 -0.003444; 57440.13 214.65 -0.003422 -0.002445;"
    "68797.88 186.946 -0.002434 0; 70000 186.946"
)
WARMTH_SHARE = Curve(
    "0 1; 8815.22 0.3 -5.913e-5; 16050.39 0; 25729.23 0; 37879.44 0.2; 57440.13 0.2;"
    "63902.72 1 0.0001013; 70000 1.2"
)

# Kelvin, over degrees from the equator.
NIGHT_WARMTH = Curve(
    "0 17 -0.3316; 10 12 -0.65; 18 6.36371 -0.4502; 30 0 -1.3; 35 -10 -1.65; 45 -23 -1.05;"
    "55 -31 -0.6; 70 -37 -0.6689; 90 -50 -0.02418"
)
SUN_WARMTH = Curve(
    "0 9 0.1555; 40 14.2 0.08154; 55 14.9 -0.006055; 68 12.16518 -0.2711;76 8.582909 -0.6022; 90 5"
)


class Air(NamedTuple):
    pressure: Floats  # Pa
    temperature: Floats  # K
    density: Floats  # kg/m³
    sound_speed: Floats  # m/s


def air_at(altitude: ArrayLike, latitude: ArrayLike = 0.0, day: ArrayLike = 0.5) -> Air:
    """`day` runs from 0, in the coldest hour of the night, to 1 in the afternoon."""
    warmth = NIGHT_WARMTH(np.abs(latitude)) + SUN_WARMTH(np.abs(latitude)) * np.asarray(day)
    temperature = BASE_TEMPERATURE(altitude) + WARMTH_SHARE(altitude) * warmth
    pressure = 1000.0 * PRESSURE_KPA(altitude)
    return Air(
        pressure,
        temperature,
        pressure / (GAS_CONSTANT * temperature),
        np.sqrt(ADIABATIC_INDEX * GAS_CONSTANT * temperature),
    )
