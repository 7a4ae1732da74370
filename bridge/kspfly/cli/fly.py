"""`kspfly fly`."""

import time
from pathlib import Path
from typing import Annotated, Any

import typer

from kspfly.cli.game import LOAD_WARNING
from kspfly.cli.options import (
    TASK_HELP,
    AddressOption,
    ConfigOption,
    CredentialsOption,
    LogDirOption,
    OpponentOption,
    PolicyOption,
    SetOption,
    gather,
    given,
    task_settings,
)
from kspfly.cli.signals import on_stop_signal

COMMANDED_TASK, ROUTED_TASK = "tracking", "trip"  # without a task: with no route, and with one
SIMULATOR_SPEED = 30.0  # times real time: ten minutes take twenty seconds, and can be followed


def fly(
    task: Annotated[
        str | None,
        typer.Argument(
            help=f"{TASK_HELP} Without one, hold the present flight, and take typed commands."
        ),
    ] = None,
    to: Annotated[
        str | None,
        typer.Option(
            metavar="PLACE", help="Of a trip: ksc, island, LATITUDE,LONGITUDE, or your own place."
        ),
    ] = None,
    via: Annotated[
        list[str] | None,
        typer.Option(metavar="PLACE", help="Fly over this on the way. Repeat it for more."),
    ] = None,
    origin: Annotated[
        str | None,
        typer.Option("--from", metavar="RUNWAY", help="Where the simulator starts a trip."),
    ] = None,
    policy: PolicyOption = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Of the start. By default a new one each time.")
    ] = None,
    opponent: OpponentOption = None,
    seats: Annotated[
        list[str] | None,
        typer.Option(
            "--seat",
            metavar="AGENT",
            help="Fly only this agent, in a flight shared on the bridge. Repeat it for more.",
        ),
    ] = None,
    speed: Annotated[
        float | None,
        typer.Option(
            min=0.01,
            metavar="X",
            help="At most X times real time. Simulator: 30; 1 in a seat, or while you command.",
        ),
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="In the game, begin at the task's start, not as it is.")
    ] = False,
    guard: Annotated[
        bool,
        typer.Option(
            help="Have the autopilot take over in danger, or outside the policy's training."
        ),
    ] = True,
    log_dir: LogDirOption = Path("logs"),
    address: AddressOption = None,
    credentials: CredentialsOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Fly once, with a live readout. In the game it takes over the flight, in real time."""
    from kspfly import connect
    from kspfly.cli.display import console, point_at_logs, say
    from kspfly.cli.journey import on_the_ground
    from kspfly.cli.keyboard import Keyboard
    from kspfly.cli.pilots import choose_pilot, opposed
    from kspfly.cli.prompt import obey
    from kspfly.cli.readout import Readout
    from kspfly.config.schema import Schema
    from kspfly.errors import InputError
    from kspfly.flight.conditions import Conditions
    from kspfly.flight.ground import GROUND_DETAIL
    from kspfly.policies.seating import SeatedPolicies
    from kspfly.session.interface import SessionRequest
    from kspfly.session.rollout import rollout

    route = given(to=to, via=via or None, origin=origin)
    open_ended, task = not (task or route), task or (ROUTED_TASK if route else COMMANDED_TASK)
    bridge = connect(address, credentials=credentials, task=task)
    in_game = bridge.describe().capabilities.live
    schema = bridge.describe().task(task).settings_schema
    if route.keys() - schema.get("properties", {}).keys():
        raise InputError(f"'{task}' follows no route. Fly '{ROUTED_TASK}' with --to and --via.")
    if origin and in_game:
        raise InputError("In the game a trip starts where the aircraft is. Leave --from out.")
    chosen = task_settings(gather(config, assignments, schema))[0] | route
    bridge, chosen = opposed(bridge, task, opponent, chosen)
    # A guest's seat exists on request, by a setting of its name, and plays a task of its own.
    guests = {
        seat: plays for seat in seats or () if (plays := Schema(schema)[seat].marker("guest"))
    }
    chosen = dict.fromkeys(guests, "seat") | chosen
    plays = guests.get(seats[0], "") if seats and len(seats) == 1 else ""
    pilot, settings = choose_pilot(bridge, task, policy, chosen, plays, without_torch=True)
    name, trained_for = (pilot, None) if isinstance(pilot, str) else (pilot.name, pilot.trained_for)

    free_flight = ((in_game or open_ended) and Schema(schema).marker("free-flight")) or {}
    settings = {
        key: value for key, value in settings.items() if key in chosen or key not in free_flight
    }
    takes_over, unattended_speed = in_game and bool(free_flight), speed
    if takes_over:
        settings.setdefault("realtime", speed is None)
    elif speed is None:
        speed = 1.0
        unattended_speed = 1.0 if seats else SIMULATOR_SPEED  # other processes need time to join
    request = SessionRequest(
        task,
        settings,
        labels={"purpose": "flight", "policy": name},
        log_dir=log_dir,
        shared_name=task if seats else "",
        seats=tuple(seats or ()),
        defaults=free_flight,
        guard=(trained_for or Conditions()) if guard else None,
    )
    options = {"engage": True} if takes_over and not reset else {}
    stops: list[bool] = []
    with on_stop_signal(lambda: stops.append(True)), bridge.open(request) as session:
        flyer: Any = pilot
        if not isinstance(pilot, str):
            pilot.warn_if_untrained(session.info)
            flyer = SeatedPolicies(session, pilot).actions
        due = time.monotonic()
        keyboard = Keyboard(console.is_terminal)
        if reset and in_game:
            say(f"--reset may load a save. {LOAD_WARNING}")
        with keyboard, Readout(session, name, keyboard) as readout:
            for step in rollout(session, flyer, seed, options, join=bool(seats)):
                readout.show(step)
                if stops or (step.alive.any() and not obey(keyboard, session, step)):
                    break
                attended = keyboard.open and (open_ended or keyboard.touched)
                if pace := speed if attended else unattended_speed:
                    due = max(due + step.dt[0] / pace, time.monotonic() - 0.1)
                    time.sleep(max(due - time.monotonic(), 0.0))
        if takes_over and not (seats or session.info.settings.get("player")) and step.dt.any():
            levels = "" if on_the_ground(step) else " Levelling off can take half a minute."
            reloads = " The game may reload for a moment, to free your steering keys."
            reloads *= GROUND_DETAIL in step.details
            if not readout.crashed:
                say(f"Handing the aircraft back.{levels}{reloads}")
    point_at_logs(session.log_path)
    if readout.crashed:
        raise typer.Exit(1)
