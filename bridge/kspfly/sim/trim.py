"""Finds steady flight, by Newton's method on the simulator itself."""

import numpy as np

from kspfly.arrays import Array, Floats
from kspfly.errors import InputError
from kspfly.flight import frames
from kspfly.flight.kerbin import RADIUS, TICK
from kspfly.sim.air import air_at
from kspfly.sim.airframe import Airframe
from kspfly.sim.fleet import Fleet, place

# The unknowns: the angle of attack in degrees, then the four controls.
_GUESS = np.array([3.0, 0.3, 0.1, 0.0, 0.0])
_LOW = np.array([-25.0, 0.0, -0.99, -0.99, -0.99])
_HIGH = np.array([25.0, 1.0, 0.99, 0.99, 0.99])
_LARGEST_CHANGE = np.array([6.0, 1.0, 0.4, 0.4, 0.4])
_NUDGES = np.array([0.02, 0.001, 0.001, 0.001, 0.001])
_TRIALS = np.vstack([np.zeros(5), np.diag(_NUDGES)])
_STEADY = ("vertical_speed", "airspeed", "pitch_rate", "roll_rate", "yaw_rate")
_TOLERANCE = 5e-4  # m/s² and degrees/s²
_ITERATIONS = 30


def trim(airframe: Airframe, states: Array, starts: Array) -> Fleet:
    """The aircraft in `states`, (count,), flying steadily at `starts`, (count,) of START.

    A banked start is the wings-level trim, rolled about its flight path.
    """
    starts = _complete(starts)
    count = len(starts)
    states = states.copy()
    place(states, starts["latitude"], starts["longitude"], starts["altitude"])
    slope = np.degrees(np.arcsin(starts["climb"] / starts["airspeed"]))
    path = frames.compose(
        frames.ned_to_planet(starts["latitude"], starts["longitude"]),
        frames.body_to_ned(starts["heading"], slope, 0.0),
    )
    states["velocity"] = frames.rotate(path, (1.0, 0.0, 0.0)) * starts["airspeed"][:, None]
    # Level flight follows the planet's curve.
    states["rates"] = 0.0
    states["rates"][:, 1] = -starts["airspeed"] / (RADIUS + starts["altitude"])

    probes = Fleet(airframe, len(_TRIALS) * count)
    probe_states, probe_paths = states.repeat(len(_TRIALS)), path.repeat(len(_TRIALS), axis=0)
    probe_states["delay"] = 0
    unknowns = np.tile(_GUESS, (count, 1))
    for _ in range(_ITERATIONS):
        _pose(probes, probe_states, probe_paths, (unknowns[:, None] + _TRIALS).reshape(-1, 5))
        residuals = _accelerations(probes).reshape(count, *_TRIALS.shape)
        unsteady = ~(np.abs(residuals[:, 0]).max(axis=1) < _TOLERANCE)
        if not unsteady.any():
            break
        slopes = (residuals[:, 1:] - residuals[:, :1]).transpose(0, 2, 1) / _NUDGES
        slopes += 1e-9 * np.eye(5)  # a flamed-out engine would make the system singular
        change = -np.linalg.solve(slopes, residuals[:, 0, :, None])[..., 0]
        change = np.clip(change, -_LARGEST_CHANGE, _LARGEST_CHANGE)
        # Solved aircraft stay put, so that a result does not depend on the rest of the batch.
        unknowns[unsteady] = np.clip(unknowns + change, _LOW, _HIGH)[unsteady]
    else:
        first = int(np.argmax(unsteady))
        raise InputError(_why_not(airframe, starts[first], unknowns[first]))

    fleet = Fleet(airframe, count)
    _pose(fleet, states, frames.compose(path, frames.turn(0, starts["bank"])), unknowns)
    return fleet


def _complete(starts: Array) -> Array:
    starts = starts.copy()
    for name in ("latitude", "longitude"):
        starts[name] = np.nan_to_num(starts[name])
    sound = air_at(starts["altitude"], starts["latitude"]).sound_speed
    by_mach = np.isnan(starts["airspeed"])
    starts["airspeed"][by_mach] = (starts["mach"] * sound)[by_mach]
    return starts


def _pose(fleet: Fleet, states: Array, path: Floats, unknowns: Floats) -> None:
    fleet.states[:] = states
    fleet.states["attitude"] = frames.compose(path, frames.turn(1, unknowns[:, 0]))
    fleet.set_controls(unknowns[:, 1:])


def _accelerations(fleet: Fleet) -> Floats:
    """(count, 5): how fast each of `_STEADY` changes. Huge for an aircraft that is wrecked."""
    before = fleet.observe()
    after = fleet.advance(fleet.states["controls"], 1)
    changes = [after[name] - before[name] for name in _STEADY]
    return np.stack(changes, axis=-1) / TICK + 1e6 * after["crashed"][:, None]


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
