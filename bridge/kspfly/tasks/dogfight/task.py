"""The `dogfight` task."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from kspfly.errors import UnavailableError
from kspfly.flight import relative
from kspfly.flight.backend import BackendProvider, make_starts
from kspfly.flight.conditions import Conditions
from kspfly.flight.staging import Staging
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks import board, contest
from kspfly.tasks.airborne import AirborneTask
from kspfly.tasks.base import recipes_beside
from kspfly.tasks.board import Board, Mark
from kspfly.tasks.contest import Contest
from kspfly.tasks.dogfight import arena, inputs, pilots, rules, starts
from kspfly.tasks.dogfight.arena import ARENA_RADIUS, POSE
from kspfly.tasks.dogfight.settings import DogfightSettings
from kspfly.tasks.spec import Box, Discrete, Score, TaskSpec

_ADVICE_FADES = (2400.0, 3200.0)  # m from the nearest enemy


class Dogfight(AirborneTask):
    """Two teams of aircraft each try to destroy the other's base, a sphere in the sky.

    Agents: red_0, ...; and blue_0, ... with `blue="seat"`. Scores are the first agent's side's.
    Action, at 2 Hz, flown by the autopilot at 10 Hz: bank (to 72°), climb (to 45 m/s), speed
        (170 ± 30 m/s) and fire (above 0), each in -1..1. With `continuous=False`: 0 straight,
        1 fire and fly straight, 2 and 3 bank 40° left and right, 4 and 5 bank 72°, 6 and 7
        climb 15 m/s more or less.
    Observation: numbers within ±3. The plane's own state; then for each base, enemy and
        teammate, its hit points, distance, direction, and whether the gun covers it; and for
        planes, how they see this one. Enemies and teammates come nearest first.
    Reward: as in `battlespace`, and -1 for an accident. Two terms have no weight by default:
        `approach`, the gun ranges gained on the enemy base, and `aim`, 1 with the nose on a target.
    Rules: a gun hits the nearest enemy or base within 1,500 m and 8° of the flight path. A plane
        takes 4 hits, and a base 45 for each plane of a side. Going below the floor, or within
        12 m of another plane, is an accident, and eliminates. The autopilot turns back 5 km from
        the centre, and levels off at the ceiling. Eliminated aircraft circle above that.
    Start: 2.5 to 3.5 km from the centre, behind the own base. In the game the autopilot flies
        them there from wherever they are, which takes a minute or two.
    Termination: a base falls (if both do, blue wins), or every plane. A plane that is
        eliminated ends at once, but the last of its side waits for the result.
    Truncation: a tie, after `episode_seconds`, or if the game's active vessel is wrecked.
    Scores: `accidents` is the share of the side's planes that were lost to one.
    Pilots: `instinct` turns to the enemy or base with the least distance times angle, fires
        when its gun covers that, and keeps off the floor and its teammates. `aimed` also steers
        ahead of a crossing plane. `rusher` goes only for the base. `random` is uniform.
        `ace`, by far the strongest, holds the trigger down, hunts planes before the base, and
        slows down to turn tightly.
    """

    settings_type = DogfightSettings
    recipes = recipes_beside(__file__)
    agile = True
    pilots = pilots.PILOTS
    pays_ended_agents = True
    substeps = 5

    def __init__(self, settings: DogfightSettings, worlds: int, backends: BackendProvider) -> None:
        self.contest = game = Contest(settings, worlds)
        super().__init__(settings, worlds, backends)
        settings = self.fitted or settings
        self._settings, self._placed_exactly = settings, self.capabilities.exact_starts
        self._size, shape = settings.team_size, game.hit_points.shape
        self.arenas = np.zeros(worlds, arena.ARENA)
        self.poses, self.bases = np.zeros(shape, POSE), np.zeros((worlds, 2), POSE)
        self._orders = np.zeros(shape, rules.ORDER)
        self._shots, self._accidents = np.zeros(shape, np.int64), np.zeros(shape)
        self._played_out = np.ones(worlds, bool)
        # For each world, so that one batch can try many variants of a pilot.
        self.styles = {
            name: np.array([tuple(style)] * worlds, pilots.STYLE)
            for name, style in pilots.STYLES.items()
        }
        numbers = Box.within(["bank", "climb", "speed", "fire"], 1.0)
        self.spec = TaskSpec(
            agents=game.agents,
            observation=Box.within(inputs.names(self._size), inputs.LIMIT),
            action=numbers if settings.continuous else Discrete(rules.CHOICES),
            step_seconds=settings.step_seconds * self.substeps,
            reward_weights=settings.weights.model_dump(),
            scores=(*contest.SCORES, Score("accidents", "mean", "share")),
            aircraft=self.staging(settings).aircraft,
            agent_details=("hit_points", "shot", *["advice"] * settings.advice),
            board=_board(game.planes),
            # From below the floor to where eliminated aircraft circle.
            conditions=Conditions(
                aircraft=self.aircraft_names,
                altitude=(settings.altitude / 4, settings.altitude + 3000),
            ),
        )

    @classmethod
    def staging(cls, settings: DogfightSettings) -> Staging:
        game = Contest(settings, 0)
        return Staging(
            # Agents fly the first aircraft, so with only blue in seats, these begin with blue.
            aircraft=game.planes[game.first :] + game.planes[: game.first],
            start={"altitude": settings.altitude, "airspeed": rules.SPEED, "heading": 90.0},
            task="dogfight",
            team_save="dogfight",
        )

    @classmethod
    def bytes_per_world(cls, settings: DogfightSettings) -> int:
        return 2 * settings.team_size * super().bytes_per_world(settings)

    def reset(self, mask: Mask, options: Mapping[str, Any]) -> None:
        self._layout = starts.draw_layout(self.random, mask, self._size)
        if (share := self._settings.played_out) < 1:
            self._played_out[mask] = self.random.uniform(mask, 0, 1) < share
        super().reset(mask, options)

    def choose_starts(self, mask: Mask) -> Array:
        shape = (int(mask.sum()), 2 * self._size)
        return make_starts(shape, altitude=self._settings.altitude, airspeed=rules.SPEED)

    def apply_options(self, placed: Array, given: Mapping[str, Floats]) -> None:
        """The options place the arena: its centre, its level, and the way that red faces."""
        super().apply_options(placed, given)
        latitude, longitude = (
            np.nan_to_num(placed[name][:, :1]) for name in ("latitude", "longitude")
        )
        facing, level = placed["heading"][:, :1], placed["altitude"][:, :1]
        self._next_arenas = arena.arenas_at(
            latitude[:, 0], longitude[:, 0], facing[:, 0], level[:, 0], self.capabilities.planet
        )
        planes = self._as_aircraft(self._layout[1])
        placed["latitude"], placed["longitude"], heading = relative.moved(
            latitude, longitude, level + planes["z"], facing, planes["x"], -planes["y"]
        )
        placed["heading"] = heading - planes["course"]
        placed["altitude"] += planes["z"]

    def begin(self, mask: Mask) -> None:
        if self._placed_exactly:
            self.arenas[mask] = self._next_arenas
        else:
            self._ferry()
        self._locate()
        self.bases[mask] = self._layout[0]
        self.bases["z"][mask] += self.arenas["level"][mask, None]
        self.contest.restart(mask, rules.PLANE_POINTS, rules.BASE_POINTS_EACH * self._size)
        self._orders[mask] = self._accidents[mask] = self.elapsed[mask] = 0
        self._shots = np.where(mask[:, None], contest.NO_SHOT, self._shots)

    def orders(self, actions: Array) -> Array:
        game = self.contest
        take = rules.take_numbers if self._settings.continuous else rules.take_choices
        take(self._orders, game.with_scripted_side(actions, self._fly))
        rules.confine(self.arenas, self.poses, game.hit_points, self._orders)
        return self._standing_orders()

    def controls(self, actions: Array) -> Floats:
        return self.autopilot.fly(
            self.telemetry,
            self._authority,
            bank=actions["bank"],
            climb=actions["climb"],
            airspeed=actions["speed"],
            max_roll_rate=rules.ROLL_RATE,
        )

    def judge(self, before: Telemetry, dt: Floats) -> tuple[Floats, Mask]:
        game, earlier = self.contest, self.poses.copy()
        self._locate()
        terms, self._shots = np.zeros((*earlier.shape, rules.TERMS)), np.zeros_like(self._shots)
        if dt.any():
            crashed = np.roll(self.telemetry["crashed"] > 0, game.first, axis=1)
            rules.settle(
                *(self.arenas, self.poses, earlier, self.bases, self._orders, crashed),
                *(game.hit_points > 0, game.hit_points, game.base_points, game.results),
                *(self._shots, terms),
            )
        self._accidents += terms[..., rules.ACCIDENT]
        terminated = game.decide(terms)
        return game.of_agents(terms), terminated

    def cut_short(self) -> Mask:
        points = self.contest.hit_points.reshape(self.worlds, 2, -1).sum(axis=2)
        return ~self._played_out & (points.min(axis=1) == 0)

    def observe(self) -> Array:
        game, spec = self.contest, self.spec
        rows = np.zeros((self.worlds, len(spec.agents), *spec.observation.shape), np.float32)
        scene = self.arenas, self.poses, self.bases, self._orders, game.hit_points, game.base_points
        inputs.observe(game.first, *scene, self.elapsed / self._settings.episode_seconds, rows)
        return rows

    def details(self) -> dict[str, Array]:
        game, bases = self.contest, self.bases
        places = [
            *arena.on_the_planet(self.arenas, bases["x"], bases["y"]),
            bases["z"],
            game.base_points,
        ]
        advice = {"advice": self._advice()} if self._settings.advice else {}
        return {
            **super().details(),
            **advice,
            "hit_points": self._as_aircraft(game.hit_points),
            "shot": self._as_aircraft(self._shots),
            "bases": np.stack(places, axis=-1).reshape(self.worlds, -1),
            board.MARKS: self._marks(),
        }

    def scores(self) -> Floats:
        own = self._as_aircraft(self._accidents)[:, : self._size]
        return np.column_stack([self.contest.scores(), own.mean(axis=1)])

    def scripted_actions(self, pilot: str) -> Array:
        return self._fly(pilot, self.contest.first, len(self.contest.agents))

    def _advice(self) -> Array:
        """A learner that copied `ace` from afar would hold its nose so firmly on the enemy that
        no noise could show it a better approach.
        """
        advice, game, poses = self.scripted_actions("ace"), self.contest, self.poses
        if self._settings.continuous:
            places, sides = poses["x"] + 1j * poses["y"], np.arange(2).repeat(self._size)
            enemies = (sides[:, None] != sides) & (game.hit_points[:, None] > 0)
            nearest = np.where(enemies, np.abs(places[..., None] - places[:, None]), np.inf).min(2)
            share = np.where(enemies.any(axis=2), np.interp(nearest, _ADVICE_FADES, [1, 0]), 1)
            advice[..., :3] *= game.of_agents(share)[..., None]
        return advice

    def _fly(self, pilot: str, first: int, count: int) -> Array:
        space = self.spec.action
        actions = np.empty((self.worlds, count, *(space.shape or (1,))))
        if pilot in self.styles:
            scene = self.arenas, self.poses, self.bases, self.contest.hit_points, self._orders
            pilots.fly(self.styles[pilot], first, *scene, actions)
        else:
            pilots.fly_at_random(self.random.streams, actions)
        return actions.reshape(self.worlds, count, *space.shape).astype(space.dtype)

    def _as_aircraft(self, by_plane: Array) -> Array:
        return np.roll(by_plane, -self.contest.first, axis=1)

    def _locate(self) -> None:
        arena.locate(self.arenas, self.telemetry.values, self.contest.first, self.poses)

    def _standing_orders(self) -> Array:
        self._authority = self.backend.authority()  # which changes little within a decision
        return self._as_aircraft(self._orders)

    def _ferry(self) -> None:
        """The game's one world, whose aircraft may be anywhere within its physics range."""
        for _ in self._way_to_the_start():
            flown = self.fly(self._standing_orders())
            self._locate()
            if (
                flown.broken_off
                or self.telemetry["crashed"].any()
                or self.elapsed[0] > starts.FERRY_SECONDS
            ):
                raise UnavailableError(
                    "The aircraft did not reach the start of the game. Leave the game alone while "
                    "they fly there, and check that each can hold 170 m/s in a steep turn."
                )

    def _way_to_the_start(self) -> Iterator[None]:
        self._centre_on_the_aircraft()
        yield from starts.climb_to_layers(self.poses, self._settings.altitude, self._orders)
        self._centre_on_the_aircraft()
        yield from starts.ferry(self.poses, self._layout[1], self._orders)

    def _centre_on_the_aircraft(self) -> None:
        """With the sides to their left and right, so that neither has further to turn."""
        x, y, z = relative.positions(self.telemetry).mean(axis=1).T
        latitude, longitude = np.degrees([np.arctan2(z, np.hypot(x, y)), np.arctan2(y, x)])
        level = np.full(1, self._settings.altitude)
        self.arenas[:] = arena.arenas_at(
            latitude,
            longitude,
            self.telemetry["heading"][:, 0] + 90,
            level,
            self.capabilities.planet,
        )
        self._locate()

    def _marks(self) -> Floats:
        game, poses, shots = self.contest, self.poses, self._shots
        enemy_bases = self.bases[:, ::-1].repeat(self._size, axis=1)
        ends = np.where(
            shots == contest.BASE,
            enemy_bases,
            np.take_along_axis(poses, (shots - contest.FIRST_PLANE).clip(0), 1),
        )
        missed, course = shots == contest.MISSED, np.radians(poses["course"])
        ends["x"] = np.where(missed, poses["x"] + rules.RANGE * np.cos(course), ends["x"])
        ends["y"] = np.where(missed, poses["y"] + rules.RANGE * np.sin(course), ends["y"])
        pieces = np.hstack([self.bases, poses, ends])
        values = [
            game.base_points / (rules.BASE_POINTS_EACH * self._size),
            game.hit_points / rules.PLANE_POINTS,
            np.minimum(shots, board.HIT),
        ]
        columns = [pieces["x"], pieces["y"], pieces["course"], np.hstack(values)]
        return np.stack(columns, axis=-1, dtype=np.float32)


def _board(planes: tuple[str, ...]) -> Board:
    rim = ARENA_RADIUS * np.exp(2j * np.pi * np.linspace(0, 1, 49))
    reach = 1.05 * ARENA_RADIUS
    marks = contest.marks(planes, base_size=4 * rules.BASE_RADIUS, plane_size=400)
    tracers = (
        Mark(shape="tracer", size=30, colour=mark.colour, owner=index)
        for index, mark in enumerate(marks)
        if mark.shape == "plane"
    )
    return Board(
        bounds=(-reach, -reach, reach, reach),
        lines=tuple(
            (one.real, one.imag, other.real, other.imag) for one, other in pairwise(rim.round())
        ),
        marks=(*marks, *tracers),
    )
