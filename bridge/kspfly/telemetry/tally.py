"""What each episode of an evaluation came to, in every world, whether or not it is sampled."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.telemetry import COLUMN
from kspfly.numerics.arrays import Array, Floats, Mask, Seeds
from kspfly.session.interface import Step
from kspfly.sim.choices import CHOICE, NOT_GENERATED, SERIAL
from kspfly.tasks.spec import Score
from kspfly.telemetry.metadata import Metadata

ENDINGS = ("unfinished", "crashed", "truncated", "terminated")
MAX_EPISODES = 1_000_000  # as many as `eval` flies
Results = dict[str, list[Any]]  # columns, with an entry for each episode


def ending_of(crashed: ArrayLike, flying: ArrayLike, truncated: ArrayLike) -> Array:
    """An index into ENDINGS, from the last step of each episode."""
    return np.where(crashed, 1, np.where(flying, 0, np.where(truncated, 2, 3)))


def has_failed(scores: Sequence[Score], values: Floats, crashed: ArrayLike) -> Mask:
    """`values` is (..., scores). Summed scores count mishaps, and a task's first rate is its aim.

    Where there is such an aim, a crash may be the enemy's.
    """
    mishaps = np.array([score.combine == "sum" for score in scores], bool)
    rates = [index for index, score in enumerate(scores) if score.combine == "rate"]
    missed = values[..., rates[0]] == 0 if rates else crashed
    return np.logical_or(missed, (values[..., mishaps] > 0).any(axis=-1))


class Tally:
    def __init__(self, metadata: Metadata) -> None:
        self._metadata = metadata
        worlds, aircraft = metadata.worlds, (len(metadata.aircraft),)
        terms = len(metadata.reward_weights)
        fields: list[Any] = [
            *((name, "i8") for name in ("episode", "world", "first_step", "steps", "ending")),
            *((name, "?") for name in ("seeded", "scored", "failed")),
            *(("seed", "u8"), ("seconds", "f8"), ("return", "f8"), ("terms", "f8", (terms,))),
            ("scores", "f8", (len(metadata.scores),)),
            *((CHOICE, "i8", aircraft), (SERIAL, "i8", aircraft)),
        ]
        self._now = np.zeros(worlds, fields)  # each world's latest episode
        self._settled = [self._now[:0].copy()]
        self._open, self._flying, self._broken = np.zeros((3, worlds), bool)
        self._rewards = np.zeros((worlds, len(metadata.agents)))
        self._terms = np.zeros((*self._rewards.shape, terms))
        self._draws = False  # whether episodes differ in their aircraft
        self._episodes = self.steps = 0

    @property
    def is_idle(self) -> bool:
        """Whether every episode is settled."""
        return not self._open.any()

    def restart(
        self, step: Step, details: Mapping[str, Array], chosen: Mask, seeds: Seeds | None
    ) -> None:
        """The episodes that the `chosen` worlds had before are settled."""
        begun = np.zeros(chosen.sum(), self._now.dtype)
        if self._episodes + len(begun) > MAX_EPISODES:
            raise ValueError(f"an evaluation has at most {MAX_EPISODES:,} episodes")
        begun["episode"] = self._episodes + np.arange(len(begun))
        begun["world"], begun["first_step"] = np.flatnonzero(chosen), self.steps
        begun["scores"], begun[SERIAL] = np.nan, NOT_GENERATED
        if seeds is not None:
            begun["seed"], begun["seeded"] = seeds[chosen], True
        for name in details.keys() & {CHOICE, SERIAL}:
            begun[name], self._draws = details[name][chosen], True
        self._now[chosen], self._open[chosen], self._broken[chosen] = begun, True, False
        self._rewards[chosen], self._terms[chosen] = 0, 0
        self._flying = ~step.ended
        self._episodes += len(begun)

    def advance(
        self, step: Step, details: Mapping[str, Array], scores: Callable[[], Floats]
    ) -> None:
        now, flew, self._flying = self._now, self._flying, ~step.ended
        self.steps += 1
        self._rewards += step.reward
        self._terms += step.reward_terms
        self._broken |= flew & ~step.valid
        now["steps"] += flew
        now["seconds"] += step.dt * flew
        if (ended := flew & ~self._flying).any():
            crashed: ArrayLike = False
            if self._metadata.aircraft:
                crashed = (details["telemetry"][..., COLUMN["crashed"]] > 0).any(axis=1)
            final = np.asarray(scores(), float)
            now["scores"][ended], now["scored"][ended] = final[ended], ~self._broken[ended]
            now["ending"][ended] = ending_of(crashed, ~ended, step.truncated.any(axis=1))[ended]
            now["failed"][ended] = has_failed(self._metadata.scores, final, crashed)[ended]

    def settle(self, chosen: Mask) -> Array:
        """Close the episodes of the `chosen` worlds as they stand, and return them."""
        chosen, team = chosen & self._open, self._metadata.team
        episodes = self._now[chosen]
        weights = np.array(list(self._metadata.reward_weights.values()))
        episodes["return"] = self._rewards[chosen][:, team].mean(axis=1)
        episodes["terms"] = self._terms[chosen][:, team].mean(axis=1) * weights
        self._open &= ~chosen
        self._settled += [episodes] * bool(len(episodes))
        return episodes

    def results(self) -> Results:
        """Of the settled episodes, under the names that a log's summaries have."""
        metadata, episodes = self._metadata, np.concatenate(self._settled)
        episodes = episodes[np.argsort(episodes["episode"])]
        results = {name: episodes[name].tolist() for name in ("episode", "world")}
        results["seed"] = _known(episodes["seed"], episodes["seeded"])
        results |= {name: episodes[name].tolist() for name in ("steps", "seconds")}
        results["ending"] = [ENDINGS[index] for index in episodes["ending"]]
        if self._draws:
            draws = zip(episodes[CHOICE].tolist(), episodes[SERIAL].tolist(), strict=True)
            results["aircraft"] = [
                ", ".join(dict.fromkeys(map(str, map(metadata.model_of, range(len(c)), c, s))))
                for c, s in draws
            ]
        names = ["return", *metadata.return_columns, *metadata.score_columns]
        numbers = np.column_stack([episodes[name] for name in ("return", "terms", "scores")])
        for name, column in zip(names, numbers.T, strict=True):
            results[name] = _known(column, np.isfinite(column))
        return results | {name: episodes[name].tolist() for name in ("failed", "scored")}


def _known(values: Array, known: Mask) -> list[Any]:
    return list(np.where(known, values.astype(object), np.array(None)))
