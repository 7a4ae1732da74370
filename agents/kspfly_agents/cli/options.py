"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

TaskArgument = Annotated[str, typer.Argument(help="A task's name; 'kspfly tasks' lists them.")]
AddressOption = Annotated[
    str | None,
    typer.Option(metavar="HOST:PORT", help="A bridge. Without one, the simulator runs here."),
]
PolicyOption = Annotated[
    str | None,
    typer.Option(
        metavar="P",
        help="A run folder, a pretrained policy or scripted pilot by name, or module:callable. "
        "By default the task's pretrained policy.",
    ),
]
LogDirOption = Annotated[Path, typer.Option(metavar="DIR", help="Where flight logs go.")]
ConfigOption = Annotated[Path | None, typer.Option(metavar="FILE", help="Settings, as YAML.")]
SetOption = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="One setting; repeat it for more."),
]


def gather(config: Path | None, assignments: list[str] | None) -> dict[str, Any]:
    """The settings in `config`, under those from --set, with any files that they name read."""
    from kspfly.connection import with_files_read
    from kspfly.errors import InputError
    from kspfly.settings import merge, nested, parse_yaml, read_yaml

    layers = []
    if config is not None:
        from_file = merge(*(nested(key, value) for key, value in read_yaml(config).items()))
        layers.append(with_files_read(from_file, config.parent))
    for assignment in assignments or []:
        key, equals, text = assignment.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"--set takes KEY=VALUE, not '{assignment}'.")
        layers.append(with_files_read(nested(key.strip(), parse_yaml(text, f"--set {key}"))))
    return merge(*layers)


def given(**options: Any) -> dict[str, Any]:
    """The options that the user did not leave out."""
    return {name: value for name, value in options.items() if value is not None}
