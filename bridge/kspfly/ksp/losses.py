"""Telling a wreck from an aircraft that a load or its distance has taken from us."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import COLUMN
from kspfly.ksp import procedures as krpc
from kspfly.ksp.aircraft import Aircraft
from kspfly.ksp.game import Game
from kspfly.ksp.transport import first_failure
from kspfly.ksp.trouble import BrokenOff
from kspfly.numerics.arrays import Floats
from kspfly.supervisor.limits import STOPPED

LEAST_HEIGHT = 1.0  # m above the terrain or the sea, at the centre of mass
STOCK_RANGE = 22_000.0  # m; just beyond this the game unloads a flying vessel


class Sighting(NamedTuple):
    craft: Aircraft
    readings: dict[str, Any]
    telemetry: Floats | None  # None if it is lost
    distance: float  # m from the active vessel


def is_lost(
    craft: Aircraft, readings: dict[str, Any], telemetry: Floats | None, may_touch_ground: bool
) -> bool:
    if telemetry is None:
        return True
    if may_touch_ground:
        return readings["situation"] == krpc.Situation.SPLASHED
    # A destroyed active vessel can go on answering, with its last values.
    still = readings["position"] == craft.readings["position"]
    if not still or (craft.wheels and telemetry[COLUMN["airspeed"]] < STOPPED):
        craft.moved_at = float(telemetry[COLUMN["time"]])
    # The time can run a tick ahead of the physics just after a pause.
    frozen = telemetry[COLUMN["time"]] - craft.moved_at > 2.5 * TICK
    if craft.wheels:  # a touchdown is a crash only if something breaks
        return frozen or readings["situation"] == krpc.Situation.SPLASHED
    down = readings["situation"] in krpc.ON_SURFACE or readings["height"] < LEAST_HEIGHT
    return frozen or down


def check_same_flight(
    game: Game, dt: float, jumped: bool, switched: bool, sightings: Sequence[Sighting]
) -> None:
    """A load, or a vessel out of range, can look like a crash, and must not pass for one.

    `jumped`: the clock has, on a server that counts no loads. `switched`: the active vessel has.
    """
    crashes = [one.craft.is_wreck(one.readings) for one in sightings if one.telemetry is None]
    if jumped and crashes and not any(crashes):
        raise BrokenOff("A save was loaded in the game.")
    if dt < TICK / 2:
        raise BrokenOff("The game's time stands still. Close any dialog in the game.")
    if crashes:
        game.check_scene()
    elif switched:
        raise BrokenOff("The player has switched to another vessel.")
    extended = game.connection.offers(krpc.set_physics_range)
    reach = 0.98 * game.settings.physics_range if extended else STOCK_RANGE
    for craft, readings, telemetry, distance in sightings:
        lost = telemetry is None
        failure = first_failure(list(readings.values())) if lost else None
        if distance > reach:
            raise BrokenOff(f"'{craft.name}' has left the game's physics range.")
        if readings.get("packed") is True or (failure and "NotLoaded" in failure.name):
            raise BrokenOff(f"The game has stopped simulating '{craft.name}'.")
        # Before 0.7.0 this is the only trace that loading a later save leaves.
        if not lost and readings.get("input_mode", krpc.OVERRIDE) != krpc.OVERRIDE:
            raise BrokenOff("A save was loaded, or another kRPC client took the controls.")


def why_missing(craft: Aircraft, distance: float) -> str:
    if distance > 200:
        return (
            f"'{craft.name}' is {distance / 1000:.1f} km from the active vessel, out of the "
            "game's physics range. Bring it within 2 km, or 200 m on the ground."
        )
    state = "is wrecked" if craft.crashed else "is not being simulated by the game"
    return f"'{craft.name}' {state}. Load a save, or launch it again."
