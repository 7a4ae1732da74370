"""MADDPG with linear networks, whose numbers can be checked on paper."""

from itertools import pairwise

import numpy as np
import pytest
import torch

from kspfly import InputError
from kspfly.policies.card import PolicyCard
from kspfly.session.interface import SessionInfo, Step
from kspfly.sim.provider import SimProvider
from kspfly.tasks.spec import Box, Discrete, Layout, TaskSpec
from kspfly_agents.algorithms.maddpg.learner import (
    IndependentDdpgLearner,
    MaddpgLearner,
    critic_losses,
    critic_target,
)
from kspfly_agents.algorithms.maddpg.networks import TeamActor, TeamCritic, attention_to
from kspfly_agents.algorithms.maddpg.settings import ActorSettings, MaddpgSettings
from kspfly_agents.algorithms.replay_learner import Batch
from kspfly_agents.policies.learned import LearnedPolicy

CONTINUOUS = Layout(observation=["o"], action=["a"], discrete=False)
DISCRETE = Layout(observation=["o"], action=["no", "yes"], discrete=True)


def column(*values):
    """One world: (1, agents, 1)."""
    return torch.tensor(values, dtype=torch.float32)[None, :, None]


def linear_critic(layout, own, teammate):
    critic = TeamCritic(layout, MaddpgSettings(critic_hidden=[], teammate_width=1), True, None, 1)
    for layer, weights in ((critic.layers[0], own), (critic.condense[0], teammate)):
        layer.weight.data = torch.tensor(weights)
        layer.bias.data.zero_()
    return critic


@pytest.fixture
def critic():
    """Q = o + 2 a + 3 (o' + 10 a'), where primes are the teammate's."""
    return linear_critic(CONTINUOUS, own=[[1.0, 2.0, 3.0]], teammate=[[1.0, 10.0]])


def target_of(critic, discount):
    batch = Batch(
        None, None, None, torch.tensor([[1.0, 2.0]]), torch.tensor([discount]), column(1, 2)
    )
    return (
        critic_target(critic, batch, *[column(0.5, 1)] * 2, torch.zeros(1, 2, 0)).ravel().tolist()
    )


def test_the_target_uses_the_whole_teams_next_observations_and_actions(critic):
    assert target_of(critic, [0.5, 0.5]) == [1 + 0.5 * (1 + 1 + 3 * 12), 2 + 0.5 * (2 + 2 + 3 * 6)]


def test_one_agents_ending_takes_only_its_own_future(critic):
    assert target_of(critic, [0.0, 0.5]) == [1, 2 + 0.5 * (2 + 2)]


def test_a_critic_sees_each_living_neighbour_in_its_own_place():
    settings = MaddpgSettings(teammate_width=1, neighbours=2)
    critic = TeamCritic(CONTINUOUS, settings, True, None, 1)
    critic.condense[0].weight.data, critic.condense[0].bias.data = torch.eye(2)[:1], torch.zeros(1)
    neighbours = torch.tensor([[[2, 1], [0, -1], [3, 0], [-1, -1]]])
    attention = attention_to(neighbours, torch.tensor([[1.0, 1, 1, 0]]))
    seen = critic.teammates(column(10, 11, 12, 13), column(0, 0, 0, 0), attention)
    assert seen.tolist() == [[[12, 11], [10, 0], [0, 10], [0, 0]]]


def test_an_actor_gets_the_gradient_of_its_own_critic_alone(critic):
    learner = learner_of(
        Box(("a",), (-1.0,), (1.0,)),
        network={"hidden": []},
        critic_hidden=[],
        teammate_width=1,
        saturation=0,
        actor_interval=1,
    )
    parts, ones = learner.parts(), torch.ones(1, 2)
    parts["critic"].load_state_dict(critic.state_dict())
    for weights in parts["actor"].parameters():
        weights.data.zero_()
    learner.update(Batch(column(1, 2), column(0.5, 1), ones, ones, ones, column(1, 2)), 0.0)
    assert parts["actor"].layers[0].bias.grad.item() == -2  # with the teammate's too, it is -32


def test_a_discrete_actor_follows_the_exact_expectation():
    critic = linear_critic(DISCRETE, own=[[1.0, 0.0], [5.0, 0.0]], teammate=[[0.0, 0.0, 0.0]])
    logits = torch.zeros(1, 1, 2, requires_grad=True)
    value = critic(column(1), logits.softmax(-1), column(0))
    value.sum().backward()
    assert value.item() == (1 + 5) / 2
    assert logits.grad.ravel().tolist() == [0.5 * (1 - 3), 0.5 * (5 - 3)]


def test_quantiles_rest_where_they_divide_the_targets():
    quantiles = torch.tensor([[12.5, 37.5, 62.5, 87.5]], requires_grad=True)
    critic_losses(quantiles, torch.arange(0.25, 100, 0.5)[None], huber=0.01).sum().backward()
    assert quantiles.grad.abs().max() < 1e-8
    critic_losses(quantiles + 5, torch.arange(0.25, 100, 0.5)[None], huber=0.01).sum().backward()
    assert (quantiles.grad > 1e-4).all()


