"""Finds steady flight, by Newton's method on the simulator itself."""

import math

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import RADIUS, TICK
from kspfly.flight.telemetry import COLUMN
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.sim.air import air_at
from kspfly.sim.airframe import Airframe
from kspfly.sim.fleet import Fleet, place
from kspfly.sim.vectors import to_planet

# The unknowns: the angle of attack in degrees, then the four controls.
_GUESS = np.array([3.0, 0.3, 0.1, 0.0, 0.0])
_LOW = np.array([-25.0, 0.0, -0.99, -0.99, -0.99])
_HIGH = np.array([25.0, 1.0, 0.99, 0.99, 0.99])
_LARGEST_CHANGE = np.array([6.0, 1.0, 0.4, 0.4, 0.4])
_NUDGES = np.array([0.02, 0.001, 0.001, 0.001, 0.001])
_TRIALS = 6  # probes of an aircraft: the guess, then each unknown nudged
_STEADY = tuple(
    COLUMN[name] for name in ("vertical_speed", "airspeed", "pitch_rate", "roll_rate", "yaw_rate")
)
_CRASHED = COLUMN["crashed"]
_TOLERANCE = 5e-4  # m/s² and degrees/s²
_ITERATIONS = 30


def trim(airframe: Airframe, states: Array, starts: Array) -> Fleet:
    """The aircraft in `states`, (count,), flying steadily at `starts`, (count,) of START.

    A banked start is the wings-level trim, rolled about its flight path.
    """
    starts, count = _complete(starts), len(starts)
    fleet, probes = Fleet(airframe, count), Fleet(airframe, _TRIALS * count)
    fleet.states[:] = states
    place(fleet.states, starts["latitude"], starts["longitude"], starts["altitude"])
    _launch(fleet.states, starts)

    unknowns, unsteady = _GUESS[None].repeat(count, axis=0), np.empty(count, bool)
    slopes, residuals = np.empty((count, 5, 5)), np.empty((count, 5, 1))
    for _ in range(_ITERATIONS):
        _pose_probes(fleet.numbers, unknowns, probes.numbers, probes.states)
        controls = probes.states["controls"].copy()
        probes.set_controls(controls)
        before, after = probes.advance(controls, 0), probes.advance(controls, 1)
        if not _linearise(before.values, after.values, slopes, residuals, unsteady):
            break
        _improve(unknowns, np.linalg.solve(slopes, residuals), unsteady)
    else:
        first = int(np.argmax(unsteady))
        raise InputError(_why_not(airframe, starts[first], unknowns[first]))

    _pose(fleet.states, starts, unknowns)
    fleet.set_controls(unknowns[:, 1:])
    return fleet


def _complete(starts: Array) -> Array:
    starts = starts.copy()
    for anywhere in (starts["latitude"], starts["longitude"]):
        anywhere[np.isnan(anywhere)] = 0.0
    sound = air_at(starts["altitude"], starts["latitude"]).sound_speed
    np.copyto(starts["airspeed"], starts["mach"] * sound, where=np.isnan(starts["airspeed"]))
    return starts


@inlined
def _turn(attitude: Floats, axis: int, degrees: float) -> None:
    """About one of the aircraft's own axes."""
    sine, cosine = math.sin(math.radians(degrees) / 2), math.cos(math.radians(degrees) / 2)
    along, next_, last = 1 + axis, 1 + (axis + 1) % 3, 1 + (axis + 2) % 3
    w, a, b, c = attitude[0], attitude[along], attitude[next_], attitude[last]
    attitude[0], attitude[along] = w * cosine - a * sine, a * cosine + w * sine
    attitude[next_], attitude[last] = b * cosine + c * sine, c * cosine - b * sine


