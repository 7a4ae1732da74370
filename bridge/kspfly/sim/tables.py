"""Reading the sampled curves into a block. Look-ups do not vectorise, so they are kept here."""

import math
from typing import Any

from numpy import uint64

from kspfly.flight.kerbin import RADIUS, SOLAR_DAY, TICK
from kspfly.sim import records
from kspfly.sim.air import GAS_CONSTANT
from kspfly.sim.compiler import inlined
from kspfly.sim.records import Record
from kspfly.sim.vectors import clamp

Place = tuple[Any, float]  # a row, and the share of the way to the next


@inlined
def _locate(table: Any, position: float) -> Place:
    """`position` is in rows. Beyond the ends a table is constant, like the game's curves."""
    inside = clamp(position, 0.0, table.shape[0] - 2.0)
    row = int(inside)
    return uint64(row), inside - row


@inlined
def _read(table: Any, place: Place, column: int) -> float:
    row, share = place
    return table[row, column] + share * (table[row + uint64(1), column] - table[row, column])


@inlined
def warmth_at(airframe: Record, state: Record, latitude: float, longitude: float) -> float:
    """Kelvin above the base temperature at sea level, from the latitude and the hour."""
    phase = state.day_phase + math.radians(longitude) + 2 * math.pi * TICK / SOLAR_DAY * state.ticks
    table = airframe.by_latitude
    place = _locate(table, abs(latitude) * (1 / records.LATITUDE_STEP))
    return _read(table, place, 0) + _read(table, place, 1) * (1 + math.cos(phase)) / 2


@inlined
def sample_air(airframe: Record, block: Record, lanes: int) -> None:
    """From `radius` and `warmth`, set `density` and `gas_energy`."""
    table = airframe.by_altitude
    for lane in range(lanes):
        place = _locate(table, (block.radius[lane] - RADIUS) * (1 / records.ALTITUDE_STEP))
        temperature = _read(table, place, 1) + _read(table, place, 2) * block.warmth[lane]
        block.gas_energy[lane] = GAS_CONSTANT * temperature
        block.density[lane] = _read(table, place, 0) / block.gas_energy[lane]


@inlined
def sample_coefficients(airframe: Record, block: Record, lanes: int) -> None:
    """Set the factors that every part of an aircraft shares."""
    table, by_reynolds, by_density = airframe.by_mach, airframe.by_reynolds, airframe.by_density
    for lane in range(lanes):
        density, pressure = block.density[lane], block.dynamic_pressure[lane]
        mach = _locate(table, block.mach[lane] * (1 / records.MACH_STEP))
        reynolds = _locate(by_reynolds, density * block.speed[lane] * (1 / records.REYNOLDS_STEP))
        thinness = _locate(by_density, density * (1 / records.DENSITY_STEP))
        wing_lift = _read(table, mach, records.WING_LIFT) * block.lift_scale[lane]
        body_drag = _read(table, mach, records.BODY_DRAG) * _read(by_reynolds, reynolds, 0)
        block.wing_lift[lane] = pressure * wing_lift
        block.wing_drag[lane] = pressure * _read(table, mach, records.WING_DRAG)
        block.body_lift[lane] = pressure * _read(table, mach, records.BODY_LIFT)
        block.body_drag[lane] = pressure * body_drag
        block.face_weights[0, lane] = _read(table, mach, records.TIP)
        block.face_weights[1, lane] = _read(table, mach, records.SIDE)
        block.face_weights[2, lane] = _read(table, mach, records.TAIL)
        block.inverse_power[lane] = _read(table, mach, records.INVERSE_POWER)
        block.jet_flow[lane] = _read(table, mach, records.JET_FLOW) * _read(by_density, thinness, 0)
