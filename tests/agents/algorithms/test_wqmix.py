from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kspfly.session.interface import SessionInfo, Step
from kspfly.sim.provider import SimProvider
from kspfly.tasks.spec import Box, Discrete, TaskSpec
from kspfly_agents.algorithms.wqmix.learner import (
    WqmixLearner,
    central_weights,
    lambda_returns,
    optimistic_weights,
)
from kspfly_agents.algorithms.wqmix.networks import Mixer, Teams
from kspfly_agents.algorithms.wqmix.sequences import PrioritisedReplayBuffer, SequenceBuilder
from kspfly_agents.algorithms.wqmix.settings import WqmixSettings

SPEC = TaskSpec(("a", "b"), Box.within(["who"], 99), Discrete(("A", "B", "C")), 1.0, {"pay": 1.0})
PAYOFF = np.array([[8, -12, -12], [-12, 0, 0], [-12, 0, 0]])  # of Son et al., 2019


@pytest.mark.parametrize(("weighting", "earned"), [("optimistic", 8), ("central", 8), ("none", 0)])
@pytest.mark.slow
def test_weighting_solves_the_matrix_game_on_which_qmix_fails(weighting, earned):
    pace = {
        "sequence_steps": 1,
        "burn_in": 0,
        "warmup_steps": 64,
        "batch_size": 128,
        "steps_per_update": 64,
    }
    uniform = {"exploration": 1, "final_exploration": 1, "priority_exponent": 0}
    settings = WqmixSettings(
        weighting=weighting, alpha=0.02, learning_rate=0.01, target_rate=0.2, **pace, **uniform
    )
    learner = WqmixLearner(
        settings, SessionInfo("", "matrix", {}, SimProvider.capabilities, 64, SPEC), seed=0
    )
    yes, seen = np.ones((64, 2), bool), np.tile(np.float32([[-1], [1]]), (64, 1, 1))
    before = Step(0, seen, None, None, ~yes, ~yes, yes, None, yes[:, 0], None, {})
    for turn in range(250):
        actions = learner.explore(before, turn / 250)
        paid = PAYOFF[tuple(actions.T)][:, None, None].repeat(2, axis=1) / 2
        learner.remember(
            before,
            actions,
            Step(0, seen, None, paid, yes, ~yes, ~yes, None, yes[:, 0], None, {}),
        )
        learner.learn(turn / 250)
    assert PAYOFF[tuple(learner.actor.act(torch.tensor(seen[0]), torch.zeros(2, 32)))] == earned


def test_the_mixer_never_falls_as_a_members_value_rises():
    torch.manual_seed(0)
    values = (5 * torch.randn(50, 3)).requires_grad_()
    Mixer(4, 8)(
        values, 3 * torch.randn(50, 3, 4), Teams(torch.ones(1, 3), torch.ones(50, 3))
    ).sum().backward()
    assert values.grad.min() >= 0 < values.grad.max()


def test_an_agent_that_has_ended_counts_for_nothing():
    mixer, inputs, values = Mixer(3, 4), torch.randn(1, 3, 3), torch.randn(1, 3)
    with_it = mixer(values, inputs, Teams(torch.ones(1, 3), torch.tensor([[1.0, 1.0, 0.0]])))
    without = mixer(values[:, :2], inputs[:, :2], Teams(torch.ones(1, 2), torch.ones(1, 2)))
    torch.testing.assert_close(with_it, without)


def test_the_weights():
    mixed, target = torch.tensor([1.0, 3, 3]), torch.tensor([2.0, 2, 2])
    assert optimistic_weights(mixed, target, 0.5).tolist() == [1, 0.5, 0.5]
    assert central_weights(torch.tensor([False, False, True]), mixed, target, 0.5).tolist() == [
        1,
        0.5,
        1,
    ]


def test_lambda_returns_stop_at_the_last_step_flown():
    reward, value_next, flown = torch.tensor([[1.0, 2, 99], [10, 20, 99], [1, 1, 0]])[..., None]
    returns = lambda_returns(reward, torch.full((3, 1), 0.5), value_next, flown, 0.5)
    assert returns[:2, 0].tolist() == [1 + 0.5 * (10 + 12) / 2, 2 + 0.5 * 20]


@pytest.mark.parametrize(("ending", "alive_at_last"), [("terminated", 0), ("truncated", 1)])
def test_sequences_keep_the_last_step_and_the_memory_before_their_burn_in(ending, alive_at_last):
    def step(clock):
        last = np.full((1, 2), clock == 5)
        clocks = np.full((1, 2, 1), clock)
        flags = {
            "terminated": last & (ending == "terminated"),
            "ended": last[:, 0],
            "valid": np.ones(1, bool),
        }
        return SimpleNamespace(observation=clocks, reward_terms=clocks / 2, alive=~last, **flags)

    cutter = SequenceBuilder(SPEC, worlds=1, burn_in=1, steps=3, memory=1)
    cuts = [
        cutter.add(step(now - 1), np.ones((1, 2)), step(now), np.full((1, 2, 1), now))
        for now in range(1, 6)
    ]
    first, second = np.concatenate(cuts)
    assert (first["terms"][1:, 0].tolist(), second["terms"][1:3, 0].tolist()) == ([1, 2, 3], [4, 5])
    assert (first["flown"].tolist(), second["flown"].tolist()) == ([0, 1, 1, 1], [1, 1, 1, 0])
    assert second["memory"][0, 0] == second["observation"][0, 0, 0] == 2
    assert second["alive"][3, 0] == alive_at_last


def test_priorities_bias_the_draw_and_the_weights_undo_it():
    replay = PrioritisedReplayBuffer(record := np.dtype([("priority", "f4")]), 2)
    replay.add(np.zeros(2, record))
    replay.update_priorities(np.arange(2), np.array([[1.0, -4], [1, 4]]), np.ones((2, 2)))
    indices, weights = replay.sample_indices(4000, 1.0, 1.0, np.random.default_rng(0))
    assert indices.mean() == pytest.approx(0.8, abs=0.02)
    assert np.average(indices, weights=weights) == pytest.approx(0.5, abs=0.03)
