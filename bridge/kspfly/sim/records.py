"""The memory that Python and the compiled code share. Vectors are in the body frame unless said."""

from typing import Any

import numpy as np

from kspfly.flight.controls import MAX_DELAY_TICKS
from kspfly.flight.telemetry import FIELDS
from kspfly.numerics.arrays import Array
from kspfly.sim.definition import MAX_WHEELS
from kspfly.sim.lanes import LANES

Record = Any  # one element of an array of the types below

COMMAND_HISTORY = MAX_DELAY_TICKS + 1

# Curves are sampled once, at these steps, and read by linear interpolation.
ALTITUDE_STEP, ALTITUDE_ROWS = 20.0, 3502
LATITUDE_STEP, LATITUDE_ROWS = 0.25, 362
MACH_STEP, MACH_ROWS = 0.005, 1002
REYNOLDS_STEP, REYNOLDS_ROWS = 5.0, 2002
DENSITY_STEP, DENSITY_ROWS = 0.005, 302

# Columns of the Mach table.
WING_LIFT, WING_DRAG, BODY_LIFT, BODY_DRAG, TIP, SIDE, TAIL, INVERSE_POWER, JET_FLOW = range(9)

FACE_TERMS = 5  # coefficients of a face's drag area, as a polynomial in 1 / power


def _record(*fields: tuple[Any, ...]) -> np.dtype[np.void]:
    return np.dtype(list(fields), align=True)


# One aircraft. Float64 throughout: at Kerbin's radius, float32 moves in steps of 6 cm. Flags and
# counts are too, so that the states are one matrix, which is transposed into lanes.
_CHANGING = {
    "position": 3,  # m, planet frame
    "velocity": 3,  # m/s, planet frame; there is no wind
    "attitude": 4,  # quaternion, scalar first, body to planet
    "rates": 3,  # rad/s: roll, pitch, yaw
    "fuel": 1,  # kg
    "spool": 1,
    "controls": 4,  # as they act now, after the delay
    "air_force": 3,  # N, in the last tick
    "ticks": 1,  # flown so far; the clock
    "crashed": 1,
    "on_ground": 1,
    "warmth": 1,  # K, from latitude and hour; this and the next two follow the telemetry
    "mach": 1,
    "dynamic_pressure": 1,
}
_GIVEN = {
    "day_phase": 1,  # rad, at longitude 0 and time 0; the air is warmest at phase 0
    "mass_scale": 1,
    "lift_scale": 1,
    "thrust_scale": 1,
    "roll_scale": 1,
    "stick_bias": 3,  # pitch, roll, yaw
    "delay": 1,  # ticks
    "engine_on": 1,
    "gear_down": 1,
    "brakes": 1,
}
_STATE = _CHANGING | _GIVEN
STATE = _record(*((name, "f8", rows if rows > 1 else ()) for name, rows in _STATE.items()))
CHANGING_NUMBERS, STATE_NUMBERS = sum(_CHANGING.values()), sum(_STATE.values())

AIRFRAME = _record(
    ("dry_mass", "f8"),
    ("fuel_capacity", "f8"),
    ("fuel_position", "f8", 3),
    ("full_inertia", "f8", 4),  # kg·m²: xx, yy, zz and the product xz
    ("empty_inertia", "f8", 4),
    ("part_inertia", "f8", 3),
    ("wheel_torque", "f8", 3),  # N·m: roll, pitch, yaw
    ("max_thrust", "f8"),
    ("thrust_position", "f8", 3),
    ("fuel_per_impulse", "f8"),  # kg per N·s
    ("spool_up", "f8"),
    ("spool_down", "f8"),
    ("flow_cap", "f8"),
    ("gear_drag_area", "f8"),
    ("tyre_count", "i8"),
    ("tyres", "f8", (MAX_WHEELS, 3)),
    ("by_altitude", "f4", (ALTITUDE_ROWS, 3)),  # pressure, base temperature, share of warmth
    ("by_latitude", "f4", (LATITUDE_ROWS, 2)),  # warmth at night, and from the sun
    ("by_mach", "f4", (MACH_ROWS, 9)),
    ("by_reynolds", "f4", (REYNOLDS_ROWS, 1)),
    ("by_density", "f4", (DENSITY_ROWS, 1)),  # jet flow
)

SURFACE = _record(
    ("origin", "f4", 3),
    ("centre", "f4", 3),
    ("normal", "f4", 3),
    ("swing", "f4", 3),  # where the normal goes as the surface deflects
    ("fixed_area", "f4"),
    ("moving_area", "f4"),
    ("mixing", "f4", 3),  # share of the range for full pitch, roll and yaw stick
    ("range", "f4"),  # rad
    ("rate", "f4"),  # rad/s
)

BODY = _record(
    ("origin", "f4", 3),
    ("lift_centre", "f4", 3),
    ("drag_centre", "f4", 3),
    ("turn", "f4", 2),  # the cosine and sine of its pitch
    ("lift_area", "f4", (3, 2)),  # per axis: the face it points through, and the opposite one
    ("drag_area", "f4", (3, 2, FACE_TERMS)),  # per axis: their sum, and their difference
    ("uneven", "u1", 3),  # per axis: whether there is a difference
    ("one_centre", "?"),  # whether lift and drag act at one point
)


def _lanes(kind: str, *rows: int) -> tuple[str, tuple[int, ...]]:
    return kind, (*rows, LANES)


def _table_rows(columns: int) -> tuple[str, tuple[int, ...]]:
    """The row of a table that each lane is in: its number, its values, then their slopes."""
    return _lanes("f4", 1 + 2 * columns)


# Working memory for a block of aircraft, one in each lane. It begins with their states.
BLOCK = _record(
    *((name, *_lanes("f8", *(rows,) * (rows > 1))) for name, rows in _STATE.items()),
    ("telemetry", *_lanes("f8", len(FIELDS))),
    ("net_force", *_lanes("f4", 3)),  # these three are for the ground's scalar code
    ("net_torque", *_lanes("f4", 3)),
    ("centre", *_lanes("f4", 3)),  # of mass, from where it is with full tanks
    ("thrust", *_lanes("f4")),  # N, in the last tick that the lane flew
    ("felt", *_lanes("f4", 3)),  # m/s² from everything but gravity, likewise
    ("due_ticks", *_lanes("f4")),  # in this step
    ("by_altitude", *_table_rows(3)),
    ("by_latitude", *_table_rows(2)),
    ("by_mach", *_table_rows(9)),
    ("by_reynolds", *_table_rows(1)),
    ("by_density", *_table_rows(1)),
)
TELEMETRY_START = STATE_NUMBERS * LANES  # in a block, seen as float64


def new_block() -> Array:
    """A BLOCK as float64, starting on a cache line so that no vector load straddles two."""
    memory = np.zeros(BLOCK.itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + BLOCK.itemsize].view(float)
