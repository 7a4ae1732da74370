"""The Vessel class."""

import numpy as np

from kspfly.emulator import unity
from kspfly.emulator.catalogue import OLD, SINCE_0_6, SINCE_0_7, Declarations
from kspfly.emulator.client import Client
from kspfly.emulator.services import classes
from kspfly.emulator.services.classes import FLIGHT, FRAME, FRAME_HANDLE, frame_handle, handle_to
from kspfly.emulator.services.parts import lit_max_thrust, thrust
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
    struct_of,
    tuple_of,
)
from kspfly.numerics.arrays import Floats

SITUATION = enumeration("SpaceCenter", "VesselSituation", Situation)
TYPE = enumeration("SpaceCenter", "VesselType", "Base Debris Lander Plane")
AXIS_RANGE = struct_of("SpaceCenter", "AxisRange", Positive=VECTOR, Negative=VECTOR)

_PITCH_ROLL_YAW = [1, 0, 2]  # among the simulator's axes


def _flight(vessel: Vessel, reference_frame: Handle | None = None) -> Handle:
    return Handle("Flight", vessel.guid, reference_frame or frame_handle("surface", vessel.guid))


def _mass(vessel: Vessel) -> float:
    """The sum over its parts, so a wreck weighs nothing."""
    return (
        vessel.airframe.definition.mass * vessel.whole_share if vessel.destroyed else vessel["mass"]
    )


def _dry_mass(vessel: Vessel) -> float:
    return vessel.airframe.constants["dry_mass"][0] * vessel.whole_share


def _inertia(vessel: Vessel) -> Floats:
    constants = vessel.airframe.constants[0]
    full, empty = constants["full_inertia"], constants["empty_inertia"]
    inertia = empty + (full - empty) * vessel.state["fuel"] / constants["fuel_capacity"]
    return inertia[_PITCH_ROLL_YAW] * vessel.whole_share


def _both_ways(torque: Floats) -> tuple[Floats, Floats]:
    return torque, -torque


def _torque(vessel: Vessel) -> Floats:
    inertia = vessel.airframe.constants["full_inertia"][0, _PITCH_ROLL_YAW]
    return np.zeros(3) if vessel.destroyed else vessel.authority() * inertia


def _wheel_torque(vessel: Vessel) -> Floats:
    return vessel.airframe.constants["wheel_torque"][0, _PITCH_ROLL_YAW] * (not vessel.destroyed)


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
flying.attribute("DryMass", FLOAT, _dry_mass)
flying.attribute("Thrust", FLOAT, thrust)
flying.attribute("MaxThrust", FLOAT, lit_max_thrust)
flying.attribute("AvailableThrust", FLOAT, lambda v: lit_max_thrust(v) * (v["fuel"] > 0))
flying.attribute("MomentOfInertia", VECTOR, _inertia)
for _versions, _kind in ((OLD, tuple_of(VECTOR, VECTOR)), (SINCE_0_7, AXIS_RANGE)):
    flying.attribute("AvailableTorque", _kind, lambda v: _both_ways(_torque(v)), versions=_versions)
    flying.attribute(
        "AvailableReactionWheelTorque",
        _kind,
        lambda v: _both_ways(_wheel_torque(v)),
        versions=_versions,
    )
    flying.attribute(
        "AvailableControlSurfaceTorque",
        _kind,
        lambda v: _both_ways(_torque(v) - _wheel_torque(v)),
        versions=_versions,
    )

flying.attribute("ReferenceFrame", FRAME, lambda v: frame_handle("vessel", v.guid))
flying.attribute("SurfaceReferenceFrame", FRAME, lambda v: frame_handle("surface", v.guid))
for _name, _kind, _read in (
    ("Position", VECTOR, lambda v, reference_frame: reference_frame.position_of(v.pose.origin)),
    ("Velocity", VECTOR, lambda v, reference_frame: reference_frame.velocity_of(v.pose)),
    ("Rotation", QUATERNION, lambda v, reference_frame: reference_frame.rotation_of(v.pose)),
    ("AngularVelocity", VECTOR, lambda v, reference_frame: reference_frame.spin_of(v.pose)),
    (
        "Direction",
        VECTOR,
        lambda v, reference_frame: unity.turned(reference_frame.rotation_of(v.pose), unity.Y),
    ),
):
    flying.method(_name, [FRAME], _kind, _read)
