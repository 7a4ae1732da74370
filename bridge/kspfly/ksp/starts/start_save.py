"""Making the save that resets go back to."""

import math
import time
from typing import Any

from kspfly.flight.backend import make_starts
from kspfly.flight.start_options import LevelStart
from kspfly.ksp.errors import LastResort, NotFlyable
from kspfly.ksp.flying.flight import LiveFlight
from kspfly.ksp.flying.team import Escort, check_apart, wedge
from kspfly.ksp.starts.departure import take_off, undo_save
from kspfly.ksp.starts.positioning import Unreachable, fly_to
from kspfly.numerics.arrays import Floats

SPARE_SPEED = 0.9  # share of the speed reached that a nearest start keeps, to leave some thrust


def save_start(flight: LiveFlight, start: LevelStart | None, or_nearest: bool = False) -> str:
    """Save the flight at `start`, or as it is, and say what was saved. The game ends paused.

    A team joins up on its last aircraft, in the slots of its staging. With `or_nearest`, a start
    that is out of reach gives way to level flight where the aircraft got to.
    """
    game, count, slots = flight.game, len(flight.roles), flight.staging.slots
    if start and count > 1 and slots is None:
        slots = wedge(count - 1)
    game.connect()
    game.check_scene()
    game.memory.whole_parts.clear()
    at_risk = False
    try:
        flight.board()
        if not flight.active:
            raise NotFlyable(
                "The active vessel is not one of the team, which would fly out of its range. "
                f"Switch to '{flight.aircraft[-1].name}'."
            )
        if start and any(craft.on_surface for craft in flight.aircraft):
            take_off(flight)
        elif start:
            game.save(undo_save(flight))
        flight.require_airborne()
        flight.prepare()
        at_risk = start is not None
        note = _fly_to_start(flight, start, slots, or_nearest) if start else ""
        check_apart(flight, "Spread them out, and run this again.")
        name = game.settings.save_name(flight.staging)
        game.save(name)
        now, names = flight.telemetry, [craft.name for craft in flight.aircraft]
    except NotFlyable as error:
        harmed = any(craft.crashed or craft.lost_parts for craft in flight.aircraft)
        if not (at_risk and (harmed or isinstance(error, LastResort))):
            raise
        game.load(undo_save(flight))
        raise NotFlyable(
            f"{error} That is undone. Fly to a start by hand, and save it with --as-is."
        ) from None
    finally:
        flight.hand_back()
    if len(names) == 1:
        game.memory.note_start(names[0], now)
        game.memory.own_start.clear()
    return (
        f"{note}Saved '{name}': {', '.join(names)} at {now['altitude'][-1]:.0f} m, Mach "
        f"{now['mach'][-1]:.2f}, heading {now['heading'][-1]:.0f}, with {now['fuel'].min():.0f} kg "
        f"of fuel{' or more each' if count > 1 else ''}. The game is paused."
    )


def _fly_to_start(
    flight: LiveFlight, start: LevelStart, slots: Floats | None, or_nearest: bool
) -> str:
    """Returns what the user must be told, if it went elsewhere."""

    def fly(wanted: dict[str, Any]) -> None:
        deadline = time.monotonic() + flight.game.settings.reset_seconds
        escort = None if slots is None else Escort(flight, slots)
        fly_to(flight, make_starts((len(flight.roles),), **wanted), deadline, escort=escort)

    wanted = start.given()
    try:
        fly(wanted)
        return ""
    except Unreachable:
        if not or_nearest:
            raise
    now, speed = flight.telemetry, "airspeed" if "airspeed" in wanted else "mach"
    altitude = min(wanted["altitude"], math.ceil(now["altitude"][-1] / 100) * 100)
    fly(wanted | {"altitude": altitude, speed: min(wanted[speed], SPARE_SPEED * now[speed].min())})
    return (
        f"'{flight.aircraft[-1].name}' did not reach the task's usual start, so this is one that "
        "it can fly. To train or evaluate in the game, set the task's targets and starts near it.\n"
    )
