"""Telemetry from the aircraft in a block."""

import math

from kspfly.flight.angles import angle
from kspfly.flight.kerbin import RADIUS, STANDARD_GRAVITY, TICK
from kspfly.flight.telemetry import COLUMN
from kspfly.flight.vectors import (
    add,
    as_single,
    choose,
    cross,
    dot,
    get_attitude,
    get_vector,
    length,
    scale,
    to_body,
    to_planet,
)
from kspfly.numerics.compiler import inlined
from kspfly.numerics.simd import Lanes, double, get, put, single, where
from kspfly.sim.records import Record
from kspfly.sim.tables import air_at, warmth_at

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


@inlined
def _read_place(tables: Record, block: Record) -> Lanes:
    """Returns the radius. Latitude and hour change slowly, so only this renews the warmth."""
    rows, position = block.telemetry, get_vector(block.position)
    x, y, z = position
    latitude, longitude, radius = (
        angle(z, math.sqrt(x * x + y * y)),
        angle(y, x),
        length(position),
    )
    put(rows, _LATITUDE, latitude)
    put(rows, _LONGITUDE, longitude)
    put(rows, _ALTITUDE, radius - RADIUS)
    put(block.warmth, 0, warmth_at(tables, block, latitude, longitude))
    return radius


@inlined
def _read_attitude(block: Record, radius: Lanes) -> None:
    rows, attitude, zero = block.telemetry, get_attitude(block), double(0.0)
    up = scale(get_vector(block.position), 1 / radius)
    at_pole = abs(up[0]) + abs(up[1]) == 0
    east = choose(at_pole, (zero, double(1.0), zero), (-up[1], up[0], zero))
    nose, sky = to_planet(attitude, (double(1.0), zero, zero)), to_body(attitude, up)
    heading = angle(dot(nose, east), dot(nose, cross(up, east)))
    put(rows, _HEADING, where(heading < -1e-9, heading + 360.0, abs(heading)))
    put(rows, _PITCH, angle(sky[0], math.sqrt(sky[1] * sky[1] + sky[2] * sky[2])))
    put(rows, _ROLL, angle(-sky[1], -sky[2]))
    put(rows, _CLIMB, dot(get_vector(block.velocity), up))


@inlined
def _read_airflow(tables: Record, airframe: Record, block: Record, radius: Lanes) -> None:
    rows, velocity = block.telemetry, get_vector(block.velocity)
    speed, (density, sound) = length(velocity), air_at(tables, airframe, block, radius)
    put(rows, _AIRSPEED, speed)
    put(block.mach, 0, speed / sound)
    put(block.dynamic_pressure, 0, density * speed * speed * 0.5)
    u, v, w = flow = to_body(get_attitude(block), velocity)
    put(rows, _ATTACK, angle(w, u))
    put(rows, _SIDESLIP, angle(v, math.sqrt(u * u + w * w)))
    path = scale(as_single(flow), 1 / (single(speed) + 1e-9))
    force = as_single(get_vector(block.air_force))
    drag = -dot(force, path)
    put(rows, _DRAG, drag)
    put(rows, _LIFT, length(add(force, scale(path, drag))))
    put(rows, _G_LOAD, length(get_vector(block.felt)) * (1 / STANDARD_GRAVITY))


@inlined
def _read_gauges(airframe: Record, block: Record) -> None:
    rows, fuel, heavy = block.telemetry, get(block.fuel, 0), get(block.mass_scale, 0)
    roll, pitch, yaw = scale(get_vector(block.rates), 180 / math.pi)
    put(rows, _ROLL_RATE, roll)
    put(rows, _PITCH_RATE, pitch)
    put(rows, _YAW_RATE, yaw)
    put(rows, _MACH, get(block.mach, 0))
    put(rows, _PRESSURE, get(block.dynamic_pressure, 0))
    put(rows, _THRUST, get(block.thrust, 0))
    put(rows, _MASS, (airframe.dry_mass + fuel) * heavy)
    put(rows, _FUEL, fuel * heavy)
    put(rows, _SPOOL, get(block.spool, 0))
    put(rows, _TIME, get(block.ticks, 0) * TICK)
    put(rows, _CRASHED, get(block.crashed, 0) > 0)
    for axis in range(4):
        put(rows, _THROTTLE + axis, get(block.controls, axis))


@inlined
def read_out(tables: Record, airframe: Record, block: Record) -> None:
    """Fill the block's `telemetry`."""
    radius = _read_place(tables, block)
    _read_attitude(block, radius)
    _read_airflow(tables, airframe, block, radius)
    _read_gauges(airframe, block)
