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

ENOUGH_SEEDS = 10  # for a bootstrap interval to cover about as often as it says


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
    from kspfly_agents.sweep.cluster import ray_running
    from kspfly_agents.sweep.grid import parse_axes, plan_runs
    from kspfly_agents.sweep.outputs import write_outputs
    from kspfly_agents.sweep.summary import combinations_of, ranking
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
        combinations, figure = combinations_of(done), done[0].settings.training.keep_by
        write_outputs(combinations, figure, out)
        print_rows(ranking(combinations, figure))
        say("IQM is the interquartile mean over the seeds, with its bootstrap interval.")
        if min(len(each.runs) for each in combinations) < ENOUGH_SEEDS:
            say(f"With fewer than {ENOUGH_SEEDS} seeds, such an interval is too narrow.")
        say(f"Figures: sweep.csv, summary.csv and curves.csv in {out}\nPlot: {out / 'sweep.png'}")
    if len(done) < len(runs):
        why = "".join(f" {path.name}: {text}" for path, text in list(troubles.items())[:1])
        raise KspflyError(
            f"{len(runs) - len(done)} run(s) did not finish.{why} The same command with "
            f"--out {out} goes on."
        )
