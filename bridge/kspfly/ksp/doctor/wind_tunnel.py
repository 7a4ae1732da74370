"""The air's loads on an aircraft in made-up flows: as the game has them, and as the simulator does.

A flow is a row of FLOW. Its loads are a row of LOADS, divided by the dynamic pressure. At a given
height and Mach number that pressure is the same at any hour, so the two sides can be compared.
"""

import numpy as np

from kspfly.flight import air, kerbin
from kspfly.ksp.link import procedures as krpc
from kspfly.ksp.link.transport import Connection
from kspfly.ksp.vessel.aircraft import Aircraft
from kspfly.numerics.arrays import Floats
from kspfly.sim.airframe import Airframe
from kspfly.sim.fleet import Fleet, place

ALTITUDE = 3000.0  # m
# Angles are degrees. A spin is in radians for each metre flown.
FLOW = ("mach", "attack", "sideslip", "roll spin", "pitch spin", "yaw spin")
LOADS = ("lift", "drag", "side force", "roll", "pitch", "yaw")  # m², then m³

_SWAP = [1, 0, 2]  # between forward, right, down and the game's right, nose, belly
_AIR = air.air_at(ALTITUDE)


def in_game(connection: Connection, craft: Aircraft, flows: Floats, time: float) -> Floats:
    """(flows, LOADS), with the surfaces and the gear as they are. Nothing moves."""
    frame = connection.ask(krpc.body_frame(craft.body))
    position = (kerbin.RADIUS + ALTITUDE, 0.0, 0.0)
    flight, temperature = connection.call(
        krpc.flight(craft.vessel, frame), krpc.temperature_at(craft.body, position, frame)
    )
    velocities, rates = _motion(flows, _AIR.sound_speed * np.sqrt(temperature / _AIR.temperature))
    # With no rotation, the planet's axes are the vessel's. They are left-handed, hence the signs.
    unturned = (0.0, 0.0, 0.0, 1.0)
    queries = [
        krpc.air_loads_at(flight, craft.body, position, (*velocity,), unturned, (*spin,), time)
        for velocity, spin in zip(velocities[:, _SWAP], -rates[:, _SWAP], strict=True)
    ]
    wrenches = np.array(connection.call(*queries))[..., _SWAP]
    return _coefficients(flows, wrenches[:, 0], -wrenches[:, 1])


def in_simulator(
    airframe: Airframe, flows: Floats, controls: Floats, fuel: float, gear: bool, brakes: bool
) -> Floats:
    """(flows, LOADS), with `controls`, (4,), held and this many kg of fuel."""
    fleet = Fleet(airframe, 1)
    place(fleet.states, 0.0, 0.0, ALTITUDE)
    fleet.states[["fuel", "gear_down", "brakes"]] = fuel, gear, brakes
    fleet.set_controls(controls[None])
    velocities, rates = _motion(flows, _AIR.sound_speed)
    position, unturned = fleet.states["position"].repeat(len(flows), 0), np.eye(4)[0]
    return _coefficients(flows, *fleet.air_loads(0, position, velocities, unturned, rates))


def _directions(flows: Floats) -> Floats:
    attack, slip = np.radians(flows[:, 1:3].T)
    return np.column_stack(
        [np.cos(attack) * np.cos(slip), np.sin(slip), np.sin(attack) * np.cos(slip)]
    )


def _motion(flows: Floats, sound_speed: Floats) -> tuple[Floats, Floats]:
    """Velocities and rates, each (flows, 3) along or about forward, right and down."""
    speeds = flows[:, :1] * sound_speed
    return speeds * _directions(flows), speeds * flows[:, 3:]


def _coefficients(flows: Floats, forces: Floats, torques: Floats) -> Floats:
    attack = np.radians(flows[:, 1])
    lift = forces[:, 0] * np.sin(attack) - forces[:, 2] * np.cos(attack)
    drag = -(forces * _directions(flows)).sum(axis=1)
    pressure = air.ADIABATIC_INDEX / 2 * _AIR.pressure * flows[:, :1] ** 2
    return np.column_stack([lift, drag, forces[:, 1], torques]) / pressure
