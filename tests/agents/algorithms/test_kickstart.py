import numpy as np
import pytest
import torch

from kspfly import InputError
from kspfly.session.interface import SessionInfo, Step
from kspfly.sim.provider import SimProvider
from kspfly.tasks.spec import Box, Discrete, TaskSpec
from kspfly_agents.algorithms.kickstart import KickstartLearner, KickstartSettings

NUMBER, CHOICE = Box(("a",), (-1.0,), (3.0,)), Discrete(("no", "yes"))


def taught(action_space, advise, progress=0.0):
    """What it does for the cues 0 and 1, after lessons in which agent b has ended."""
    spec = TaskSpec(("a", "b"), Box.within(["cue"], 1), action_space, 1.0, {"none": 1.0})
    settings = KickstartSettings(network={"hidden": [8]}, learning_rate=0.02, imitation=0.5)
    learner = KickstartLearner(
        settings, SessionInfo("", "t", {}, SimProvider.capabilities, 32, spec), seed=0
    )
    cues, alive = np.arange(32).repeat(2).reshape(32, 2, 1) % 2, np.tile([True, False], (32, 1))
    advice = np.where(alive[..., None], advise(cues), 0).reshape(32, 2, *action_space.shape)
    step = Step(0, cues, None, None, ~alive, ~alive, alive, None, None, None, {"advice": advice})
    for _ in range(100):
        learner.explore(step, progress)
        learner.learn(progress)
    return learner.actor.act(torch.tensor([[0.0], [1.0]])).ravel().tolist()


def test_it_copies_the_advice_for_the_living():
    assert taught(CHOICE, lambda cues: 1 - cues) == [1, 0]
    assert taught(NUMBER, lambda cues: 2.5 * cues) == pytest.approx([0, 2.5], abs=0.2)


def test_it_takes_the_likelier_of_two_plans_and_does_not_blend_them():
    plans = np.where(np.arange(32) < 22, 3.0, -1.0)[:, None, None]
    assert taught(NUMBER, lambda cues: plans) == pytest.approx([3, 3], abs=0.2)


def test_the_advice_is_ignored_once_its_share_of_the_run_is_over():
    assert taught(NUMBER, lambda cues: 3.0, progress=0.5) == pytest.approx([1, 1], abs=0.2)


def test_advice_of_another_kind_is_refused():
    spec = TaskSpec(("a",), Box.within(["cue"], 1), CHOICE, 1.0, {"none": 1.0})
    learner = KickstartLearner(
        KickstartSettings(), SessionInfo("", "t", {}, SimProvider.capabilities, 1, spec), 0
    )
    with pytest.raises(InputError, match="--agent ppo"):
        learner.explore(Step(*[None] * 10, {"advice": np.zeros((1, 1, 2))}), 0.0)
