"""Views: thin adaptors from a Session to the interfaces of Gymnasium and PettingZoo."""

from typing import TYPE_CHECKING, Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

if TYPE_CHECKING:
    from kspfly.envs.parallel import SessionParallelEnv
    from kspfly.tasks.registry import TaskReference

_IDS = {
    "Flight-v0": "flight",
    "Cruise-v0": "cruise",
    "CruisePaper-v0": "cruise-paper",
    "Tracking-v0": "tracking",
    "Trip-v0": "trip",
}
_VIEWS: dict[str, Any] = {
    "entry_point": "kspfly.envs.single:SessionEnv",
    "vector_entry_point": "kspfly.envs.vector:SessionVectorEnv",
}


def make(task: "TaskReference", **settings: Any) -> gymnasium.Env[Any, Any]:
    """`gymnasium.make` for any single-agent task, your own included."""
    return gymnasium.make(_spec_of(task), **settings)


def make_vec(
    task: "TaskReference", num_envs: int = 1, **settings: Any
) -> gymnasium.vector.VectorEnv[Any, Any, Any]:
    """Likewise, `gymnasium.make_vec`."""
    return gymnasium.make_vec(_spec_of(task), num_envs, **settings)


def _spec_of(task: "TaskReference") -> EnvSpec:
    name = next((name for name, each in _IDS.items() if each == task), "OwnTask-v0")
    return EnvSpec(f"kspfly/{name}", kwargs={"task": task}, **_VIEWS)


def parallel_env(task: "TaskReference", **settings: Any) -> "SessionParallelEnv":
    """A task as a PettingZoo environment. `address`, `render_mode` and settings are keywords."""
    from kspfly.envs.parallel import SessionParallelEnv

    return SessionParallelEnv(task, **settings)


def register_environments() -> None:
    for name, task in _IDS.items():
        gymnasium.register(f"kspfly/{name}", kwargs={"task": task}, **_VIEWS)
