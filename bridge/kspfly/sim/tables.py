"""The game's curves, sampled into tables, and how compiled code reads them.

A look-up for each lane would be slow, so a block keeps the row that each lane is in, and fetches
another only for the lanes that have left theirs.
"""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from kspfly.flight import air
from kspfly.flight.air import ADIABATIC_INDEX, GAS_CONSTANT
from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import RADIUS, SOLAR_DAY, TICK
from kspfly.numerics.arrays import Array
from kspfly.numerics.compiler import inlined
from kspfly.numerics.simd import Lanes, bits, get, lowest, put, single
from kspfly.sim import records, stock
from kspfly.sim.records import Record

_COSINE = tuple((-1) ** n / math.factorial(2 * n) for n in range(8, -1, -1))  # to 2e-7 within ±π


class Factors(NamedTuple):
    """What every part of an aircraft shares. The first four are N for each unit of area."""

    wing_lift: Lanes
    wing_drag: Lanes
    body_lift: Lanes
    body_drag: Lanes
    side: Lanes  # how much faces count: edge on,
    ends: Lanes  # the mean of leading and trailing beyond that,
    lead: Lanes  # and half of their difference
    inverse_power: Lanes


@cache
def sampled() -> Array:
    """(1,) TABLES, the same for every aircraft."""
    tables = np.zeros(1, records.TABLES)
    altitude = np.arange(records.ALTITUDE_ROWS) * records.ALTITUDE_STEP
    tables["by_altitude"] = np.column_stack(
        [air.air_at(altitude).pressure, air.BASE_TEMPERATURE(altitude), air.WARMTH_SHARE(altitude)]
    )
    latitude = np.arange(records.LATITUDE_ROWS) * records.LATITUDE_STEP
    tables["by_latitude"] = np.column_stack([air.NIGHT_WARMTH(latitude), air.SUN_WARMTH(latitude)])
    mach, by_mach = np.arange(records.MACH_ROWS) * records.MACH_STEP, tables["by_mach"][0]
    by_mach[:, records.WING_LIFT] = stock.WING_LIFT_FACTOR * stock.WING_LIFT_MACH(mach)
    by_mach[:, records.WING_DRAG] = stock.WING_DRAG_FACTOR * stock.WING_DRAG_MACH(mach)
    by_mach[:, records.BODY_LIFT] = stock.BODY_LIFT_FACTOR * stock.BODY_LIFT_MACH(mach)
    by_mach[:, records.BODY_DRAG] = stock.BODY_DRAG_FACTOR * stock.BODY_DRAG_MACH(mach)
    by_mach[:, records.TIP] = stock.TIP_DRAG(mach)
    by_mach[:, records.SIDE] = stock.SIDE_DRAG(mach)
    by_mach[:, records.TAIL] = stock.TAIL_DRAG(mach)
    by_mach[:, records.INVERSE_POWER] = 1 / stock.FACE_DRAG_POWER(mach)
    reynolds = np.arange(records.REYNOLDS_ROWS) * records.REYNOLDS_STEP
    tables["by_reynolds"][0, :, 0] = stock.REYNOLDS_DRAG(reynolds)
    return tables


@inlined
def _locate(table: Any, held: Any, position: Lanes) -> Lanes:
    """Make `held` the rows at `position`, and return the share of the way to the next ones.

    Beyond the ends a table is constant, like the game's curves.
    """
    inside = clipped(position, 0.0, table.shape[0] - 2.0)
    rows = math.floor(inside)
    stale, columns = bits(single(rows) != get(held, 0)), table.shape[1]
    if stale:
        put(held, 0, rows)
        while stale:
            lane, stale = lowest(stale)
            row = uint64(held[0, lane])
            for column in range(columns):
                held[1 + column, lane] = value = table[row, column]
                held[1 + columns + column, lane] = table[row + uint64(1), column] - value
    return single(inside - rows)


@inlined
def _read(held: Any, share: Lanes, column: int) -> Lanes:
    return get(held, 1 + column) + share * get(held, 1 + held.shape[0] // 2 + column)


@inlined
def warmth_at(tables: Record, block: Record, latitude: Lanes, longitude: Lanes) -> Lanes:
    """Kelvin above the base temperature at sea level, from the latitude and the hour."""
    turns = get(block.day_phase, 0) * (1 / math.tau) + longitude * (1 / 360)
    turns += get(block.ticks, 0) * (TICK / SOLAR_DAY)
    phase = single(turns - math.floor(turns + 0.5)) * math.tau
    cosine = single(0.0)
    for index in range(len(_COSINE)):
        cosine = cosine * (phase * phase) + _COSINE[index]
    held = block.by_latitude
    share = _locate(tables.by_latitude, held, single(abs(latitude)) * (1 / records.LATITUDE_STEP))
    return _read(held, share, 0) + _read(held, share, 1) * (1 + cosine) * 0.5


@inlined
def air_at(tables: Record, airframe: Record, block: Record, radius: Lanes) -> tuple[Lanes, Lanes]:
    """The density, and the speed of sound."""
    held = block.by_altitude
    share = _locate(tables.by_altitude, held, (radius - RADIUS) * (1 / records.ALTITUDE_STEP))
    temperature = _read(held, share, 1) + _read(held, share, 2) * single(get(block.warmth, 0))
    energy = GAS_CONSTANT * temperature
    density = _read(held, share, 0) * airframe.density / energy
    return density, math.sqrt(ADIABATIC_INDEX * energy)


@inlined
def factors_at(tables: Record, block: Record, density: Lanes, speed: Lanes, mach: Lanes) -> Factors:
    held, by_reynolds = block.by_mach, block.by_reynolds
    share = _locate(tables.by_mach, held, mach * (1 / records.MACH_STEP))
    reynolds = _locate(
        tables.by_reynolds, by_reynolds, density * speed * (1 / records.REYNOLDS_STEP)
    )
    pressure, side = density * speed * speed * 0.5, _read(held, share, records.SIDE)
    tip, tail = _read(held, share, records.TIP), _read(held, share, records.TAIL)
    return Factors(
        pressure * _read(held, share, records.WING_LIFT) * single(get(block.lift_scale, 0)),
        pressure * _read(held, share, records.WING_DRAG),
        pressure * _read(held, share, records.BODY_LIFT),
        pressure * _read(held, share, records.BODY_DRAG) * _read(by_reynolds, reynolds, 0),
        side,
        (tip + tail) * 0.5 - side,
        (tip - tail) * 0.5,
        _read(held, share, records.INVERSE_POWER),
    )
