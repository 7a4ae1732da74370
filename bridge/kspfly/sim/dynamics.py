"""The equations of motion: a rigid aircraft in the frame that turns with the planet.

Each function works on all the lanes of a block. Lanes that stand still have a `dt` of zero.
What is summed over many ticks is float64, and what one tick works out is mostly float32.
"""

import math

from kspfly.flight.controls import PITCH, ROLL, THROTTLE, YAW
from kspfly.flight.kerbin import GRAVITY_PARAMETER, SPIN_RATE, TICK
from kspfly.numerics.compiler import inlined
from kspfly.sim.aerodynamics import Load
from kspfly.sim.air import SEA_LEVEL_PRESSURE
from kspfly.sim.lanes import Lanes, double, get, put, single, where
from kspfly.sim.records import Record
from kspfly.sim.stock import FLAMEOUT_FLOW, MAX_SPIN, SPIN_DAMPING
from kspfly.sim.vectors import (
    Vector,
    add,
    add_cross,
    as_single,
    choose,
    clamp,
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
def run_engines(airframe: Record, block: Record, jet_flow: Lanes, dt: Lanes) -> Lanes:
    """Spool and burn, and return the thrust."""
    spool, fuel, cap = get(block.spool, 0), get(block.fuel, 0), airframe.flow_cap
    strength = single(get(block.thrust_scale, 0) * get(block.engine_on, 0))
    lag = single(where(strength > 0, get(block.controls, THROTTLE), 0.0) - spool)
    spool += lag * where(lag > 0, airframe.spool_up, airframe.spool_down) * dt
    put(block.spool, 0, spool)
    excess = where(jet_flow > cap, jet_flow - cap, 0.0)
    flow = jet_flow - excess + excess / (2 + excess * (1 / cap))
    burning = (flow >= FLAMEOUT_FLOW) & (fuel > 0)
    thrust = where(burning, airframe.max_thrust * strength * single(spool) * flow, 0.0)
    fuel -= thrust * airframe.fuel_per_impulse * dt / single(get(block.mass_scale, 0))
    put(block.fuel, 0, where(fuel > 0, fuel, 0.0))
    return thrust


@inlined
def net_load(
    airframe: Record,
    block: Record,
    air: Load,
    thrust: Lanes,
    centre: Vector,
    sticks: Vector,
    rates: Vector,
    dynamic_pressure: Lanes,
) -> Load:
    """The air's forces with engines, reaction wheels and spin damping, about the centre of mass."""
    force, nozzle = (air[0][0] + thrust, air[0][1], air[0][2]), airframe.thrust_position
    torque = (air[1][0], air[1][1] + nozzle[2] * thrust, air[1][2] - nozzle[1] * thrust)
    torque = add_cross(torque, force, centre)
    pitch, roll, yaw = sticks
    torque = add(torque, multiply(load(airframe.wheel_torque), (roll, pitch, yaw)))
    damping = clamp(SPIN_DAMPING / SEA_LEVEL_PRESSURE * dynamic_pressure, 0.0, 1 / TICK)
    spin = multiply(load(airframe.part_inertia), rates)
    return force, subtract(torque, scale(spin, damping * single(get(block.mass_scale, 0))))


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
def accelerate_spin(
    airframe: Record, block: Record, before: Vector, torque: Vector, dt: Lanes
) -> Vector:
    """Renew the body rates, and return them."""
    full, empty = airframe.full_inertia, airframe.empty_inertia
    share = single(get(block.fuel, 0)) * (1 / airframe.fuel_capacity)
    heavy = single(get(block.mass_scale, 0))
    xx, yy, zz = scale(add(load(empty), scale(subtract(load(full), load(empty)), share)), heavy)
    xz = (empty[3] + (full[3] - empty[3]) * share) * heavy
    p, q, r = before
    momentum = (xx * p - xz * r, yy * q, zz * r - xz * p)
    # A free spin turns the momentum within the body but must not grow it, as a plain
    # Euler step would: restore its size before the torque acts.
    turned = subtract(momentum, scale(cross(before, momentum), dt))
    turned = scale(turned, math.sqrt(dot(momentum, momentum) / (dot(turned, turned) + 1e-30)))
    x, y, z = add(turned, scale(torque, dt))
    inverse = 1 / (xx * zz - xz * xz)
    rates = (
        clamp((zz * x + xz * z) * inverse, -MAX_SPIN, MAX_SPIN),
        clamp(y / yy, -MAX_SPIN, MAX_SPIN),
        clamp((xz * x + xx * z) * inverse, -MAX_SPIN, MAX_SPIN),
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
