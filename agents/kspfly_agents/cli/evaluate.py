"""`kspfly eval`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from kspfly_agents.cli.options import (
    AddressOption,
    ConfigOption,
    CredentialsOption,
    LogDirOption,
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
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    log_dir: LogDirOption = Path("logs"),
    address: AddressOption = None,
    credentials: CredentialsOption = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Score a policy beside the scripted baselines, on the same flights."""
    from kspfly import connect
    from kspfly_agents.cli.display import point_at_logs, print_comparison
    from kspfly_agents.cli.pilots import choose_pilot
    from kspfly_agents.comparison import EvaluationSettings, compare

    chosen, sections = task_settings(gather(config, assignments), "evaluation")
    values = sections.get("evaluation", {}) | given(episodes=episodes, seed=seed)
    evaluation = EvaluationSettings.parse(values, "Settings under 'evaluation'")
    bridge = connect(address, credentials=credentials)
    pilot, settings = choose_pilot(bridge, task, policy, chosen)
    result = compare(bridge, task, settings, pilot, evaluation, log_dir)
    if as_json:
        print(json.dumps(result.as_json()))
    else:
        print_comparison(result)
        point_at_logs(*result.logs)
