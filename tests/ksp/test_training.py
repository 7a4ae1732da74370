"""Training directly in the game: what it keeps, what its card claims, and what it shows."""

from contextlib import closing

import pytest

from kspfly.config.settings import merge
from kspfly.session.local import LocalBridge
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.logbook import Logbook
from kspfly_agents import load_policy
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run
from kspfly_agents.training.trainer import Trainer

TINY = {
    "episode_seconds": 2,
    "agent": {"warmup_steps": 16, "batch_size": 16, "steps_per_update": 16},
    "training": {"steps": 48, "validations": 1},
}


@pytest.fixture
def tuning(rig, tmp_path):
    """Makes a trainer that starts from the pretrained `cruise`."""
    bridge = LocalBridge(rig("0.7.0").provider, logbook=Logbook())

    def trainer(values):
        run = plan_new_run(bridge.describe(), "cruise", merge(TINY, values), policy="cruise")
        return closing(Trainer(bridge, run, RunFolder(tmp_path)))

    return trainer


def favour_the_new_policy(trainer, leads):
    """Its flights score these leads over the starting policy's, the validation's first."""
    fly, leads = trainer._fly, list(leads)

    def scored(session, pilot, *arguments):
        flights = fly(session, pilot, *arguments)
        flights.table[:, 0] = 522.7 + (leads.pop(0) if pilot.card.steps else 0)
        return flights

    trainer._fly = scored
    return leads


def test_a_lucky_flight_replaces_nothing(tuning):
    with tuning({}) as trainer:
        left = favour_the_new_policy(trainer, [5.9, 4, -7])
        trainer.train()
        result = trainer.evaluate()
    kept = load_policy(trainer.folder.path)
    assert (kept.card.steps, left) == (0, [])
    assert result.baselines["starting policy"] == result.figures


def test_a_clear_winner_is_kept_and_shown_beside_its_start(tuning):
    with tuning({}) as trainer:
        left = favour_the_new_policy(trainer, [30, 28, 35, 31])
        trainer.train()
        result = trainer.evaluate()
    kept = load_policy(trainer.folder.path)
    assert (kept.card.steps, left) == (48, [])
    assert result.baselines["starting policy"]["seconds"] == result.figures["seconds"]
    flown_by = [FlightLog(log).metadata.policy for log in result.logs]
    assert flown_by == [result.policy, "starting policy"]


def test_where_the_hours_cut_the_evaluation_short_the_start_flies_as_long(tuning):
    with tuning({"episode_seconds": 60, "training": {"validations": 0}}) as trainer:
        trainer.train()
        clock = iter(range(40, 0, -1))
        trainer._seconds_left = lambda: next(clock, 0)
        result = trainer.evaluate()
    assert 1 < result.figures["seconds"] < 2
    assert result.baselines["starting policy"]["seconds"] == result.figures["seconds"]
