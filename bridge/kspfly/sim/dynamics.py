"""The equations of motion: a rigid aircraft in the frame that turns with the planet.

As in `aerodynamics`, each function is a branch-free loop over the lanes of a block.
"""

import math

from kspfly.flight.controls import PITCH, ROLL, THROTTLE, YAW
from kspfly.flight.kerbin import GRAVITY_PARAMETER, SPIN_RATE, TICK
from kspfly.sim.aerodynamics import ZERO
from kspfly.sim.air import ADIABATIC_INDEX, SEA_LEVEL_PRESSURE
from kspfly.sim.compiler import inlined
from kspfly.sim.records import Record
from kspfly.sim.stock import FLAMEOUT_FLOW, MAX_SPIN, SPIN_DAMPING
from kspfly.sim.vectors import (
    add,
    choose,
    clamp,
    cross,
    dot,
    length,
    load,
    load_attitude,
    load_lane,
    multiply,
    scale,
    store_lane,
    subtract,
    to_body,
    to_planet,
)


@inlined
def find_radius(block: Record, lanes: int) -> None:
    for lane in range(lanes):
        block.radius[lane] = length(load_lane(block.position, lane))


@inlined
def find_airspeed(block: Record, lanes: int) -> None:
    for lane in range(lanes):
        block.speed[lane] = speed = length(load_lane(block.velocity, lane))
        block.mach[lane] = speed / math.sqrt(ADIABATIC_INDEX * block.gas_energy[lane])
        block.dynamic_pressure[lane] = block.density[lane] * speed * speed / 2


@inlined
def prepare_parts(airframe: Record, block: Record, lanes: int) -> None:
    """Give the parts their airflow and sticks, and start the sums with the gear's drag."""
    dry_mass, capacity, tank = (
        airframe.dry_mass,
        airframe.fuel_capacity,
        load(airframe.fuel_position),
    )
    for lane in range(lanes):
        mass = dry_mass + block.fuel[lane]
        centre = scale(tank, (block.fuel[lane] - capacity) / mass)
        block.mass[lane] = mass * block.mass_scale[lane]
        store_lane(block.centre, lane, centre)

        velocity = to_body(load_attitude(block, lane), load_lane(block.velocity, lane))
        rates = load_lane(block.rates, lane)
        store_lane(block.air_velocity, lane, subtract(velocity, cross(rates, centre)))
        store_lane(block.air_rates, lane, rates)

        controls = block.controls
        sticks = (controls[PITCH, lane], controls[ROLL, lane], controls[YAW, lane])
        pitch, roll, yaw = add(sticks, load_lane(block.stick_bias, lane))
        store_lane(block.sticks, lane, (pitch, roll * block.roll_scale[lane], yaw))
        block.actuator_dt[lane] = block.dt[lane]

        gear_drag = block.gear_area[lane] * block.density[lane] * block.speed[lane] / 2
        store_lane(block.force, lane, scale(velocity, -gear_drag))
        store_lane(block.torque, lane, (ZERO, ZERO, ZERO))


@inlined
def run_engines(airframe: Record, block: Record, lanes: int) -> None:
    up, down, cap = airframe.spool_up, airframe.spool_down, airframe.flow_cap
    max_thrust, thirst = airframe.max_thrust, airframe.fuel_per_impulse
    for lane in range(lanes):
        dt, spool, fuel = block.dt[lane], block.spool[lane], block.fuel[lane]
        lever, strength = block.controls[THROTTLE, lane], block.thrust_scale[lane]
        lever = lever if strength > 0 else 0.0
        block.spool[lane] = spool = spool + (lever - spool) * (up if lever > spool else down) * dt
        excess = clamp(block.jet_flow[lane] - cap, 0.0, math.inf)
        flow = block.jet_flow[lane] - excess + excess / (2 + excess * (1 / cap))
        burning = (flow >= FLAMEOUT_FLOW) & (fuel > 0)
        block.tick_thrust[lane] = thrust = max_thrust * strength * spool * flow if burning else 0.0
        burnt = thrust * thirst * dt / block.mass_scale[lane]
        block.fuel[lane] = clamp(fuel - burnt, 0.0, math.inf)


@inlined
def sum_forces(airframe: Record, block: Record, lanes: int) -> None:
    """Add engines, reaction wheels and spin damping to the air's forces."""
    nozzle, wheels = load(airframe.thrust_position), load(airframe.wheel_torque)
    part_inertia = load(airframe.part_inertia)
    for lane in range(lanes):
        thrust = (block.tick_thrust[lane], 0.0, 0.0)
        force = add(load_lane(block.force, lane), thrust)
        torque = add(load_lane(block.torque, lane), cross(nozzle, thrust))
        torque = subtract(torque, cross(load_lane(block.centre, lane), force))
        pitch, roll, yaw = load_lane(block.sticks, lane)
        torque = add(torque, multiply(wheels, (roll, pitch, yaw)))
        damping = SPIN_DAMPING / SEA_LEVEL_PRESSURE * block.dynamic_pressure[lane]
        damping = clamp(damping, 0.0, 1 / TICK) * block.mass_scale[lane]
        spin = multiply(part_inertia, load_lane(block.rates, lane))
        store_lane(block.net_force, lane, force)
        store_lane(block.net_torque, lane, subtract(torque, scale(spin, damping)))


