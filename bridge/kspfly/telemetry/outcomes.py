"""What an episode came to and who played it, in plain words."""

from collections.abc import Mapping
from typing import Any

from kspfly.tasks.contest import SEAT, SIDES
from kspfly.tasks.legend import Legend
from kspfly.telemetry.metadata import Metadata


def sides_of(metadata: Metadata) -> dict[str, str]:
    """Who flew each side of a contest; empty for any other task."""
    if not _is_contest(metadata):
        return {}
    own = metadata.policy or "agents"
    seated = dict(zip(SIDES, (own, metadata.labels.get("opponent", own)), strict=True))
    flyers = {side: str(metadata.settings.get(side, SEAT)) for side in SIDES}
    return {side: seated[side] if flyer == SEAT else flyer for side, flyer in flyers.items()}


def outcome_of(metadata: Metadata, episode: Mapping[str, Any]) -> str:
    """`episode` has the "ending", "seconds" and scores of a row of `summaries_of`."""
    scores = {score.name: episode.get(f"score_{score.name}") for score in metadata.scores}
    earned = [name for name, value in scores.items() if value is not None and value > 0]
    ending, legend = episode["ending"], metadata.legend
    if _is_contest(metadata):
        if scores["win_rate"] is None:
            return "unfinished"
        own, other = SIDES if metadata.agents[0].startswith(SIDES[0]) else SIDES[::-1]
        winner = own if "win_rate" in earned else other if "loss_rate" in earned else None
        return f"{winner} won" if winner else "tie"
    if ending in ("crashed", "unfinished"):
        return str(ending)
    if declared := [words for name, words in legend.outcomes.items() if name in earned]:
        return declared[0]
    if ending == "truncated":
        # Low fuel and an interruption in the game truncate too.
        limit = metadata.settings.get("episode_seconds") or 0
        if episode["seconds"] < limit - 2 * metadata.step_seconds:
            return "cut short"
        return "out of time" if metadata.board and legend == Legend() else legend.truncated
    if legend != Legend():
        return legend.terminated
    counted = [one.name for one in metadata.scores if one.combine == "sum" and one.name in earned]
    return f"ended ({', '.join(counted).replace('_', ' ')})" if counted else "ended"


def _is_contest(metadata: Metadata) -> bool:
    scored = {"win_rate", "loss_rate"} <= {score.name for score in metadata.scores}
    return scored and metadata.agents[0].startswith(SIDES)
