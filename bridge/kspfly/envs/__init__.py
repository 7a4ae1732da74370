"""Views: thin adaptors from a Session to the interfaces of Gymnasium and PettingZoo."""

import gymnasium

_IDS = {"Flight-v0": "flight", "Cruise-v0": "cruise", "CruisePaper-v0": "cruise-paper"}


def register_environments() -> None:
    for name, task in _IDS.items():
        gymnasium.register(
            f"kspfly/{name}",
            entry_point="kspfly.envs.single:SessionEnv",
            vector_entry_point="kspfly.envs.vector:SessionVectorEnv",
            kwargs={"task": task},
        )
