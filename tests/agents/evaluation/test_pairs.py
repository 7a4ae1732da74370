import numpy as np
import pytest

from kspfly.tasks.spec import Score
from kspfly_agents.evaluation.episodes import Flights
from kspfly_agents.evaluation.pairs import clear_win


def wins(lead, trials=400):
    """How often, where flights differ by 3 at random and their starts by far more."""
    chance = np.random.default_rng(0)

    def fly(pilot, seed):
        flown = 100.0 * seed + chance.normal(lead * (pilot == "new"), 3)
        return Flights(seed, (Score("return"),), np.array([[flown]]))

    return np.mean([bool(clear_win(fly, "new", "old", "return", 0)) for _ in range(trials)])


@pytest.mark.parametrize(("lead", "least", "most"), [(-3, 0, 0.01), (0, 0, 0.08), (12, 0.95, 1)])
def test_noise_seldom_wins_and_a_real_lead_nearly_always(lead, least, most):
    assert least <= wins(lead) <= most


def test_they_fly_the_same_seeds_and_take_turns_to_go_first():
    order = []

    def fly(pilot, seed):
        order.append((pilot, seed))
        return Flights(seed, (Score("return"),), np.array([[float(pilot == "new")]]))

    assert clear_win(fly, "new", "old", "return", 7)
    assert order == [("new", 7), ("old", 7), ("old", 8), ("new", 8), ("new", 9), ("old", 9)]
    assert not clear_win(fly, "new", "old", "return", 7, lambda: len(order) > 8)
