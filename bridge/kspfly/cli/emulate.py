"""`kspfly emulate`."""

import dataclasses
import json
import shlex
import sys
import threading
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kspfly.cli.options import ConfigOption, SetOption, gather, given
from kspfly.cli.signals import serve_until_stopped
from kspfly.errors import InputError, KspflyError, suggest

if TYPE_CHECKING:
    from kspfly.emulator import Emulator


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
    from kspfly.emulator.settings import DEFAULT_LISTEN, EmulatorSettings

    values = gather(config, assignments, EmulatorSettings.model_json_schema()) | given(
        listen=listen, krpc_version=krpc_version, aircraft_count=aircraft_count, speed=speed
    )
    with Emulator(values.pop("listen", DEFAULT_LISTEN), **values) as emulator:
        # Not by default: a shell stops a background job that reads the terminal.
        if faults:
            threading.Thread(target=_answer_lines, args=(emulator,), daemon=True).start()
        serve_until_stopped(emulator.address)


def _answer_lines(emulator: "Emulator") -> None:
    # Unbuffered, because Python aborts at exit if a thread is inside a buffered read.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as lines:
        for line in lines:
            if text := line.decode(errors="replace").strip():
                sys.stdout.write(f"{run_fault(emulator, text)}\n")
                sys.stdout.flush()


def run_fault(emulator: "Emulator", line: str) -> str:
    """Carry out a line like `player_flies pitch=0.2`. The answer starts with `ok` or `error:`."""
    faults = emulator.faults
    commands = {name: getattr(faults, name) for name in vars(type(faults)) if name[0] != "_"}
    commands |= {"restart": emulator.restart, "state": emulator.state}
    try:
        name, arguments, keywords = _parse(line)
        if name not in commands:
            raise InputError(f"There is no command '{name}'. {suggest(name, commands)}")
        if name in ("die", "restart", "state") and (arguments or keywords):
            raise InputError(f"'{name}' takes no arguments.")
        result = commands[name](*arguments, **keywords)
    except KspflyError as error:
        return f"error: {error}"
    return f"ok {name}" + (f" {json.dumps(dataclasses.asdict(result))}" if result else "")


def _parse(line: str) -> tuple[str, list[Any], dict[str, Any]]:
    from kspfly.config.yaml_files import parse_argument

    try:
        name, *words = shlex.split(line)
    except ValueError:
        raise InputError("Write a command and its arguments, and close every quote.") from None
    pairs = [word.partition("=") for word in words]
    arguments = [parse_argument(text, name) for text, equals, _ in pairs if not equals]
    return (
        name,
        arguments,
        {key: parse_argument(text, name) for key, equals, text in pairs if equals},
    )
