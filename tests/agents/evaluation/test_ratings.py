import numpy as np
import pytest

from kspfly_agents.evaluation.ratings import elo
from kspfly_agents.evaluation.statistics import wilson_interval


def test_elo_and_intervals():
    strong, weak = elo(np.array([[0, 9999.5], [999.5, 0]]))
    assert strong - weak == pytest.approx(400)
    assert wilson_interval(0.8, 100) == pytest.approx((0.7112, 0.8666), abs=1e-4)
