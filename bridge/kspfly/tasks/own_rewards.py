"""Terms that a subclass adds to a task's reward. The task's own code never sees them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, create_model

from kspfly.errors import InputError, suggest
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.base import Task

Measure = Callable[[Any, Array], ArrayLike]


@dataclass(frozen=True)
class _Term:
    measure: Measure
    weight: float

    def __set_name__(self, task: type[Task], name: str) -> None:
        about = Field(self.weight, description=f"The weight of the reward's term '{name}'.")
        fields: dict[str, Any] = {f"{name}_weight": (float, about)}
        base = task.settings_type
        extended = create_model(base.__name__, __base__=base, __module__=task.__module__, **fields)
        extended.__qualname__ = f"{task.__qualname__}.settings_type"  # where pickle looks for it
        task.settings_type = cast(Any, extended)


def reward(weight: float) -> Callable[[Measure], Any]:
    """Make a task's method a term of its reward, whose weight is then the setting NAME_weight.

    After each step it is given the actions, and returns (worlds, agents) or (worlds,).
    """
    if callable(weight):
        raise InputError("A reward's term needs its weight, as in @kspfly.reward(1.0).")
    return lambda measure: _Term(measure, weight)


def _terms_of(task: Task) -> dict[str, _Term]:
    members = {name: each for kind in type(task).mro()[::-1] for name, each in vars(kind).items()}
    return {name: each for name, each in members.items() if isinstance(each, _Term)}


class OwnRewards:
    """The inherited terms that a task keeps, and then its own."""

    def __init__(self, task: Task, settings: Mapping[str, Any]) -> None:
        self._task, self._own = task, list(_terms_of(task))
        inherited = task.spec.reward_weights
        wanted = inherited if task.kept_rewards is None else task.kept_rewards
        for name in wanted:
            if name not in inherited:
                raise InputError(
                    f"{type(task).__name__}.kept_rewards cannot hold '{name}'. "
                    f"{suggest(name, inherited)}"
                )
        self.weights = {
            name: weight
            for name, weight in inherited.items()
            if name in wanted and name not in self._own
        }
        self._kept = [list(inherited).index(name) for name in self.weights]
        self.weights |= {name: settings[f"{name}_weight"] for name in self._own}
        self.differ = bool(self._own) or len(self._kept) < len(inherited)

    def terms(self, inherited: Floats, actions: Array, alive: Mask) -> Floats:
        """(worlds, agents, terms), as `weights` lists them. `alive` is who acted."""
        terms = np.empty((*alive.shape, len(self.weights)))
        terms[..., : len(self._kept)] = inherited[..., self._kept]
        for column, name in enumerate(self._own, len(self._kept)):
            value = np.asarray(getattr(type(self._task), name).measure(self._task, actions), float)
            if value.shape not in (alive.shape, alive.shape[:1], (len(alive), 1)):
                raise InputError(
                    f"The reward's term '{name}' has shape {value.shape}. Return one number for "
                    f"each world and agent, {alive.shape}, or for each world."
                )
            value = value.reshape(len(alive), -1)
            finite = np.isfinite(value)
            if (alive & ~finite).any():
                raise InputError(f"The reward's term '{name}' is NaN or infinite. Bound it.")
            terms[..., column] = np.where(finite, value, 0.0)
        return terms
