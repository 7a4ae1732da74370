"""`kspfly serve`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from kspfly.cli.game import KrpcOption
from kspfly.cli.options import ConfigOption, SetOption, gather, given, require_extra
from kspfly.cli.signals import serve_until_stopped


def serve(
    backend: Annotated[
        str | None,
        typer.Option(metavar="sim|ksp|jsbsim", help="The simulator (default), the game or JSBSim."),
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(metavar="HOST:PORT", help="Default 127.0.0.1:50051; port 0 picks a free one."),
    ] = None,
    krpc: KrpcOption = None,
    log_dir: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where each session leaves its log. Default ./logs."),
    ] = None,
    tasks: Annotated[
        list[str] | None,
        typer.Option(
            "--task",
            metavar="TASK",
            help="Also offer this task: module:Class, or an installed one. Repeat it for more.",
        ),
    ] = None,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Run the bridge."""
    from kspfly.config.settings import merge
    from kspfly.rpc.serving import ServeSettings, start_bridge

    options = given(backend=backend, listen=listen, krpc=krpc, log_dir=log_dir)
    values = gather(config, assignments, ServeSettings.model_json_schema()) | options
    if tasks:
        values = merge(values, {"tasks": {task: task for task in tasks}})
    settings = ServeSettings.parse(values, "Settings of the bridge")
    if settings.backend == "jsbsim":
        require_extra("jsbsim", "jsbsim")
    with ExitStack() as cleanup:
        server = start_bridge(settings, cleanup)
        serve_until_stopped(server.address)
