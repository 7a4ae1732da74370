import numpy as np
import pytest

from kspfly_agents.evaluation.ratings import elo


def test_odds_of_ten_to_one_are_400_points():
    strong, weak = elo(np.array([[0, 9999.5], [999.5, 0]]))
    assert strong - weak == pytest.approx(400)
