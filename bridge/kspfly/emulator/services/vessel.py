"""The Vessel class."""

import math
import random

import numpy as np

from kspfly.emulator import unity
from kspfly.emulator.catalogue import SINCE_0_6, Declarations
from kspfly.emulator.client import Client
from kspfly.emulator.services import classes
from kspfly.emulator.services.classes import FLIGHT, FRAME, FRAME_HANDLE, frame_handle, handle_to
from kspfly.emulator.services.parts import lit_max_thrust, thrust
from kspfly.emulator.services.torque import PITCH_ROLL_YAW
from kspfly.emulator.vessel import Situation, Vessel
from kspfly.emulator.wire import (
    BOOL,
    DOUBLE,
    FLOAT,
    QUATERNION,
    STRING,
    VECTOR,
    Handle,
    enumeration,
    list_of,
)
from kspfly.numerics.arrays import Floats

SITUATION = enumeration("SpaceCenter", "VesselSituation", Situation)
TYPE = enumeration("SpaceCenter", "VesselType", "Base Debris Lander Plane")


def _angular_velocity(client: Client, vessel: Vessel, reference_frame: unity.Frame) -> unity.Vector:
    spin, game = reference_frame.spin_of(vessel.pose), client.game
    usual, most = game.settings.rate_noise, game.settings.variation.rate_noise  # degrees/s
    if not (usual or most):
        return spin
    chance = random.Random(f"{game.settings.seed} {game.ticks} {vessel.guid}")  # one for each tick
    errors = [chance.gauss(0, math.radians(usual)) for _ in range(3)]
    x, y, z = (error + math.radians(chance.uniform(-most, most)) for error in errors)
    return unity.plus(spin, (x, y, z))


def _flight(vessel: Vessel, reference_frame: Handle | None = None) -> Handle:
    return Handle("Flight", vessel.guid, reference_frame or frame_handle("surface", vessel.guid))


def _mass(vessel: Vessel) -> float:
    """The sum over its parts, so a wreck weighs nothing."""
    if not vessel.destroyed:
        return vessel["mass"]
    return vessel.dry_mass + vessel["fuel"] * (0 in vessel.parts)


def _inertia(vessel: Vessel) -> Floats:
    """(3, 3) kg m², in the control part's axes."""
    tensor = vessel.airframe.inertia(vessel.state["fuel"])[PITCH_ROLL_YAW][:, PITCH_ROLL_YAW]
    axes = np.array(
        [unity.turned(vessel.control_turn, axis) for axis in (unity.X, unity.Y, unity.Z)]
    )
    return axes @ tensor @ axes.T * vessel.dry_mass / vessel.airframe.constants["dry_mass"][0]


def _physics_range(client: Client, vessel: Vessel) -> float:
    ranges = client.game.ranges(vessel)
    return min(ranges.pack, ranges.unload)


def _set_physics_range(client: Client, vessel: Vessel, value: float) -> None:
    client.game.physics_ranges[vessel.guid] = value if value > 0 else 0.0


vessel = Declarations("SpaceCenter", classes.VESSEL)
vessel.attribute("Name", STRING, lambda v: v.name, lambda v, value: setattr(v, "name", value))
vessel.attribute("Type", TYPE, lambda v: 1 if v.debris else 3)
vessel.attribute("Situation", SITUATION, lambda v: v.situation)
vessel.attribute("MET", DOUBLE, lambda client, v: client.game.ut - (v.launched or client.game.ut))
vessel.attribute("Orbit", classes.ORBIT, handle_to(classes.ORBIT))
vessel.attribute("Loaded", BOOL, lambda v: v.loaded, versions=SINCE_0_6)
vessel.attribute("Packed", BOOL, lambda v: v.packed, versions=SINCE_0_6)
vessel.attribute("PhysicsRange", FLOAT, _physics_range, _set_physics_range, versions=SINCE_0_6)

flying = Declarations("SpaceCenter", classes.VESSEL, flight_only=True)
flying.method("Flight", [FRAME_HANDLE], FLIGHT, _flight)
for _kind in (classes.CONTROL, classes.AUTOPILOT, classes.RESOURCES, classes.PARTS):
    flying.attribute(_kind.message.name, _kind, handle_to(_kind))
flying.attribute("Mass", FLOAT, _mass)
flying.attribute("DryMass", FLOAT, lambda v: v.dry_mass)
flying.attribute("Thrust", FLOAT, thrust)
flying.attribute("MaxThrust", FLOAT, lit_max_thrust)
flying.attribute("AvailableThrust", FLOAT, lambda v: lit_max_thrust(v) * (v["fuel"] > 0))
flying.attribute("MomentOfInertia", VECTOR, lambda v: _inertia(v).diagonal())
flying.attribute("InertiaTensor", list_of(DOUBLE), lambda v: _inertia(v).ravel().tolist())

flying.attribute("ReferenceFrame", FRAME, lambda v: frame_handle("vessel", v.guid))
flying.attribute("SurfaceReferenceFrame", FRAME, lambda v: frame_handle("surface", v.guid))
for _name, _kind, _read in (
    ("Position", VECTOR, lambda v, reference_frame: reference_frame.position_of(v.pose.origin)),
    ("Velocity", VECTOR, lambda v, reference_frame: reference_frame.velocity_of(v.pose)),
    (
        "Rotation",
        QUATERNION,
        lambda v, reference_frame: reference_frame.rotation_of(v.control_pose),
    ),
    (
        "Direction",
        VECTOR,
        lambda v, reference_frame: unity.turned(
            reference_frame.rotation_of(v.control_pose), unity.Y
        ),
    ),
):
    flying.method(_name, [FRAME], _kind, _read)
flying.method("AngularVelocity", [FRAME], VECTOR, _angular_velocity)
