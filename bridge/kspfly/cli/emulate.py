"""`kspfly emulate`."""

import sys
import threading
from collections.abc import Callable
from typing import Annotated

import typer

from kspfly.cli.options import ConfigOption, SetOption, gather, given
from kspfly.cli.signals import serve_until_stopped


def emulate(
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="Default 127.0.0.1:50000, streams on the next port; port 0 picks a free pair.",
        ),
    ] = None,
    krpc_version: Annotated[
        str | None, typer.Option(metavar="V", help="0.5.4, 0.6.0 or 0.7.0 (default).")
    ] = None,
    aircraft_count: Annotated[
        int | None, typer.Option(metavar="N", help="Aircraft in a wedge. Default 1.")
    ] = None,
    speed: Annotated[
        float | None, typer.Option(metavar="X", help="Up to X times real time. Default 1.")
    ] = None,
    faults: Annotated[
        bool, typer.Option("--faults", help="Read faults from standard input, one on each line.")
    ] = False,
    config: ConfigOption = None,
    assignments: SetOption = None,
) -> None:
    """Stand in for the game: a kRPC server over the simulator."""
    from kspfly.emulator import Emulator
    from kspfly.emulator.console import obey
    from kspfly.emulator.settings import DEFAULT_LISTEN, EmulatorSettings

    values = gather(config, assignments, EmulatorSettings.model_json_schema()) | given(
        listen=listen, krpc_version=krpc_version, aircraft_count=aircraft_count, speed=speed
    )
    with Emulator(values.pop("listen", DEFAULT_LISTEN), **values) as emulator:
        # Not by default: a shell stops a background job that reads the terminal.
        if faults:
            answer = threading.Thread(
                target=_answer_lines, args=(lambda line: obey(emulator, line),), daemon=True
            )
            answer.start()
        serve_until_stopped(emulator.address)


def _answer_lines(answer: Callable[[str], str]) -> None:
    # Unbuffered, because Python aborts at exit if a thread is inside a buffered read.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as lines:
        for line in lines:
            if text := line.decode(errors="replace").strip():
                sys.stdout.write(f"{answer(text)}\n")
                sys.stdout.flush()
