"""What the commands share: choosing who flies, and under which settings.

A scripted pilot needs nothing of the learners' package, which is loaded only for a policy.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kspfly.errors import InputError, suggest
from kspfly.session.interface import Bridge

if TYPE_CHECKING:
    from kspfly_agents.evaluation.episodes import Pilot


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
    bridge: Bridge, task: str, reference: str | None, chosen: Mapping[str, Any], plays: str = ""
) -> tuple["Pilot", dict[str, Any]]:
    """The pilot that `--policy` means, and its task settings. A guest `plays` another task."""
    scripted = bridge.describe().task(task).pilots
    if reference in scripted and not Path(reference).exists():
        return reference, dict(chosen)
    from kspfly_agents.evaluation.comparison import settings_for
    from kspfly_agents.policies.loading import PRETRAINED, find_policy, is_bare_name, pretrained_for

    if reference is not None and is_bare_name(reference):
        raise InputError(
            f"There is no policy or run folder '{reference}'. "
            f"{suggest(reference, [*scripted, *PRETRAINED])}"
        )
    if policy := pretrained_for(plays or task) if reference is None else find_policy(reference):
        if plays:
            return policy, dict(chosen)
        return policy, settings_for(policy, task, bridge.describe(), chosen)
    if not scripted:
        raise InputError(f"'{task}' has no pretrained policy or scripted pilot. Give --policy.")
    return scripted[0], dict(chosen)
