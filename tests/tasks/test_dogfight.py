import numpy as np
import pytest

import kspfly
from kspfly.flight import relative
from kspfly.flight.capabilities import KERBIN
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


@pytest.mark.slow
def test_ace_beats_instinct():
    assert instinct_against("ace")["loss_rate"] > 0.85


def poses_of(*rows):
    """One world's, from (x, y, z, course)."""
    poses = np.zeros((1, len(rows)), arena.POSE)
    poses["x"], poses["y"], poses["z"], poses["course"] = np.transpose(rows)
    poses["speed"] = rules.SPEED
    return poses


ARENA = arena.arenas_at(*np.zeros((3, 1)), np.full(1, 3000.0), KERBIN)
BASES = poses_of((-1000, 0, 3000, 0), (1000, 0, 3000, 0))


def test_the_rules_are_frozen():
    """Results and trained policies depend on these."""
    frozen = rules.RANGE, rules.CONE, rules.PLANE_POINTS, rules.BASE_POINTS_EACH, rules.SPEED
    assert frozen == (1500, 8, 4, 45, 170)


def random_scenes(count):
    random, poses = np.random.default_rng(0), np.zeros((count, 4), arena.POSE)
    spans = {"x": 1500, "y": 1500, "z": 300, "course": 180, "bank": 72, "speed": 30, "climb": 30}
    for name, span in spans.items():
        poses[name] = random.uniform(-span, span, poses.shape)
    poses["z"] += random.uniform(1800, 3500, (count, 1))
    poses["speed"] += rules.SPEED
    points, orders = random.integers(5, size=poses.shape), np.zeros(poses.shape, rules.ORDER)
    return ARENA.repeat(count), poses, BASES.repeat(count, axis=0), points, orders


@pytest.mark.parametrize(
    ("pilot", "sums", "choices"),
    [
        ("ace", [-2.775, 192.804, -7901.0, 8000.0], [0, 105, 14, 30, 2131, 2087, 1981, 1652]),
        ("instinct", [50.299, 1088.88, 0.0, -7672.0], [680, 157, 79, 73, 764, 789, 3335, 2123]),
        ("aimed", [34.183, 1088.88, 0.0, -7672.0], [702, 157, 70, 61, 755, 784, 3339, 2132]),
        ("rusher", [10.607, 3258.513, 0.0, -7838.0], [387, 81, 17, 21, 477, 485, 4925, 1607]),
    ],
)
def test_the_pilots_are_frozen(pilot, sums, choices):
    """Results depend on them. A better pilot needs a new name."""
    scenes, styles = (
        random_scenes(2000),
        np.array([tuple(pilots.STYLES[pilot])] * 2000, pilots.STYLE),
    )
    numbers, chosen = np.zeros((2000, 4, 4)), np.zeros((2000, 4, 1))
    for actions in (numbers, chosen):
        pilots.fly(styles, 0, *scenes, actions)
    assert numbers.sum(axis=(0, 1)) == pytest.approx(sums, abs=0.002)
    assert np.bincount(chosen.ravel().astype(int)).tolist() == choices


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


def test_the_advice_is_to_fly_straight_until_an_enemy_is_near_and_then_what_ace_does():
    with kspfly.open_session("dogfight", advice=True) as session:
        assert session.reset(seed=0).details["advice"].tolist() == [[[0, 0, 0, 1]] * 2]
        for _ in range(28):
            advice = session.step("ace").details["advice"]
        np.testing.assert_array_equal(advice, session.step("ace").details["action"])


@pytest.mark.parametrize(("played_out", "decided"), [(0, 0), (1, 1)])
def test_a_game_that_is_not_played_out_is_truncated_once_a_side_has_no_planes(played_out, decided):
    with kspfly.open_session("dogfight", blue="rusher", played_out=played_out) as session:
        step = session.reset(seed=0)
        while step.alive.any():
            step = session.step("ace")
    assert step.details["hit_points"][0, 2:].tolist() == [0, 0]
    assert (step.details["scores"][0, 0], step.truncated.any()) == (decided, not decided)
