"""What observers read: running sessions, and one world's steps as they come."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array
from kspfly.telemetry.metadata import Metadata
from kspfly.telemetry.recorder import Recorder
from kspfly.telemetry.sampler import flown, step_numbers

POLL_SECONDS = 0.05
HEARTBEAT_SECONDS = 1.0
_NOT_BY_WORLD = ("index", "steps", "wall_time", "is_reset", "scripted", "episode")


@dataclass(frozen=True)
class RunningSession:
    metadata: Metadata
    steps: int
    recording_problem: str
    ended: bool = False

    @classmethod
    def of(cls, recorder: Recorder) -> "RunningSession":
        ended, sampler = recorder.outcome.settled.is_set(), recorder.sampler
        return cls(sampler.metadata, sampler.steps, recorder.problem, ended)


@dataclass(frozen=True)
class Frames:
    """Consecutive steps of one world, as telemetry.proto describes them."""

    arrays: dict[str, Array]  # each (steps, ...); none while nothing flies
    missed: int = 0
    steps: int = 0  # of the session, up to the last of these


def stream_frames(recorder: Recorder, world: int) -> Iterator[Frames]:
    """Until the session closes. It only polls, so the flight never knows who watches."""
    sampler = recorder.sampler
    if not 0 <= world < sampler.worlds:
        raise InputError(f"World {world} is not sampled. Watch one from 0 to {sampler.worlds - 1}.")
    cursor, heartbeat, closed = 0, 0.0, False
    while not closed:
        closed = recorder.outcome.settled.wait(POLL_SECONDS)
        records = sampler.since(cursor)
        if len(records):
            missed = int(records["index"][0]) - cursor if cursor else 0
            cursor = int(records["index"][-1]) + 1
            arrays = _of_world(records[flown(records)[:, world]], world)
            yield Frames(arrays, missed, int(records["steps"][-1]))
        elif time.monotonic() > heartbeat:
            yield Frames({})
        else:
            continue
        heartbeat = time.monotonic() + HEARTBEAT_SECONDS


def _of_world(records: Array, world: int) -> dict[str, Array]:
    names = [name for name in records.dtype.names or () if name not in _NOT_BY_WORLD]
    arrays = {
        "episode": records["episode"]["number"][:, world],
        "step": step_numbers(records)[:, world],
        "wall_time": records["wall_time"],
        "scripted": records["scripted"],
        **{name: records[name][:, world] for name in names},
    }
    return {name: np.ascontiguousarray(array) for name, array in arrays.items()}
