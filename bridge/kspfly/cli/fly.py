"""`kspfly fly`."""

import time
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from kspfly.cli.options import (
    AddressOption,
    ConfigOption,
    CredentialsOption,
    LogDirOption,
    OpponentOption,
    PolicyOption,
    SetOption,
    TaskArgument,
    gather,
    task_settings,
)
from kspfly.cli.signals import on_stop_signal

SIMULATOR_SPEED = 30.0  # times real time: ten minutes take twenty seconds, and can be followed


def fly(
    task: TaskArgument,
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
            min=0.01, metavar="X", help="At most X times real time. Simulator: 30, or in a seat, 1."
        ),
    ] = None,
    reset: Annotated[
        bool, typer.Option("--reset", help="In the game, begin at the task's start, not as it is.")
    ] = False,
    log_dir: LogDirOption = Path("logs"),
    address: AddressOption = None,
    credentials: CredentialsOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Fly once, with a live readout. In the game it takes over the flight, in real time."""
    from kspfly import connect
    from kspfly.cli.display import point_at_logs
    from kspfly.cli.pilots import choose_pilot, opposed
    from kspfly.cli.readout import Readout
    from kspfly.session.interface import SessionRequest
    from kspfly_agents.evaluation import episodes as evaluation

    bridge = connect(address, credentials=credentials)
    in_game = bridge.describe().backend != "sim"
    schema = bridge.describe().task(task).settings_schema
    chosen = task_settings(gather(config, assignments, schema))[0]
    bridge, chosen = opposed(bridge, task, opponent, chosen)
    plays = ""
    if (task, seats) == ("formation", ["lead"]):  # that seat exists on request, and plays cruise
        chosen, plays = {"lead": "seat", **chosen}, "cruise"
    pilot, settings = choose_pilot(bridge, task, policy, chosen, plays)
    if in_game:
        settings.setdefault("realtime", speed is None)
    elif speed is None:
        speed = 1.0 if seats else SIMULATOR_SPEED  # other processes need time to join
    options = {"engage": True} if in_game and not reset else {}
    labels = {"purpose": "flight", "policy": evaluation.name_of(pilot)}
    request = SessionRequest(task, settings, labels=labels, log_dir=log_dir)
    if seats:
        request = replace(request, shared_name=task, seats=tuple(seats))
    stops: list[bool] = []
    with (
        bridge.open(request) as session,
        on_stop_signal(lambda: stops.append(True)),
        Readout(session, evaluation.name_of(pilot)) as readout,
    ):
        due = time.monotonic()
        for step in evaluation.fly(session, pilot, seed, options, join=bool(seats)):
            readout.show(step)
            if stops:
                break
            if speed:
                due = max(due + step.dt[0] / speed, time.monotonic() - 0.1)
                time.sleep(max(due - time.monotonic(), 0.0))
    point_at_logs(session.log_path)