def test_separate_weights_are_decentralised_and_survive_a_file(tmp_path):
    network = {"hidden": [4], "shared": False}
    actor = TeamActor(CONTINUOUS, ActorSettings(**network), ["a", "b"])
    about = {"task": "t", "task_settings": {}, "steps": 0, "command": "", "kspfly_version": "0"}
    card = PolicyCard(
        agent="maddpg", layout=CONTINUOUS, network=network, agents=["a", "b"], **about
    )
    LearnedPolicy("p", card, actor).save(tmp_path / "p")
    policy = LearnedPolicy.load(tmp_path / "p", "p")

    both = policy({"b": [1.0], "a": [1.0]})
    assert both["a"] != both["b"]
    assert policy({"b": [1.0]})["b"] == policy({"a": [-7.0], "b": [1.0]})["b"] == both["b"]
    with pytest.raises(InputError, match="weights for each of a, b"):
        policy([1.0])


def play(learner_type, action_space, shared):
    """Each of two agents is paid for copying its own cue. Returns the learner, trained."""
    spec = TaskSpec(("a", "b"), Box.within(["cue"], 1), action_space, 1.0, {"copy": 1.0})
    settings = MaddpgSettings(
        network={"hidden": [16], "shared": shared},
        critic_hidden=[32],
        discount=0,
        n_steps=1,
        warmup_steps=64,
        steps_per_update=32,
        learning_rate=0.01,
    )
    learner = learner_type(
        settings, SessionInfo("", "copy", {}, SimProvider.capabilities, 64, spec), seed=0
    )
    random, yes = np.random.default_rng(0), np.ones((64, 2), bool)
    for turn in range(200):
        cues = random.integers(2, size=(64, 2, 1)).astype(np.float32)
        before = Step(0, cues, None, None, ~yes, ~yes, yes, None, yes[:, 0], None, {})
        actions = learner.explore(before, turn / 200)
        paid = -np.abs(actions.reshape(cues.shape) - cues)
        after = Step(0, cues, None, paid, yes, ~yes, ~yes, None, yes[:, 0], None, {})
        learner.remember(before, actions, after)
        learner.learn(turn / 200)
    return learner


@pytest.mark.parametrize(
    ("learner_type", "action_space", "shared"),
    [
        (MaddpgLearner, Box(("a",), (-1.0,), (2.0,)), True),
        (MaddpgLearner, Discrete(("no", "yes")), False),
        (IndependentDdpgLearner, Box(("a",), (-1.0,), (2.0,)), False),
    ],
)
def test_every_variant_learns(learner_type, action_space, shared):
    actor = play(learner_type, action_space, shared).actor
    actions = actor.act(torch.tensor([[[0.0], [1.0]], [[1.0], [0.0]]]))
    assert actions.ravel().tolist() == pytest.approx([0, 1, 1, 0], abs=0.25)


def learner_of(action_space, **settings):
    """For two agents in one world, who have one input and one reward."""
    spec = TaskSpec(("a", "b"), Box.within(["o"], 1), action_space, 1.0, {"paid": 1.0})
    session = SessionInfo("", "t", {}, SimProvider.capabilities, 1, spec)
    return MaddpgLearner(MaddpgSettings(**settings), session, seed=0)


def test_a_target_is_the_mean_over_a_teammates_choices_and_not_the_value_of_their_mean():
    learner = learner_of(
        Discrete(("no", "yes")), network={"hidden": []}, critic_hidden=[], teammate_width=1
    )
    parts = learner.parts()
    for name in ("critic", "target_actor"):
        for weights in parts[name].parameters():
            weights.data.zero_()
    # Worth 1 if the teammate says yes, which it does half of the time. A half of each is worth 0.
    worth = linear_critic(DISCRETE, own=[[0.0, 1.0]] * 2, teammate=[[0.0, -1.0, 1.0]])
    parts["target_critic"].load_state_dict(worth.state_dict())
    seen, zeros = torch.zeros(2000, 2, 1), torch.zeros(2000, 2)
    learner.update(Batch(seen, zeros, zeros + 1, zeros, zeros + 1, seen), learning_rate=0.0)
    errors = parts["critic"].layers[0].bias.grad.sum()  # the mean of value less target
    assert -errors.item() == pytest.approx(0.5, abs=0.03)


def test_team_spirit_shares_only_with_agents_that_have_not_ended():
    learner = learner_of(Discrete(("no", "yes")), team_spirit=0.5, n_steps=2, discount=0.5)
    seen, valid = np.zeros((1, 2, 1)), np.ones(1, bool)

    def step(paid, alive):
        paid, alive = np.reshape(paid, (1, 2, 1)), np.array([alive])
        return Step(0, seen, None, paid, ~alive, alive & False, alive, None, valid, None, {})

    # Agent b ends in the first step, and is paid in the second for a bullet that flew on.
    steps = step([0, 0], [True, True]), step([8, -4], [True, False]), step([6, 9], [True, False])
    for before, after in pairwise(steps):
        learner.remember(before, np.zeros((1, 2)), after)
    (terms,) = learner.parts()["replay"].records["terms"]
    assert terms.ravel().tolist() == [(8 + 2) / 2 + 0.5 * 6, (-4 + 2) / 2]


def test_a_rare_crash_counts_in_full():
    learner = learner_of(Box(("a",), (-1.0,), (1.0,)), critic_hidden=[], actor_interval=1000)
    seen, zeros = torch.zeros(100, 2, 1), torch.zeros(100, 2)
    reward = zeros + 0.1
    reward[0] = -30  # once in a hundred, which turns a gain into a loss
    for _ in range(60):
        learner.update(Batch(seen, seen, zeros + 1, reward, zeros, seen), learning_rate=0.01)
    assert learner.report()["q_value"] == pytest.approx(reward.mean().item(), abs=0.03)
