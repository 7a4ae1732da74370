"""What a run leaves beside its policy."""

import json
from contextlib import closing

import pytest

from kspfly import InputError, connect
from kspfly.config.settings import merge
from kspfly.session.local import LocalBridge
from kspfly.sim.provider import SimProvider
from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.log import FlightLog, logs_at
from kspfly.telemetry.logbook import Logbook
from kspfly_agents import load_policy
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run
from kspfly_agents.training.trainer import Trainer

TINY = {
    "episode_seconds": 1,
    "agent": {"warmup_steps": 16, "batch_size": 16, "steps_per_update": 16},
    "training": {"steps": 64, "validations": 2, "validation_episodes": 1},
    "evaluation": {"episodes": 3},
}


def planned(bridge, **training):
    return plan_new_run(bridge.describe(), "cruise", merge(TINY, {"training": training}))


def check_log_agrees(result):
    flown = FlightLog(result.logs[0])
    rows = summaries_of(flown)
    assert (flown.metadata.purpose, flown.metadata.policy) == ("evaluation", result.policy)
    for row, told in zip(rows, result.flights.rows(), strict=True):
        assert row["scored"] and row["recorded"]
        logged = {name: row.get(f"score_{name}", row.get(name)) for name in told}
        assert logged == pytest.approx(told)


@pytest.mark.slow
def test_a_run_keeps_each_validated_policy_and_every_episodes_scores(tmp_path):
    bridge, folder = connect(), RunFolder(tmp_path)
    with closing(Trainer(bridge, planned(bridge, worlds=8, keep_all=True), folder)) as trainer:
        trainer.train()
        check_log_agrees(trainer.evaluate())
    kept = [load_policy(str(file)).card.steps for file in sorted(folder.policies_folder.iterdir())]
    assert kept == [row["steps"] for row in trainer.progress.history if "validation/return" in row]
    assert len(set(kept)) == 2
    assert len(json.loads(folder.evaluation_file.read_text())["rows"]) == 2 * 3
    with pytest.raises(InputError, match="'keep_all' does nothing"):
        planned(bridge, keep_all=True, validations=0)


@pytest.mark.parametrize("cut_short", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_where_one_session_serves_for_all_the_evaluation_gets_its_own_log(cut_short, tmp_path):
    one_world = SimProvider()
    one_world.capabilities = one_world.capabilities.model_copy(
        update={"max_worlds": 1, "live": True}
    )
    bridge = LocalBridge(one_world, logbook=Logbook())
    with closing(Trainer(bridge, planned(bridge), RunFolder(tmp_path))) as trainer:
        trainer.train()
        if cut_short:
            start = trainer._sessions.session.latest.sequence
            trainer._must_stop = lambda: trainer._sessions.session.latest.sequence > start + 15
        result = trainer.evaluate()
    check_log_agrees(result)
    assert result.figures["episodes"] == (2 if cut_short else 3)
    assert {FlightLog(log).metadata.purpose for log in logs_at(tmp_path)} == {
        "training",
        "evaluation",
    }
