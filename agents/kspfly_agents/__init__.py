"""Learners, policies and evaluation for kspfly's tasks."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kspfly.policies.base import Policy

__all__ = ["load_policy"]


def load_policy(reference: str | os.PathLike[str]) -> "Policy":
    """A pretrained policy by name, a run folder, a policy file, or `module:callable`."""
    from kspfly_agents.policies.loading import find_policy  # torch takes seconds to import

    return find_policy(os.fspath(reference))
