"""Scoring a free flight, whose `episode_seconds` only stand for "never"."""

import math

from kspfly.tasks.airborne import LONGEST_EPISODE, AirborneSettings


def scored_length(settings: AirborneSettings) -> float:
    """Seconds that an episode would last without a mishap; infinite for a free flight."""
    return settings.episode_seconds if settings.episode_seconds < LONGEST_EPISODE else math.inf
