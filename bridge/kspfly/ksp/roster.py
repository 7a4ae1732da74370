"""Which vessel in the game is which of a task's aircraft."""

from collections.abc import Sequence

from kspfly.errors import StateError, suggest
from kspfly.flight.staging import LONE
from kspfly.ksp import procedures as krpc
from kspfly.ksp.game import Game
from kspfly.ksp.names import shown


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
