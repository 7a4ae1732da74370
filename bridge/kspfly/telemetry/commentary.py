"""Turns an observer's frames into the live page's messages."""

from typing import Any

import numpy as np

from kspfly.flight.telemetry import COLUMN, FIELDS
from kspfly.numerics.arrays import Array
from kspfly.telemetry.events import events_of, outcome_of
from kspfly.telemetry.feed import Frames
from kspfly.telemetry.metadata import DRAW_DETAILS, Metadata
from kspfly.telemetry.pages import packed, shown_columns, told
from kspfly.telemetry.sampler import DETAIL
from kspfly.telemetry.tally import ending_of


class Commentary:
    """Of one world's stream. It keeps the last step, since an event is a change from that."""

    def __init__(self, metadata: Metadata) -> None:
        self._metadata = metadata
        self._shown = shown_columns(metadata)
        self._last: dict[str, Array] = {}

    def message(self, frames: Frames) -> dict[str, Any]:
        """The latest episode's steps and events, and the outcome of each episode that ended."""
        if not len(episodes := frames.arrays.get("episode", np.zeros(0))):
            return {"session_steps": frames.steps}
        ends = np.flatnonzero(~frames.arrays["alive"].any(axis=1))
        latest = episodes == episodes[-1]
        columns = self._columns({name: array[latest] for name, array in frames.arrays.items()})
        joined = columns
        if self._last and self._last["episode"] == episodes[-1]:
            joined = {name: np.vstack([self._last[name], columns[name]]) for name in columns}
        self._last = {name: values[-1:] for name, values in columns.items()}
        return {
            "session_steps": frames.steps,
            "episode": int(episodes[-1]),
            "results": [self._result(frames.arrays, end) for end in ends.tolist()],
            "models": self._models(frames.arrays),
            "events": told(events_of(self._metadata, joined), joined["elapsed"]),
            **packed({name: columns[name] for name in self._shown if name in columns}),
        }

    def _columns(self, arrays: dict[str, Array]) -> dict[str, Array]:
        """Under the names of a log's columns, each (steps, names)."""
        metadata, steps = self._metadata, len(arrays["step"])
        columns = {name: array.reshape(steps, array[0].size) for name, array in arrays.items()}
        for name in (name for name, shape in metadata.detail_shapes.items() if not shape):
            columns[DETAIL + name] = columns[DETAIL + name].repeat(len(metadata.names), axis=1)
        for index, (term, weight) in enumerate(metadata.reward_weights.items()):
            columns[f"reward_{term}"] = arrays["reward_terms"][..., index] * weight
        for index, name in enumerate(metadata.observation_names):
            columns[f"obs_{name}"] = arrays["observation"][..., index]
        if metadata.aircraft:
            columns |= dict(zip(FIELDS, np.moveaxis(arrays["telemetry"], -1, 0), strict=True))
        for detail, names in metadata.named_details.items():
            values = arrays[DETAIL + detail].reshape(steps, -1, len(names))
            columns |= zip(names, np.moveaxis(values, -1, 0), strict=True)
        return {name: columns[name] for name in ("episode", *self._shown) if name in columns}

    def _models(self, arrays: dict[str, Array]) -> list[str | None]:
        drawn = [name for name in DRAW_DETAILS if DETAIL + name in arrays]
        return list(self._metadata.models_of({name: arrays[DETAIL + name][-1] for name in drawn}))

    def _result(self, arrays: dict[str, Array], end: int) -> dict[str, Any]:
        metadata, last = self._metadata, {name: array[end] for name, array in arrays.items()}
        crashed = np.any(last["telemetry"][:, COLUMN["crashed"]] if metadata.aircraft else 0)
        ending = ending_of(crashed, False, last["truncated"].any()).item()
        row = {"episode": int(last["episode"]), "seconds": float(last["elapsed"])}
        scores = dict(zip(metadata.score_columns, last.get("scores", ()), strict=False))
        return row | {"outcome": outcome_of(metadata, {**row, **scores, "ending": ending})}
