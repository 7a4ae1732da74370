"""`kspfly tasks`."""

import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

import typer

from kspfly.cli.options import AddressOption, CredentialsOption


def tasks(
    name: Annotated[str | None, typer.Argument(help="Specify this task in full.")] = None,
    address: AddressOption = None,
    credentials: CredentialsOption = None,
) -> None:
    """List the tasks, or show one's specification and settings."""
    from kspfly import connect
    from kspfly.tasks.registry import installed_tasks

    offer = connect(address, credentials=credentials, task=name).describe()
    if name is None:
        for task in offer.tasks:
            print(f"{task.name:<14}", task.description.partition("\n")[0])
        for installed, reference in ({} if address else installed_tasks()).items():
            print(f"{installed:<14} From another package: {reference}")
        return
    schema = offer.task(name).settings_schema
    print(offer.task(name).description, "\n\nSettings (--set KEY=VALUE):")
    print(*_settings(schema, schema.get("$defs", {}), schema.get("default", {})), sep="\n")


def _settings(
    schema: Mapping[str, Any], definitions: Mapping[str, Any], defaults: Any, prefix: str = ""
) -> Iterator[str]:
    for name, value in defaults.items():
        field = schema.get("properties", {}).get(name, {})
        if isinstance(value, dict) and value:
            group = definitions.get(field.get("$ref", "").rpartition("/")[2], {})
            yield from _settings(group, definitions, value, f"{prefix}{name}.")
        else:
            setting = f"{prefix}{name}={json.dumps(value)}"
            yield f"  {setting:<32} {field.get('description', '')}".rstrip()
