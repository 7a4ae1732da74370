"""Finds the policy that a user's reference means."""

import re
from pathlib import Path

from kspfly.errors import InputError, suggest
from kspfly.tasks.registry import BUILT_IN, TaskRegistry, import_reference
from kspfly_agents.policies.base import Policy, UserPolicy

POLICY_FILE = "policy.safetensors"
PRETRAINED = {
    path.stem: path for path in (Path(__file__).parents[1] / "pretrained").glob("*.safetensors")
}


def find_policy(reference: str) -> Policy:
    """A run folder comes before a pretrained policy of the same name."""
    path = Path(reference).expanduser()
    if (path / POLICY_FILE).is_file():
        return _load(path / POLICY_FILE, reference)
    if policy := pretrained_for(reference):
        return policy
    if path.is_dir():
        raise InputError(f"{path} has no {POLICY_FILE}. Give a folder that 'kspfly train' made.")
    return _load(path, reference) if path.is_file() else _user_policy(reference)


def pretrained_for(task: str) -> Policy | None:
    """Ours, whatever the working folder holds."""
    name = _pretrained_name(task)
    return _load(PRETRAINED[name], name) if name in PRETRAINED else None


def _pretrained_name(task: str) -> str:
    """A task's policy is named like the task, or else like its default learner."""
    if task in PRETRAINED or task not in BUILT_IN:
        return task
    return next(iter(TaskRegistry().find(task).recipes), task)


def _load(path: Path, name: str) -> Policy:
    from kspfly_agents.policies.learned import LearnedPolicy  # torch takes seconds to import

    return LearnedPolicy.load(path, name)


def is_bare_name(reference: str) -> bool:
    """Whether only a task could know this name, as one of its scripted pilots."""
    plain = re.fullmatch(r"[\w-]+", reference) is not None
    return plain and _pretrained_name(reference) not in PRETRAINED and not Path(reference).exists()


def names_code(reference: str | None) -> bool:
    """Whether finding this policy would import a module, which only the user may ask for."""
    text = reference or ""
    return re.fullmatch(r"[\w.]+:\w+", text) is not None and not Path(text).exists()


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
