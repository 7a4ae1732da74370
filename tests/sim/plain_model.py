"""An aircraft file's forces, part by part, in float64 and with no shortcut.

It reads only the definition and the game's curves. Vectors are (forward, right, down).
"""

import numpy as np

from kspfly.numerics.curves import Curve
from kspfly.sim import stock


def unit(vector):
    return vector / np.linalg.norm(vector)


def placed(parts):
    """Each part and its mirror image, with the signs that put its vectors in the body frame."""
    for part in parts:
        for side in (1, -1)[: 1 + part.mirrored]:
            yield part, np.array([1, side, -1])


def deflection(control, side, sticks, brakes):
    mixed = np.dot([control.pitch, control.roll * side, control.yaw * side], sticks)
    degrees = control.range * np.clip(mixed, -1, 1) + control.deployed + control.braking * brakes
    return np.radians(np.clip(degrees, *control.stops))


def surface_force(part, signs, flow, mach, sticks, brakes):
    """For each pascal of dynamic pressure."""
    normal = unit(signs * part.normal)
    panels = [(part.area, normal)]
    if control := part.control:
        chord = unit(np.cross(np.cross(normal, signs * part.chord), normal))
        angle = deflection(control, signs[1], sticks, brakes)
        turned = normal * np.cos(angle) - chord * np.sin(angle)
        panels = [(part.area * (1 - control.share), normal), (part.area * control.share, turned)]
    force = np.zeros(3)
    for area, normal in panels:
        facing = normal @ flow
        lift = 36 * area * stock.WING_LIFT(abs(facing)) * stock.WING_LIFT_MACH(mach)
        drag = 15 * area * stock.WING_DRAG(abs(facing)) * stock.WING_DRAG_MACH(mach)
        force -= part.lift * np.sign(facing) * lift * normal + part.drag * drag * flow
    return force


def body_forces(part, signs, flow, mach, reynolds):
    """The lift and the drag, for each pascal."""
    front, top = unit(np.array(part.front)), np.array(part.top)
    top = unit(top - front * (top @ front))
    right = np.cross(top, front)
    normals = np.array([front, -front, right, -right, top, -top]) * signs
    area, cd = np.transpose([face for _, face in part.faces])
    facing = normals @ flow
    ends = [stock.TAIL_DRAG(mach), stock.SIDE_DRAG(mach), stock.TIP_DRAG(mach)]
    weighted = np.where(cd < 1, stock.FACE_DRAG(cd) ** stock.FACE_DRAG_POWER(mach), cd)
    drag = (area * np.interp(facing, [-1, 0, 1], ends)) @ weighted
    drag *= 0.8 * stock.REYNOLDS_DRAG(reynolds) * stock.BODY_DRAG_MACH(mach)
    lift = -(np.maximum(facing, 0) * area * cd * stock.BODY_LIFT(facing)) @ normals
    lift = 18 * stock.BODY_LIFT_MACH(mach) * (lift - flow * (lift @ flow))
    return part.lift * lift, -drag * flow


def centre_of_mass(aircraft, fuel):
    burnt = aircraft.fuel.mass - fuel
    return -burnt * np.multiply(aircraft.fuel.position, [1, 1, -1]) / (aircraft.mass - burnt)


def inertia(aircraft, fuel):
    """About the centre of mass, with the fuel as a point."""
    given, burnt = aircraft.inertia, aircraft.fuel.mass - fuel
    xy, xz, yz = -given.forward_right, given.forward_up, given.right_up
    full = np.array([[given.roll, xy, xz], [xy, given.pitch, yz], [xz, yz, given.yaw]])

    def of_point(mass, place):
        return mass * (place @ place * np.eye(3) - np.outer(place, place))

    tank, centre = np.multiply(aircraft.fuel.position, [1, 1, -1]), centre_of_mass(aircraft, fuel)
    return full - of_point(burnt, tank) - of_point(aircraft.mass - burnt, centre)


def air_load(aircraft, air, velocity, rates, sticks, brakes, fuel):
    """The force, and the torque about the centre of mass."""
    speed, centre = np.linalg.norm(velocity), centre_of_mass(aircraft, fuel)
    mach, pressure, pushes = speed / air.sound_speed, air.density * speed**2 / 2, []

    def flow_at(part, signs):
        return unit(velocity + np.cross(rates, signs * part.origin - centre))

    for part, signs in placed(aircraft.surfaces):
        force = surface_force(part, signs, flow_at(part, signs), mach, sticks, brakes)
        pushes.append((signs * part.centre, force))
    for part, signs in placed(aircraft.bodies):
        lift, drag = body_forces(part, signs, flow_at(part, signs), mach, air.density * speed)
        pushes.append((signs * (part.lift_centre or part.origin), lift))
        pushes.append((signs * (part.drag_centre or part.origin), drag))
    points, forces = np.swapaxes(pushes, 0, 1)
    spin = [about for _, about in aircraft.part_inertia] * rates
    torque = np.cross(points - centre, forces).sum(axis=0) - 4 / 101_325 * spin
    return pressure * forces.sum(axis=0), pressure * torque


def thrust(engine, air, speed):
    flow = Curve(engine.mach_curve)(speed / air.sound_speed)
    flow *= Curve(engine.density_curve)(air.density / 1.225)
    if (cap := engine.flow_cap) and flow > cap:
        flow = cap + (flow - cap) / (2 + (flow - cap) / cap)
    return engine.thrust * engine.limiter * flow * (flow >= 0.07)


def engine_load(aircraft, air, speed, spool, fuel):
    """With the sticks centred."""
    centre, force, torque = centre_of_mass(aircraft, fuel), np.zeros(3), np.zeros(3)
    for engine, signs in placed(aircraft.engines):
        push = unit(signs * engine.direction) * spool * thrust(engine, air, speed)
        force, torque = force + push, torque + np.cross(signs * engine.origin - centre, push)
    return force, torque
