"""What every session does, in this process and behind a bridge."""

from dataclasses import fields

import numpy as np
import pytest
import yaml

import kspfly
from kspfly import InputError, StateError
from kspfly.flight.telemetry import Telemetry
from kspfly.sim.catalogue import BUILT_IN

TWO_IDLE = [[8], [8]]


@pytest.fixture
def session(anywhere):
    with kspfly.open_session("cruise", anywhere, worlds=2) as session:
        yield session


def test_one_seed_gives_identical_steps_in_process_and_over_grpc(address):
    variation = {"spread": 0.15, "delay_ticks": [0, 5], "extra_ticks": [0, 2]}
    flights = []
    for where in (None, address):
        random = np.random.default_rng(0)
        with kspfly.open_session(
            "cruise", where, 5, variation=variation, episode_seconds=4
        ) as session:
            steps = [session.reset(seed=7)]
            for _ in range(100):
                ended = steps[-1].ended
                steps.append(
                    session.reset(ended)
                    if ended.any()
                    else session.step(random.integers(9, size=(5, 1)))
                )
        flights.append((session.info.spec, session.info.settings, steps))
    (*local_about, local), (*remote_about, remote) = flights
    assert local_about == remote_about
    assert any(step.truncated.any() for step in local)
    for here, there in zip(local, remote, strict=True):
        for field in fields(here):
            np.testing.assert_equal(getattr(here, field.name), getattr(there, field.name))


def test_an_ended_world_waits_for_its_reset_while_others_fly(session):
    session.reset(seed=0)
    while not (step := session.step([[6], [8]])).terminated.any():
        pass
    assert step.alive.tolist() == [[False], [True]]
    idle = session.step(TWO_IDLE)
    assert (idle.valid.tolist(), idle.reward[0, 0], idle.terminated.any()) == (
        [False, True],
        0,
        False,
    )
    np.testing.assert_array_equal(idle.details["scores"][0], step.details["scores"][0])

    again = session.reset(idle.ended)
    assert again.alive.all()
    assert again.sequence == idle.sequence + 1
    np.testing.assert_array_equal(again.observation[1], idle.observation[1])
    assert Telemetry(again.details["telemetry"])["time"][0, 0] == 0


def test_a_step_before_reset_or_after_close_is_refused(session):
    with pytest.raises(StateError, match="Call reset"):
        session.step(TWO_IDLE)
    session.reset()
    assert session.step(TWO_IDLE).valid.all()
    session.close()
    with pytest.raises(StateError, match="closed"):
        session.step(TWO_IDLE)


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([8, 8], r"shape \(2,\), but must have shape \(2, 1\)"),
        ([[8], [8, 8]], "ragged"),
        ([[9], [0]], "9 is out of range.*0 to 8"),
        ([[-1], [0]], "-1 is out of range"),
        ([[0.5], [0]], "whole number"),
        ([[np.nan], [0]], "NaN"),
        ([[None], [0]], "must be numbers"),
        ("autopilott", "Did you mean 'autopilot'"),
    ],
)
def test_a_bad_action_changes_nothing(session, actions, message):
    first = session.reset()
    with pytest.raises(InputError, match=message):
        session.step(actions)
    assert session.step(TWO_IDLE).sequence == first.sequence + 1


@pytest.mark.parametrize(
    ("reset", "message"),
    [
        ({"options": {"altitude": -5}}, "'altitude' cannot be -5"),
        ({"options": {"altitude": float("nan")}}, "'altitude' cannot be nan"),
        ({"options": {"latitude": 91}}, "'latitude' cannot be 91"),
        ({"options": {"airspeed": 15}}, "wings cannot carry it. The nearest start"),
        ({"options": {"mach": 2.2}}, "engines are too weak"),
        ({"options": {"altitude": 60_000}}, "cannot fly steadily at 60000 m"),
        ({"options": {"mach": 0.5, "airspeed": 200}}, "not both"),
        ({"options": {"altitdue": 3000}}, "Did you mean 'altitude'"),
        ({"options": {"engage": True}}, "no flight to take over"),
        ({"seed": -1}, "seed cannot be -1"),
        ({"seed": [1, 2, 3]}, "or 2 of them"),
        ({"mask": [0, 1]}, "2 booleans"),
    ],
)
def test_an_impossible_start_is_refused_and_the_flight_goes_on(session, reset, message):
    session.reset()
    with pytest.raises(InputError, match=message):
        session.reset(**reset)
    step = session.step(TWO_IDLE)
    assert Telemetry(step.details["telemetry"])["time"].ravel() == pytest.approx([0.1, 0.1])


@pytest.mark.parametrize(
    ("task", "settings", "message"),
    [
        ("cruse", {}, "no task 'cruse'. Did you mean 'cruise'"),
        ("os:system", {}, "no task 'os:system'|subclass of kspfly.Task"),
        ("cruise", {"target_altitud": 1}, "Did you mean 'target_altitude'"),
        ("cruise", {"weights": {"altitud": 1}}, "Did you mean 'weights.altitude'"),
        ("cruise", {"weights": {"roll": "much"}}, "'weights.roll' cannot be 'much'"),
        ("cruise", {"episode_seconds": 0}, "greater than 0"),
        ("cruise", {"episode_seconds": True}, "'episode_seconds' cannot be True"),
        ("cruise", {"variation": {"delay_ticks": [4, 1]}}, r"\[least, most\]"),
        ("cruise", {"start": {"altitude": [0, 1e30]}}, "'start.altitude"),
        ("cruise", {"aircraft": "aeris"}, "Did you mean 'aeris3a'"),
        ("cruise", {"aircraft": {"name": "x"}}, "'mass' is missing"),
        ("cruise", {"aircraft": object()}, "cannot be a setting"),
        ("cruise", {"worlds": 0}, "'worlds' cannot be 0"),
        ("cruise", {"worlds": 2.5}, "'worlds' cannot be 2.5"),
        ("cruise", {"worlds": 10**9}, "from 1 to 65536"),
    ],
)
def test_a_bad_task_or_setting_is_named(anywhere, task, settings, message):
    with pytest.raises(InputError, match=message):
        kspfly.open_session(task, anywhere, **settings)


def test_a_users_aircraft_file_is_read_by_the_client(anywhere, tmp_path):
    definition = yaml.safe_load(BUILT_IN["aeris3a"].read_text("utf-8")) | {
        "name": "Schwéré",
        "mass": "6e3",
    }
    path = tmp_path / "heavy jet.yaml"
    path.write_text(yaml.safe_dump(definition, allow_unicode=True), "utf-8-sig", newline="\r\n")
    with kspfly.open_session("flight", anywhere, aircraft=path) as session:
        assert Telemetry(session.reset().observation)["mass"].item() == 6000
        assert session.info.settings["aircraft"]["name"] == "Schwéré"
