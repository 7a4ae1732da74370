"""Packs each step of the sampled worlds into one fixed-size record.

This is all that recording and watching add to a step, so it only copies bytes. The journal and
the observers take the records from here in threads of their own.
"""

import struct
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from kspfly.arrays import Array, Floats, Mask, Seeds
from kspfly.session.interface import SessionInfo, Step
from kspfly.telemetry.metadata import Metadata

DETAIL = "detail_"
_RECENT_BYTES = 2 * 2**20  # how far an observer may fall behind: about five minutes of one flight
_CLOCK = struct.Struct("=qqd?")
_CLOCK_FIELDS = [("index", "i8"), ("steps", "i8"), ("wall_time", "f8"), ("is_reset", "?")]
_EPISODE = np.dtype(
    [("number", "i8"), ("first_step", "i8"), ("seed", "u8"), ("seeded", "?"), ("restarted", "?")]
)
_WIDEST = {"b": "?", "i": "i8", "u": "u8", "f": "f8"}


class Sampler:
    """Samples the first `worlds` worlds. `metadata` and `dtype` are complete after a restart."""

    def __init__(self, info: SessionInfo, labels: Mapping[str, str], worlds: int) -> None:
        self.worlds = min(worlds, info.worlds)
        self.metadata = Metadata.of(info, labels, self.worlds)
        self.dtype = np.dtype([])
        self.steps = 0
        self._recent: deque[bytes] = deque()
        self._records = 0
        self._episodes = np.zeros(self.worlds, _EPISODE)
        self._episodes_begun = 0
        self._elapsed = np.zeros(self.worlds)
        self._no_scores = np.full((self.worlds, len(info.spec.scores)), np.nan).tobytes()
        self._alive = self._episode_bytes = b""
        self._details: list[str] = []
        self._types: list[np.dtype[Any]] = []

    def restart(
        self,
        step: Step,
        details: Mapping[str, Array],
        chosen: Mask,
        seeds: Seeds | None,
        options: Mapping[str, Any],
    ) -> bytes | None:
        """The record of a reset, unless it passed the sampled worlds by."""
        chosen = chosen[: self.worlds]
        if not chosen.any():
            return None
        if not self._records:
            self._lay_out(step, details)
        if chosen[0] and not self.steps:
            start = {"seed": None if seeds is None else int(seeds[0]), "reset_options": options}
            self.metadata = self.metadata.model_copy(update=start)
        episodes, count = self._episodes, int(chosen.sum())
        episodes["number"][chosen] = self._episodes_begun + np.arange(count)
        episodes["first_step"][chosen] = self.steps
        episodes["seed"][chosen] = 0 if seeds is None else seeds[: self.worlds][chosen]
        episodes["seeded"][chosen] = seeds is not None
        episodes["restarted"] = chosen
        self._episodes_begun += count
        self._episode_bytes = episodes.tobytes()
        self._elapsed[chosen] = 0.0
        self._alive = step.alive[: self.worlds].tobytes()
        return self._pack(step, details, self._no_scores, is_reset=True)

    def advance(
        self, step: Step, details: Mapping[str, Array], scores: Callable[[], Floats]
    ) -> bytes | None:
        """The record of a step, unless every sampled world waits for a reset."""
        if 1 not in self._alive:
            return None
        self.steps += 1
        self._elapsed += step.dt[: self.worlds]
        final, alive = self._no_scores, step.alive[: self.worlds].tobytes()
        if alive != self._alive:  # scores are dear, so they are asked for only at an ending
            final, self._alive = scores()[: self.worlds].astype(float).tobytes(), alive
        return self._pack(step, details, final, is_reset=False)

    def since(self, index: int) -> Array:
        """The records from `index` on, as far as they are still held. Any thread may call it."""
        if index >= self._records:
            return np.zeros(0, self.dtype)
        recent = self._recent.copy()
        wanted = _CLOCK.unpack_from(recent[-1])[0] + 1 - index
        return np.frombuffer(b"".join(list(recent)[-wanted:]), self.dtype)

    def _lay_out(self, step: Step, details: Mapping[str, Array]) -> None:
        self._details = [
            name
            for name, array in details.items()
            if name != "scores" and array.dtype.kind in _WIDEST
        ]
        further = [name for name in self._details if name not in ("action", "telemetry")]
        named = [DETAIL + name if name in further else name for name in self._details]
        arrays = self._arrays(step, details)
        self._types = [
            array.dtype if array.itemsize in (4, 8) else np.dtype(_WIDEST[array.dtype.kind])
            for array in arrays
        ]
        names = ["observation", "reward", "reward_terms", "terminated", "truncated", "dt", "valid"]
        fields: list[Any] = [
            *_CLOCK_FIELDS,
            ("episode", _EPISODE, (self.worlds,)),
            ("scores", "f8", (self.worlds, len(self.metadata.scores))),
            ("alive", "?", (self.worlds, len(step.scripted))),
            ("elapsed", "f8", (self.worlds,)),
            ("scripted", "?", step.scripted.shape),
        ]
        for name, kind, array in zip(names + named, self._types, arrays, strict=True):
            fields.append((name, kind, (self.worlds, *array.shape[1:])))
        self.dtype = np.dtype(fields)
        self._recent = deque(maxlen=max(_RECENT_BYTES // self.dtype.itemsize, 16))
        shapes = {name: details[name].shape[1:] for name in further}
        self.metadata = self.metadata.model_copy(update={"detail_shapes": shapes})

    def _arrays(self, step: Step, details: Mapping[str, Array]) -> list[Array]:
        arrays = [step.observation, step.reward, step.reward_terms, step.terminated]
        arrays += step.truncated, step.dt, step.valid
        for name in self._details:
            arrays.append(details[name])
        return arrays

    def _pack(
        self, step: Step, details: Mapping[str, Array], scores: bytes, is_reset: bool
    ) -> bytes:
        parts = [
            _CLOCK.pack(self._records, self.steps, time.time(), is_reset),
            self._episode_bytes,
            scores,
            self._alive,
            self._elapsed.tobytes(),
            step.scripted.tobytes(),
        ]
        sample = slice(self.worlds) if self.worlds < len(step.dt) else None
        for array, kind in zip(self._arrays(step, details), self._types, strict=True):
            if sample:
                array = array[sample]
            parts.append((array if array.dtype is kind else array.astype(kind)).tobytes())
        record = b"".join(parts)
        if len(record) != self.dtype.itemsize:
            raise ValueError("an array of the task changed its shape")
        self._recent.append(record)
        self._records += 1
        return record


def flown(records: Array) -> Mask:
    """(records, worlds): where a world started or stepped, and did not just wait."""
    acted = (records["alive"] | records["terminated"] | records["truncated"]).any(axis=-1)
    return np.where(records["is_reset"][:, None], records["episode"]["restarted"], acted)


def step_numbers(records: Array) -> Array:
    """(records, worlds): steps since the start of the episode."""
    return records["steps"][:, None] - records["episode"]["first_step"]
