"""Kerbal Space Program aircraft behind Gymnasium and PettingZoo.

Importing this registers the Gymnasium environments, such as `kspfly/Cruise-v0`.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kspfly.envs import make, make_vec, parallel_env, register_environments
from kspfly.errors import InputError, KspflyError, StateError, UnavailableError

if TYPE_CHECKING:
    from kspfly.connection import connect, open_session
    from kspfly.session.interface import Session, Step
    from kspfly.tasks.base import Task
    from kspfly.tasks.own_rewards import reward

# Loaded on first use, since they bring the compiler, and `kspfly --help` needs none of them.
_MODULES = {
    **dict.fromkeys(("connect", "open_session"), "connection"),
    **dict.fromkeys(("Session", "Step"), "session.interface"),
    "Task": "tasks.base",
    "reward": "tasks.own_rewards",
}

__all__ = [
    "InputError",
    "KspflyError",
    "Session",
    "StateError",
    "Step",
    "Task",
    "UnavailableError",
    "connect",
    "make",
    "make_vec",
    "open_session",
    "parallel_env",
    "reward",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'kspfly' has no attribute '{name}'")
    return getattr(import_module(f"kspfly.{_MODULES[name]}"), name)


# gRPC reads this as it loads. Without it, a worker forked after gRPC has run aborts or hangs.
os.environ.setdefault("GRPC_ENABLE_FORK_SUPPORT", "1")
register_environments()
