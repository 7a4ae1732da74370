"""The forces of a twin: stability derivatives that were fitted to flight, added to its parts'."""

import math

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.vectors import Vector, add
from kspfly.numerics.arrays import Array
from kspfly.numerics.compiler import inlined
from kspfly.numerics.simd import Lanes, get, put, single
from kspfly.sim import records
from kspfly.sim.aerodynamics import Load
from kspfly.sim.definition import LAG_SECONDS, TERMS, AircraftDefinition
from kspfly.sim.records import Record

# A fit says nothing of far other flight, so beyond these its curved terms grow no further.
_MOST_ANGLE, _MOST_SPEED_CHANGE = 0.15, 0.35  # rad; share of the airspeed


def fit_records(definition: AircraftDefinition, first_actuator: int) -> Array:
    """No FIT record, or one."""
    found = np.zeros(1 if definition.fit else 0, records.FIT)
    if fit := definition.fit:
        for name, value in fit.reference:
            found[name] = value
        found["angle_of_attack"] = math.sin(math.radians(fit.reference.angle_of_attack))
        found["surface_rate"], found["first_actuator"] = fit.surface_rate, first_actuator
        found["derivatives"] = as_loads(definition, fit.matrix())
    return found


def as_loads(definition: AircraftDefinition, matrix: Array) -> Array:
    """(RESPONSES, TERMS) in N and N·m, from m/s² and rad/s²."""
    assert definition.fit
    mass, inertia = definition.fit.reference.mass, definition.inertia
    return matrix * np.array([mass, mass, mass, inertia.roll, inertia.pitch, inertia.yaw])[:, None]


@inlined
def _follow(fit: Record, axis: int, stick: Lanes, dt: Lanes, block: Record) -> tuple[Lanes, Lanes]:
    """Where a stick's surfaces have got to, and the same lagged, both from their reference."""
    row, reach = fit.first_actuator + 2 * axis, fit.surface_rate * dt
    surface, lagged = get(block.actuators, row), get(block.actuators, row + 1)
    surface += clipped(stick - surface, -reach, reach)
    lagged += (surface - lagged) * (dt * (1 / LAG_SECONDS))
    put(block.actuators, row, surface)
    put(block.actuators, row + 1, lagged)
    return surface - fit.sticks[axis], lagged - fit.sticks[axis]


@inlined
def _response(fit: Record, row: int, terms: tuple[Lanes, ...]) -> Lanes:
    total = single(0.0)
    for column in range(len(TERMS)):
        total += fit.derivatives[row, column] * terms[column]
    return total


@inlined
def add_fitted(
    total: Load,
    fit: Record,
    motion: tuple[Vector, Vector],  # the velocity through the air, and the body rates
    density: Lanes,
    thrust: Lanes,
    sticks: Vector,
    dt: Lanes,
    block: Record,
) -> Load:
    """About the centre of mass."""
    (u, v, w), (roll_rate, pitch_rate, yaw_rate) = motion
    speed = math.sqrt(u * u + v * v + w * w + 1e-6)
    u, v, w = u / speed, v / speed, w / speed
    air = density * speed * speed * (0.5 / fit.dynamic_pressure)
    damping, attack = air * fit.airspeed / speed, w - fit.angle_of_attack
    bent, slipped = (
        clipped(attack, -_MOST_ANGLE, _MOST_ANGLE),
        clipped(v, -_MOST_ANGLE, _MOST_ANGLE),
    )
    faster = clipped(speed * (1 / fit.airspeed) - 1, -_MOST_SPEED_CHANGE, _MOST_SPEED_CHANGE)
    pitch, late_pitch = _follow(fit, 0, sticks[0], dt, block)
    roll, late_roll = _follow(fit, 1, sticks[1], dt, block)
    yaw, late_yaw = _follow(fit, 2, sticks[2], dt, block)
    terms = (  # as TERMS
        *(air, air * faster, (thrust - fit.thrust) * (1 / fit.mass)),
        *(air * attack, air * bent * bent, air * v, air * slipped * slipped, air * bent * v),
        *(damping * pitch_rate, damping * roll_rate, damping * yaw_rate),
        *(sticks[0] - fit.sticks[0], sticks[1] - fit.sticks[1], sticks[2] - fit.sticks[2]),
        *(air * pitch, air * roll, air * yaw),
        *(air * late_pitch, air * late_roll, air * late_yaw),
    )
    drag, side = _response(fit, 0, terms), _response(fit, 1, terms)  # as RESPONSES
    lift = _response(fit, 2, terms) * single(get(block.lift_scale, 0))
    force = lift * w - drag * u, side - drag * v, -lift * u - drag * w
    torque = _response(fit, 3, terms), _response(fit, 4, terms), _response(fit, 5, terms)
    return add(total[0], force), add(total[1], torque)
