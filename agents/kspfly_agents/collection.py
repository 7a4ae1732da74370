"""Flying a pilot to make a dataset. The client records, so no cap or sample of a bridge applies."""

import secrets
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from kspfly.errors import InputError, KspflyError
from kspfly.numerics.arrays import Array
from kspfly.policies.seating import SeatedPolicies
from kspfly.session.interface import Bridge, Session, SessionRequest, Step
from kspfly.session.local import LocalSession
from kspfly.session.rollout import rollout
from kspfly.tasks.spec import Discrete, Space, checked_actions
from kspfly.telemetry.log import write_while_room
from kspfly.telemetry.metadata import PILOT_ACTION
from kspfly.telemetry.transcript import Transcript
from kspfly_agents.evaluation.episodes import FIRST_RESERVED_SEED, Pilot, name_of

MAX_BATCH = 64  # worlds. An export holds all of a batch's episodes in memory
SEEDS_EACH = 2**32  # for the episodes of one collection

Item = TypeVar("Item")


@dataclass(frozen=True)
class CollectionPlan:
    """So many episodes, or else so many steps of single agents."""

    episodes: int | None = None
    steps: int | None = None
    noise: float = 0.0
    seed: int = 0

    @property
    def first_seed(self) -> int:
        """Between validation's seeds and training's, and apart from every other collection's."""
        return FIRST_RESERVED_SEED + (self.seed + 1) * SEEDS_EACH


def with_noise(space: Space, actions: Array, noise: float, rng: np.random.Generator) -> Array:
    """A choice is random with the chance `noise`. A number gets that share of half its range as
    the deviation of Gaussian noise."""
    if isinstance(space, Discrete):
        others = rng.integers(len(space.names), size=actions.shape)
        return np.where(rng.random(actions.shape) < noise, others, actions)
    reach = np.nan_to_num(np.subtract(space.high, space.low) / 2, posinf=1.0)
    return np.asarray(actions + rng.normal(0, noise * reach, actions.shape))


class Collection:
    """Use it once."""

    def __init__(
        self,
        bridge: Bridge,
        task: str,
        settings: Mapping[str, Any],
        pilot: Pilot,
        plan: CollectionPlan,
        should_stop: Callable[[], bool] = lambda: False,
    ) -> None:
        self.episodes = self.steps = 0  # so far
        self.failure = self.disk_problem = ""  # what ended it early: in the flight, or in the log
        self._bridge, self._pilot, self._plan = bridge, pilot, plan
        self._should_stop = should_stop
        labels = {"purpose": "collection", "policy": name_of(pilot), "noise": str(plan.noise)}
        self._request = SessionRequest(task, settings, labels=labels)
        alone = not isinstance(pilot, str) and pilot.one_world_at_a_time
        self._most_worlds = 1 if alone else min(bridge.describe().max_worlds, MAX_BATCH)
        self._rng = np.random.default_rng(plan.first_seed)
        self._longest = 1  # of the episodes so far, in steps of single agents

    @property
    def share(self) -> float:
        """Of what is wanted."""
        plan = self._plan
        return self.steps / plan.steps if plan.steps else self.episodes / (plan.episodes or 1)

    def record(self, folder: Path, on_progress: Callable[[], None] = lambda: None) -> Path:
        """Fly, and return the log of every step.

        Once `should_stop`, or if the flight or the disk fails, it ends where it is.
        """
        with closing(self._rounds(on_progress)) as rounds:
            transcript, rows = next(rounds)
            worlds = min(self._most_worlds, self._plan.episodes or self._most_worlds)
            # A bridge that records into the same folder has a log under the session's own id.
            changes = {"worlds": worlds, "recorded_worlds": worlds, "session": secrets.token_hex(8)}
            metadata = transcript.metadata.model_copy(update=changes)
            path = folder.expanduser() / f"{metadata.file_stem}.parquet"
            later = chain.from_iterable(more for _, more in self._until_failure(rounds))
            batches = chain(rows, later)
            self.disk_problem = write_while_room(path, metadata, transcript.schema, batches)
        return path

    def _until_failure(self, items: Iterator[Item]) -> Iterator[Item]:
        """A lost bridge or game must not cost what has been flown."""
        try:
            yield from items
        except KspflyError as error:
            if not self.steps:
                raise
            self.failure = str(error)

    def _rounds(
        self, on_progress: Callable[[], None]
    ) -> Generator[tuple[Transcript, Iterator[pa.RecordBatch]], None, None]:
        """Each is one episode in every world. Read its rows before asking for the next."""
        session = None
        with ExitStack() as held:
            while session is None or not (self.share >= 1 or self.failure or self._should_stop()):
                worlds = self._next_worlds()
                if session is None or session.info.worlds != worlds:
                    held.close()
                    request = replace(self._request, worlds=worlds)
                    session = held.enter_context(self._bridge.open(request))
                if not (self.episodes or isinstance(self._pilot, str)):
                    self._pilot.warn_if_untrained(session.info)
                numbers = self.episodes + np.arange(worlds)
                seeds = numbers.astype(np.uint64) + np.uint64(self._plan.first_seed)
                steps = self._fly(session, int(seeds[0]))
                transcript = Transcript(session.info, self._request.labels, next(steps), seeds, {})
                rows = transcript.rows(self._until_failure(steps), numbers, np.arange(worlds))
                yield transcript, rows
                self.episodes += worlds
                on_progress()

    def _next_worlds(self) -> int:
        if not self._plan.steps:
            return min((self._plan.episodes or 1) - self.episodes, self._most_worlds)
        # Only as many as can end, or the dataset would hold little but starts. Lengths are
        # learned on the way, so the batch grows by degrees.
        fitting = (self._plan.steps - self.steps) // self._longest
        return max(min(fitting, 8 * self.episodes, self._most_worlds), 1)

    def _fly(self, session: Session, seed: int) -> Iterator[Step]:
        spec, noise = session.info.spec, self._plan.noise
        own = np.array([agent not in spec.guests for agent in spec.agents])
        batch, actor = (session.info.worlds, len(own)), self._actor(session)
        chosen = np.zeros((*batch, *spec.action.shape), spec.action.dtype)

        def noisy(step: Step) -> Array:
            nonlocal chosen
            assert not isinstance(actor, str)
            chosen = checked_actions(spec.action, actor(step), batch)
            actions = chosen.copy()
            actions[:, own] = with_noise(spec.action, chosen[:, own], noise, self._rng)
            return actions

        acting, lengths = np.zeros(batch, bool), np.zeros(batch[0], int)
        for step in rollout(session, noisy if noise else actor, seed):
            taken = acting[:, own].sum(axis=1) * step.valid
            acting, lengths, self.steps = step.alive, lengths + taken, self.steps + int(taken.sum())
            yield replace(step, details={**step.details, PILOT_ACTION: chosen}) if noise else step
            if self.share >= 1 or self._should_stop():
                break
        self._longest = max(self._longest, int(lengths.max()))

    def _actor(self, session: Session) -> Callable[[Step], Array] | str:
        pilot = self._pilot
        if not isinstance(pilot, str):
            return SeatedPolicies(session, pilot).actions
        if not self._plan.noise:
            return pilot
        if not isinstance(session, LocalSession):
            raise InputError(
                f"Noise cannot be added to '{pilot}' through a bridge or against a learned "
                "opponent. Leave --noise out, or --address and --opponent."
            )
        return lambda _: session.scripted_actions(pilot)