@kernel
def _launch(states: Array, starts: Array) -> None:
    """Point each aircraft along its flight path, wings level, and give it its speed."""
    for index in range(len(states)):
        state, start = states[index], starts[index]
        path, speed = state["attitude"], start["airspeed"]
        path[0], path[1], path[2], path[3] = 1.0, 0.0, 0.0, 0.0
        _turn(path, 2, start["longitude"])
        _turn(path, 1, -90.0 - start["latitude"])
        _turn(path, 2, start["heading"])
        _turn(path, 1, math.degrees(math.asin(start["climb"] / speed)))
        velocity = to_planet((path[0], path[1], path[2], path[3]), (speed, 0.0, 0.0))
        for axis in range(3):
            state["velocity"][axis], state["rates"][axis] = velocity[axis], 0.0
        state["rates"][1] = -speed / (RADIUS + start["altitude"])  # the planet curves away


@kernel
def _pose_probes(launched: Floats, unknowns: Floats, numbers: Floats, probes: Array) -> None:
    """`numbers` are the `probes`, as a matrix like `launched`."""
    for index in range(len(probes)):
        aircraft, nudged = index // _TRIALS, index % _TRIALS - 1
        for column in range(numbers.shape[1]):
            numbers[index, column] = launched[aircraft, column]
        probe, guess = probes[index], unknowns[aircraft]
        probe["delay"] = 0
        _turn(probe["attitude"], 1, guess[0] + _NUDGES[0] * (nudged == 0))
        for axis in range(4):
            probe["controls"][axis] = guess[1 + axis] + _NUDGES[1 + axis] * (nudged == 1 + axis)


@kernel
def _pose(states: Array, starts: Array, unknowns: Floats) -> None:
    for index in range(len(states)):
        _turn(states[index]["attitude"], 0, starts[index]["bank"])
        _turn(states[index]["attitude"], 1, unknowns[index, 0])


@inlined
def _acceleration(before: Floats, after: Floats, probe: int, column: int) -> float:
    """Huge for an aircraft that is wrecked."""
    return (after[probe, column] - before[probe, column]) / TICK + 1e6 * after[probe, _CRASHED]


@kernel
def _linearise(
    before: Floats, after: Floats, slopes: Floats, residuals: Floats, unsteady: Mask
) -> int:
    """Fill the last three from the probes' telemetry, and return how many are unsteady."""
    count = 0
    for aircraft in range(len(unsteady)):
        first, unsteady[aircraft] = aircraft * _TRIALS, False
        for row in range(5):
            residuals[aircraft, row, 0] = left = _acceleration(before, after, first, _STEADY[row])
            unsteady[aircraft] |= not abs(left) < _TOLERANCE
            for unknown in range(5):
                nudged = _acceleration(before, after, first + 1 + unknown, _STEADY[row])
                slopes[aircraft, row, unknown] = (nudged - left) / _NUDGES[unknown]
            slopes[aircraft, row, row] += 1e-9  # a flamed-out engine would make it singular
        count += unsteady[aircraft]
    return count


@kernel
def _improve(unknowns: Floats, excess: Floats, unsteady: Mask) -> None:
    """Solved aircraft stay put, so that a result does not depend on the rest of the batch."""
    for aircraft in range(len(unsteady)):
        for at in range(5 if unsteady[aircraft] else 0):
            change = clipped(excess[aircraft, at, 0], -_LARGEST_CHANGE[at], _LARGEST_CHANGE[at])
            unknowns[aircraft, at] = clipped(unknowns[aircraft, at] - change, _LOW[at], _HIGH[at])


def _why_not(airframe: Airframe, start: Array, unknowns: Floats) -> str:
    angle, throttle, stick = unknowns[:3]
    if abs(angle) >= _HIGH[0] or abs(stick) >= _HIGH[2]:
        reason = "its wings cannot carry it. Start faster or lower"
    elif throttle >= _HIGH[1]:
        reason = "its engines are too weak. Start nearer its cruising speed, or lower"
    else:
        reason = "it finds no balance. Choose another altitude or speed"
    return (
        f"The {airframe.definition.name} cannot fly steadily at {start['altitude']:.0f} m and "
        f"{start['airspeed']:.0f} m/s: {reason}."
    )
