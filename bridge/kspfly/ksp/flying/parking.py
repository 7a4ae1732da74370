"""What a flight from a runway needs of the game: a parked start, engines, and steering keys."""

import numpy as np

from kspfly.errors import StateError
from kspfly.flight.controls import PARKED, Controls
from kspfly.ksp.errors import NotFlyable
from kspfly.ksp.flying.flight import LiveFlight
from kspfly.ksp.flying.handover import can_be_reloaded
from kspfly.ksp.link import procedures as krpc

_HELD = Controls(np.zeros(4), {name: np.array(value) for name, value in PARKED.items()})


def hold_still(flight: LiveFlight) -> None:
    """Of boarded aircraft, those that are parked: the game launches them with their brakes off."""
    for craft in flight.ours:
        if craft.readings["situation"] == krpc.Situation.SPLASHED:
            raise NotFlyable(f"'{craft.name}' is in the water. Launch it on the runway.")
        if craft.on_surface and not craft.engines:
            raise NotFlyable(f"'{craft.name}' has no engine. Launch an aircraft that has one.")
        if craft.parked:
            flight.game.connection.call(*craft.writes(_HELD))


def start_engines(flight: LiveFlight) -> None:
    """Only the active vessel can be staged. After launch, its next stage might do anything."""
    game, active = flight.game, flight.active
    if active and active.ours and active.readings["situation"] == krpc.Situation.PRE_LAUNCH:
        lit = game.connection.call(krpc.time(), *map(krpc.engine_lit, active.engines))[1:]
        if not any(lit):
            game.clock.run_through(krpc.stage(active.control), game.settings.answer_seconds)
            game.memory.whole_parts.clear()  # staging may have shed clamps
            flight.board()
    flight.prepare()


def park(flight: LiveFlight, as_it_is: bool) -> None:
    """Board the aircraft that is parked now, and save it; or else the one that was saved so."""
    game, name = flight.game, f"{flight.game.settings.start_save}-parked"
    if as_it_is:
        game.clock.notice_pause()
        flight.look()
    if as_it_is and all(not one.crashed and one.parked for one in flight.aircraft):
        flight.board()
        hold_still(flight)
        game.save(name)
        return
    if not game.load(name):
        raise StateError(
            "This start is on the ground, where the game cannot put an aircraft. Launch it on the "
            "runway, or stop it there, and begin again."
        )
    flight.board()
    hold_still(flight)


def free_steering(flight: LiveFlight) -> bool:
    """Save the flight and load it, if that is safe, and say whether it is done.

    kRPC overrides the player's steering keys from its first use until the scene is loaded anew.
    """
    game, active = flight.game, flight.active
    if not (game.connected and active and len(flight.ours) == len(flight.aircraft)):
        return False
    same = flight.is_as_last_seen() and game.connection.ask(krpc.active_vessel()) == active.vessel
    if not (same and all(can_be_reloaded(craft, flown=True) for craft in flight.aircraft)):
        return False
    trims = [craft.trim for craft in flight.aircraft]
    for craft in flight.ours:  # to hold it up while nobody flies; boarding turns it off again
        brakes = craft.wheels.parting() if craft.wheels else []
        game.connection.call(krpc.set_sas(craft.control, not craft.on_surface), *brakes)
    game.save(game.settings.steering_save)
    if not game.load(game.settings.steering_save):
        return False
    flight.reloaded = True
    flight.board()
    for craft, trim in zip(flight.aircraft, trims, strict=True):
        craft.trim = trim
    return True
