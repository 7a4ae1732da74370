"""Which tasks exist, by name."""

import importlib
from collections.abc import Mapping

from kspfly.errors import InputError, suggest
from kspfly.tasks.base import Task

BUILT_IN = {
    "flight": "kspfly.tasks.flight:Flight",
    "cruise": "kspfly.tasks.cruise.task:Cruise",
    "cruise-paper": "kspfly.tasks.cruise.paper:CruisePaper",
    "tracking": "kspfly.tasks.tracking.task:Tracking",
    "trip": "kspfly.tasks.trip.task:Trip",
    "formation": "kspfly.tasks.formation.task:Formation",
    "battlespace": "kspfly.tasks.battlespace.task:Battlespace",
    "dogfight": "kspfly.tasks.dogfight.task:Dogfight",
    "routing": "kspfly.tasks.routing.task:Routing",
}


class TaskRegistry:
    def __init__(self, extra: Mapping[str, str] | None = None) -> None:
        """`extra` maps names to `module:Class`. Only the bridge's owner may give it."""
        self._references = {**BUILT_IN, **(extra or {})}
        for name in extra or {}:
            self.find(name)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._references)

    def find(self, name: str) -> type[Task]:
        if name not in self._references:
            raise InputError(f"There is no task '{name:.60}'. {suggest(name, self._references)}")
        found = import_reference(self._references[name])
        if not (isinstance(found, type) and issubclass(found, Task)):
            raise InputError(f"{self._references[name]} must be a subclass of kspfly.Task.")
        return found


def import_reference(reference: str) -> object:
    """The object that `module:name` stands for."""
    module, _, name = reference.partition(":")
    try:
        return getattr(importlib.import_module(module), name)
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise InputError(
            f"Cannot load '{reference}': {error}. Write module:name, for a module that is "
            "installed or in the current folder."
        ) from None
