import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kspfly.session.interface import SessionInfo
from kspfly.sim.provider import SimProvider
from kspfly.tasks.cruise.paper import CruisePaper
from kspfly.tasks.spec import Box, Discrete, TaskSpec
from kspfly_agents.algorithms.dqn.learner import (
    GAIN,
    DqnLearner,
    RewardShaping,
    action_gap,
    q_target,
)
from kspfly_agents.algorithms.dqn.network import QNetwork
from kspfly_agents.algorithms.dqn.settings import DqnSettings, NetworkSettings
from kspfly_agents.algorithms.networks import pick
from kspfly_agents.algorithms.replay_learner import Batch


def learner_of(**settings):
    seen, actions = Box.within(["x", "y", "z"], 1.0), Discrete(("a", "b", "c", "d"))
    spec = TaskSpec(("one", "two"), seen, actions, 0.1, {"term": 1.0})
    return DqnLearner(
        DqnSettings(**settings), SessionInfo("id", "task", {}, SimProvider.capabilities, 1, spec), 0
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"huber": 0.5, "network": {"hidden": [8, 6]}},
        {"huber": 0.5, "gap": 0, "network": {"hidden": []}},
        {"double": False, "network": {"activation": "tanh", "squash_inputs": True}},
        {"double": False, "gap": 0, "network": {"dueling": False}},
    ],
)
def test_updates_are_those_of_a_plain_dqn_with_torchs_adamw(settings):
    learner, chosen = learner_of(weight_decay=0.1, **settings), DqnSettings(**settings)
    online, target = (copy.deepcopy(learner.parts()[name]) for name in ("online", "target"))
    optimiser = torch.optim.AdamW(online.parameters(), 0.01, weight_decay=0.1)
    for _ in range(3):
        seen_t, seen_n = torch.randn(2, 16, 2, 3)
        action, alive = torch.randint(4, (16, 2)), torch.randint(2, (16, 2)).float()
        reward, discount = torch.rand(2, 16, 2)
        learner.update(Batch(seen_t, action.float(), alive, reward, discount, seen_n), 0.01)

        chooser = online if chosen.double else target
        aim = q_target(reward, discount, target(seen_n), chooser(seen_n)).detach()
        aim -= chosen.gap * action_gap(target(seen_t), action)
        q_t = pick(online(seen_t), action)
        losses = (q_t - aim).square() / 2
        if chosen.huber:
            losses = torch.nn.functional.smooth_l1_loss(q_t, aim, reduction="none", beta=0.5)
        optimiser.zero_grad()
        (losses * alive).mean().backward()
        optimiser.step()
        learner.soft_update(target, online, chosen.target_rate)
    for name, expected in (("online", online), ("target", target)):
        torch.testing.assert_close(learner.parts()[name].state_dict(), expected.state_dict())
    assert learner.report()["loss"] == pytest.approx(losses[alive > 0].mean().item(), rel=1e-4)
    assert learner.report()["q_value"] == pytest.approx(q_t[alive > 0].mean().item(), abs=1e-5)


def test_a_rare_crash_counts_in_full():
    learner, zeros = learner_of(network={"hidden": []}, gap=0), torch.zeros(100, 2)
    seen, reward = torch.zeros(100, 2, 3), zeros + 0.1
    reward[0] = -30  # once in a hundred, which turns a gain into a loss
    for _ in range(100):
        learner.update(Batch(seen, zeros, zeros + 1, reward, zeros, seen), learning_rate=0.02)
    assert learner.report()["q_value"] == pytest.approx(reward.mean().item(), abs=0.03)


def test_double_q_values_the_online_choice_with_the_target_network():
    reward, discount = torch.tensor([1.0, 1.0]), torch.tensor([0.5, 0.0])
    q_n, online_n = torch.tensor([[10.0, 4.0]] * 2), torch.tensor([[0.0, 1.0]] * 2)
    assert q_target(reward, discount, q_n, online_n).tolist() == [3, 1]
    assert q_target(reward, discount, q_n, q_n).tolist() == [6, 1]


def test_the_gap_is_zero_for_the_best_action():
    q_t = torch.tensor([[1.0, 5.0, 3.0]] * 2)
    assert action_gap(q_t, torch.tensor([1, 2])).tolist() == [0, 2]


def test_dueling_adds_centred_advantages_to_the_value():
    network = QNetwork(1, 2, NetworkSettings(hidden=[]))
    network.head.weight.data = torch.tensor([[10.0], [1.0], [5.0]])
    network.head.bias.data.zero_()
    assert network(torch.ones(1)).tolist() == [8, 12]


def test_the_paper_recipe_is_the_published_network():
    recipe = CruisePaper.recipes["dqn"]
    settings = DqnSettings(**recipe["agent"])
    network = QNetwork(4, 9, settings.network)
    first, first_bias, second, second_bias = network.parameters()
    x = torch.tensor([0.5, -2.0, 1.0, 0.85])
    expected = second @ torch.tanh(first @ torch.tanh(x) + first_bias) + second_bias
    assert (first.shape, second.shape) == ((8, 4), (9, 8))
    torch.testing.assert_close(network(x), expected)
    assert (settings.double, settings.n_steps, settings.gap) == (False, 1, 0)
    assert recipe["training"]["steps"] == 1_800_000


def test_relative_values_are_the_true_ones_less_the_last_reward():
    rewards, discount = [0.3, 0.5, 0.9, 0.2], 0.9
    changes, paid = RewardShaping(1, discount), []
    for _ in range(2):  # the second episode owes nothing to the first
        for at, reward in enumerate(rewards):
            last = np.array([at == len(rewards) - 1])
            step = SimpleNamespace(
                reward_terms=np.full((1, 1, 1), reward),
                valid=np.ones(1, bool),
                ended=last,
                terminated=last[:, None],
            )
            paid.append(changes.terms(step).item() * (1 - discount))
    weights = discount ** np.arange(3)
    true_value = (1 - discount) * weights @ rewards[1:]
    assert weights @ paid[1:4] == pytest.approx(GAIN * (true_value - rewards[0]))
    assert paid[:4] == paid[4:]
