"""Recipes: where training a task differs from the settings classes' defaults.

A recipe has the form of a settings file, or is a list of such layers. A layer with `when` counts
only if the run has those values: the backend's `live` and `modelled`, its name as `backend`,
`fine_tuning`, or any setting that the user gave.
`given.KEY: true` asks only that the user gave that setting, and `false` that they did not.
"""

from collections.abc import Mapping
from typing import Any

from kspfly.config.settings import merge, nested, split_sections
from kspfly.errors import InputError
from kspfly.session.interface import TaskInfo
from kspfly_agents.algorithms.registry import find_learner


def default_learner(task: TaskInfo) -> str:
    return next(iter(task.recipes), "dqn")


def recipe_for(task: TaskInfo, learner: str, facts: Mapping[str, Any]) -> dict[str, Any]:
    """The task's recipe between the learner's own, for a run of which `facts` hold."""
    written, source = task.recipes.get(learner, {}), f"The {learner} recipe of '{task.name}'"
    layers = []
    for layer in written if isinstance(written, list) else [written]:
        if not (isinstance(layer, Mapping) and isinstance(layer.get("when", {}), Mapping)):
            raise InputError(f"{source} must hold 'key: value' lines, and so must its 'when'.")
        layer = _undotted(layer)
        if merge(facts, _undotted(layer.pop("when", {}))) == facts:
            layers.append(layer)
    own = merge(*layers)
    if split_sections(own)[1].get("training", {}).get("opponent") not in (None, "self"):
        # It would let a bridge name a file or code on this machine.
        raise InputError(f"{source} cannot name an opponent. Give that with --opponent.")
    learner_type = find_learner(learner)
    return merge(
        learner_type.in_game if facts["live"] else {},
        own,
        learner_type.fine_tuning if facts["fine_tuning"] else {},
    )


def _undotted(values: Mapping[str, Any]) -> dict[str, Any]:
    return merge(*(nested(key, value) for key, value in values.items()))
