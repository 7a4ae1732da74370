"""`kspfly sweep`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from kspfly.cli.options import (
    AddressOption,
    AgentOption,
    ConfigOption,
    SetOption,
    TaskArgument,
    gather,
    require_extra,
)


def sweep(
    task: TaskArgument,
    agent: AgentOption = None,
    seeds: Annotated[int, typer.Option(min=1, metavar="N", help="Each with seeds 0 to N - 1.")] = 3,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B,C", help="A setting's values; repeat it for a grid."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="By default under runs/. An unfinished sweep goes on."),
    ] = None,
    cluster: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="A Ray cluster's head. Without one, Ray runs here."),
    ] = None,
    address: AddressOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Train many seeds and settings on Ray Tune, and compare them."""
    from kspfly import KspflyError, connect
    from kspfly.cli.display import print_rows, say
    from kspfly.telemetry.csv_export import write_rows
    from kspfly_agents.policies.storage import write_whole
    from kspfly_agents.sweep import summary
    from kspfly_agents.sweep.cluster import ray_running
    from kspfly_agents.sweep.grid import parse_axes, plan_runs
    from kspfly_agents.training.folder import RunFolder
    from kspfly_agents.training.settings import run_schemas

    require_extra("ray", "sweep")
    out = out or RunFolder.fresh(None, f"{task}-sweep").path
    bridge = connect(address, task=task)
    schemas = run_schemas(bridge.describe().task(task).settings_schema)
    values, axes = gather(config, assignments, *schemas), parse_axes(vary or [], schemas)
    command = shlex.join(["kspfly", *sys.argv[1:]])
    runs = plan_runs(bridge, task, values, axes, range(seeds), out, learner=agent, command=command)
    troubles = {}
    if waiting := [run for run in runs if not run.folder.evaluation_file.exists()]:
        say(f"Training {len(waiting)} run(s) in {out}")
        with ray_running(cluster), RunFolder(out):
            from kspfly_agents.sweep.trials import train_all

            troubles = train_all(waiting, address, say)
    if done := [run for run in runs if run.folder.evaluation_file.exists()]:
        rows, figure = summary.run_rows(done), done[0].settings.training.keep_by
        write_rows(rows, out / "sweep.csv")
        write_whole(out / "sweep.png", summary.draw_sweep(done, rows, figure))
        print_rows(summary.setting_rows(done, rows, figure))
        say(f"Every run's figures: {out / 'sweep.csv'}\nPlot: {out / 'sweep.png'}")
    if len(done) < len(runs):
        why = "".join(f" {path.name}: {text}" for path, text in list(troubles.items())[:1])
        raise KspflyError(
            f"{len(runs) - len(done)} run(s) did not finish.{why} The same command with "
            f"--out {out} goes on."
        )
