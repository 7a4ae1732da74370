"""Kerbal Space Program aircraft behind Gymnasium and PettingZoo.

Importing this registers the Gymnasium environments, such as `kspfly/Cruise-v0`.
"""

from kspfly.connection import connect, open_session
from kspfly.envs import parallel_env, register_environments
from kspfly.errors import InputError, KspflyError, StateError, UnavailableError
from kspfly.session.interface import Session, Step
from kspfly.tasks.base import Task

__all__ = [
    "InputError",
    "KspflyError",
    "Session",
    "StateError",
    "Step",
    "Task",
    "UnavailableError",
    "connect",
    "open_session",
    "parallel_env",
]

register_environments()
