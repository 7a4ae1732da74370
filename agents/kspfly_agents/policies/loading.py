"""Loads the policy that a user's reference means."""

from pathlib import Path

from kspfly.errors import InputError, suggest
from kspfly.policies.base import Policy, UserPolicy
from kspfly.policies.finding import PRETRAINED, names_code, policy_file, pretrained_file
from kspfly.tasks.registry import import_reference


def find_policy(reference: str) -> Policy:
    return load_file(*found) if (found := policy_file(reference)) else _user_policy(reference)


def pretrained_for(task: str) -> Policy | None:
    return load_file(*found) if (found := pretrained_file(task)) else None


def load_file(path: Path, name: str) -> Policy:
    from kspfly_agents.policies.learned import LearnedPolicy  # torch takes seconds to import

    return LearnedPolicy.load(path, name)


def _user_policy(reference: str) -> Policy:
    if not names_code(reference):
        raise InputError(
            f"There is no policy '{reference}'. Give a run folder, module:callable, or the name "
            f"of a pretrained one. {suggest(reference, PRETRAINED)}"
        )
    found = import_reference(reference)
    function = found() if isinstance(found, type) else found
    if not callable(function):
        raise InputError(f"'{reference}' must be callable: it turns an observation into an action.")
    return UserPolicy(reference, function)
