"""`kspfly collect`."""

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
    require_extra,
    task_settings,
)
from kspfly.cli.signals import on_stop_signal
from kspfly.cli.train import INTERRUPTED


def collect(
    task: TaskArgument,
    policy: PolicyOption = None,
    episodes: Annotated[int | None, typer.Option(min=1, metavar="N", help="How many.")] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Or how many steps, of single agents.")
    ] = None,
    noise: Annotated[
        float,
        typer.Option(
            metavar="X",
            help="From 0 to 1: the chance of a random choice, or for continuous actions, the "
            "deviation of Gaussian noise as a share of half their range.",
        ),
    ] = 0.0,
    seed: Annotated[
        int,
        typer.Option(
            min=0, max=10**9, metavar="N", help="Each gives other flights than any other."
        ),
    ] = 0,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Named NAME-vN. By default datasets/TASK-PILOT-v0."),
    ] = None,
    opponent: OpponentOption = None,
    log_dir: LogDirOption = Path("logs"),
    address: AddressOption = None,
    credentials: CredentialsOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Fly a policy, record every step, and write a Minari dataset. Ctrl-C keeps what it has."""
    from kspfly import InputError, KspflyError, connect

    if (episodes is None) == (steps is None):
        raise InputError("Say how much to collect: give either --episodes or --steps.")
    if not 0 <= noise <= 1:
        raise InputError(f"--noise cannot be {noise}. Give a number from 0 to 1.")
    require_extra("minari", "minari")
    from kspfly.cli.display import point_at_logs, quoted, say
    from kspfly.cli.export import export_dataset
    from kspfly.cli.pilots import choose_pilot, opposed
    from kspfly.telemetry.minari_export import check_dataset_folder, dataset_name
    from kspfly_agents.collection import Collection, CollectionPlan
    from kspfly_agents.evaluation.episodes import name_of

    bridge = connect(address, credentials=credentials, task=task)
    schema = bridge.describe().task(task).settings_schema
    chosen = task_settings(gather(config, assignments, schema))[0]
    bridge, chosen = opposed(bridge, task, opponent, chosen)
    pilot, settings = choose_pilot(bridge, task, policy, chosen)
    out = out or Path("datasets", dataset_name(*dict.fromkeys([task, Path(name_of(pilot)).name])))
    check_dataset_folder(out)
    stops: list[bool] = []
    plan = CollectionPlan(episodes, steps, noise, seed)
    collection = Collection(bridge, task, settings, pilot, plan, lambda: bool(stops))
    shown = [0.0]

    def show() -> None:
        if shown[-1] + 0.1 <= (share := collection.share) < 1:
            shown.append(share)
            say(f"{share:4.0%}  {collection.episodes:,} episode(s), {collection.steps:,} steps")

    say(f"Collecting {task}, flown by {name_of(pilot)}")
    with on_stop_signal(lambda: stops.append(True)):
        log = collection.record(log_dir, show)
        stopped = bool(stops)
        point_at_logs(log)
        kept = (
            f"What was flown is in {log}. To make the dataset from that: "
            f"kspfly export {quoted(log)} --to minari --out {quoted(out)}"
        )
        if problem := collection.disk_problem:
            raise InputError(f"Cannot write more to {log_dir}: {problem}. Free some space. {kept}")
        try:
            export_dataset([log], out)
        except InputError as error:
            raise InputError(f"{error} {kept}" if collection.steps else str(error)) from None
    if collection.failure:
        raise KspflyError(f"{collection.failure} The dataset has what was flown until then.")
    if stopped:
        say("It was stopped, so that is less than you asked for.")
        raise typer.Exit(INTERRUPTED)
