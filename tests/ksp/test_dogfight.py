"""Dogfights through the live backend, on the emulator."""

import numpy as np
import pytest

from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.tasks.airborne import staging_of
from kspfly_agents import load_policy
from kspfly_agents.evaluation.episodes import fly

PLANES = ("red_0", "red_1", "blue_0", "blue_1")
FOUR = {"aircraft_count": 4, "names": PLANES, "spacing": 150, "altitude": 3000, "mach": 0.5}


@pytest.mark.slow
def test_the_pretrained_policy_plays_a_whole_game(rig):
    game, policy = rig("0.7.0", **FOUR), load_policy("dogfight")
    game.tools.save_start(staging_of("dogfight", {}), None)
    with LocalBridge(game.provider).open(
        SessionRequest("dogfight", policy.task_settings)
    ) as session:
        steps = list(fly(session, policy, seed=0))
    assert all(step.valid[0] for step in steps[1:])
    assert steps[-1].terminated.any()
    assert sum(step.reward_terms[0, :, :2].sum() for step in steps) >= 4  # red's hits
    assert not any(vessel.destroyed for vessel in game.state().vessels)


@pytest.mark.slow
def test_losing_the_active_vessel_truncates_the_game(rig):
    game = rig("0.5.4", **FOUR)
    with LocalBridge(game.provider).open(SessionRequest("dogfight", {})) as session:
        session.reset(seed=0, options={"engage": True})
        game.faults.destroy("red_0")
        step = session.step(np.zeros((1, 2, 4)))
    assert step.ended[0] and step.truncated[0, 1]
    assert step.details["scores"][0, 2] == 1  # a tie
