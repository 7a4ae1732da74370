import json

import numpy as np
import pytest
from scipy import stats

from kspfly import connect
from kspfly.cli.display import figure
from kspfly.tasks.spec import Score
from kspfly_agents.evaluation.comparison import EvaluationSettings, compare
from kspfly_agents.evaluation.episodes import Flights
from kspfly_agents.evaluation.statistics import interquartile_mean, rate_difference, rate_of


def test_every_mean_has_its_interval_and_differences_are_paired():
    result = compare(connect(), "battlespace", {}, "aimed", EvaluationSettings(episodes=12, seed=3))
    told = json.loads(json.dumps(result.as_json(), allow_nan=False))
    own, other = (
        [row["return"] for row in told["rows"] if row["pilot"] == name]
        for name in ("aimed", "random")
    )
    assert [row["seed"] for row in told["rows"][:12]] == list(range(3, 15))
    expected = [
        (told, stats.ttest_1samp(own, 0), np.mean(own)),
        (told["baselines"]["random"], stats.ttest_1samp(other, 0), np.mean(other)),
        (told["differences"]["random"], stats.ttest_rel(own, other), np.mean(own) - np.mean(other)),
    ]
    for figures, test, mean in expected:
        given = [figures[key] for key in ("return", "return_low", "return_high")]
        assert given == pytest.approx([mean, *test.confidence_interval()])
        for name in ("seconds", "win_rate", "planes_lost"):
            assert figures[f"{name}_low"] <= figures[name] <= figures[f"{name}_high"]


def test_one_episode_has_no_interval_and_a_share_stays_a_share():
    scores = Score("kept", unit="share"), Score("crashes", "sum")
    assert Flights(0, scores, np.array([[0.5, 1]])).with_intervals() == {
        **{"episodes": 1, "kept": 0.5, "crashes": 1},
        **{"kept_low": None, "kept_high": None},
    }
    assert Flights(0, scores, np.array([[1, 0], [0.9, 0]])).with_intervals()["kept_high"] == 1


def test_a_rate_has_wilsons_interval():
    assert rate_of(np.arange(100) < 80) == pytest.approx((0.8, 0.7112, 0.8666), abs=1e-4)
    assert rate_of(np.zeros(10)) == pytest.approx((0, 0, 0.2775), abs=1e-4)
    assert np.isnan(rate_of(np.array([1, np.nan]))).all()


def test_the_interval_of_paired_rates_covers_the_truth():
    pairs = np.random.default_rng(0).choice([1, -1, 0], (1000, 20), p=[0.1, 0.02, 0.88])
    assert np.mean([low < 0.08 < high for _, low, high in map(rate_difference, pairs)]) > 0.94
    assert rate_difference(np.zeros(100)) == pytest.approx((0, -0.0272, 0.0272), abs=1e-4)


def test_the_interquartile_mean_ignores_outliers_and_its_interval_covers_the_truth():
    assert interquartile_mean(np.array([-1e6, 1, 2, 3, 4, 5, 6, 1e9]))[0] == 3.5
    _, low, high = interquartile_mean(np.random.default_rng(0).normal(size=(10, 200)))
    assert 0.88 < np.mean((low < 0) & (high > 0)) < 0.99
    assert np.isnan(interquartile_mean(np.ones(1))[1:]).all()


def test_a_score_that_an_episode_lacks_has_no_figure():
    flights = Flights(0, (Score("time_to_goal"),), np.array([[3.0], [np.nan]]))
    assert flights.with_intervals()["time_to_goal"] is None
    assert figure(flights.figures()["time_to_goal"], "s") == "-"
