"""A log's rows, gathered into episodes, and what each episode came to."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from kspfly.flight.angles import wrapped
from kspfly.numerics.arrays import Array
from kspfly.sim.choices import CHOICE, SERIAL
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.metadata import Metadata
from kspfly.telemetry.sampler import DETAIL
from kspfly.telemetry.tally import ENDINGS, ending_of, has_failed

_ALWAYS = ("world", "episode", "step", "elapsed", "seed", "reward", "terminated", "truncated")
_DRAWN = {"choice": DETAIL + CHOICE, "serial": DETAIL + SERIAL}
_ANGLES = ("heading", "roll", "longitude")


@dataclass(frozen=True)
class Episode:
    number: int
    world: int
    seed: int | None
    models: tuple[str | None, ...]  # of each aircraft; None in the game
    # From the reset on. Each is (steps, names), with NaN for null; a list is (steps, its numbers).
    columns: dict[str, Array]

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self.columns["step"])


def episodes_of(log: FlightLog, wanted: Sequence[str] = ()) -> Iterator[Episode]:
    """Each episode once the next has begun in its world, with those of `wanted` that exist."""
    names = [*_ALWAYS, *(name for name in (*wanted, *_DRAWN.values()) if name in log.schema.names)]
    names, width = list(dict.fromkeys(names)), len(log.metadata.names)
    # By world: the number, seed and pieces of the episode that it is flying.
    flying: dict[int, tuple[int, int | None, list[dict[str, Array]]]] = {}

    def finish(world: int) -> Episode:
        number, seed, pieces = flying.pop(world)
        joined = {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
        drawn = {key: joined[name][0] for key, name in _DRAWN.items() if name in joined}
        models = tuple(
            log.metadata.model_of(row, **{key: int(values[row]) for key, values in drawn.items()})
            for row in range(len(log.metadata.aircraft))
        )
        return Episode(number, world, seed, models, joined)

    with log.reading():
        for batch in log.batches(names):
            columns = {name: _by_step(log, name, batch[name]) for name in names if name != "seed"}
            numbers = columns["episode"][:, 0].astype(int)
            order = np.argsort(numbers, kind="stable")
            for steps in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
                if not len(steps):
                    continue
                number, world = int(numbers[steps[0]]), int(columns["world"][steps[0], 0])
                if world in flying and flying[world][0] != number:
                    yield finish(world)
                seed = batch["seed"][int(steps[0]) * width].as_py()
                piece = {name: values[steps] for name, values in columns.items()}
                flying.setdefault(world, (number, seed, []))[2].append(piece)
        for world in sorted(flying, key=lambda world: flying[world][0]):
            yield finish(world)


def _by_step(log: FlightLog, name: str, column: pa.Array) -> Array:
    width = len(log.metadata.names)
    if not pa.types.is_list(column.type):
        return np.asarray(column, float).reshape(-1, width)
    size = math.prod(log.metadata.detail_shapes[name.removeprefix(DETAIL)])
    numbers = np.asarray(column.flatten(), float)
    return numbers.reshape(len(column) // width, -1 if len(column) else size)[:, :size]


def summaries_of(log: FlightLog) -> list[dict[str, Any]]:
    """One row for each episode, in order. Rewards and errors are means over the pilot's agents.

    `recorded` says whether its steps are in the log, and `scored` whether its scores count.
    """
    rows = sorted(_summaries_of_rows(log), key=lambda row: row["episode"])
    if not (results := log.results):
        return rows
    # The errors of only the worst episodes would pass for those of all.
    further = rows if len(rows) == len(results["episode"]) else [{}] * len(results["episode"])
    return [
        row | dict(zip(results, values, strict=True))
        for row, *values in zip(further, *results.values(), strict=True)
    ]


def worst_first(summaries: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """The failures and then the others, each by their return."""
    return sorted(summaries, key=lambda row: (not row["failed"], row["return"] or 0.0))


def _summaries_of_rows(log: FlightLog) -> Iterator[dict[str, Any]]:
    metadata = log.metadata
    team, scores = metadata.team, metadata.score_columns
    terms = (f"reward_{term}" for term in metadata.reward_weights)
    returns = {"return": "reward", **dict(zip(metadata.return_columns, terms, strict=True))}
    judged = [*metadata.targets, *metadata.goals, *metadata.goal_columns]
    for episode in episodes_of(log, ["crashed", "alive", *returns.values(), *scores, *judged]):
        crashed, flying, truncated = (
            np.any(episode[name][-1] > 0 if name in episode.columns else False)
            for name in ("crashed", "alive", "truncated")
        )
        row = {
            "episode": episode.number,
            "world": episode.world,
            "seed": episode.seed,
            "steps": int(episode["step"][-1, 0]),
            "seconds": episode["elapsed"][-1, 0].item(),
            "ending": ENDINGS[ending_of(crashed, flying, truncated)],
        }
        if episode.columns.keys() & _DRAWN.values():
            row["aircraft"] = ", ".join(map(str, dict.fromkeys(episode.models)))
        for name, column in returns.items():
            row[name] = _finite(episode[column][:, team].sum(axis=0).mean())
        final = np.array([np.nan if flying else episode[name][-1, 0] for name in scores])
        row |= zip(scores, map(_finite, final), strict=True)
        for name, target in _targets(metadata, episode).items():
            if name in episode.columns:
                error: Array = episode[name][:, team] - target
                error = wrapped(error) if name in _ANGLES else error
                row[f"rms_error_{name}"] = _finite(np.sqrt(np.mean(error**2)))
        failed = bool(has_failed(metadata.scores, final, crashed))
        yield row | {"failed": failed, "scored": not flying, "recorded": True}


def _targets(metadata: Metadata, episode: Episode) -> dict[str, Any]:
    """Each a number, or (steps, 1) for a goal that can change."""
    targets: dict[str, Any] = dict(metadata.targets)
    for name, column in zip(metadata.goals, metadata.goal_columns, strict=False):
        targets[name] = episode[column][:, :1]
    if metadata.goal_columns and "mach" in targets:
        sound = np.maximum(episode["airspeed"], 0.34) / np.maximum(episode["mach"], 0.001)
        targets["mach"] = targets["airspeed"] / sound[:, :1]
    return targets


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
