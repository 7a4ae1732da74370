"""`kspfly tasks`."""

import json
from typing import Annotated

import typer

from kspfly.cli.options import AddressOption, CredentialsOption, leaves


def tasks(
    name: Annotated[str | None, typer.Argument(help="Specify this task in full.")] = None,
    address: AddressOption = None,
    credentials: CredentialsOption = None,
) -> None:
    """List the tasks, or show one's specification and settings."""
    from kspfly import connect
    from kspfly.config.schema import Schema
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
    for key, value in leaves(schema.get("default", {})):
        setting = f"{key}={json.dumps(value)}"
        print(f"  {setting:<32} {Schema(schema)[key].description}".rstrip())
