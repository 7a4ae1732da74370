"""Which of an evaluation's episodes keep their steps, and how the log comes by those.

The worst episodes are known only at the end, and the steps of all would fill the disk. So only
the actions are kept, and the simulator flies the chosen episodes again from their seeds.
"""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import IO, Any

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask, Seeds
from kspfly.session.interface import Bridge, Session, SessionInfo, SessionRequest, Step
from kspfly.telemetry.sampler import Sampler, Sink
from kspfly.telemetry.tally import Results, Tally

FIRST = 2  # episodes that are always kept, so that pilots can be compared on the same flights
MOST_FAILURES = 100
WORST = 3  # of those that did not fail
MAX_TAPE_BYTES = 2**30  # of actions between two resets of every world


def worth_keeping(episodes: Array, most_steps: float) -> Mask:
    """Of too many: the first, then the failures and the worst while there is room.

    `episodes` are a tally's. The very worst is kept whatever its length.
    """
    kept = episodes["episode"] < FIRST
    order = np.lexsort((episodes["episode"], episodes["return"]))
    failed = episodes["failed"][order]
    order = np.concatenate([order[failed][:MOST_FAILURES], order[~failed][:WORST]])
    kept[order[0]] = True
    order = order[~kept[order]]
    room = most_steps - episodes["steps"][kept].sum()
    kept[order[episodes["steps"][order].cumsum() <= room]] = True
    return kept


@dataclass(frozen=True)
class _Start:
    """A reset. Episodes that share one are flown again together."""

    first_episode: int
    options: Mapping[str, Any]


@dataclass(frozen=True)
class _Replay:
    start: _Start
    result: np.void  # its row of the tally
    actions: Array | None  # (steps, agents, ...); None for a scripted pilot's


