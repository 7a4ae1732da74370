"""Where an aircraft can touch the ground: its tyres, and its hull's lowest corners."""

import math

import numpy as np

from kspfly.flight.ground import Damage
from kspfly.flight.kerbin import STANDARD_GRAVITY, TICK
from kspfly.numerics.arrays import Array, Floats
from kspfly.sim import records
from kspfly.sim.definition import AircraftDefinition
from kspfly.sim.parts import with_mirrors

STIFFNESS = 75.0  # 1/s², of all the tyres together: N/m for each kg of aircraft
DAMPING = 9.0  # 1/s
SLIP_SPEED = 0.5  # m/s at which friction is full; below it, it fades so that parking is stable

# A definition has no outlines. So a body is a box, sized by the root of its side's area, and a
# wing reaches as far beyond its centre as that is from its root.
_HALF_LENGTH, _HALF_HEIGHT = 0.45, 0.3
_PITCH, _ROLL = np.radians(np.meshgrid([-40, -12, 0, 12, 25, 60], [-90, -20, 0, 20, 90, 180]))
_DOWNS = np.reshape(
    [-np.sin(_PITCH), np.cos(_PITCH) * np.sin(_ROLL), np.cos(_PITCH) * np.cos(_ROLL)], (3, -1)
)


def contact_records(definition: AircraftDefinition) -> Array:
    """CONTACT records, the tyres first."""
    wheels, tyres = with_mirrors(definition.gear.wheels), _tyres(definition)
    corners = part_corners(definition).reshape(-1, 3)
    corners = corners[np.unique((corners @ _DOWNS).argmax(axis=0))]  # the lowest in some attitude
    contacts = np.zeros(len(tyres) + len(corners), records.CONTACT)
    contacts["position"] = np.concatenate([tyres, corners])
    _add_springs(contacts, len(tyres), definition)
    for contact, (wheel, _) in zip(contacts, wheels, strict=False):
        contact["brake_force"], contact["retracts"] = wheel.brake_force, not wheel.fixed
        contact["steering"] = math.radians(wheel.steering)
    forward, aside = corners[:, 0], np.abs(corners[:, 1])
    ends = np.where(forward < 0, Damage.TAIL_STRIKE, Damage.NOSE_STRIKE)
    contacts["strike"][len(tyres) :] = np.where(
        aside > 0.6 * aside.max() + 0.5, Damage.WING_STRIKE, ends
    )
    return contacts


def _add_springs(contacts: Array, tyres: int, definition: AircraftDefinition) -> None:
    """Softer where a push would spin the aircraft so readily that a tick could not follow it."""
    inertia, (forward, right, down) = definition.inertia, contacts["position"].T.astype(float)
    in_roll, in_pitch = definition.mass / inertia.roll, definition.mass / inertia.pitch
    yielding = 1 + in_pitch * forward**2 + in_roll * right**2  # the mass over that felt there
    share = np.minimum(1 / max(tyres, 3), 2 / yielding)
    share[:tyres] = 1 / max(tyres, 3)
    rolling, pitching = (in_roll * right**2)[:tyres], (1 + in_pitch * forward**2)[:tyres]
    liveliest = max(share[:tyres] @ rolling, share[:tyres] @ pitching, 1.0)
    contacts["stiffness"] = share * min(STIFFNESS, 0.5 / (liveliest * TICK**2))
    contacts["damping"] = share * min(DAMPING, 0.8 / (liveliest * TICK))
    tipping = 1 + max(in_roll, in_pitch) * down**2
    contacts["slip_speed"] = np.maximum(SLIP_SPEED, 0.6 * STANDARD_GRAVITY * TICK * tipping)


def _tyres(definition: AircraftDefinition) -> Floats:
    wheels = with_mirrors(definition.gear.wheels)
    return np.array([side * wheel.position for wheel, side in wheels]).reshape(-1, 3)


def part_corners(definition: AircraftDefinition) -> Floats:
    """(parts, 2, 3) in the body frame: the lower ends of each body, surface and engine."""
    points, drops, tyres = [], [], _tyres(definition)
    for body, side in with_mirrors(definition.bodies):
        size = math.sqrt(max(body.faces.right[0], body.faces.left[0]))
        ahead = np.multiply(body.front, _HALF_LENGTH * size / math.hypot(*body.front))
        points += [side * (body.origin + ahead), side * (body.origin - ahead)]
        drops += [_HALF_HEIGHT * size] * 2
    for surface, side in with_mirrors(definition.surfaces):
        root = side * surface.origin
        points += [root, 2 * side * surface.centre - root]
    for engine, side in with_mirrors(definition.engines):
        points += [side * engine.origin] * 2
    corners, lower = np.array(points), np.pad(drops, (0, len(points) - len(drops)))
    if len(tyres) >= 3:  # a guess must not take away the clearance that the builder left
        plane = np.linalg.lstsq(np.c_[tyres[:, 0], np.ones(len(tyres))], tyres[:, 2])[0]
        lower = np.minimum(lower, 0.4 * (np.polyval(plane, corners[:, 0]) - corners[:, 2]).clip(0))
    corners[:, 2] += lower
    return corners.reshape(-1, 2, 3)
