"""Options that several commands share."""

import importlib.util
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from kspfly.system.notes import note

TASK_HELP = "A name that 'kspfly tasks' lists, or a task of your own as module:Class."
TaskArgument = Annotated[str, typer.Argument(help=TASK_HELP)]
AgentOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The learner. By default the task's own.")
]
AddressOption = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="A bridge. Without one, the simulator runs here."),
]
CredentialsOption = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="The pairing file of a bridge beyond loopback. Or KSPFLY_CREDENTIALS."
    ),
]
PolicyOption = Annotated[
    str | None,
    typer.Option(
        metavar="P",
        help="A run folder, a pretrained policy or scripted pilot by name, or module:callable. "
        "By default the task's pretrained policy.",
    ),
]
OpponentOption = Annotated[
    str | None,
    typer.Option(metavar="P", help="In a team game, who flies blue: a pilot or a policy."),
]
LogDirOption = Annotated[Path, typer.Option(metavar="DIR", help="Where flight logs go.")]
ConfigOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, as YAML.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="One setting; repeat it for more."),
]


# The keys that came from a file, so that an error about one can name the file too.
_origins: dict[str, Path] = {}


def gather(
    config: Path | None, assignments: list[str] | None, *schemas: Mapping[str, Any]
) -> dict[str, Any]:
    """The settings in `config`, under those from --set, with any files that they name read.

    `schemas` are the JSON Schemas of what can be set. They say what is text, and what a path.
    """
    from kspfly.config.files import with_files_read
    from kspfly.config.schema import Schema
    from kspfly.config.settings import merge, nested
    from kspfly.config.yaml_files import parse_argument, read_yaml
    from kspfly.errors import InputError

    layers, schema = [], Schema(*schemas)
    if config is not None:
        written = [nested(str(key), value) for key, value in read_yaml(config, schema).items()]
        for key, _ in leaves(*written):
            if key in _origins:
                raise InputError(f"{config}: '{key}' is given twice; keep one.")
            _origins[key] = config
        layers.append(with_files_read(merge(*written), schema, config.parent))
    for assignment in assignments or []:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, not '{assignment}'.")
        _origins.pop(key, None)
        value = parse_argument(text, f"--set {key}", schema[key])
        layers.append(with_files_read(nested(key, value), schema))
    return merge(*layers)


def leaves(*mappings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Each value that is no group of settings, by its dotted key."""
    for key, value in (item for mapping in mappings for item in mapping.items()):
        if isinstance(value, dict) and value:
            yield from ((f"{key}.{inner}", leaf) for inner, leaf in leaves(value))
        else:
            yield key, value


def origin_of(setting: str) -> Path | None:
    """The settings file that gave `setting`, whose key may lack its section."""
    return next((path for key, path in _origins.items() if f".{setting}." in f".{key}."), None)


def task_settings(values: dict[str, Any], *used: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """A user's settings as (the task's, the sections), with a note on sections not `used`."""
    from kspfly.config.settings import split_sections

    chosen, sections = split_sections(values)
    for name in sorted(sections.keys() - used):
        note(f"this command does not use the settings under '{name}'.")
    return chosen, sections


def require_extra(module: str, extra: str) -> None:
    from kspfly.errors import InputError

    if importlib.util.find_spec(module) is None:
        raise InputError(f'This needs {module}. Install it: pip install "kspfly[{extra}]"')


def given(**options: Any) -> dict[str, Any]:
    """The options that the user did not leave out."""
    return {name: value for name, value in options.items() if value is not None}
