"""Telemetry from the aircraft in a block."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from kspfly.arrays import Array, Floats
from kspfly.flight.kerbin import RADIUS, STANDARD_GRAVITY, TICK
from kspfly.flight.telemetry import COLUMN, FIELDS
from kspfly.sim.compiler import inlined
from kspfly.sim.dynamics import find_airspeed
from kspfly.sim.records import Record
from kspfly.sim.tables import sample_air, warmth_at
from kspfly.sim.vectors import (
    add,
    choose,
    cross,
    dot,
    length,
    load_attitude,
    load_lane,
    scale,
    to_body,
    to_planet,
)

# Compiled code cannot look names up.
_TIME, _CRASHED, _THROTTLE = COLUMN["time"], COLUMN["crashed"], COLUMN["throttle"]
_LATITUDE, _LONGITUDE, _ALTITUDE = COLUMN["latitude"], COLUMN["longitude"], COLUMN["altitude"]
_PITCH, _ROLL, _HEADING = COLUMN["pitch"], COLUMN["roll"], COLUMN["heading"]
_PITCH_RATE, _ROLL_RATE, _YAW_RATE = COLUMN["pitch_rate"], COLUMN["roll_rate"], COLUMN["yaw_rate"]
_AIRSPEED, _MACH, _CLIMB = COLUMN["airspeed"], COLUMN["mach"], COLUMN["vertical_speed"]
_ATTACK, _SIDESLIP = COLUMN["angle_of_attack"], COLUMN["sideslip"]
_PRESSURE, _G_LOAD = COLUMN["dynamic_pressure"], COLUMN["g_load"]
_LIFT, _DRAG, _THRUST = COLUMN["lift"], COLUMN["drag"], COLUMN["thrust"]
_MASS, _FUEL, _SPOOL = COLUMN["mass"], COLUMN["fuel"], COLUMN["spool"]
_FIELD_COUNT = len(FIELDS)

_TAN_EIGHTH = math.tan(math.pi / 8)
_ARCTAN_SERIES = tuple(
    Chebyshev.interpolate(lambda x: np.degrees(np.arctan(x**0.5)) / x**0.5, 9, [0, _TAN_EIGHTH**2])
    .convert(kind=Polynomial)
    .coef[::-1]
)


@inlined
def _angle(y: float, x: float) -> float:
    """atan2 in degrees, to 1e-12. The library's does not vectorise, and would dominate a step."""
    steep = abs(y) > abs(x)
    small, large = (abs(x), abs(y)) if steep else (abs(y), abs(x))
    wide = small > _TAN_EIGHTH * large
    tangent = (small - large if wide else small) / ((small + large if wide else large) + 1e-300)
    series = 0.0
    for index in range(len(_ARCTAN_SERIES)):
        series = series * (tangent * tangent) + _ARCTAN_SERIES[index]
    angle = tangent * series + (45.0 if wide else 0.0)
    angle = 90.0 - angle if steep else angle
    angle = 180.0 - angle if x < 0 else angle
    return -angle if y < 0 else angle


@inlined
def _read_place(block: Record, lanes: int) -> None:
    rows = block.telemetry
    for lane in range(lanes):
        x, y, z = position = load_lane(block.position, lane)
        block.radius[lane] = length(position)
        rows[_LATITUDE, lane] = _angle(z, math.sqrt(x * x + y * y))
        rows[_LONGITUDE, lane] = _angle(y, x)
        rows[_ALTITUDE, lane] = block.radius[lane] - RADIUS


@inlined
def _read_attitude(block: Record, lanes: int) -> None:
    rows = block.telemetry
    for lane in range(lanes):
        attitude = load_attitude(block, lane)
        up = scale(load_lane(block.position, lane), 1 / block.radius[lane])
        at_pole = abs(up[0]) + abs(up[1]) == 0
        east = choose(at_pole, (0.0, 1.0, 0.0), (-up[1], up[0], 0.0))
        nose, sky = to_planet(attitude, (1.0, 0.0, 0.0)), to_body(attitude, up)
        heading = _angle(dot(nose, east), dot(nose, cross(up, east)))
        rows[_HEADING, lane] = heading + 360.0 if heading < -1e-9 else abs(heading)
        rows[_PITCH, lane] = _angle(sky[0], math.sqrt(sky[1] * sky[1] + sky[2] * sky[2]))
        rows[_ROLL, lane] = _angle(-sky[1], -sky[2])
        rows[_CLIMB, lane] = dot(load_lane(block.velocity, lane), up)


@inlined
def _read_airflow(block: Record, lanes: int) -> None:
    rows = block.telemetry
    for lane in range(lanes):
        u, v, w = flow = to_body(load_attitude(block, lane), load_lane(block.velocity, lane))
        path, force = scale(flow, 1 / (block.speed[lane] + 1e-9)), load_lane(block.air_force, lane)
        rows[_ATTACK, lane] = _angle(w, u)
        rows[_SIDESLIP, lane] = _angle(v, math.sqrt(u * u + w * w))
        rows[_DRAG, lane] = drag = -dot(force, path)
        rows[_LIFT, lane] = length(add(force, scale(path, drag)))
        rows[_G_LOAD, lane] = length(load_lane(block.felt, lane)) * (1 / STANDARD_GRAVITY)


@inlined
def _read_gauges(airframe: Record, block: Record, lanes: int) -> None:
    rows, dry_mass = block.telemetry, airframe.dry_mass
    for lane in range(lanes):
        rates = scale(load_lane(block.rates, lane), 180 / math.pi)
        rows[_ROLL_RATE, lane], rows[_PITCH_RATE, lane], rows[_YAW_RATE, lane] = rates
        rows[_AIRSPEED, lane] = block.speed[lane]
        rows[_MACH, lane] = block.mach[lane]
        rows[_PRESSURE, lane] = block.dynamic_pressure[lane]
        rows[_THRUST, lane] = block.thrust[lane]
        rows[_MASS, lane] = (dry_mass + block.fuel[lane]) * block.mass_scale[lane]
        rows[_FUEL, lane] = block.fuel[lane] * block.mass_scale[lane]
        rows[_SPOOL, lane] = block.spool[lane]
        for axis in range(4):
            rows[_THROTTLE + axis, lane] = block.controls[axis, lane]


@inlined
def read_out(airframe: Record, block: Record, states: Array, telemetry: Floats) -> None:
    """Fill `telemetry`, (lanes, fields). Latitude and hour change slowly, so only this renews
    each aircraft's `warmth`.
    """
    lanes, rows = len(states), block.telemetry
    _read_place(block, lanes)
    for lane in range(lanes):
        state = states[lane]
        state.warmth = warmth_at(airframe, state, rows[_LATITUDE, lane], rows[_LONGITUDE, lane])
        block.warmth[lane] = state.warmth
        rows[_TIME, lane] = state.ticks * TICK
        rows[_CRASHED, lane] = 1.0 if state.crashed else 0.0
    sample_air(airframe, block, lanes)
    find_airspeed(block, lanes)
    _read_attitude(block, lanes)
    _read_airflow(block, lanes)
    _read_gauges(airframe, block, lanes)
    for lane in range(lanes):
        for column in range(_FIELD_COUNT):
            telemetry[lane, column] = rows[column, lane]
