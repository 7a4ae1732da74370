"""What the commands share: choosing who flies, and under which settings.

A scripted pilot needs nothing of the learners' package, which is loaded only when it must be.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kspfly.errors import InputError, suggest
from kspfly.policies.base import Policy, settings_for
from kspfly.session.interface import Bridge


def scripted_opponent(bridge: Bridge, task: str, reference: str | None) -> dict[str, str]:
    """The task settings that `--opponent` means if it names a scripted pilot, and else none."""
    if reference is None:
        return {}
    from kspfly_agents.evaluation.opponents import check_has_sides

    offered = bridge.describe().task(task)
    check_has_sides(offered)
    return {"blue": reference} if reference in offered.pilots else {}


def opposed(
    bridge: Bridge, task: str, reference: str | None, chosen: Mapping[str, Any]
) -> tuple[Bridge, dict[str, Any]]:
    """The bridge and the task settings under which `--opponent` flies blue."""
    if (scripted := scripted_opponent(bridge, task, reference)) or reference is None:
        return bridge, {**chosen, **scripted}
    from kspfly_agents.evaluation.opponents import OpposedBridge
    from kspfly_agents.policies.loading import find_policy

    return OpposedBridge(bridge, find_policy(reference)), dict(chosen)


def choose_pilot(
    bridge: Bridge,
    task: str,
    reference: str | None,
    chosen: Mapping[str, Any],
    plays: str = "",
    without_torch: bool = False,
) -> tuple[Policy | str, dict[str, Any]]:
    """The pilot that `--policy` means, and its task settings. A guest `plays` another task.

    A policy is loaded `without_torch` only if it can be.
    """
    from kspfly.policies.finding import PRETRAINED, is_bare_name, policy_file, pretrained_file
    from kspfly.policies.perceptron import load_perceptron

    scripted = bridge.describe().task(task).pilots
    if reference in scripted and not Path(reference).exists():
        return reference, dict(chosen)
    if reference is not None and is_bare_name(reference):
        raise InputError(
            f"There is no policy or run folder '{reference}'. "
            f"{suggest(reference, [*scripted, *PRETRAINED])}"
        )
    found = pretrained_file(plays or task) if reference is None else policy_file(reference)
    if reference is None and not found:
        if not scripted:
            raise InputError(f"'{task}' has no pretrained policy or scripted pilot. Give --policy.")
        return scripted[0], dict(chosen)
    policy: Policy | None = load_perceptron(*found) if found and without_torch else None
    if policy is None:
        from kspfly_agents.policies.loading import find_policy, load_file

        policy = load_file(*found) if found else find_policy(str(reference))
    return policy, dict(chosen) if plays else settings_for(policy, task, bridge.describe(), chosen)
