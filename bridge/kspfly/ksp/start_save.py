"""Making the save that resets go back to."""

import time
from typing import Any

from kspfly.flight.backend import make_starts
from kspfly.flight.start_options import LevelStart
from kspfly.ksp.flight import Flight, NotFlyable
from kspfly.ksp.piloting import settle
from kspfly.ksp.take_off import take_off
from kspfly.ksp.team import Escort, check_apart, wedge


def save_start(flight: Flight, start: LevelStart | None) -> str:
    """Save the flight at `start`, or as it is, and say what was saved. The game ends paused.

    A team joins up on its last aircraft, in the slots of its staging.
    """
    game, count, slots = flight.game, len(flight.roles), flight.staging.slots
    if start and count > 1 and slots is None:
        slots = wedge(count - 1)
    game.connect()
    game.check_scene()
    game.memory.whole_parts.clear()
    try:
        flight.board()
        if not flight.active:
            raise NotFlyable(
                "The active vessel is not one of the team, which would fly out of its range. "
                f"Switch to '{flight.aircraft[-1].name}'."
            )
        if start and any(craft.on_surface for craft in flight.aircraft):
            take_off(flight)
        flight.require_airborne()
        flight.prepare()
        if start:
            wish: dict[str, Any] = start.given()
            deadline = time.monotonic() + game.settings.reset_seconds
            escort = None if slots is None else Escort(flight, slots)
            settle(flight, make_starts((count,), **wish), deadline, escort=escort)
        check_apart(flight, "Spread them out, and run this again.")
        name = game.settings.save_name(flight.staging)
        game.save(name)
        now, names = flight.telemetry, [craft.name for craft in flight.aircraft]
    finally:
        flight.hand_back(leave_running=False)
    if len(names) == 1:
        game.memory.note_start(names[0], float(now["fuel"][0]))
    return (
        f"Saved '{name}': {', '.join(names)} at {now['altitude'][-1]:.0f} m, Mach "
        f"{now['mach'][-1]:.2f}, heading {now['heading'][-1]:.0f}, with {now['fuel'].min():.0f} kg "
        f"of fuel{' or more each' if count > 1 else ''}. The game is paused."
    )
