from types import SimpleNamespace

import numpy as np
import pytest
import torch

from kspfly.tasks.cruise.paper import CruisePaper
from kspfly_agents.algorithms.dqn.network import QNetwork
from kspfly_agents.algorithms.dqn.relative import GAIN, RewardChanges
from kspfly_agents.algorithms.dqn.settings import DqnSettings, NetworkSettings
from kspfly_agents.algorithms.dqn.targets import action_gap, q_target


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
    changes, paid = RewardChanges(1, discount), []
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
