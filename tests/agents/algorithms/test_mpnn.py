from pathlib import Path

import numpy as np
import pytest
import torch

import kspfly
from kspfly_agents.algorithms.mpnn.graph import graph_of
from kspfly_agents.algorithms.mpnn.learner import MpnnLearner
from kspfly_agents.algorithms.mpnn.network import RoutingNetwork, segment_sum, ways_of
from kspfly_agents.algorithms.mpnn.settings import MpnnSettings, NetworkSettings
from kspfly_agents.training.plan import plan_new_run

FIXTURES = Path(__file__).parents[2] / "fixtures"
NETWORK = NetworkSettings(width=8, rounds=1, repeats=2, intents=True, deadlines=True, passes=4)
ABOUT = {"view": "graph", "shield": True, "advice": True}


def test_drones_decide_in_turn_and_alike_in_any_batch():
    torch.manual_seed(0)
    network = RoutingNetwork(NETWORK)
    network.decided.weight.data *= 30
    with kspfly.open_session("routing", worlds=6, drones=8, **ABOUT) as session:
        step = session.reset(seed=0)
    rows = step.observation[:, 0]
    actions, at_once = (
        network.choose(rows),
        RoutingNetwork(NETWORK.model_copy(update={"passes": 1})),
    )
    at_once.load_state_dict(network.state_dict(), strict=False)
    assert np.take_along_axis(step.details["action_mask"], actions[..., None], -1).all()
    assert (actions != at_once.choose(rows)).any()
    assert actions.tolist() == [network.choose(row[None])[0].tolist() for row in rows]


def test_a_drone_that_would_wait_still_has_a_way():
    with kspfly.open_session("routing", **ABOUT) as session:
        graph = RoutingNetwork(NETWORK).read(session.reset(seed=0).observation[:, 0])
    owner, _, onward = graph.option_links
    ways = ways_of(graph, torch.where(onward < 0, 1.0, 1e-9))
    assert segment_sum(ways * (onward >= 0), owner, 4).tolist() == pytest.approx([1] * 4)


def test_deadlines_show_that_two_drones_together_shut_a_third_out():
    """Both neighbours of the square's corner 2 are goals, which their drones reach in 2 steps."""
    square = [[0, 0], [20, 0], [20, 20], [0, 20], [30, 0], [-10, 20]]
    about = {"map": {"nodes": square, "edges": [[0, 1], [1, 2], [2, 3], [3, 0], [4, 1], [5, 3]]}}
    with kspfly.open_session("routing", drones=3, **about, **ABOUT) as session:
        rows = session.reset(options={"starts": [0, 4, 5], "goals": [2, 1, 3]}).observation[:, 0]
    graph = graph_of(rows, deadlines=True)
    owner, _, onward = graph.option_links.T
    too_late = graph.options[:, -1] > 0
    assert too_late[(owner == 0) & (onward >= 0)].tolist() == [True, True]
    assert not too_late[owner > 0].any()


def test_training_can_start_from_a_policy_that_lacks_newer_network_settings():
    stored = str(FIXTURES / "run-format-1-mpnn")
    run = plan_new_run(kspfly.connect(None).describe(), "routing", {}, policy=stored)
    assert run.agent["network"] == NetworkSettings(width=2, rounds=1).model_dump()


def test_a_costly_mistake_is_kept_more_often():
    """Unless drone 0 waits on its node, it blocks the fork that drone 1 must pass."""
    fork = {"nodes": [[-3, 0], [5, 0], [45, 0], [5, 40]], "edges": [[0, 1], [1, 2], [1, 3]]}
    with kspfly.open_session("routing", map=fork, drones=2, **ABOUT) as session:

        def kept(action):
            learner = MpnnLearner(MpnnSettings(network=NETWORK), session.info, 0)
            before = session.reset(options={"starts": [0, 2], "goals": [1, 3]})
            learner.remember(before, actions := np.array([[action, 1]]), session.step(actions))
            return len(learner.parts()["replay"])

        assert (kept(0), kept(1)) == (1, 11)
