"""The `battlespace` task."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np

from kspfly.config.settings import Settings
from kspfly.flight.backend import BackendProvider
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks import contest
from kspfly.tasks.base import Outcome, Task, recipes_beside
from kspfly.tasks.battlespace import inputs, pilots, rules
from kspfly.tasks.board import MARKS, Board, Mark
from kspfly.tasks.contest import Contest, ContestSettings, ContestWeights
from kspfly.tasks.spec import Box, Discrete, TaskSpec

STEP_SECONDS = 0.1  # the game has no clock; this paces its replays
_AS_CONTINUOUS = np.array(list(rules.CHOICES.values()), np.float32)


class BattlespaceWeights(ContestWeights):
    base_shot: float = 0.0
    plane_shot: float = 0.0


class BattlespaceSettings(ContestSettings):
    red: Literal["seat", "instinct", "aimed", "random"] = "seat"
    """Who flies red: agents, in their seats, or a scripted pilot."""
    blue: Literal["seat", "instinct", "aimed", "random"] = "instinct"
    """Likewise."""
    observation: Literal["published", "team"] = "published"
    """`team` adds teammates, hit points, the walls and the own base."""
    weights: BattlespaceWeights = BattlespaceWeights()


class Battlespace(Task):
    """Two teams of planes on a flat field each try to destroy the other's base.

    Agents: red_0, ...; and blue_0, ... with `blue="seat"`. Scores are the first agent's side's.
    Action: 0 straight, 1 fire and fly straight, 2 left, 3 right. With `continuous`: speed, turn
        to the left and fire (above 0), each in -1..1.
    Observation: the enemy base's distance and angle, then whether each enemy is alive, its
        distance and its angle. A distance d is 2d / 1442 - 1; an angle is degrees / 360,
        positive to the right. What is dead gives -1s, and a dead observer sees only -1s.
    Reward: 1 for a hit on the base, 0.9 on a plane, -0.02 for a miss, and -0.03 for being
        shot down. The other terms have no weight by default. Of those, `base_shot` and
        `plane_shot` pay at once for a bullet that is on course, whose hit may be 13 steps away.
    Rules: the field is 1200 by 800. A plane flies 22.5 and turns 20° in a step, and takes 4
        hits; a base takes 5 for each plane of a side. Bullets fly 45 in a step, up to 600, and
        scatter by 4°. Walls stop a plane without harm, and planes never collide.
    Termination: a base falls (if both do, blue wins), or every plane. A plane that is shot
        down ends at once, but the last of its side waits for the result.
    Truncation: a tie, after 100 + 20 steps for each plane of a side.
    Pilots: `instinct` turns to the enemy with the least distance times angle, and fires within
        300 and 20°. `aimed` instead fires at any range, within 10°. `random` is uniform.
    """

    settings_type = BattlespaceSettings
    recipes = recipes_beside(__file__)
    pilots = pilots.PILOTS
    pays_ended_agents = True  # their bullets fly on

    def __init__(
        self, settings: BattlespaceSettings, worlds: int, backends: BackendProvider
    ) -> None:
        super().__init__(settings, worlds, backends)
        self._settings = settings
        self._size = size = settings.team_size
        self.contest = Contest(settings, worlds)
        self.planes = np.zeros((worlds, 2 * size), rules.PIECE)
        self.bases = np.zeros((worlds, 2), rules.PIECE)
        self._bullets = np.zeros((worlds, rules.BULLET_STEPS, 2 * size), rules.BULLET)
        self._steps = np.zeros(worlds, np.int64)
        self._dt, self._valid = np.full(worlds, STEP_SECONDS), np.ones(worlds, bool)
        continuous = Box.within(["speed", "turn", "fire"], 1.0)
        self.spec = TaskSpec(
            agents=self.contest.agents,
            observation=Box.within(inputs.names(size, settings.observation == "team"), 1.0),
            action=continuous if settings.continuous else Discrete(tuple(rules.CHOICES)),
            step_seconds=STEP_SECONDS,
            reward_weights=settings.weights.model_dump(),
            scores=contest.SCORES,
            agent_details=("hit_points",),
            board=_board(self.contest.planes),
        )

    @classmethod
    def bytes_per_world(cls, settings: BattlespaceSettings) -> int:
        return 5000 * settings.team_size

    def reset(self, mask: Mask, options: Mapping[str, Any]) -> None:
        Settings.parse(options, "The reset options")
        rules.restart(mask.copy(), self.random.streams, self.planes, self.bases, self._bullets)
        self.contest.restart(mask, rules.PLANE_POINTS, rules.BASE_POINTS_EACH * self._size)
        self._steps[mask] = 0

    def step(self, actions: Array) -> Outcome:
        game = self.contest
        actions = game.with_scripted_side(actions, self._fly)
        terms = np.zeros((*self.planes.shape, rules.TERMS))
        rules.play(
            actions if self._settings.continuous else _AS_CONTINUOUS.take(actions, axis=0),
            self.random.streams,
            *(self.planes, self.bases, self._bullets, self._steps),
            *(game.hit_points, game.base_points, game.results),
            terms,
        )
        terminated = game.decide(terms)
        out_of_time = self._steps >= rules.step_limit(self._size)
        return Outcome(game.of_agents(terms), terminated, out_of_time, self._dt, self._valid)

    def observe(self) -> Array:
        game, spec = self.contest, self.spec
        rows = np.full((self.worlds, len(spec.agents), *spec.observation.shape), -1, np.float32)
        inputs.observe(game.first, self.planes, self.bases, game.hit_points, game.base_points, rows)
        return rows

    def details(self) -> dict[str, Array]:
        game = self.contest
        return {"hit_points": game.of_agents(game.hit_points).copy(), MARKS: self._marks()}

    def scores(self) -> Floats:
        return self.contest.scores()

    def scripted_actions(self, pilot: str) -> Array:
        return self._fly(pilot, self.contest.first, len(self.contest.agents))

    def _fly(self, pilot: str, first: int, count: int) -> Array:
        space, fly = self.spec.action, pilots.steer if self._settings.continuous else pilots.choose
        actions = np.empty((self.worlds, count, *space.shape), space.dtype)
        world = self.random.streams, self.planes, self.bases, self.contest.hit_points
        fly(self.pilots.index(pilot), first, *world, actions)
        return actions

    def _marks(self) -> Floats:
        game, bullets = self.contest, self._bullets.reshape(self.worlds, -1)
        count = self.planes.shape[1]
        marks = np.zeros((self.worlds, 2 + count + bullets.shape[1], 4), np.float32)
        groups = np.split(marks, [2, 2 + count], axis=1)
        values = (
            game.base_points / (rules.BASE_POINTS_EACH * self._size),
            game.hit_points / rules.PLANE_POINTS,
            bullets["fate"],
        )
        for rows, pieces, value in zip(
            groups, (self.bases, self.planes, bullets), values, strict=True
        ):
            rows[..., 0], rows[..., 1] = pieces["x"], rules.HEIGHT - pieces["y"]
            rows[..., 3] = value
        groups[1][..., 2] = self.planes["heading"]
        groups[2][..., :2] *= groups[2][..., 3:] > 0  # a spent bullet's place is of no interest
        return marks


def _board(planes: tuple[str, ...]) -> Board:
    width, height = rules.WIDTH, rules.HEIGHT
    corners = [(0, 0), (width, 0), (width, height), (0, height)]
    marks = contest.marks(planes, rules.BASE_SIZE, rules.PLANE_SIZE)
    bullets = [
        Mark(shape="bullet", size=rules.BULLET_WIDTH, colour=mark.colour, owner=index)
        for index, mark in enumerate(marks)
        if mark.shape == "plane"
    ]
    return Board(
        bounds=(0, 0, width, height),
        lines=tuple((*corners[index - 1], *corners[index]) for index in range(4)),
        marks=(*marks, *bullets * rules.BULLET_STEPS),
    )
