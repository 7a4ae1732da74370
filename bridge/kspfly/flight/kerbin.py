"""The planet, and the game's clock."""

import math

TICK = 0.02  # s, one physics step of the game
RADIUS = 600_000.0  # m
GRAVITY_PARAMETER = 3.5316e12  # m³/s²
SPIN_RATE = 2 * math.pi / 21_549.425  # rad/s
SOLAR_DAY = 21_600.0  # s
ATMOSPHERE_DEPTH = 70_000.0  # m
STANDARD_GRAVITY = 9.80665  # m/s², the unit of g-load and specific impulse
