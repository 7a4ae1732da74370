"""Views: thin adaptors from a Session to the interfaces of Gymnasium and PettingZoo."""

from typing import TYPE_CHECKING, Any

import gymnasium

if TYPE_CHECKING:
    from kspfly.envs.parallel import SessionParallelEnv

_IDS = {
    "Flight-v0": "flight",
    "Cruise-v0": "cruise",
    "CruisePaper-v0": "cruise-paper",
    "Tracking-v0": "tracking",
    "Trip-v0": "trip",
}


def parallel_env(task: str, **settings: Any) -> "SessionParallelEnv":
    """A task as a PettingZoo environment. `address`, `render_mode` and settings are keywords."""
    from kspfly.envs.parallel import SessionParallelEnv

    return SessionParallelEnv(task, **settings)


def register_environments() -> None:
    for name, task in _IDS.items():
        gymnasium.register(
            f"kspfly/{name}",
            entry_point="kspfly.envs.single:SessionEnv",
            vector_entry_point="kspfly.envs.vector:SessionVectorEnv",
            kwargs={"task": task},
        )
