"""The equations of motion: a rigid aircraft in the frame that turns with the planet.

Each function works on all the lanes of a block. Lanes that stand still have a `dt` of zero.
What is summed over many ticks is float64, and what one tick works out is mostly float32.
"""

import math

from kspfly.flight.air import SEA_LEVEL_PRESSURE
from kspfly.flight.angles import clipped
from kspfly.flight.controls import PITCH, ROLL, YAW
from kspfly.flight.kerbin import GRAVITY_PARAMETER, SPIN_RATE, TICK
from kspfly.flight.vectors import (
    Vector,
    add,
    add_cross,
    as_single,
    choose,
    cross,
    dot,
    get_attitude,
    get_vector,
    load,
    multiply,
    put_vector,
    scale,
    subtract,
    to_planet,
)
from kspfly.numerics.compiler import inlined
from kspfly.numerics.simd import Lanes, double, get, put, single, where
from kspfly.sim.aerodynamics import Load
from kspfly.sim.records import Record
from kspfly.sim.stock import MAX_SPIN, SPIN_DAMPING


@inlined
def balance(airframe: Record, block: Record) -> tuple[Lanes, Vector]:
    """The mass, and how far its centre is from where it is with full tanks."""
    fuel = single(get(block.fuel, 0))
    mass = airframe.dry_mass + fuel
    centre = scale(load(airframe.fuel_position), (fuel - airframe.fuel_capacity) / mass)
    return mass * single(get(block.mass_scale, 0)), centre


@inlined
def sticks_of(block: Record) -> Vector:
    """Pitch, roll and yaw, as they act on this aircraft."""
    controls = block.controls
    asked = get(controls, PITCH), get(controls, ROLL), get(controls, YAW)
    pitch, roll, yaw = add(asked, get_vector(block.stick_bias))
    return as_single((pitch, roll * get(block.roll_scale, 0), yaw))


@inlined
def spin_damping(airframe: Record, block: Record, rates: Vector, dynamic_pressure: Lanes) -> Vector:
    """The torque with which the game's air slows each part's spin about its own centre."""
    damping = clipped(SPIN_DAMPING / SEA_LEVEL_PRESSURE * dynamic_pressure, 0.0, 1 / TICK)
    spin = multiply(load(airframe.part_inertia), rates)
    return scale(spin, -damping * single(get(block.mass_scale, 0)))


@inlined
def about_centre(pushed: Load, centre: Vector) -> Load:
    return pushed[0], add_cross(pushed[1], pushed[0], centre)


@inlined
def wheel_torque(airframe: Record, sticks: Vector) -> Vector:
    pitch, roll, yaw = sticks
    return multiply(load(airframe.wheel_torque), (roll, pitch, yaw))


@inlined
def translate(block: Record, felt: Vector, radius: Lanes, moving: Lanes) -> None:
    """`felt` is the acceleration from everything but gravity."""
    position, velocity = get_vector(block.position), get_vector(block.velocity)
    w, x, y, z = get_attitude(block)
    felt = to_planet((single(w), single(x), single(y), single(z)), felt)
    place, speed, distance = as_single(position), as_single(velocity), single(radius)
    gravity = scale(place, -GRAVITY_PARAMETER / (distance * distance * distance))
    ax, ay, az = add(felt, gravity)
    acceleration = (  # with Coriolis and centrifugal
        ax + SPIN_RATE * (SPIN_RATE * place[0] + 2 * speed[1]),
        ay + SPIN_RATE * (SPIN_RATE * place[1] - 2 * speed[0]),
        az,
    )
    dt = where(moving, double(TICK), 0.0)
    faster = add(velocity, scale(acceleration, dt))
    # The mean velocity keeps altitude and vertical speed in agreement on a curved planet.
    put_vector(block.position, add(position, scale(add(velocity, faster), dt * 0.5)))
    put_vector(block.velocity, faster)


@inlined
def _inertia(airframe: Record, fuel_share: Lanes, first: int) -> Vector:
    full, empty = load(airframe.full_inertia[first:]), load(airframe.empty_inertia[first:])
    return add(empty, scale(subtract(full, empty), fuel_share))


@inlined
def accelerate_spin(
    airframe: Record, block: Record, before: Vector, torque: Vector, dt: Lanes
) -> Vector:
    """Renew the body rates, and return them."""
    share = single(get(block.fuel, 0)) * (1 / airframe.fuel_capacity)
    xx, yy, zz = _inertia(airframe, share, 0)
    xy, xz, yz = _inertia(airframe, share, 3)
    momentum = dot((xx, xy, xz), before), dot((xy, yy, yz), before), dot((xz, yz, zz), before)
    # A free spin turns the momentum within the body but must not grow it, as a plain
    # Euler step would: restore its size before the torque acts.
    turned = subtract(momentum, scale(cross(before, momentum), dt))
    turned = scale(turned, math.sqrt(dot(momentum, momentum) / (dot(turned, turned) + 1e-30)))
    turned = add(turned, scale(torque, dt / single(get(block.mass_scale, 0))))
    first = cross((xy, yy, yz), (xz, yz, zz))  # the rows of the inverse, times the determinant
    second = first[1], xx * zz - xz * xz, xy * xz - xx * yz
    third = first[2], second[2], xx * yy - xy * xy
    inverse = 1 / dot(first, (xx, xy, xz))
    rates = (
        clipped(dot(first, turned) * inverse, -MAX_SPIN, MAX_SPIN),
        clipped(dot(second, turned) * inverse, -MAX_SPIN, MAX_SPIN),
        clipped(dot(third, turned) * inverse, -MAX_SPIN, MAX_SPIN),
    )
    put_vector(block.rates, choose(dt > 0, rates, get_vector(block.rates)))
    return rates


@inlined
def rotate(block: Record, rates: Vector, dt: Lanes) -> None:
    swing = scale(rates, dt)
    square = dot(swing, swing)
    # tan(angle / 2) to third order, so that after normalising, the turn is through `angle`.
    half = scale(swing, 0.5 + square * (1 / 24))
    w, x, y, z = get_attitude(block)
    axis = add_cross(add((x, y, z), scale(half, w)), (x, y, z), half)
    w -= dot((x, y, z), half)
    size = w * w + dot(axis, axis)
    # One of Newton's steps makes a float32 root as good as a float64 one, at half the cost.
    unit = double(1 / math.sqrt(single(size)))
    unit = where(dt > 0, unit * (1.5 - 0.5 * size * unit * unit), 1.0)
    put(block.attitude, 0, w * unit)
    for index in range(3):
        put(block.attitude, 1 + index, axis[index] * unit)
