"""The air around a vessel, and what it would be and do anywhere else."""

import math
from typing import NamedTuple

from kspfly.emulator import unity
from kspfly.emulator.catalogue import SINCE_0_7, Declarations
from kspfly.emulator.errors import ARGUMENT, CallError
from kspfly.emulator.game import Game
from kspfly.emulator.piloting import clamp
from kspfly.emulator.services.classes import BODY, FLIGHT, FRAME, FlightInFrame
from kspfly.emulator.unity import Frame, Quaternion, Vector
from kspfly.emulator.vessel import Vessel
from kspfly.emulator.wire import DOUBLE, QUATERNION, VECTOR, struct_of, tuple_of
from kspfly.flight import air
from kspfly.flight.kerbin import RADIUS
from kspfly.sim import tables
from kspfly.sim.records import ALTITUDE_ROWS, ALTITUDE_STEP, Record


class Air(NamedTuple):
    pressure: float  # Pa
    temperature: float  # K
    density: float  # kg/m³


def air_around(vessel: Vessel) -> Air:
    return _air(vessel["altitude"], float(vessel.state["warmth"]))


def _air(altitude: float, warmth: float) -> Air:
    row, share = divmod(clamp(altitude / ALTITUDE_STEP, 0, ALTITUDE_ROWS - 2), 1)
    table = tables.sampled()["by_altitude"][0]
    below, above = table[int(row) : int(row) + 2].tolist()
    pressure, base, warmth_share = unity.plus(unity.scaled(below, 1 - share), above, share)
    temperature = base + warmth_share * warmth
    return Air(pressure, temperature, pressure / (air.GAS_CONSTANT * temperature))


def _probe(game: Game, vessel: Vessel, pose: Frame, ut: float) -> Record:
    numbers = (*pose.origin, *pose.velocity, *pose.rotation, *pose.spin, ut / 1e6)
    if not all(abs(each) < 1e7 for each in numbers) or math.hypot(*pose.origin) < RADIUS / 2:
        raise CallError("The emulator cannot work out the air for such numbers", ARGUMENT)
    return game.probe(vessel, pose, ut)


def _temperature(game: Game, position: Vector, reference_frame: Frame) -> float:
    origin = reference_frame.position_in_world(position)
    state = _probe(game, game.active, Frame(origin), game.ut)
    return _air(math.hypot(*origin) - RADIUS, float(state["warmth"])).temperature


def _wrench(
    flight: FlightInFrame,
    body: Game,
    position: Vector,
    velocity: Vector,
    rotation: Quaternion,
    angular_velocity: Vector,
    ut: float,
) -> tuple[Vector, Vector]:
    """The force, and the torque about the centre of mass. `rotation` is the control part's."""
    frame, vessel = flight.frame, flight.vessel
    origin = frame.position_in_world(position)
    pose = Frame(
        origin,
        unity.plus(frame.velocity_at(origin), unity.turned(frame.rotation, velocity)),
        unity.product(frame.rotation, rotation),
        unity.plus(frame.spin, unity.turned(frame.rotation, angular_velocity)),
    ).turned_by(unity.inverse(vessel.control_turn))
    state = _probe(flight.game, vessel, pose, ut)
    forward, right, down = state["air_force"].tolist()
    roll, pitch, yaw = state["air_torque"].tolist()
    axes = frame.rotation_of(pose)
    return unity.turned(axes, (right, forward, down)), unity.turned(axes, (-pitch, -roll, -yaw))


Declarations("SpaceCenter", BODY).method("TemperatureAt", [VECTOR, FRAME], DOUBLE, _temperature)
for _versions, _kind in (
    (["0.6.0"], tuple_of(VECTOR, VECTOR)),
    (SINCE_0_7, struct_of("SpaceCenter", "Wrench", Force=VECTOR, Torque=VECTOR)),
):
    Declarations("SpaceCenter", FLIGHT, _versions, flight_only=True).method(
        "SimulateAerodynamicWrenchAt",
        [BODY, VECTOR, VECTOR, QUATERNION, VECTOR, DOUBLE],
        _kind,
        _wrench,
    )
