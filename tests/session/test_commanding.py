"""Commands in flight, through sessions and views, in this process and over a bridge."""

import gymnasium as gym
import numpy as np
import pytest

import kspfly
from kspfly import InputError, StateError
from kspfly.flight.conditions import Conditions
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import SessionRequest
from kspfly.telemetry.episodes import summaries_of
from kspfly.telemetry.log import FlightLog


def flown(session, seconds, pilot="autopilot"):
    """The last telemetry of the first world, and all the notes on the way."""
    notes = []
    for _ in range(round(seconds / session.info.spec.step_seconds)):
        step = session.step(pilot)
        notes += step.notes
    return Telemetry(step.details["telemetry"][0, 0]), notes


def test_chosen_worlds_see_their_goals_at_once_and_until_their_reset(anywhere):
    with kspfly.open_session("cruise", anywhere, 3) as session:
        session.reset(seed=0)
        before = session.step("autopilot")
        mask = np.array([True, False, True])
        after = session.command(mask, altitude=[3000, -1, 8000], heading=-90)
        assert after.details["goals"][:, ::2].tolist() == [[3000, 270], [6000, 90], [8000, 270]]
        assert before.details["goals"][:, 0].tolist() == [6000] * 3
        assert np.sign(after.observation[mask, 0, 0]).tolist() == [1, -1]
        assert (after.observation[1] == before.observation[1]).all()
        assert (after.sequence, after.notes) == (before.sequence, ())
        assert (session.latest.observation == after.observation).all()
        assert session.step("autopilot").alive.all()  # no cut-off for the distance to go
        assert session.command(mask, airspeed=[200, 210]).details["goals"][2, 1] == 210
        goals = session.reset(np.array([True, False, False])).details["goals"]
        assert goals[:, 0].tolist() == [6000, 6000, 8000]
        assert goals[:, 1] == pytest.approx([270, 270, 210], abs=3)


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        ({}, "Give any of: altitude, airspeed, heading"),
        ({"altitud": 1}, "Did you mean 'altitude'"),
        ({"altitude": 3000, "airspeed": float("nan")}, "airspeed cannot be nan"),
        ({"altitude": -5}, "from 0 to 70,000"),
        ({"altitude": "high"}, "cannot be 'high'"),
        ({"heading": None}, "Give one value"),
        ({"heading": True}, "Give one value"),
        ({"heading": [1, 2, 3]}, "each of the 2 world"),
        ({"heading": [1, [2]]}, "each of the 2 world"),
        ({"heading": 2700}, "from 0 to 360"),
        ({"heading": 1, "mask": [0]}, "mask is 2 booleans"),
    ],
)
def test_a_bad_command_changes_nothing(anywhere, goals, message):
    with kspfly.open_session("cruise", anywhere, 2) as session:
        session.reset()
        with pytest.raises(InputError, match=message):
            session.command(**goals)
        assert session.step("autopilot").details["goals"][:, ::2].tolist() == [[6000, 90]] * 2


def test_commands_need_a_flight_that_takes_them(anywhere):
    with kspfly.open_session("cruise", anywhere, 2, episode_seconds=0.1) as session:
        with pytest.raises(StateError, match="Call reset first"):
            session.command(heading=0)
        session.reset()
        session.step("autopilot")
        session.reset(np.array([True, False]))
        assert "1 world(s) have ended" in session.command(heading=0).notes[0]
    with (
        kspfly.open_session("flight", anywhere) as free,
        pytest.raises(InputError, match="no comm"),
    ):
        free.command(heading=0)


def test_a_goal_outside_the_envelope_is_limited_and_told_of(anywhere, caplog):
    with kspfly.open_session("cruise", anywhere, aircraft="airliner") as session:
        session.reset(seed=0)
        for name, column, value, (least, most) in [
            ("airspeed", 1, 2000, (200, 700)),
            ("airspeed", 1, 20, (60, 200)),
            ("altitude", 0, 50_000, (6000, 20_000)),
            ("altitude", 0, 0, (100, 100)),
        ]:
            step = session.command(**{name: value})
            assert least <= (goal := step.details["goals"][0, column]) <= most
            assert f"{goal:,.0f} m" in step.notes[0].partition("The goal is now")[2]
            assert step.notes[0] in caplog.text
        assert session.step("autopilot").notes == ()


def test_cruise_flies_to_its_commands_and_the_log_has_them(tmp_path):
    with kspfly.open_session("cruise", log_dir=tmp_path, continuous=True) as session:
        session.reset(seed=0)
        session.step("autopilot")
        session.command(altitude=5500, airspeed=230, heading=120)
        now, _ = flown(session, 100)
    reached = [now[name] for name in ("altitude", "airspeed", "heading")]
    assert reached == pytest.approx([5500, 230, 120], abs=5)
    log = FlightLog(session.log_path)
    table = log.table()
    assert table["goal_altitude"].to_pylist()[:3] == [6000, 6000, 5500]
    errors = np.subtract(table["altitude"], table["goal_altitude"])
    assert summaries_of(log)[0]["rms_error_altitude"] == pytest.approx(np.mean(errors**2) ** 0.5)


def test_the_guard_flies_to_the_command_and_not_back_to_the_settings():
    guard = Conditions(altitude=(9000, 9500))  # so that it flies throughout
    with kspfly.connect().open(SessionRequest("cruise", {}, guard=guard)) as session:
        session.reset(seed=0)
        session.command(altitude=5700, heading=70)
        now, _ = flown(session, 50, np.array([[8]]))
    assert [now["altitude"], now["heading"]] == pytest.approx([5700, 70], abs=5)


def test_every_view_takes_commands():
    with gym.make("kspfly/Cruise-v0") as env:
        before, _ = env.reset(seed=0)
        after, info = env.get_wrapper_attr("command")(altitude=9000)
        assert after[0] < before[0]
        assert info["goals"]["altitude"] == env.step(8)[4]["goals"]["altitude"] == 9000
    envs = gym.make_vec("kspfly/Cruise-v0", 2)
    envs.reset(seed=0)
    assert envs.command(heading=[10, 20])[1]["goals"]["heading"].tolist() == [10, 20]
    envs.close()
    parallel = kspfly.parallel_env("cruise")
    parallel.reset(seed=0)
    observations, infos = parallel.command(altitude=9000)
    assert (observations["pilot"] == after).all()
    assert infos["pilot"]["goals"]["altitude"] == 9000
    parallel.close()