class _Tape:
    """Every world's actions, in a temporary file."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._first = self._steps = 0

    def append(self, actions: Array, step: int) -> None:
        if self._file is None:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115 - until `erase`
            self._first, self._steps, self._kind = step, 0, (actions.dtype, actions.shape)
        if step == self._first + self._steps and self._steps * actions.nbytes < MAX_TAPE_BYTES:
            self._file.write(actions.tobytes())
            self._steps += 1

    def read(self, result: np.void) -> Array | None:
        """The actions of a tally's episode, if they are all here."""
        first, steps = result["first_step"] - self._first, result["steps"]
        if self._file is None or not 0 <= first <= self._steps - steps:
            return None
        self._file.flush()
        kind, shape = self._kind
        tape = np.memmap(self._file, kind, "r", shape=(self._steps, *shape))
        return np.array(tape[first : first + steps, result["world"]])

    def erase(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()


class EvaluationSampler(Sampler):
    """Beside the sample, it tallies every episode, and can fly those worth keeping again.

    `twin` opens sessions like this one, and records nothing. The game has none, and needs none.
    """

    numbers_every_world = True

    def __init__(
        self,
        info: SessionInfo,
        request: SessionRequest,
        worlds: int,
        sink: Sink,
        twin: Bridge | None,
        most_rows: int,
        most_bytes: float,
    ) -> None:
        super().__init__(info, request.labels, worlds, sink)
        self._request, self._twin = request, twin
        self._most_rows, self._most_bytes = most_rows, most_bytes
        self._tally: Tally | None = Tally(self.metadata, info.worlds)
        self._tape = _Tape()
        self._starts: list[Any] = [None] * info.worlds
        self._pilot = self.metadata.policy if self.metadata.policy in info.spec.pilots else None
        self._replays: list[_Replay] = []
        self._all_fit = True

    def restart(
        self,
        step: Step,
        details: Mapping[str, Array],
        chosen: Mask,
        seeds: Seeds | None,
        options: Mapping[str, Any],
    ) -> None:
        start = _Start(self.episodes_begun, options)
        super().restart(step, details, chosen, seeds, options)
        try:
            if self._tally:
                self._settle(self._tally, chosen)
                self._tally.restart(step, details, chosen, seeds)
        except Exception as error:
            self._fail(error)
        for world in np.flatnonzero(chosen):
            self._starts[world] = start

    def advance(
        self, step: Step, details: Mapping[str, Array], scores: Callable[[], Floats]
    ) -> None:
        super().advance(step, details, scores)
        try:
            if self._tally:
                if not step.scripted.all():
                    self._pilot = None  # a policy has a scripted pilot's name
                if self._twin and not self._pilot:
                    self._tape.append(details["action"], self._tally.steps)
                self._tally.advance(step, details, scores)
        except Exception as error:
            self._fail(error)

    def finish(self) -> Results:
        """Every episode's results, or none after a failure. Call it once."""
        tally, self._tally = self._tally, None
        if tally is None:
            return {}
        self._settle(tally, np.ones(len(self._starts), bool))
        return tally.results()

    def needs_replays(self, sample_is_whole: bool) -> bool:
        """Whether an episode worth keeping is missing from the sample."""
        worlds = self.worlds if sample_is_whole else 0
        return any(replay.result["world"] >= worlds for replay in self._replays)

    def replays(self) -> Iterator[Any]:
        """The rows of the episodes worth keeping. Raises ValueError if one goes another way."""
        from kspfly.telemetry.transcript import Transcript  # Arrow is slow to import

        assert self._twin is not None
        replays, self._replays = sorted(self._replays, key=lambda one: one.result["episode"]), []
        for start, group in groupby(replays, attrgetter("start")):
            together = list(group)
            results = np.array([replay.result for replay in together])
            request = replace(self._request, worlds=len(results), details=True, log_dir=None)
            with self._twin.open(request) as session:
                first = session.reset(seed=results["seed"], options=start.options)
                transcript = Transcript(session.info, {}, first, results["seed"], start.options)
                steps = self._fly_again(session, first, together)
                yield from transcript.rows(steps, results["episode"], results["world"])

    def _fly_again(self, session: Session, first: Step, replays: list[_Replay]) -> Iterator[Step]:
        results, spec = np.array([replay.result for replay in replays]), session.info.spec
        shape = (results["steps"].max(), len(replays), len(spec.agents), *spec.action.shape)
        actions, tally = np.zeros(shape, spec.action.dtype), Tally(self.metadata, len(replays))
        for world, replay in enumerate(replays):
            if replay.actions is not None:
                actions[: len(replay.actions), world] = replay.actions
        tally.follow(first)
        for taken in actions:
            yield (step := session.step(self._pilot or taken))
            tally.follow(step)
        then, now = (
            np.column_stack([each["return"], each["scores"]]) for each in (results, tally.settle())
        )
        if step.alive.any() or not np.allclose(now, then, rtol=1e-9, equal_nan=True):
            raise ValueError("the same seed and actions gave another flight")

    @property
    def _most_steps(self) -> float:
        step_bytes = self.dtype.itemsize / self.worlds
        return min(self._most_rows / len(self.metadata.names), self._most_bytes / step_bytes)

    def _settle(self, tally: Tally, chosen: Mask) -> None:
        results = tally.settle(chosen)
        results = results[results["scored"] & results["seeded"]]
        if self._twin and len(results):
            earlier = np.array([replay.result for replay in self._replays], results.dtype)
            both, most_steps = np.concatenate([earlier, results]), self._most_steps
            self._all_fit &= bool(both["steps"].sum() <= most_steps)
            kept = np.ones(len(both), bool) if self._all_fit else worth_keeping(both, most_steps)
            self._replays = [one for one, stays in zip(self._replays, kept, strict=False) if stays]
            for result in results[kept[len(earlier) :]]:
                actions = self._tape.read(result)
                if self._pilot or actions is not None:
                    self._replays.append(_Replay(self._starts[result["world"]], result, actions))
        if tally.is_idle:
            self._tape.erase()

    def _fail(self, error: Exception) -> None:
        self._tally, self._replays = None, []
        self._tape.erase()
        super()._fail(error)
