"""An evaluation's log agrees with its figures, and keeps the steps that are worth a look."""

import numpy as np
import pandas as pd
import pytest

from kspfly import InputError, connect
from kspfly.policies.base import UserPolicy
from kspfly.session.interface import SessionRequest
from kspfly.telemetry import episodes, log, replays
from kspfly.telemetry.episodes import summaries_of, worst_first
from kspfly.telemetry.log import FlightLog
from kspfly_agents.evaluation import comparison
from kspfly_agents.evaluation.comparison import EvaluationSettings, compare
from kspfly_agents.evaluation.opponents import OpposedBridge
from recorded import Parade, bridge, fly
from support import FIXTURES


def gambler(name="gambler"):
    """No second flight of it would be the same."""
    chance = np.random.default_rng(0)
    return UserPolicy(name, lambda _: chance.integers(4))


def evaluated(through, pilot, folder, count=20, task="battlespace", settings=None, **options):
    evaluation = EvaluationSettings(episodes=count, seed=5)
    return compare(through, task, settings or {}, pilot, evaluation, folder, **options)


def check_agreement(result):
    """With the terminal's figures, and with what the steps in the log add up to."""
    told = pd.DataFrame(result.as_json()["rows"])
    for path in result.logs:
        flown = FlightLog(path)
        rows = pd.DataFrame(summaries_of(flown)).set_index("episode")
        own = told[told.pilot == flown.metadata.policy].drop(columns=["pilot", "episode"])
        logged = rows.rename(columns=lambda name: name.removeprefix("score_"))[list(own)]
        assert np.allclose(logged.astype(float), own.astype(float), atol=1e-6, equal_nan=True)
        assert rows.scored.all()
        steps = pd.DataFrame(episodes._summaries_of_rows(flown)).set_index("episode")
        kept = rows[rows.recorded]
        pd.testing.assert_frame_equal(kept, steps[list(kept)], atol=1e-4)


def test_a_small_evaluation_is_recorded_whole(anywhere, tmp_path):
    result = evaluated(connect(anywhere), "instinct", tmp_path, with_baselines=False)
    check_agreement(result)
    [path] = tmp_path.iterdir()
    assert pd.read_parquet(path).episode.nunique() == 20 and not FlightLog(path).omissions


@pytest.mark.parametrize("batch", [14, pytest.param(1024, marks=pytest.mark.slow)])
def test_a_large_one_keeps_the_first_the_failures_and_the_worst(batch, tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_BATCH", batch)
    monkeypatch.setattr(log, "_RESULTS_PER_KEY", 16)
    whole = evaluated(bridge(), "aimed", tmp_path, 40, with_baselines=False)
    ranked = worst_first(summaries_of(FlightLog(whole.logs[0])))
    failures = sum(row["failed"] for row in ranked)
    assert failures == round(40 * (1 - whole.figures["win_rate"])) > 3
    rows = pd.read_parquet(whole.logs[0])
    wanted = {0, 1, *(row["episode"] for row in ranked[: failures + replays.WORST])}

    too_few = bridge(evaluation_rows=(rows.step > 0).sum().item() - 1)
    result = evaluated(too_few, "aimed", tmp_path, 40, with_baselines=False)
    check_agreement(result)
    flown = FlightLog(result.logs[0])
    assert set(flown.table()["episode"].to_pylist()) == wanted
    assert f"all 40 episodes, but the steps of only {len(wanted)}" in flown.omissions[0]
    absent = min(set(range(40)) - wanted)
    with pytest.raises(InputError, match=f"--seed {5 + absent} --episodes 1"):
        flown.check_episode(absent)
    flown.write_parquet(tmp_path / "copy.parquet")
    assert summaries_of(FlightLog(tmp_path / "copy.parquet")) == summaries_of(flown)


def test_with_no_room_the_very_worst_is_still_kept(tmp_path):
    result = evaluated(bridge(evaluation_rows=1), gambler(), tmp_path, with_baselines=False)
    check_agreement(result)
    rows = summaries_of(FlightLog(result.logs[0]))
    worst = worst_first(rows)[0]["episode"]
    assert {row["episode"] for row in rows if row["recorded"]} == {0, 1, worst} and worst > 1


def test_against_a_policy_the_return_is_the_pilots_own_side(tmp_path):
    result = evaluated(OpposedBridge(bridge(), gambler("rival")), gambler(), tmp_path, 6)
    check_agreement(result)
    flown = FlightLog(result.logs[0])
    assert (flown.metadata.policy, flown.metadata.labels["opponent"]) == ("gambler", "rival")
    assert not flown.omissions


@pytest.mark.parametrize(
    ("task", "pilot", "settings"),
    [
        ("tracking", "autopilot", {"aircraft": ["aeris3a", "mallard"], "episode_seconds": 1}),
        pytest.param("dogfight", "random", {"episode_seconds": 3}, marks=pytest.mark.slow),
        pytest.param("routing", "shortest", {}, marks=pytest.mark.slow),
        pytest.param("formation", "scripted", {"episode_seconds": 2}, marks=pytest.mark.slow),
        pytest.param("trip", "autopilot", {"episode_seconds": 5}, marks=pytest.mark.slow),
    ],
)
def test_every_task_is_flown_again_exactly(task, pilot, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "MAX_BATCH", 3)
    result = evaluated(bridge(), pilot, tmp_path, 5, task, settings, with_baselines=False)
    check_agreement(result)
    assert not FlightLog(result.logs[0]).omissions


def test_a_task_that_does_not_repeat_itself_keeps_its_sample(tmp_path, monkeypatch, caplog):
    step, chance = Parade.step, np.random.default_rng(0)

    def unseeded(self, actions):
        outcome = step(self, actions)
        outcome.reward_terms = chance.random(outcome.reward_terms.shape)
        return outcome

    monkeypatch.setattr(Parade, "step", unseeded)
    monkeypatch.setattr(comparison, "MAX_BATCH", 3)
    result = evaluated(bridge(), "level", tmp_path, 5, "parade")
    check_agreement(result)
    flown = FlightLog(result.logs[0])
    assert flown.results["recorded"] == [True, True, False, True, True]
    assert "another flight" in caplog.text and "first worlds'" in flown.omissions[0]
    assert list(tmp_path.iterdir()) == [flown.path]


def test_episodes_that_were_broken_off_do_not_count(tmp_path):
    request = SessionRequest("parade", {}, 3, labels={"purpose": "evaluation"}, log_dir=tmp_path)
    with bridge().open(request) as session:
        fly(session)
        fly(session, steps=4)
    rows = summaries_of(FlightLog(session.log_path))
    assert [(row["ending"], row["scored"], row["steps"]) for row in rows] == [
        *[("truncated", True, 20)] * 3,
        *[("unfinished", False, 4)] * 3,
    ]


def test_format_2_still_opens():
    flown = FlightLog(FIXTURES / "log-format-2" / "battlespace.parquet")
    rows = summaries_of(flown)
    assert (flown.metadata.policy, flown.metadata.settings["blue"]) == ("aimed", "instinct")
    assert [row["seed"] for row in rows] == list(range(8))
    assert [row["score_win_rate"] for row in rows] == [0, 1, 1, 1, 1, 0, 1, 0]
    assert [row["episode"] for row in rows if row["recorded"]] == [0, 1, 5]
