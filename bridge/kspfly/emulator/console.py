"""Faults as lines of text, for an emulator in a process of its own."""

import dataclasses
import json
import shlex
from collections.abc import Callable
from typing import Any

from kspfly.config.yaml_files import parse_argument
from kspfly.emulator.emulator import Emulator
from kspfly.emulator.faults import Faults
from kspfly.errors import InputError, KspflyError, suggest


def obey(emulator: Emulator, line: str) -> str:
    """Carry out a line like `player_flies pitch=0.2`. The answer starts with `ok` or `error:`."""
    try:
        name, arguments, keywords = _parse(line)
        commands = _commands(emulator)
        if name not in commands:
            raise InputError(f"There is no command '{name}'. {suggest(name, commands)}")
        if name in ("die", "restart", "state") and (arguments or keywords):
            raise InputError(f"'{name}' takes no arguments.")
        result = commands[name](*arguments, **keywords)
    except KspflyError as error:
        return f"error: {error}"
    return f"ok {name}" + (f" {json.dumps(dataclasses.asdict(result))}" if result else "")


def _commands(emulator: Emulator) -> dict[str, Callable[..., Any]]:
    faults = {name: getattr(emulator.faults, name) for name in vars(Faults) if name[0] != "_"}
    return faults | {"restart": emulator.restart, "state": emulator.state}


def _parse(line: str) -> tuple[str, list[Any], dict[str, Any]]:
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
