import pytest

import kspfly
from kspfly_agents import load_policy
from kspfly_agents.evaluation.episodes import evaluate
from support import FIXTURES

MIXED = {"lead": "mallard", "wingman_1": "stearwing-a300", "wingman_2": "ravenspear-mk1"}


def figures_of(policy, episodes, **settings):
    settings = policy.task_settings | settings
    with kspfly.open_session("formation", worlds=episodes, **settings) as session:
        return evaluate(session, policy, episodes, seed=0)


def test_a_policy_of_format_1_flies_with_its_lanes_as_it_did_in_its_own_release():
    policy = load_policy(FIXTURES / "policy-format-1-formation.safetensors")
    figures = figures_of(policy, 1, wingmen=4, episode_seconds=90)
    then = {"return": 151.81, "slot_rms": 4.555, "closest": 71.86}
    assert {name: figures[name] for name in then} == pytest.approx(then, rel=0.03)


@pytest.mark.slow
def test_a_mixed_team_of_jets_that_it_never_saw_holds_its_slots():
    settings = {"wingmen": 3, "aircraft_by_role": MIXED, "episode_seconds": 180}
    figures = figures_of(load_policy("formation"), 8, **settings)
    assert figures["collisions"] == 0
    assert figures["slot_rms"] < 10


@pytest.mark.slow
def test_seven_wingmen_change_shape_without_lanes_and_keep_apart():
    shapes = ["wedge", "echelon", "line_abreast", "trail"]
    settings = {"wingmen": 7, "shape": shapes, "order_seconds": 80, "episode_seconds": 239}
    policy = load_policy("formation")
    figures = figures_of(policy, 8, start_distance=0, break_share=0, **settings)
    assert not policy.task_settings.get("lanes")
    assert figures["closest"] > 20
    assert figures["join_seconds"] < 60
