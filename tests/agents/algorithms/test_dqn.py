import torch

from kspfly.tasks.cruise.paper import CruisePaper
from kspfly_agents.algorithms.dqn.network import QNetwork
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
