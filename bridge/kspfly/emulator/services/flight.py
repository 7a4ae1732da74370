"""The Flight class: a vessel's readings in a chosen frame."""

import math
from collections.abc import Callable

from kspfly.emulator import errors, unity
from kspfly.emulator.catalogue import BEFORE_0_7, Declarations
from kspfly.emulator.piloting import clamp
from kspfly.emulator.services.air import air_around
from kspfly.emulator.services.classes import FLIGHT, FlightInFrame
from kspfly.emulator.vessel import Vessel
from kspfly.emulator.wire import DOUBLE, FLOAT, QUATERNION, VECTOR
from kspfly.flight import air


def _reading(field: str) -> Callable[[FlightInFrame], float]:
    return lambda flight: flight.vessel[field]


def _whole(flight: FlightInFrame) -> Vessel:
    """Some readings come from the root part, and a wreck has none."""
    if not flight.vessel.parts:
        raise errors.null_reference()
    return flight.vessel


def _rotation(flight: FlightInFrame) -> unity.Quaternion:
    return flight.frame.rotation_of(flight.vessel.control_pose)


def _velocity(flight: FlightInFrame) -> unity.Vector:
    return flight.frame.velocity_of(flight.vessel.pose)


def _up(flight: FlightInFrame) -> unity.Vector:
    return flight.frame.direction_of(unity.unit(flight.vessel.pose.origin))


def _air_angle(flight: FlightInFrame, axis: unity.Vector) -> float:
    pose = flight.vessel.root_pose
    sine = unity.dot(unity.turned(pose.rotation, axis), unity.unit(pose.velocity))
    forgets_arcsine = flight.game.version == "0.5.4"
    return math.degrees(sine if forgets_arcsine else math.asin(clamp(sine, -1, 1)))


def _air_force(vessel: Vessel) -> unity.Vector:
    if not vessel.simulated:
        return unity.ZERO
    forward, right, down = vessel.state["air_force"].tolist()
    return unity.turned(vessel.pose.rotation, (right, forward, down))


def _total_force(flight: FlightInFrame) -> unity.Vector:
    # Under FAR, older servers work it out from coefficients that are zero at rest.
    if (
        flight.game.settings.far
        and flight.game.version in BEFORE_0_7
        and flight.vessel["airspeed"] < 1
    ):
        return math.nan, math.nan, math.nan
    return flight.frame.direction_of(_air_force(flight.vessel))


def _force_along(flight: FlightInFrame, direction: unity.Vector) -> unity.Vector:
    size = unity.dot(_air_force(flight.vessel), direction)
    return flight.frame.direction_of(unity.scaled(direction, size))


def _lift(flight: FlightInFrame) -> unity.Vector:
    pose = flight.vessel.pose
    upward = unity.cross(unity.unit(pose.velocity), unity.turned(pose.rotation, unity.X))
    # Older servers leave the direction short by the cosine of the sideslip, and use it twice.
    return _force_along(flight, upward if flight.game.version in BEFORE_0_7 else unity.unit(upward))


def _sound_speed(flight: FlightInFrame) -> float:
    return math.sqrt(air.ADIABATIC_INDEX * air.GAS_CONSTANT * air_around(flight.vessel).temperature)


def _equivalent_airspeed(flight: FlightInFrame) -> float:
    return math.sqrt(2 * max(flight.vessel["dynamic_pressure"], 0) / air.REFERENCE_DENSITY)


def _needs_far(flight: FlightInFrame) -> float:
    if flight.game.settings.far:
        raise errors.CallError("The emulator has none of FAR's own figures")
    raise errors.CallError("FAR is not available", errors.INVALID_OPERATION)


flight = Declarations("SpaceCenter", FLIGHT, flight_only=True)
flight.attribute("MeanAltitude", DOUBLE, _reading("altitude"))
flight.attribute(
    "SurfaceAltitude", DOUBLE, lambda f: f.vessel["altitude"] - max(f.vessel.bedrock(), 0)
)
flight.attribute("BedrockAltitude", DOUBLE, lambda f: f.vessel["altitude"] - f.vessel.bedrock())
flight.attribute("Elevation", DOUBLE, lambda f: f.vessel.bedrock())
flight.attribute("Latitude", DOUBLE, _reading("latitude"))
flight.attribute("Longitude", DOUBLE, _reading("longitude"))
flight.attribute("CenterOfMass", VECTOR, lambda f: f.frame.position_of(f.vessel.pose.origin))

flight.attribute("Rotation", QUATERNION, _rotation)
flight.attribute("Direction", VECTOR, lambda f: unity.turned(_rotation(f), unity.Y))
flight.attribute("Pitch", FLOAT, lambda f: unity.pitch_heading_roll(_rotation(f))[0])
flight.attribute("Heading", FLOAT, lambda f: unity.pitch_heading_roll(_rotation(f))[1])
flight.attribute("Roll", FLOAT, lambda f: unity.pitch_heading_roll(_rotation(f))[2])

flight.attribute("Velocity", VECTOR, _velocity)
flight.attribute("Speed", DOUBLE, lambda f: math.hypot(*_velocity(f)))
flight.attribute("VerticalSpeed", DOUBLE, lambda f: unity.dot(_velocity(f), _up(f)))
flight.attribute(
    "HorizontalSpeed", DOUBLE, lambda f: math.hypot(*unity.cross(_velocity(f), _up(f)))
)
flight.attribute("TrueAirSpeed", FLOAT, _reading("airspeed"))
flight.attribute("EquivalentAirSpeed", FLOAT, _equivalent_airspeed)
flight.attribute("Mach", FLOAT, lambda f: _whole(f)["mach"])
flight.attribute("AngleOfAttack", FLOAT, lambda f: _air_angle(f, unity.Z))
flight.attribute("SideslipAngle", FLOAT, lambda f: _air_angle(f, unity.X))
flight.attribute("GForce", FLOAT, lambda f: f.vessel.g_force)

flight.attribute("DynamicPressure", FLOAT, _reading("dynamic_pressure"))
flight.attribute("StaticPressure", FLOAT, lambda f: air_around(f.vessel).pressure)
flight.attribute("StaticAirTemperature", FLOAT, lambda f: air_around(f.vessel).temperature)
flight.attribute("AtmosphereDensity", FLOAT, lambda f: air_around(f.vessel).density)
flight.attribute("SpeedOfSound", FLOAT, _sound_speed)

flight.attribute("AerodynamicForce", VECTOR, _total_force)
flight.attribute("Lift", VECTOR, _lift)
flight.attribute("Drag", VECTOR, lambda f: _force_along(f, unity.unit(f.vessel.pose.velocity)))
for _name in ("StallFraction", "LiftCoefficient", "DragCoefficient"):
    flight.attribute(_name, FLOAT, _needs_far)
