"""The memory that Python and the compiled code share. Vectors are in the body frame unless said."""

from typing import Any

import numpy as np

from kspfly.arrays import Array
from kspfly.flight.controls import MAX_DELAY_TICKS
from kspfly.flight.telemetry import FIELDS
from kspfly.sim.definition import MAX_WHEELS

Record = Any  # one element of an array of the types below

LANES = 64  # aircraft whose air forces are computed together, with vector instructions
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


# One aircraft. Float64 throughout: at Kerbin's radius, float32 moves in steps of 6 cm.
STATE = _record(
    ("position", "f8", 3),  # m, planet frame
    ("velocity", "f8", 3),  # m/s, planet frame; there is no wind
    ("attitude", "f8", 4),  # quaternion, scalar first, body to planet
    ("rates", "f8", 3),  # rad/s: roll, pitch, yaw
    ("fuel", "f8"),  # kg
    ("spool", "f8"),
    ("controls", "f8", 4),  # as they act now, after the delay
    ("day_phase", "f8"),  # rad, at longitude 0 and time 0; the air is warmest at phase 0
    ("warmth", "f8"),  # K, from latitude and hour; refreshed with the telemetry
    ("mass_scale", "f8"),
    ("lift_scale", "f8"),
    ("thrust_scale", "f8"),
    ("roll_scale", "f8"),
    ("stick_bias", "f8", 3),  # pitch, roll, yaw
    ("air_force", "f8", 3),  # N, in the last tick
    ("delay", "i8"),  # ticks
    ("ticks", "i8"),  # flown so far; the clock
    ("crashed", "?"),
    ("engine_on", "?"),
    ("gear_down", "?"),
    ("brakes", "?"),
    ("on_ground", "?"),
)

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
    ("by_altitude", "f8", (ALTITUDE_ROWS, 3)),  # pressure, base temperature, share of warmth
    ("by_latitude", "f8", (LATITUDE_ROWS, 2)),  # warmth at night, and from the sun
    ("by_mach", "f8", (MACH_ROWS, 9)),
    ("by_reynolds", "f8", (REYNOLDS_ROWS, 1)),
    ("by_density", "f8", (DENSITY_ROWS, 1)),  # jet flow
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
    ("axes", "f4", (3, 3)),
    ("lift_area", "f4", (3, 2)),  # per axis: the face it points through, and the opposite one
    ("drag_area", "f4", (3, 2, FACE_TERMS)),
)


def _lanes(kind: str, *rows: int) -> tuple[str, tuple[int, ...]]:
    return kind, (*rows, LANES)


# Working memory for a block of aircraft, one in each lane. Fields named as in STATE are
# copied in before a step's ticks, and back after them.
BLOCK = _record(
    ("dt", *_lanes("f8")),  # zero in lanes that stand still
    ("position", *_lanes("f8", 3)),
    ("velocity", *_lanes("f8", 3)),
    ("attitude", *_lanes("f8", 4)),
    ("rates", *_lanes("f8", 3)),
    ("fuel", *_lanes("f8")),
    ("spool", *_lanes("f8")),
    ("controls", *_lanes("f8", 4)),
    ("warmth", *_lanes("f8")),
    ("mass_scale", *_lanes("f8")),
    ("lift_scale", *_lanes("f8")),
    ("thrust_scale", *_lanes("f8")),  # zero while the engine is off
    ("roll_scale", *_lanes("f8")),
    ("stick_bias", *_lanes("f8", 3)),
    ("air_force", *_lanes("f8", 3)),
    ("gear_area", *_lanes("f8")),
    ("thrust", *_lanes("f8")),  # N, in the last tick that the lane flew
    ("felt", *_lanes("f8", 3)),  # m/s² from everything but gravity, likewise
    # What one tick works out.
    ("radius", *_lanes("f8")),
    ("density", *_lanes("f8")),
    ("gas_energy", *_lanes("f8")),  # pressure over density
    ("speed", *_lanes("f8")),
    ("mach", *_lanes("f8")),
    ("dynamic_pressure", *_lanes("f8")),
    ("jet_flow", *_lanes("f8")),
    ("mass", *_lanes("f8")),
    ("centre", *_lanes("f8", 3)),  # of mass, from where it is with full tanks
    ("tick_thrust", *_lanes("f8")),
    ("net_force", *_lanes("f8", 3)),
    ("net_torque", *_lanes("f8", 3)),
    ("telemetry", *_lanes("f8", len(FIELDS))),
    # What the parts read and write. Forces need no more than float32, which is twice as fast.
    ("actuator_dt", *_lanes("f4")),
    ("air_velocity", *_lanes("f4", 3)),  # of the point that the parts are measured from
    ("air_rates", *_lanes("f4", 3)),
    ("sticks", *_lanes("f4", 3)),  # pitch, roll, yaw
    ("wing_lift", *_lanes("f4")),  # these four are N for each unit of area and coefficient
    ("wing_drag", *_lanes("f4")),
    ("body_lift", *_lanes("f4")),
    ("body_drag", *_lanes("f4")),
    ("face_weights", *_lanes("f4", 3)),  # tip, side, tail
    ("inverse_power", *_lanes("f4")),
    ("deflection", *_lanes("f4")),
    ("flow", *_lanes("f4", 3)),  # unit velocity of the part in hand
    ("face_drag", *_lanes("f4")),
    ("face_lift", *_lanes("f4", 3)),
    ("force", *_lanes("f4", 3)),
    ("torque", *_lanes("f4", 3)),
)


def new_block() -> Array:
    """(1,) BLOCK, starting on a cache line so that no vector load straddles two."""
    memory = np.zeros(BLOCK.itemsize + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + BLOCK.itemsize].view(BLOCK)
