import numpy as np
import pytest

import kspfly
from kspfly.flight import relative
from kspfly.flight.telemetry import Telemetry
from kspfly.tasks import contest
from kspfly.tasks.dogfight import arena, pilots, rules
from kspfly_agents.evaluation.episodes import evaluate


def instinct_against(blue, games=64):
    with kspfly.open_session("dogfight", worlds=games, blue=blue) as session:
        return evaluate(session, "instinct", games, seed=0)


@pytest.mark.slow
def test_instinct_beats_random_and_a_safe_rush_and_keeps_off_the_ground():
    random, rusher = instinct_against("random"), instinct_against("rusher")
    assert random["win_rate"] >= 0.95
    assert rusher["win_rate"] > 0.5
    assert max(random["accidents"], rusher["accidents"]) < 0.02


def poses_of(*rows):
    """One world's, from (x, y, z, course)."""
    poses = np.zeros((1, len(rows)), arena.POSE)
    poses["x"], poses["y"], poses["z"], poses["course"] = np.transpose(rows)
    poses["speed"] = rules.SPEED
    return poses


ARENA = arena.arenas_at(*np.zeros((3, 1)), np.full(1, 3000.0))
BASES = poses_of((-1000, 0, 3000, 0), (1000, 0, 3000, 0))


def test_the_rules_and_the_instinct_pilot_are_frozen():
    """Results and trained policies depend on these."""
    frozen = rules.RANGE, rules.CONE, rules.PLANE_POINTS, rules.BASE_POINTS_EACH, rules.SPEED
    assert frozen == (1500, 8, 4, 45, 170)
    random = np.random.default_rng(0)
    poses = np.vstack(
        [
            poses_of(*random.uniform((-2e3, -2e3, 1600, -180), (2e3, 2e3, 3500, 180), (4, 4)))
            for _ in range(500)
        ]
    )
    scene = (
        ARENA.repeat(500),
        poses,
        BASES.repeat(500, axis=0),
        np.full((500, 4), 4),
        np.zeros((500, 4), rules.ORDER),
    )
    choices = np.zeros((500, 4, 1))
    pilots.fly(pilots.INSTINCT, 0, np.zeros(500, np.uint64), *scene, choices)
    assert np.bincount(choices.ravel().astype(int)).tolist() == [82, 19, 9, 13, 153, 168, 1011, 545]


def settled(poses, before=None):
    """Red's plane fires. Returns what it struck, and each plane's hit points."""
    orders, shots = np.zeros((1, 2), rules.ORDER), np.zeros((1, 2), np.int64)
    orders["fire"][0, 0] = 1
    points, nobody = np.full((1, 2), 4), np.zeros((1, 2), bool)
    game = points, np.full((1, 2), 45), np.full(1, contest.UNDECIDED)
    scene = ARENA, poses, poses.copy() if before is None else before, BASES, orders, nobody, ~nobody
    rules.settle(*scene, *game, shots, np.zeros((1, 2, rules.TERMS)))
    return shots[0, 0], points[0].tolist()


@pytest.mark.parametrize(
    ("blue", "struck"),
    [
        ((0, 3400, 3000), contest.FIRST_PLANE + 1),
        ((130, 3000, 3000), contest.FIRST_PLANE + 1),  # 7.4° off
        ((0, 3000, 3170), contest.MISSED),  # 9.6°
        ((0, 3510, 3000), contest.MISSED),
        ((0, 1000, 3000), contest.MISSED),
    ],
)
def test_a_gun_hits_within_its_range_and_cone(blue, struck):
    shot, points = settled(poses_of((0, 2000, 3000, 90), (*blue, 0)))
    assert (shot, points) == (struck, [4, 4 if struck == contest.MISSED else 3])


def test_the_nearer_of_a_base_and_a_plane_takes_the_shot():
    assert settled(poses_of((0, 0, 3000, 0), (1300, 0, 3000, 0)))[0] == contest.BASE
    assert settled(poses_of((0, 0, 3000, 0), (700, 0, 3000, 0)))[0] == contest.FIRST_PLANE + 1


def test_the_floor_and_a_collision_between_steps_eliminate():
    assert settled(poses_of((0, 2000, 1499, 90), (0, 0, 3000, 0)))[1] == [0, 4]
    before = poses_of((0, 1960, 3000, 90), (5, 2040, 3000, -90))
    assert settled(poses_of((0, 2045, 3000, 90), (5, 1955, 3000, -90)), before)[1] == [0, 0]


@pytest.mark.parametrize("latitude", [0, 89.9])
def test_all_stay_in_physics_range_and_the_eliminated_circle_clear(latitude):
    session = kspfly.open_session("dogfight", blue="seat", episode_seconds=240, continuous=False)
    step, furthest = session.reset(seed=1, options={"latitude": latitude}), 0
    while step.alive.any():
        step = session.step([[rules.DIVE, rules.STRAIGHT, rules.STRAIGHT, rules.FIRE]])
        now = Telemetry(step.details["telemetry"])
        places = relative.positions(now)[0]
        furthest = max(furthest, np.linalg.norm(places[:, None] - places, axis=-1).max())
    assert 8000 < furthest < 16_000
    assert step.details["hit_points"][0, 0] == 0 and not now["crashed"].any()
    assert now["altitude"][0, 0] == pytest.approx(5000, abs=30)
    assert step.details["scores"][0, -1] == 0.5


def test_gunner_is_instinct_with_the_trigger_held_down():
    with kspfly.open_session("dogfight") as session:
        applied = []
        for pilot in ("instinct", "gunner"):
            session.reset(seed=0)
            applied.append(session.step(pilot).details["action"][0].copy())
    np.testing.assert_array_equal(applied[0][:, :3], applied[1][:, :3])
    assert [each[:, 3].tolist() for each in applied] == [[-1, -1], [1, 1]]
