"""`kspfly tasks`."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer

from kspfly_agents.cli.options import AddressOption


def tasks(
    name: Annotated[str | None, typer.Argument(help="Specify this task in full.")] = None,
    address: AddressOption = None,
) -> None:
    """List the tasks, or show one's specification and settings."""
    from kspfly import InputError, connect
    from kspfly.errors import suggest

    offered = {task.name: task for task in connect(address).describe().tasks}
    if name is None:
        for task in offered.values():
            print(f"{task.name:<14}", task.description.partition("\n")[0])
    elif name in offered:
        schema = offered[name].settings_schema
        print(offered[name].description, "\n\nSettings (--set KEY=VALUE):")
        print(*_settings(schema, schema.get("$defs", {})), sep="\n")
    else:
        raise InputError(f"There is no task '{name}'. {suggest(name, offered)}")


def _settings(
    schema: Mapping[str, Any], definitions: Mapping[str, Any], prefix: str = ""
) -> Iterator[str]:
    for name, field in schema.get("properties", {}).items():
        if "$ref" in field:
            group = definitions[field["$ref"].rpartition("/")[2]]
            yield from _settings(group, definitions, f"{prefix}{name}.")
        else:
            setting = f"{prefix}{name}={json.dumps(field.get('default'))}"
            yield f"  {setting:<32} {field.get('description', '')}".rstrip()
