"""The game's figures for torque, about the pitch, roll and yaw axes. Some are far off."""

import numpy as np

from kspfly.emulator.catalogue import BEFORE_0_7, SINCE_0_7, Declarations
from kspfly.emulator.client import Client
from kspfly.emulator.game import Game
from kspfly.emulator.services.classes import (
    CONTROL_SURFACE,
    PART,
    PARTS,
    VESSEL,
    Piece,
    part_handle,
)
from kspfly.emulator.vessel import Vessel
from kspfly.emulator.wire import VECTOR, Handle, list_of, struct_of, tuple_of
from kspfly.numerics.arrays import Floats

AXIS_RANGE = struct_of("SpaceCenter", "AxisRange", Positive=VECTOR, Negative=VECTOR)
PITCH_ROLL_YAW = [1, 0, 2]  # among the simulator's axes

Pair = tuple[Floats, Floats]  # N m for a positive stick, and for a negative one


def _moving(game: Game, vessel: Vessel) -> list[int]:
    """The control surfaces. FAR replaces them all with its own, which kRPC does not list."""
    if game.settings.far or vessel.destroyed or not vessel.loaded:
        return []
    moving = np.flatnonzero(vessel.airframe.surfaces["actuator"] >= 0).tolist()
    return [one for one in moving if vessel.layout.first_surface + one in vessel.parts]


def _wheels(vessel: Vessel) -> Floats:
    return vessel.airframe.constants["wheel_torque"][0, PITCH_ROLL_YAW] * (not vessel.destroyed)


def _torque_from(vessel: Vessel, pressure: float, thrust: float) -> Floats:
    """(3,) N m that the sticks really get from this air and this thrust."""
    airframe = vessel.airframe
    gain = airframe.authority(pressure, vessel["mach"], thrust) - airframe.authority(0.0, 0.0)
    return gain * airframe.constants["full_inertia"][0, PITCH_ROLL_YAW] * vessel.simulated


def _surface_figures(game: Game, vessel: Vessel) -> Floats:
    """(surfaces, 3) N m.

    The stock game multiplies each torque by the part's distance along that axis. Only 0.5.4
    passes on the sign that this gives, which differs ahead of and behind the centre of mass.
    """
    surfaces = vessel.airframe.surfaces
    arms = np.cross(surfaces["centre"], surfaces["normal"])[:, PITCH_ROLL_YAW]
    size = surfaces["moving_area"][:, 0] * surfaces["range"]
    reach = np.abs(arms * surfaces["mixing"] * size[:, None])
    true = (
        _torque_from(vessel, vessel["dynamic_pressure"], 0.0) * reach / (reach.sum(axis=0) + 1e-12)
    )
    if game.settings.true_torque:
        return true
    figures = true * np.abs(surfaces["origin"][:, PITCH_ROLL_YAW])
    return figures * np.sign(surfaces["origin"][:, :1]) if game.version == "0.5.4" else figures


def _of_surface(client: Client, surface: Piece) -> Pair:
    figure = _surface_figures(client.game, surface.vessel)[surface.number]
    return figure, -figure


def _of_surfaces(client: Client, vessel: Vessel) -> Pair:
    figure = _surface_figures(client.game, vessel)[_moving(client.game, vessel)].sum(axis=0)
    return figure, -figure


def _of_wheels(client: Client, vessel: Vessel) -> Pair:
    return _wheels(vessel), _wheels(vessel) * (1 if client.game.version == "0.5.4" else -1)


def _of_gimbals(vessel: Vessel) -> Pair:
    figure = _torque_from(vessel, 0.0, vessel["thrust"])
    return figure, -figure


def _of_all(client: Client, vessel: Vessel) -> Floats:
    return np.sum(
        [_of_surfaces(client, vessel), _of_wheels(client, vessel), _of_gimbals(vessel)], 0
    )


Declarations("SpaceCenter", PARTS, flight_only=True).attribute(
    "ControlSurfaces",
    list_of(CONTROL_SURFACE),
    lambda client, v: [Handle("ControlSurface", v.guid, one) for one in _moving(client.game, v)],
)
Declarations("SpaceCenter", CONTROL_SURFACE, flight_only=True).attribute(
    "Part", PART, lambda s: part_handle(s.vessel, s.vessel.layout.first_surface + s.number)
)
for _versions, _kind in ((BEFORE_0_7, tuple_of(VECTOR, VECTOR)), (SINCE_0_7, AXIS_RANGE)):
    _vessel = Declarations("SpaceCenter", VESSEL, _versions, flight_only=True)
    _vessel.attribute("AvailableTorque", _kind, _of_all)
    _vessel.attribute("AvailableReactionWheelTorque", _kind, _of_wheels)
    _vessel.attribute("AvailableEngineTorque", _kind, _of_gimbals)
    _vessel.attribute("AvailableControlSurfaceTorque", _kind, _of_surfaces)
    _surface = Declarations("SpaceCenter", CONTROL_SURFACE, _versions, flight_only=True)
    _surface.attribute("AvailableTorque", _kind, _of_surface)
