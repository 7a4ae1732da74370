"""Finds the file that a user's reference to a policy means."""

import re
from pathlib import Path

from kspfly.errors import InputError
from kspfly.tasks.registry import BUILT_IN, TaskRegistry

POLICY_FILE = "policy.safetensors"
PRETRAINED = {
    path.stem: path for path in Path(__file__).with_name("pretrained").glob("*.safetensors")
}

Found = tuple[Path, str]  # a file, and the name of its policy


def policy_file(reference: str) -> Found | None:
    """A run folder comes before a pretrained policy of the same name."""
    path = Path(reference).expanduser()
    if (path / POLICY_FILE).is_file():
        return path / POLICY_FILE, reference
    if found := pretrained_file(reference):
        return found
    if path.is_dir():
        raise InputError(f"{path} has no {POLICY_FILE}. Give a folder that 'kspfly train' made.")
    return (path, reference) if path.is_file() else None


def pretrained_file(task: str) -> Found | None:
    """Ours, whatever the working folder holds."""
    name = _pretrained_name(task)
    return (PRETRAINED[name], name) if name in PRETRAINED else None


def _pretrained_name(task: str) -> str:
    """A task's policy is named like the task, or else like its default learner."""
    if task in PRETRAINED or task not in BUILT_IN:
        return task
    return next(iter(TaskRegistry().find(task).recipes), task)


def is_bare_name(reference: str) -> bool:
    """Whether only a task could know this name, as one of its scripted pilots."""
    plain = re.fullmatch(r"[\w-]+", reference) is not None
    return plain and _pretrained_name(reference) not in PRETRAINED and not Path(reference).exists()


def names_code(reference: str | None) -> bool:
    """Whether finding this policy would import a module, which only the user may ask for."""
    text = reference or ""
    return re.fullmatch(r"[\w.]+:\w+", text) is not None and not Path(text).exists()
