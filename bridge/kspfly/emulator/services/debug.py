"""The Debug service of 0.7.0. It teleports by the root part, refuels, and repairs nothing."""

import math

from kspfly.emulator import unity
from kspfly.emulator.calls import Waiting
from kspfly.emulator.catalogue import SINCE_0_7, Declarations
from kspfly.emulator.client import Client
from kspfly.emulator.errors import ARGUMENT, CallError
from kspfly.emulator.game import Game
from kspfly.emulator.services.classes import BODY, FRAME, VESSEL
from kspfly.emulator.services.parts import FUEL
from kspfly.emulator.services.space_center import until_unpacked
from kspfly.emulator.unity import WORLD, Frame, Vector
from kspfly.emulator.vessel import Vessel
from kspfly.emulator.wire import BOOL, DOUBLE, STRING, VECTOR
from kspfly.flight.kerbin import RADIUS

TELEPORT_UPDATES = 10  # that a teleport waits after the vessel unpacks
_LARGEST = 1e7  # of any argument; the game takes more, and breaks


def _check(*values: float) -> None:
    if not all(abs(value) < _LARGEST for value in values):
        raise CallError("The emulator cannot move a vessel by such a number", ARGUMENT)


def _target(client: Client, vessel: Vessel | None = None) -> Vessel:
    return vessel or client.game.vessel(client.game.active.guid)


def _teleport(client: Client, pose: Frame) -> Waiting:
    if math.hypot(*pose.origin) < RADIUS / 2:
        raise CallError("The emulator cannot move a vessel inside the planet", ARGUMENT)
    _target(client)
    client.game.teleport(pose)
    yield from until_unpacked(client.game, TELEPORT_UPDATES)


def _set_flight(
    client: Client,
    body: Game,
    latitude: float,
    longitude: float,
    altitude: float,
    speed: float,
    heading: float,
    pitch: float = 0.0,
    roll: float = 0.0,
    angle_of_attack: float = 0.0,
) -> Waiting:
    _check(latitude, longitude, altitude, speed, heading, pitch, roll, angle_of_attack)
    position = unity.place_at(latitude, longitude, RADIUS + altitude)
    nose, path = (
        unity.product(unity.horizon_at(position), unity.from_pitch_heading_roll(up, heading, roll))
        for up in (pitch, pitch - angle_of_attack)
    )
    yield from _teleport(client, Frame(position, unity.turned(path, (0.0, speed, 0.0)), nose))


def _set_position(
    client: Client, position: Vector, reference_frame: Frame | None = None
) -> Waiting:
    _check(*position)
    origin = (reference_frame or WORLD).position_in_world(position)
    yield from _teleport(client, _target(client).root_pose._replace(origin=origin))


def _set_velocity(
    client: Client, velocity: Vector, reference_frame: Frame | None = None
) -> Waiting:
    _check(*velocity)
    frame, pose = reference_frame or WORLD, _target(client).root_pose
    velocity = unity.plus(frame.velocity_at(pose.origin), unity.turned(frame.rotation, velocity))
    yield from _teleport(client, pose._replace(velocity=velocity))


def _set_attitude(
    client: Client,
    pitch: float,
    heading: float,
    roll: float,
    reference_frame: Frame | None = None,
    vessel: Vessel | None = None,
) -> None:
    _check(pitch, heading, roll)
    target = _target(client, vessel)
    frame = reference_frame or target.pose.over_surface()
    rotation = unity.product(frame.rotation, unity.from_pitch_heading_roll(pitch, heading, roll))
    target.move_root_to(target.pose._replace(rotation=rotation, spin=unity.ZERO))
    client.game.observe()


def _apply_rotation(
    client: Client, angle: float, axis: Vector, vessel: Vessel | None = None
) -> None:
    _check(angle, *axis)
    target, axis = _target(client, vessel), unity.unit(axis)
    if axis != unity.ZERO:
        target.move_root_to(target.root_pose.turned_by(unity.about(axis, angle)))
        client.game.observe()


def _set_spin(
    client: Client,
    angular_velocity: Vector,
    reference_frame: Frame | None = None,
    vessel: Vessel | None = None,
) -> None:
    _check(*angular_velocity)
    target = _target(client, vessel)
    frame = reference_frame or target.pose.over_surface()
    spin = unity.plus(frame.spin, unity.turned(frame.rotation, angular_velocity))
    target.move_to(target.pose._replace(spin=spin))
    client.game.observe()


def _fill(client: Client, resource_name: str, vessel: Vessel | None = None) -> None:
    if resource_name == FUEL:
        target = _target(client, vessel)
        target.state["fuel"] = target.airframe.definition.fuel.mass
        client.game.observe()


debug = Declarations("Debug", versions=SINCE_0_7, flight_only=True)
debug.method("SetFlight", [BODY, *[DOUBLE] * 8], None, _set_flight)
debug.method("SetPosition", [VECTOR, FRAME], None, _set_position)
debug.method("SetVelocity", [VECTOR, FRAME], None, _set_velocity)
debug.method("SetPitchHeadingRoll", [DOUBLE, DOUBLE, DOUBLE, FRAME, VESSEL], None, _set_attitude)
debug.method("ApplyRotation", [DOUBLE, VECTOR, VESSEL], None, _apply_rotation)
debug.method("SetAngularVelocity", [VECTOR, FRAME, VESSEL], None, _set_spin)
debug.method("FillResources", [STRING, VESSEL], None, _fill)
debug.method("FillAllResources", [VESSEL], None, lambda c, vessel=None: _fill(c, FUEL, vessel))
debug.attribute(
    "InfinitePropellant",
    BOOL,
    lambda client: client.game.infinite_fuel,
    lambda client, value: setattr(client.game, "infinite_fuel", value),
    flight_only=False,
)
