"""Training directly in the game: what it keeps, what its card claims, and what it shows."""

from contextlib import closing

import pytest

from kspfly.config.settings import merge
from kspfly.flight.conditions import Conditions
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


@pytest.mark.parametrize("learns", [False, True])
def test_the_card_keeps_the_ranges_that_it_began_with(tuning, caplog, learns):
    agent = {"warmup_steps": 16 if learns else 1000}
    with tuning({"agent": agent, "training": {"validations": 0}}) as trainer:
        trainer.train()
    kept, start = load_policy(trainer.folder.path), load_policy("cruise").trained_for
    assert kept.card.steps == 48
    assert kept.trained_for == start.model_copy(update={"aircraft": ()} if learns else {})
    assert ("flew altitudes of 5,500 to 6,500 m, not 100 to 11,300 m" in caplog.text) == learns


def test_ranges_are_joined_only_where_they_meet():
    flown = Conditions(altitude=(5000, 7000), mach=(0.8, 0.9), roll=(-30, 30))
    joined = flown.widened_by(Conditions(altitude=(100, 6000), mach=(0.2, 0.4)))
    assert joined == Conditions(altitude=(100, 7000), mach=(0.8, 0.9))


def favour_the_new_policy(trainer, leads):
    """Its flights score these leads over the starting policy's, the validation's first."""
    fly, leads = trainer._validator._fly, list(leads)

    def scored(session, pilot, *arguments):
        flights = fly(session, pilot, *arguments)
        flights.table[:, 0] = 522.7 + (leads.pop(0) if pilot.card.steps else 0)
        return flights

    trainer._validator._fly = scored
    return leads


def test_a_lucky_flight_replaces_nothing(tuning, caplog):
    with tuning({}) as trainer:
        left = favour_the_new_policy(trainer, [5.9, 4, -7])
        trainer.train()
        result = trainer.evaluate()
    kept = load_policy(trainer.folder.path)
    assert (kept.card.steps, left) == (0, [])
    assert result.baselines["starting policy"] == result.figures
    assert "keeps the wider ranges" not in caplog.text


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
