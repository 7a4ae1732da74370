import pytest

import kspfly
from kspfly_agents import load_policy
from kspfly_agents.evaluation.episodes import evaluate
from support import FIXTURES


def figures_of(name, task, episodes, **settings):
    policy = load_policy(name)
    with kspfly.open_session(task, worlds=episodes, **policy.task_settings | settings) as session:
        return evaluate(session, policy, episodes, seed=0)


@pytest.mark.parametrize(("name", "least"), [("battlespace", 0.87), ("battlespace-team", 0.9)])
def test_the_pretrained_teams_beat_instinct(name, least):
    assert figures_of(name, "battlespace", 2000)["win_rate"] > least


@pytest.mark.parametrize("blue", ["instinct", "aimed"])
def test_the_self_play_team_wins_more_than_it_loses(blue):
    figures = figures_of("battlespace-self-play", "battlespace", 1000, blue=blue)
    assert figures["win_rate_low"] > figures["loss_rate_high"]


@pytest.mark.slow
def test_the_pretrained_dogfighters_beat_ace_more_often_than_they_lose():
    figures = figures_of("dogfight", "dogfight", 64)
    assert figures["win_rate_low"] > figures["loss_rate_high"]


@pytest.mark.slow
def test_dogfighters_of_format_1_still_beat_instinct():
    stored = FIXTURES / "policy-format-1-dogfight.safetensors"
    figures = figures_of(stored, "dogfight", 64, blue="instinct")
    assert figures["win_rate"] > 0.85 and figures["accidents"] < 0.04


@pytest.mark.parametrize("name", ["mpnn", "wqmix"])
@pytest.mark.parametrize(("route_map", "drones"), [("grid_3x3", 2), ("grid_7x6", 5)])
@pytest.mark.slow
def test_one_routing_policy_serves_any_map_and_team_through_pettingzoo(name, route_map, drones):
    policy = load_policy(name)
    env = kspfly.parallel_env("routing", map=route_map, drones=drones, **policy.task_settings)
    observations, _ = env.reset(seed=1)
    while env.agents:
        observations, *_, infos = env.step(
            policy({agent: observations[agent] for agent in env.agents})
        )
    assert next(iter(infos.values()))["scores"]["goal_rate"] == 1
