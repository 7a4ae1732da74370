"""What the commands share: choosing who flies, and under which settings."""

from collections.abc import Mapping
from typing import Any

from kspfly.errors import InputError, suggest
from kspfly.session.interface import Bridge
from kspfly_agents.evaluation.comparison import settings_for
from kspfly_agents.evaluation.episodes import Pilot
from kspfly_agents.evaluation.opponents import OpposedBridge, check_has_sides
from kspfly_agents.policies.loading import PRETRAINED, find_policy, is_bare_name, pretrained_for


def scripted_opponent(bridge: Bridge, task: str, reference: str | None) -> dict[str, str]:
    """The task settings that `--opponent` means if it names a scripted pilot, and else none."""
    if reference is None:
        return {}
    offered = bridge.describe().task(task)
    check_has_sides(offered)
    return {"blue": reference} if reference in offered.pilots else {}


def opposed(
    bridge: Bridge, task: str, reference: str | None, chosen: Mapping[str, Any]
) -> tuple[Bridge, dict[str, Any]]:
    """The bridge and the task settings under which `--opponent` flies blue."""
    if (scripted := scripted_opponent(bridge, task, reference)) or reference is None:
        return bridge, {**chosen, **scripted}
    return OpposedBridge(bridge, find_policy(reference)), dict(chosen)


def choose_pilot(
    bridge: Bridge, task: str, reference: str | None, chosen: Mapping[str, Any], plays: str = ""
) -> tuple[Pilot, dict[str, Any]]:
    """The pilot that `--policy` means, and its task settings. A guest `plays` another task."""
    policy = pretrained_for(plays or task) if reference is None else None
    if reference is not None and not is_bare_name(reference):
        policy = find_policy(reference)
    if policy:
        return policy, settings_for(policy, task, bridge.describe(), chosen)

    offered = {each.name: each.pilots for each in bridge.describe().tasks}
    if task not in offered:
        raise InputError(f"There is no task '{task}'. {suggest(task, offered)}")
    scripted = offered[task]
    if reference is None and not scripted:
        raise InputError(f"'{task}' has no pretrained policy or scripted pilot. Give --policy.")
    if reference is not None and reference not in scripted:
        raise InputError(
            f"There is no policy or run folder '{reference}'. "
            f"{suggest(reference, [*scripted, *PRETRAINED])}"
        )
    return reference or scripted[0], dict(chosen)
