"""What the team games share: two sides with a base each, their rewards, endings and scores.

Planes are numbered red first. Arrays by side are (worlds, 2), red first too.
"""

from collections.abc import Callable
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from kspfly.config.settings import Settings
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.board import Mark
from kspfly.tasks.spec import Score

SIDES = ("red", "blue")
SEAT = "seat"
RED, BLUE, TIE, UNDECIDED = range(4)  # results
BASE_HIT, PLANE_HIT, MISS, DEATH, HIT_TAKEN, BASE_HIT_TAKEN, WIN, LOSS = range(8)  # reward terms
TERMS = 8
NO_SHOT, MISSED, BASE, FIRST_PLANE = range(4)  # what a plane's gun did in a step

SCORES = (
    Score("win_rate", "rate", "share"),
    Score("loss_rate", "rate", "share"),
    Score("tie_rate", "rate", "share"),
    Score("planes_lost", "mean", "share"),
)


class ContestWeights(Settings):
    """The defaults are the published ones."""

    base_hit: float = 1.0
    plane_hit: float = 0.9
    miss: float = -0.02
    death: float = -0.03
    hit_taken: float = 0.0
    base_hit_taken: float = 0.0
    win: float = 0.0
    loss: float = 0.0


class ContestSettings(Settings):
    team_size: int = Field(2, ge=1, le=8)
    """Planes on each side."""
    red: str = SEAT
    """Who flies red: agents, as `seat`, or a scripted pilot."""
    blue: str = "instinct"
    """Likewise for blue."""
    continuous: bool = False
    """Actions are numbers in -1..1, and not choices."""
    ending: Literal["own", "team", "early"] = "own"
    """With `team`, an eliminated plane stays an agent until the game ends, and shares in it.
    With `early`, not even the last of a side waits for the result, which saves time in training."""
    weights: ContestWeights = ContestWeights()

    @model_validator(mode="after")
    def _someone_plays(self) -> Self:
        if SEAT not in (self.red, self.blue):
            raise ValueError(
                "both sides are scripted. Leave 'red' out, and name its pilot with --policy"
            )
        return self


class Contest:
    """The hit points and results of a batch of games."""

    def __init__(self, settings: ContestSettings, worlds: int) -> None:
        size = settings.team_size
        self.planes = tuple(f"{side}_{index}" for side in SIDES for index in range(size))
        self.flyers = (settings.red, settings.blue)
        self.first = 0 if settings.red == SEAT else size  # the first agent's plane
        self.agents = self.planes[self.first : size if settings.blue != SEAT else None]
        self.hit_points = np.zeros((worlds, 2 * size), np.int64)
        self.base_points = np.zeros((worlds, 2), np.int64)
        self.results = np.full(worlds, UNDECIDED)
        self._size = size
        self._leaves = settings.ending != "team", settings.ending == "early"

    def restart(self, mask: Mask, plane_points: int, base_points: int) -> None:
        self.hit_points[mask], self.base_points[mask] = plane_points, base_points
        self.results[mask] = UNDECIDED

    def of_agents(self, by_plane: Array) -> Array:
        return by_plane[:, self.first : self.first + len(self.agents)]

    def with_scripted_side(self, actions: Array, fly: Callable[[str, int, int], Array]) -> Array:
        """Every plane's actions. `fly` takes a pilot, the first plane, and how many."""
        red, blue = self.flyers
        if red != SEAT:
            return np.concatenate([fly(red, 0, self._size), actions], axis=1)
        if blue != SEAT:
            return np.concatenate([actions, fly(blue, self._size, self._size)], axis=1)
        return actions

    def decide(self, terms: Floats) -> Mask:
        """End the games that the step's hits decide, and say who is terminated, (worlds, agents).

        `terms` is (worlds, planes, TERMS), and gains the wins and losses.
        """
        terminated = np.empty(self.hit_points.shape, bool)
        _decide(self.hit_points, self.base_points, self.results, *self._leaves, terms, terminated)
        return self.of_agents(terminated)

    def scores(self) -> Floats:
        """(worlds, SCORES), for the first agent's side. A game that nobody has won is a tie."""
        side = self.first // self._size
        won, lost = self.results == side, self.results == 1 - side
        own = self.hit_points[:, self.first : self.first + self._size]
        return np.column_stack([won, lost, ~(won | lost), (own == 0).mean(axis=1)])


def marks(planes: tuple[str, ...], base_size: float, plane_size: float) -> list[Mark]:
    """The two bases, then the planes."""
    sides: list[Any] = [name.partition("_")[0] for name in planes]
    bases = [Mark(shape="base", size=base_size, colour=side) for side in (sides[0], sides[-1])]
    return bases + [
        Mark(shape="plane", size=plane_size, colour=side, label=name)
        for side, name in zip(sides, planes, strict=True)
    ]


@inlined
def hit_base(base_points: Array, terms: Floats, world: int, shooter: int) -> None:
    size = terms.shape[1] // 2
    enemy = 1 - shooter // size
    base_points[world, enemy] = max(base_points[world, enemy] - 1, 0)
    terms[world, shooter, BASE_HIT] += 1
    for plane in range(enemy * size, (enemy + 1) * size):
        terms[world, plane, BASE_HIT_TAKEN] += 1


@inlined
def hit_plane(hit_points: Array, terms: Floats, world: int, shooter: int, target: int) -> None:
    terms[world, shooter, PLANE_HIT] += 1
    if hit_points[world, target] > 0:
        hit_points[world, target] -= 1
        terms[world, target, HIT_TAKEN] += 1
        terms[world, target, DEATH] += hit_points[world, target] == 0


@kernel
def _decide(
    hit_points: Array,
    base_points: Array,
    results: Array,
    any_leaves: bool,
    last_leaves: bool,
    terms: Floats,
    terminated: Mask,
) -> None:
    size = hit_points.shape[1] // 2
    for world in range(len(results)):
        red = blue = 0
        for plane in range(size):
            red += hit_points[world, plane]
            blue += hit_points[world, size + plane]
        result = results[world]
        if result == UNDECIDED:
            if base_points[world, RED] == 0:
                result = BLUE  # also when both fall together, as published
            elif base_points[world, BLUE] == 0:
                result = RED
            elif red + blue == 0:
                result = TIE
        for plane in range(2 * size):
            side = plane // size
            if result < TIE and result != results[world]:
                terms[world, plane, WIN if side == result else LOSS] = 1
            # The last of a side to fall stays an agent, because the game is not over yet.
            may_leave = any_leaves if (blue if side else red) > 0 else last_leaves
            leaves = may_leave and hit_points[world, plane] == 0
            terminated[world, plane] = leaves or result != UNDECIDED
        results[world] = result