@inlined
def note_forces(block: Record, lanes: int, everywhere: bool) -> None:
    """Keep this tick's forces for the telemetry, in the lanes that move or in all."""
    for lane in range(lanes):
        fresh = (block.dt[lane] > 0) | everywhere
        air_force = scale(load_lane(block.force, lane), 1.0)
        felt = scale(load_lane(block.net_force, lane), 1 / block.mass[lane])
        store_lane(
            block.air_force, lane, choose(fresh, air_force, load_lane(block.air_force, lane))
        )
        store_lane(block.felt, lane, choose(fresh, felt, load_lane(block.felt, lane)))
        thrust, before = block.tick_thrust[lane], block.thrust[lane]
        block.thrust[lane] = thrust if fresh else before


@inlined
def translate(block: Record, lanes: int) -> None:
    for lane in range(lanes):
        position, velocity = load_lane(block.position, lane), load_lane(block.velocity, lane)
        dt, radius = block.dt[lane], block.radius[lane]
        felt = to_planet(load_attitude(block, lane), load_lane(block.felt, lane))
        gravity = scale(position, -GRAVITY_PARAMETER / (radius * radius * radius))
        turning_frame = (  # Coriolis and centrifugal
            SPIN_RATE * (SPIN_RATE * position[0] + 2 * velocity[1]),
            SPIN_RATE * (SPIN_RATE * position[1] - 2 * velocity[0]),
            0.0,
        )
        faster = add(velocity, scale(add(felt, add(gravity, turning_frame)), dt))
        # The mean velocity keeps altitude and vertical speed in agreement on a curved planet.
        store_lane(block.position, lane, add(position, scale(add(velocity, faster), dt / 2)))
        store_lane(block.velocity, lane, faster)


@inlined
def accelerate_spin(airframe: Record, block: Record, lanes: int) -> None:
    full, full_product = load(airframe.full_inertia), airframe.full_inertia[3]
    empty, empty_product = load(airframe.empty_inertia), airframe.empty_inertia[3]
    per_fuel = 1 / airframe.fuel_capacity
    for lane in range(lanes):
        dt, share, heavy = block.dt[lane], block.fuel[lane] * per_fuel, block.mass_scale[lane]
        xx, yy, zz = scale(add(empty, scale(subtract(full, empty), share)), heavy)
        xz = (empty_product + (full_product - empty_product) * share) * heavy
        p, q, r = before = load_lane(block.rates, lane)
        momentum = (xx * p - xz * r, yy * q, zz * r - xz * p)
        # A free spin turns the momentum within the body but must not grow it, as a plain
        # Euler step would: restore its size before the torque acts.
        turned = subtract(momentum, scale(cross(before, momentum), dt))
        turned = scale(turned, math.sqrt(dot(momentum, momentum) / (dot(turned, turned) + 1e-30)))
        x, y, z = add(turned, scale(load_lane(block.net_torque, lane), dt))
        minor = xx * zz - xz * xz
        rates = scale(((zz * x + xz * z) * yy, y * minor, (xz * x + xx * z) * yy), 1 / (minor * yy))
        rates = (
            clamp(rates[0], -MAX_SPIN, MAX_SPIN),
            clamp(rates[1], -MAX_SPIN, MAX_SPIN),
            clamp(rates[2], -MAX_SPIN, MAX_SPIN),
        )
        store_lane(block.rates, lane, choose(dt > 0, rates, before))


@inlined
def rotate(block: Record, lanes: int) -> None:
    for lane in range(lanes):
        swing = scale(load_lane(block.rates, lane), block.dt[lane])
        # tan(angle / 2) to third order, so that after normalising, the turn is through `angle`.
        half = scale(swing, 0.5 + dot(swing, swing) * (1 / 24))
        w, x, y, z = load_attitude(block, lane)
        axis = add((x, y, z), add(scale(half, w), cross((x, y, z), half)))
        w -= dot((x, y, z), half)
        unit = 1 / math.sqrt(w * w + dot(axis, axis))
        unit = unit if block.dt[lane] > 0 else 1.0
        rows = block.attitude
        rows[0, lane] = w * unit
        rows[1, lane], rows[2, lane], rows[3, lane] = scale(axis, unit)
