"""The surface: sea everywhere but a flat field around the runway, on which tyres roll.

This is a plain spring-and-friction model for taking off. It is not the game's wheel model.
"""

from kspfly.flight import kerbin
from kspfly.flight.angles import clipped
from kspfly.flight.controls import YAW
from kspfly.flight.frames import planet_position
from kspfly.numerics.compiler import inlined
from kspfly.sim.records import Record, tyre_at
from kspfly.sim.vectors import (
    Vector,
    add,
    cross,
    dot,
    length,
    load,
    load_lane,
    scale,
    store_lane,
    subtract,
    to_body,
)

CEILING = 300.0  # m; nothing higher can touch the surface
FIELD_RADIUS = 4000.0  # m
_FIELD_CENTRE = tuple(planet_position(kerbin.RUNWAY_LATITUDE, kerbin.RUNWAY_LONGITUDE + 0.12, 0.0))

BELLY_CLEARANCE = 0.5  # m below the centre of mass
MAX_TOUCHDOWN_SINK = 8.0  # m/s
STIFFNESS = 25.0  # 1/s² for each tyre: N/m for each kg of aircraft
DAMPING = 3.0  # 1/s
ROLLING_FRICTION, SIDE_FRICTION = 0.02, 0.6
SLIP_SPEED = 0.5  # m/s at which friction is full; below it, it fades so that parking is stable


@inlined
def height_above_surface(position: Vector) -> float:
    radius = length(position)
    below = scale(position, kerbin.RADIUS / radius)
    on_field = length(subtract(below, _FIELD_CENTRE)) < FIELD_RADIUS
    return radius - kerbin.RADIUS - (kerbin.RUNWAY_ELEVATION if on_field else 0.0)


@inlined
def touch_surface(airframe: Record, block: Record, lane: int) -> None:
    """Add the tyres to a lane's net force and torque. Sets `on_ground` and `crashed`."""
    position, rows = load_lane(block.position, lane), block.attitude
    attitude = rows[0, lane], rows[1, lane], rows[2, lane], rows[3, lane]
    mass = (airframe.dry_mass + block.fuel[lane]) * block.mass_scale[lane]
    height = height_above_surface(position)
    over_land = length(position) - kerbin.RADIUS - height > 1.0
    if height < BELLY_CLEARANCE:
        block.crashed[lane] = 1
    if not over_land:
        return

    up = to_body(attitude, scale(position, 1 / length(position)))
    velocity = to_body(attitude, load_lane(block.velocity, lane))
    for index in range(airframe.tyre_count):
        tyre = tyre_at(airframe.tyres, index)
        arm = subtract(load(tyre.position), load_lane(block.centre, lane))
        depth = -(height + dot(arm, up))
        if depth <= 0 or not (tyre.fixed or block.gear_down[lane]):
            continue
        motion = add(velocity, cross(load_lane(block.rates, lane), arm))
        block.on_ground[lane] = 1
        if -dot(motion, up) > MAX_TOUCHDOWN_SINK:
            block.crashed[lane] = 1
        weight = mass * max(STIFFNESS * depth - DAMPING * dot(motion, up), 0.0)
        sideways = cross((1.0, tyre.steering * block.controls[YAW, lane], 0.0), up)
        sideways = scale(sideways, 1 / (length(sideways) + 1e-9))
        ahead = cross(up, sideways)
        braking = block.brakes[lane] * min(tyre.brake_force / (weight + 1e-9), airframe.grip)
        rolling = max(braking, ROLLING_FRICTION)
        drag = scale(ahead, rolling * clipped(dot(motion, ahead) / SLIP_SPEED, -1.0, 1.0))
        grip = scale(
            sideways, SIDE_FRICTION * clipped(dot(motion, sideways) / SLIP_SPEED, -1.0, 1.0)
        )
        push = scale(subtract(up, add(drag, grip)), weight)
        store_lane(block.net_force, lane, add(load_lane(block.net_force, lane), push))
        store_lane(block.net_torque, lane, add(load_lane(block.net_torque, lane), cross(arm, push)))
