import numpy as np
import pytest

import kspfly
from kspfly import InputError
from kspfly.tasks.battlespace import rules
from kspfly.tasks.battlespace.rules import FIRE, LEFT, STRAIGHT
from kspfly_agents.evaluation.episodes import evaluate


def staged(planes, bases=((100, 700), (1100, 700)), **settings):
    """A game with both sides in seats, and the planes at (x, y, heading)."""
    session = kspfly.open_session(
        "battlespace", team_size=len(planes) // 2, blue="seat", **settings
    )
    session.reset(seed=0)
    task = session._task
    task.planes[0], task.bases[0] = (
        [(*plane, 0, 0) for plane in planes],
        [(*base, 0, 0, 0) for base in bases],
    )
    return session, task


def totals(session, actions, steps):
    """Each plane's sum of each reward term, and the last step."""
    terms = 0
    for _ in range(steps):
        step = session.step([actions])
        terms = terms + step.reward_terms[0]
        if step.ended[0]:
            break
    return dict(zip(session.info.spec.reward_weights, terms.T.tolist(), strict=True)), step


@pytest.mark.parametrize(
    ("pilot", "published"),
    [("instinct", (45, 46, 9)), ("aimed", (53, 28, 20)), ("random", (0, 99, 1))],
)
@pytest.mark.slow
def test_scripted_pilots_do_as_on_an_independent_rebuild(pilot, published):
    with kspfly.open_session("battlespace", worlds=3000) as session:
        figures = evaluate(session, pilot, 3000, seed=0)
    rates = [100 * figures[f"{result}_rate"] for result in ("win", "loss", "tie")]
    assert rates == pytest.approx(published, abs=4)
    assert sum(rates) == pytest.approx(100)


def test_the_continuous_instinct_is_even_too():
    with kspfly.open_session("battlespace", worlds=2000, continuous=True) as session:
        figures = evaluate(session, "instinct", 2000, seed=0)
    assert figures["win_rate"] == pytest.approx(figures["loss_rate"], abs=0.06)
    assert figures["tie_rate"] < 0.3


def test_the_published_observation():
    _, task = staged([(300, 400, 0), (600, 700, 180)], bases=((100, 400), (300, 100)))
    base, enemy = 2 * 300 / 1442.22 - 1, 2 * 424.26 / 1442.22 - 1
    assert task.observe()[0, 0] == pytest.approx([base, -90 / 360, 1, enemy, 45 / 360], abs=1e-4)


def test_turning_comes_before_moving_and_walls_only_stop():
    session, task = staged([(300, 400, 0), (30, 400, 180)])
    session.step([[LEFT, STRAIGHT]])
    assert task.planes[0, 0].tolist()[:3] == (321, 392, 20)
    assert task.planes[0, 1].tolist()[:2] == (24, 400)


def test_four_hits_down_a_plane_and_the_last_of_a_side_waits_for_the_result():
    session, _ = staged([(300, 400, 0), (480, 400, 0)])
    terms, step = totals(session, [FIRE, STRAIGHT], 13)
    assert (terms["plane_hit"], terms["hit_taken"], terms["death"]) == ([4, 0], [0, 4], [0, 1])
    assert (step.observation[0, 1] == -1).all() and (step.observation[0, 0, 2:] == -1).all()
    assert step.alive.all()
    _, step = totals(session, [STRAIGHT, FIRE], 200)
    assert (step.sequence - 1, step.truncated.all()) == (rules.step_limit(1), True)


def test_a_shot_on_course_is_known_when_it_is_fired():
    session, _ = staged([(700, 700, 0), (900, 100, 180)])
    terms, _ = totals(session, [FIRE, FIRE], 1)
    assert (terms["base_shot"], terms["plane_shot"], terms["base_hit"]) == ([1, 0], [0, 0], [0, 0])

    # Blue crosses ahead, and will be at (480, 400) with the bullet.
    for heading, on_course in ((90, 1), (-90, 0)):
        session, _ = staged([(278, 400, 0), (480, 400 + 5 * 22.5, heading)])
        session.step([[STRAIGHT, STRAIGHT]])
        assert totals(session, [FIRE, STRAIGHT], 1)[0]["plane_shot"] == [on_course, 0]
        assert totals(session, [STRAIGHT, STRAIGHT], 8)[0]["plane_hit"] == [on_course, 0]


def test_blue_wins_if_both_bases_fall_together():
    session, task = staged([(700, 100, 0), (500, 700, 180)], bases=((400, 700), (800, 100)))
    task.contest.base_points[:] = 1
    terms, step = totals(session, [FIRE, FIRE], 20)
    assert step.terminated.all()
    assert (terms["win"], terms["loss"]) == ([0, 1], [1, 0])


@pytest.mark.parametrize("team_size", [1, 3])
def test_the_team_observation_is_the_same_for_either_side_turned_round(team_size):
    red = np.random.default_rng(0).uniform((50, 50, -90), (500, 750, 90), (team_size, 3))
    blue = np.array([1200, 800, 180]) + red * (-1, -1, 1)
    planes = [tuple(row) for row in (*red, *blue)]
    _, task = staged(planes, bases=((100, 200), (1100, 600)), observation="team")
    own, other = np.split(task.observe()[0], 2)
    assert own == pytest.approx(other, abs=1e-5)


def test_a_game_depends_on_its_seed_and_not_on_its_batch():
    def played(worlds, seed):
        session = kspfly.open_session("battlespace", worlds=worlds, continuous=True)
        session.reset(seed=seed)
        return [session.step("instinct").observation[-1] for _ in range(15)]

    assert np.array_equal(played(5, 0), played(1, 4))


def test_someone_must_play():
    with pytest.raises(InputError, match="both sides are scripted"):
        kspfly.open_session("battlespace", red="aimed")
