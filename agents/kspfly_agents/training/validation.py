"""Validation: which of a run's policies is kept."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from kspfly.session.interface import Session
from kspfly_agents.algorithms.networks import same_weights
from kspfly_agents.evaluation.episodes import (
    FIRST_RESERVED_SEED,
    Figures,
    Flights,
    Pilot,
    fly_episodes,
)
from kspfly_agents.evaluation.pairs import MOST_PAIRS, clear_win
from kspfly_agents.policies.learned import LearnedPolicy
from kspfly_agents.training.league import League
from kspfly_agents.training.progress import Progress
from kspfly_agents.training.reconnection import ReconnectingSessions
from kspfly_agents.training.settings import TrainingSettings

VALIDATION_SEED = FIRST_RESERVED_SEED
LEARNING_PER_TRIAL = 3  # seconds of training for each that paired flights have taken


@dataclass
class Validator:
    training: TrainingSettings
    sessions: ReconnectingSessions
    progress: Progress
    league: League | None
    # Luck can win one validation in the game. That matters once there is a policy to lose: in a run
    # from scratch, the later of two equals is as good a choice, and the game's time is scarce.
    asks_for_pairs: bool
    must_stop: Callable[[], bool]
    seconds_left: Callable[[], float]
    _kept_figures: Figures | None = None
    _kept_under: dict[str, Any] | None = None  # the task settings of those
    _next_trial: float = 0.0  # of `progress.flight_seconds`

    def validate(
        self, policy: LearnedPolicy, kept: LearnedPolicy | None, settings: dict[str, Any]
    ) -> tuple[Figures, bool] | None:
        """Its figures, and whether it beats `kept` on the same flights. None if it is stopped."""
        training, sessions = self.training, self.sessions
        if sessions.one_session:
            session = sessions.ready(settings)
        else:
            if sessions.in_game:
                sessions.release()
            session = sessions.open(settings, training.validation_episodes, "validation")
        best = self._kept_figures if self._kept_under == settings and not self.league else None
        try:
            began = time.monotonic()
            figures = self._fly(session, policy).figures()
            took = time.monotonic() - began
            if kept and best is None and kept.card.steps != self.progress.steps:
                best = self._fly(session, kept).figures()
            if best is None or (
                training.prefers(figures, best) and self._wins_again(session, policy, kept, took)
            ):
                best = figures
        finally:
            if not sessions.one_session:
                session.close()
        if self.must_stop():
            return None
        self._kept_figures, self._kept_under = best, settings
        self.progress.best_return = best[training.keep_by]
        return figures, best is figures

    def _wins_again(
        self, session: Session, policy: LearnedPolicy, kept: LearnedPolicy | None, took: float
    ) -> bool:
        """Whether it clearly wins fresh, paired flights too. Its validation `took` so many s."""
        training, progress = self.training, self.progress
        episodes = training.validation_episodes
        if not (self.asks_for_pairs and kept):
            return True
        too_soon = progress.share < 1 and progress.flight_seconds < self._next_trial
        if too_soon or self.must_stop() or same_weights(policy.actor, kept.actor):
            return False
        # They get half of the hours that are left, and are shortened to fit.
        spared, rounds = self.seconds_left() / 2, math.ceil(MOST_PAIRS / episodes)
        seconds = training.validation_seconds * min(spared / max(2 * rounds * took, 1e-9), 1)
        self._next_trial = progress.flight_seconds

        def fly(pilot: Pilot, seed: int) -> Flights:
            flights = self._fly(session, pilot, seed, seconds)
            self._next_trial += LEARNING_PER_TRIAL * episodes * flights.figures()["seconds"]
            return flights

        def gives_up() -> bool:
            return self.must_stop() or self.seconds_left() < spared

        seed = VALIDATION_SEED + episodes + progress.steps
        won = clear_win(fly, policy, kept, training.keep_by, seed, gives_up)
        return won is not None and training.prefers(won[0].figures(), won[1].figures())

    def _fly(
        self, session: Session, pilot: Pilot, seed: int = VALIDATION_SEED, seconds: float = math.inf
    ) -> Flights:
        if self.league:
            self.league.reseed()
        episodes, most = self.training.validation_episodes, self.training.validation_seconds
        return fly_episodes(session, pilot, episodes, seed, min(seconds, most), self.must_stop)
