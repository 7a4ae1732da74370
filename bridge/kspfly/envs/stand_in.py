"""The environment of a Minari dataset whose aircraft is not known. Datasets store this path."""

from typing import Any

import gymnasium

from kspfly.envs.seat import SeatEnv
from kspfly.envs.single import SessionEnv
from kspfly.system.notes import note


def recover(flown_on: str, **keywords: Any) -> gymnasium.Env[Any, Any]:
    if not any(map(keywords.get, ("aircraft", "aircraft_by_role", "address"))):
        note(
            f"this dataset was flown on the {flown_on} backend, in an aircraft that its logs do "
            "not describe, so this environment flies the simulator's default one instead. Give "
            "recover_environment your aircraft's file as aircraft=, or your bridge as address=."
        )
    return SeatEnv(**keywords) if "seat" in keywords else SessionEnv(**keywords)
