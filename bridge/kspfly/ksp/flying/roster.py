"""Which vessel in the game is which of a task's aircraft, and why one has gone missing."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from kspfly.errors import StateError, suggest
from kspfly.flight.kerbin import TICK
from kspfly.flight.staging import LONE
from kspfly.flight.telemetry import COLUMN
from kspfly.ksp.errors import BrokenOff
from kspfly.ksp.flying.game import Game
from kspfly.ksp.link import procedures as krpc
from kspfly.ksp.link.transport import first_failure
from kspfly.ksp.vessel.aircraft import Aircraft
from kspfly.ksp.vessel.names import shown
from kspfly.numerics.arrays import Floats
from kspfly.supervisor.limits import STOPPED

LEAST_HEIGHT = 1.0  # m above the terrain or the sea, at the centre of mass
STOCK_RANGE = 22_000.0  # m; just beyond this the game unloads a flying vessel


def find_vessels(game: Game, roles: Sequence[str], player: str | None) -> list[int]:
    connection = game.connection
    active = connection.ask(krpc.active_vessel())
    if not active:
        raise StateError("The game has no active vessel. Launch an aircraft, or switch to one.")
    found = {role: active for role in roles if role in (LONE, player)}
    if len(found) < len(roles):
        vessels = connection.ask(krpc.vessels())
        # Debris can vanish between two requests, so some of these may fail.
        names = connection.exchange([[krpc.name(vessel) for vessel in vessels]])[0]
        names = [shown(its) if isinstance(its, str) else its for its in names]
        for role in (role for role in roles if role not in found):
            name = shown(game.settings.vessels.get(role, role))
            matches = [vessel for vessel, its in zip(vessels, names, strict=True) if its == name]
            if not matches:
                known = [its for its in names if isinstance(its, str)]
                raise StateError(
                    f"The game has no vessel called '{name}'. Rename one in the game, or start "
                    f"the bridge with --set ksp.vessels.{role}=NAME. {suggest(name, known):.300}"
                )
            if len(matches) > 1:
                raise StateError(
                    f"The game has {len(matches)} vessels called '{name}'. Rename or remove all "
                    "but one, in the Tracking Station."
                )
            for other, vessel in found.items():
                if vessel == matches[0]:
                    raise StateError(
                        f"'{name}' would be both {role} and {other}. Switch to the aircraft that "
                        "you mean to fly, and give each of the others a name of its own."
                    )
            found[role] = matches[0]
    return [found[role] for role in roles]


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
