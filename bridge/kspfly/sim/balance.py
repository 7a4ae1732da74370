"""Finds the attitude and controls of steady flight, by Newton's method on the simulator itself."""

from typing import NamedTuple

import numpy as np

from kspfly.flight import frames
from kspfly.flight.air import air_at
from kspfly.flight.angles import clipped
from kspfly.flight.controls import YAW
from kspfly.flight.kerbin import RADIUS, TICK
from kspfly.flight.telemetry import COLUMN
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.sim.fleet import Airframes, Fleet, place

# The unknowns: the angle of attack in degrees, then the four controls. A lopsided aircraft may
# need more than full yaw stick, and the excess stands for the sideslip that makes up for it.
_FULL_STICK, _SIDESLIP = 0.99, 25.0  # and degrees for each unit beyond it
_GUESS = np.array([3.0, 0.3, 0.1, 0.0, 0.0])
_LOW = np.array([-25.0, 0.0, -_FULL_STICK, -_FULL_STICK, -2.0])
HIGHEST = np.array([25.0, 1.0, _FULL_STICK, _FULL_STICK, 2.0])
_LARGEST_CHANGE = np.array([6.0, 1.0, 0.4, 0.4, 0.4])
_NUDGES = np.array([0.02, 0.001, 0.001, 0.001, 0.001])
_TRIALS = np.vstack([np.zeros(5), np.diag(_NUDGES)])  # an aircraft's probes: each unknown nudged
_STEADY = tuple(
    COLUMN[name] for name in ("vertical_speed", "airspeed", "pitch_rate", "roll_rate", "yaw_rate")
)
_CRASHED = COLUMN["crashed"]
_TOLERANCE = 5e-4  # m/s² and degrees/s²
# What will do where no better is to be had: float32 forces are noisy at high speed, and an
# aircraft may have nothing with which to answer a slightly lopsided load.
_ENOUGH = np.array([5e-3, 5e-3, 0.05, 0.5, 0.5])
_ITERATIONS = 30


class Balance(NamedTuple):
    unknowns: Floats  # (count, 5); where it is not steady, the last that were tried
    steady: Mask  # (count,)


def launch(airframes: Airframes, states: Array, starts: Array) -> Fleet:
    """The aircraft at their `starts`, wings level, and pointing along their flight paths."""
    fleet = Fleet(airframes, len(starts))
    fleet.states[:] = states
    fleet.states["gear"] = fleet.states["gear_down"] = starts["gear"] > 0
    latitude, longitude = (
        np.where(np.isnan(at), 0.0, at) for at in (starts["latitude"], starts["longitude"])
    )
    altitude, speed = starts["altitude"], starts["airspeed"]
    speed = np.where(
        np.isnan(speed), starts["mach"] * air_at(altitude, latitude).sound_speed, speed
    )
    place(fleet.states, latitude, longitude, altitude)
    climb = np.degrees(np.arcsin(np.clip(starts["climb"] / speed, -1, 1)))
    path = frames.body_to_ned(starts["heading"], climb, 0.0)
    fleet.states["attitude"] = path = frames.compose(
        frames.ned_to_planet(latitude, longitude), path
    )
    fleet.states["velocity"] = frames.rotate(path, speed[:, None] * (1.0, 0.0, 0.0))
    fleet.states["rates"] = 0.0
    fleet.states["rates"][:, 1] = -speed / (RADIUS + altitude)  # the planet curves away
    return fleet


def pose(fleet: Fleet, unknowns: Floats) -> Floats:
    """Give launched aircraft their attitudes and their controls, and return those, (count, 4)."""
    attitude, controls = fleet.states["attitude"], unknowns[:, 1:].copy()
    if (np.abs(controls[:, YAW]) > _FULL_STICK).any():
        controls[:, YAW] = controls[:, YAW].clip(-_FULL_STICK, _FULL_STICK)
        sideslip = (unknowns[:, 1 + YAW] - controls[:, YAW]) * _SIDESLIP
        attitude[:] = frames.compose(attitude, frames.turn(2, -sideslip))
    attitude[:] = frames.compose(attitude, frames.turn(1, unknowns[:, 0]))
    fleet.set_controls(controls)
    return controls


def balance(launched: Fleet) -> Balance:
    """Each aircraft's result is its own, whatever else is in the fleet."""
    count, trials = len(launched.states), len(_TRIALS)
    unknowns, steady = _GUESS[None].repeat(count, axis=0), np.zeros(count, bool)
    before, rows = launched.observe().values, np.arange(count)
    going, probes = np.ones(count, bool), None  # `going` is of `rows`
    for iteration in range(_ITERATIONS):
        if probes is None or going.mean() < 0.6:
            rows, going = rows[going], going[going]
            probes = launched.select(rows.repeat(trials))
            unposed = probes.numbers.copy()
        probes.numbers[:] = unposed
        controls = pose(probes, (unknowns[rows, None] + _TRIALS).reshape(-1, 5))
        after = probes.advance(controls, 1).values
        slopes, residuals = np.empty((len(rows), 5, 5)), np.empty((len(rows), 5, 1))
        _linearise(before, rows, after, slopes, residuals)
        excess = np.linalg.solve(slopes, residuals)
        if not _improve(unknowns, steady, rows, going, residuals, excess, iteration):
            break
    return Balance(unknowns, steady)


@inlined
def _acceleration(before: Floats, after: Floats, column: int) -> float:
    """Huge for an aircraft that is wrecked."""
    return (after[column] - before[column]) / TICK + 1e6 * after[_CRASHED]


@kernel
def _linearise(
    before: Floats, rows: Array, after: Floats, slopes: Floats, residuals: Floats
) -> None:
    """Fill the last two from the probes' telemetry, `after`."""
    for index in range(len(rows)):
        start, first = before[rows[index]], index * len(_TRIALS)
        for row in range(5):
            residuals[index, row, 0] = left = _acceleration(start, after[first], _STEADY[row])
            for unknown in range(5):
                nudged = _acceleration(start, after[first + 1 + unknown], _STEADY[row])
                slopes[index, row, unknown] = (nudged - left) / _NUDGES[unknown]
            slopes[index, row, row] += 1e-9  # a flamed-out engine would make it singular


@kernel
def _improve(
    unknowns: Floats,
    steady: Mask,
    rows: Array,
    going: Mask,
    residuals: Floats,
    excess: Floats,
    iteration: int,
) -> int:
    """Take a step with each that is `going`, or stop it. Returns how many go on."""
    count = 0
    for index in range(len(rows)):
        if not going[index]:
            continue
        guess, exact, enough, stuck = unknowns[rows[index]], True, True, True
        for at in range(5):
            exact &= abs(residuals[index, at, 0]) < _TOLERANCE
            enough &= abs(residuals[index, at, 0]) < _ENOUGH[at]
            stuck &= abs(_stepped(guess, excess[index], at) - guess[at]) < _NUDGES[at] / 100
        if exact or (stuck and not enough) or (enough and iteration >= 8):
            going[index], steady[rows[index]] = False, enough
            continue
        count += 1
        for at in range(5):
            guess[at] = _stepped(guess, excess[index], at)
    return count


@inlined
def _stepped(guess: Floats, excess: Floats, at: int) -> float:
    change = clipped(excess[at, 0], -_LARGEST_CHANGE[at], _LARGEST_CHANGE[at])
    return clipped(guess[at] - change, _LOW[at], HIGHEST[at])
