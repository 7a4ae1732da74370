"""`kspfly save-start`."""

from typing import Annotated

import typer

from kspfly.cli.game import (
    LOAD_WARNING,
    BridgeOption,
    GameTaskArgument,
    KrpcOption,
    reach_game,
    split_settings,
)
from kspfly.cli.options import ConfigOption, CredentialsOption, SetOption, given


def _instead(unit: str) -> typer.models.OptionInfo:
    return typer.Option(metavar=unit, help="In place of the task's.")


def save_start(
    task: GameTaskArgument = "cruise",
    krpc: KrpcOption = None,
    address: BridgeOption = None,
    credentials: CredentialsOption = None,
    as_is: Annotated[bool, typer.Option("--as-is", help="Save the flight as it is now.")] = False,
    altitude: Annotated[float | None, _instead("METRES")] = None,
    mach: Annotated[float | None, _instead("M")] = None,
    heading: Annotated[float | None, _instead("DEGREES")] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Take off if need be, fly to the task's start, and save it for resets to go back to."""
    from kspfly.errors import InputError
    from kspfly.flight.start_options import LevelStart
    from kspfly.tasks.airborne import staging_of

    bridge_settings, task_settings = split_settings(task, config, assignments)
    staging = staging_of(task, task_settings)
    usual = dict(staging.start)
    chosen = given(altitude=altitude, mach=mach, heading=heading)
    if as_is and chosen:
        raise InputError(f"--as-is saves the flight as it is, so leave out --{next(iter(chosen))}.")
    if mach is not None:
        usual.pop("airspeed", None)
    start = None if as_is else LevelStart.parse(usual | chosen, "The start")
    or_nearest = altitude is None and mach is None and staging.start == staging_of(task, {}).start
    with reach_game(krpc, address, credentials, bridge_settings) as game:
        if start:
            print(f"It loads a save if it steers the wheels or goes wrong. {LOAD_WARNING}")
            print(
                f"Flying to {start.altitude:.0f} m. From the runway it takes minutes.", flush=True
            )
        print(game.save_start(staging, start, or_nearest))
