import pytest

import kspfly
from kspfly.session.interface import SessionRequest
from kspfly_agents import load_policy
from kspfly_agents.evaluation.episodes import evaluate
from kspfly_agents.evaluation.opponents import OpposedBridge

BRIDGE = kspfly.connect()


def test_a_learned_opponent_flies_blue(anywhere):
    policy = load_policy("battlespace")
    bridge = OpposedBridge(kspfly.connect(anywhere), load_policy("battlespace"))
    with bridge.open(SessionRequest("battlespace", {}, 500)) as session:
        figures = evaluate(session, policy, 500, seed=0)
    assert figures["win_rate"] == pytest.approx(figures["loss_rate"], abs=0.15)


def test_a_learned_opponent_does_not_displace_a_scripted_red():
    with pytest.raises(kspfly.InputError, match="red cannot be 'aimed'"):
        OpposedBridge(BRIDGE, load_policy("battlespace")).open(
            SessionRequest("battlespace", {"red": "aimed"})
        )
