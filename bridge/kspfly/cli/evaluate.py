"""`kspfly eval`."""

import json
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
    given,
    task_settings,
)


def evaluate(
    task: TaskArgument,
    policy: PolicyOption = None,
    episodes: Annotated[
        int | None, typer.Option(metavar="N", help="Default 100, or one in the game.")
    ] = None,
    seed: Annotated[
        int | None, typer.Option(metavar="N", help="Of the first episode. Default 0.")
    ] = None,
    opponent: OpponentOption = None,
    maps: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The folder that holds the problems' maps."),
    ] = None,
    problems: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Score these problems, in a task that has such."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    log_dir: LogDirOption = Path("logs"),
    address: AddressOption = None,
    credentials: CredentialsOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Score a policy beside the scripted baselines, on the same flights."""
    from kspfly import InputError, connect
    from kspfly.cli.display import point_at_logs
    from kspfly.cli.pilots import choose_pilot, opposed
    from kspfly.cli.results import print_comparison, print_problem_scores
    from kspfly.tasks.registry import TaskRegistry
    from kspfly_agents.evaluation.comparison import EvaluationSettings, compare
    from kspfly_agents.evaluation.problem_scores import score_problems

    bridge = connect(address, credentials=credentials, task=task)
    schema = bridge.describe().task(task).settings_schema
    chosen, sections = task_settings(gather(config, assignments, schema), "evaluation")
    values = sections.get("evaluation", {}) | given(episodes=episodes, seed=seed)
    evaluation = EvaluationSettings.parse(values, "Settings under 'evaluation'")
    listed = None
    if maps or problems:
        listed = TaskRegistry.with_task(task).find(task).read_problems(problems, maps)
    if listed and (clash := sorted(chosen.keys() & listed.problems[0].settings.keys())):
        raise InputError(f"Each problem has its own '{clash[0]}'. Leave that setting out.")
    bridge, chosen = opposed(bridge, task, opponent, chosen)
    pilot, settings = choose_pilot(bridge, task, policy, chosen)
    if listed:
        scores = score_problems(bridge, task, listed, settings, pilot, evaluation, log_dir)
        if as_json:
            print(json.dumps(scores.as_json()))
        else:
            print_problem_scores(scores)
        return
    result = compare(bridge, task, settings, pilot, evaluation, log_dir)
    if as_json:
        print(json.dumps(result.as_json()))
    else:
        print_comparison(result)
        point_at_logs(*result.logs)
