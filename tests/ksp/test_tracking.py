import pytest
from pytest import approx

from kspfly.errors import InputError
from kspfly.flight.staging import Staging
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge


def test_engaging_holds_what_it_finds_and_a_reset_draws_a_modest_goal(rig):
    with LocalBridge(rig("0.7.0").provider).open(SessionRequest("tracking", {})) as session:
        step = session.reset(options={"engage": True})
        now = Telemetry(step.details["telemetry"][0, 0])
        assert step.details["goals"][0].tolist() == [
            now["altitude"],
            now["airspeed"],
            now["heading"],
        ]
        with pytest.raises(InputError, match="cannot start at a given 'pitch'"):
            session.reset(options={"pitch": 20})

        step = session.reset(seed=0)
        now, (altitude, airspeed, _) = (
            Telemetry(step.details["telemetry"][0, 0]),
            step.details["goals"][0],
        )
        assert 0 < altitude - now["altitude"] <= 300
        assert airspeed == pytest.approx(now["airspeed"], rel=0.05)
        assert session.info.settings["reach"]["heading"] == 45


def start_in(game, steps=0, **options):
    """Where a new session starts. It then flies its steps towards another altitude and speed."""
    with LocalBridge(game.provider).open(SessionRequest("tracking", {})) as session:
        now = Telemetry(session.reset(options=options).details["telemetry"][0, 0])
        session.command(altitude=now["altitude"] + 400, airspeed=now["airspeed"] + 25)
        for _ in range(steps):
            session.step("autopilot")
    return [now[name].item() for name in ("altitude", "airspeed", "heading")]


def near(altitude, airspeed, heading=90):
    return [approx(altitude, abs=60), approx(airspeed, rel=0.05), approx(heading, abs=4)]


@pytest.mark.parametrize("version", ["0.5.4", "0.7.0"])
def test_it_starts_where_the_player_left_off_until_they_fly_again(rig, version):
    game = rig(version)
    game.faults.place(4200, 200)
    assert start_in(game, 100, engage=True) == near(4200, 200)
    assert start_in(game, 50) == near(4200, 200)
    assert start_in(game, altitude=4400) == near(4400, 200)
    game.faults.drop_connections()
    assert start_in(game, airspeed=220) == near(4200, 220)

    game.faults.place(1500, 150)
    game.resume_for(4)
    assert start_in(game) == near(1500, 150)
    assert game.state().loads == 0


def test_the_saved_start_comes_before_the_flight_that_the_player_left(rig):
    game = rig("0.7.0")
    start_in(game)
    game.faults.place(1500, 150, heading=140)
    game.tools.save_start(Staging(), None)
    assert start_in(game) == near(1500, 150, 140)
    game.faults.place(4200, 200)
    game.resume_for(4)
    assert start_in(game) == near(1500, 150, 140)
    assert game.state().loads == 0


def test_a_start_save_of_another_day_counts_once_it_has_had_to_be_loaded(rig, tmp_path):
    rig("0.6.0", saves=tmp_path, altitude=1500, mach=0.5).tools.save_start(Staging(), None)
    game = rig("0.6.0", saves=tmp_path, start="runway")
    assert start_in(game) == near(1500, 170)
    assert game.state().loads == 1


def test_a_load_after_a_crash_does_not_move_the_start(rig, tmp_path):
    rig("0.7.0", saves=tmp_path, altitude=1500, mach=0.5).tools.save_start(Staging(), None)
    game = rig("0.7.0", saves=tmp_path, altitude=4200, mach=0.6)
    first = start_in(game)
    game.faults.destroy()
    assert start_in(game) == near(*first) and game.state().loads == 1


def test_a_parked_aircraft_is_teleported_to_a_start_that_most_jets_can_hold(rig):
    game = rig("0.7.0", start="runway")
    assert start_in(game, 50) == near(3000, 170)
    assert start_in(game) == near(3000, 170) and game.state().loads == 0
