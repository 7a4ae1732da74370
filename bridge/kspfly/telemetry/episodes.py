"""A log's rows, gathered into episodes, and what each episode came to."""

import math
from collections.abc import Iterator, Sequence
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
    """One row for each episode, in order. Rewards and errors are means over the agents."""
    metadata = log.metadata
    team = slice(len(metadata.agents))
    returns = {"return": "reward"} | {
        f"return_{term}": f"reward_{term}" for term in metadata.reward_weights
    }
    scores = metadata.score_columns
    rows = []
    judged = [*metadata.targets, *metadata.goals, *metadata.goal_columns]
    for episode in episodes_of(log, ["crashed", *returns.values(), *scores, *judged]):
        row = {
            "episode": episode.number,
            "world": episode.world,
            "seed": episode.seed,
            "steps": int(episode["step"][-1, 0]),
            "seconds": episode["elapsed"][-1, 0].item(),
            "ending": _ending(episode, team),
        }
        if episode.columns.keys() & _DRAWN.values():
            row["aircraft"] = ", ".join(map(str, dict.fromkeys(episode.models)))
        for name, column in returns.items():
            row[name] = _finite(episode[column][:, team].sum(axis=0).mean())
        for name in scores:
            row[name] = None if row["ending"] == "unfinished" else _finite(episode[name][-1, 0])
        for name, target in _targets(metadata, episode).items():
            if name in episode.columns:
                error: Array = episode[name][:, team] - target
                error = wrapped(error) if name in _ANGLES else error
                row[f"rms_error_{name}"] = _finite(np.sqrt(np.mean(error**2)))
        rows.append(row)
    return sorted(rows, key=lambda row: row["episode"])


def _targets(metadata: Metadata, episode: Episode) -> dict[str, Any]:
    """Each a number, or (steps, 1) for a goal that can change."""
    targets: dict[str, Any] = dict(metadata.targets)
    for name, column in zip(metadata.goals, metadata.goal_columns, strict=False):
        targets[name] = episode[column][:, :1]
    if metadata.goal_columns and "mach" in targets:
        sound = np.maximum(episode["airspeed"], 0.34) / np.maximum(episode["mach"], 0.001)
        targets["mach"] = targets["airspeed"] / sound[:, :1]
    return targets


def _ending(episode: Episode, team: slice) -> str:
    terminated, truncated = (episode[name][:, team] > 0 for name in ("terminated", "truncated"))
    if "crashed" in episode.columns and (episode["crashed"][-1] > 0).any():
        return "crashed"
    if not (terminated | truncated).any(axis=0).all():
        return "unfinished"
    return "truncated" if truncated[-1].any() else "terminated"


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
