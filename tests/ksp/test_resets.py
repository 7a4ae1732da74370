"""Getting to a start, and what ends a flight."""

import numpy as np
import pytest

from kspfly.errors import InputError, StateError, UnavailableError
from kspfly.flight.staging import Staging
from kspfly.flight.start_options import LevelStart
from kspfly.ksp.settings import KspSettings
from kspfly.tasks.airborne import staging_of

LONE = Staging()


def test_a_teleport_goes_to_the_place_and_refuels(rig):
    game = rig("0.7.0").open()
    full = game.engage()["fuel"].item()
    game.step(ticks=500)
    start = game.reset(altitude=3000, mach=0.7, heading=200, latitude=20, longitude=-40)
    assert [start["latitude"].item(), start["longitude"].item()] == pytest.approx(
        [20, -40], abs=0.3
    )
    assert abs(start["altitude"] - 3000) < 50
    assert start["fuel"] > full - 1.5
    assert (game.state().teleports, game.state().loads) == (1, 0)


def test_a_place_is_refused_by_name_where_there_is_no_teleport(rig):
    game = rig("0.6.0").open()
    with pytest.raises(InputError, match="'latitude' or 'longitude'"):
        game.reset(latitude=5, longitude=5)


@pytest.mark.parametrize("roll", [0.1, -0.3])
def test_an_upset_is_flown_back_from_with_no_load(rig, roll):
    game = rig("0.5.4").open()
    game.reset()
    while abs(game.now["roll"]) < 70:
        game.step([0.5, -0.02, roll, 0.05])
    upset = game.now["time"].item()
    start = game.reset(altitude=5900, mach=0.82)
    assert abs(start["altitude"] - 5900) < 50
    assert start["time"] - upset < 40
    assert game.state().loads == 0


def test_low_fuel_brings_a_load(rig):
    game = rig("0.6.0", ksp={"reload_below_fuel": 0.999})
    game.tools.save_start(LONE, None)
    full = game.open().reset()["fuel"].item()
    while game.now["fuel"] > 0.998 * full:
        game.step(ticks=50)
    assert game.reset()["fuel"] > 0.998 * full
    assert game.state().loads == 1


@pytest.mark.parametrize("fault", ["destroy", "lose_part", "lose_engine"])
def test_a_crash_keeps_the_last_good_reading_and_the_next_reset_loads(rig, version, fault):
    game = rig(version).open()
    game.reset()
    good, parts = game.step().telemetry, game.state().active.parts
    if fault == "destroy":
        game.faults.destroy()
    else:
        game.faults.lose_part(engine=fault == "lose_engine")
    flown = game.step()
    assert flown.valid.all()
    assert flown.telemetry["crashed"] == 1
    as_before = (flown.telemetry.values[..., 1:-1] == good.values[..., 1:-1]).all()
    assert as_before == (fault == "destroy")  # a damaged one still reports

    assert game.reset()["crashed"] == 0
    state = game.state()
    assert (state.loads, state.active.parts, state.active.override) == (1, parts, True)
    assert state.saves == ("kspfly-start-before", "kspfly-start-spare")
    assert game.step().valid.all()


@pytest.mark.parametrize("direction", ["back", "forward"])
def test_a_quickload_is_no_crash(rig, version, direction):
    game = rig(version, ksp={"reset": "load"})
    game.tools.save_start(LONE, None)
    game.open().engage()
    if direction == "forward":
        game.step(ticks=400)
        game.faults.quicksave()
        game.reset()
    good = game.step(ticks=100).telemetry
    game.faults.quickload()
    flown = game.step()
    assert not flown.valid.any()
    assert (flown.telemetry.values == good.values).all()
    game.reset()
    assert game.step().valid.all()


def test_a_game_that_dies_breaks_the_flight_off_and_is_found_again(rig, version):
    game = rig(version).open()
    good = game.engage()
    game.faults.die()
    flown = game.step()
    assert not flown.valid.any()
    assert (flown.telemetry.values == good.values).all()
    with pytest.raises(UnavailableError, match="Start server"):
        game.reset()
    game.game.restart()
    game.reset()
    assert game.step().valid.all()


def test_a_game_that_hangs_breaks_the_flight_off(rig):
    game = rig("0.6.0", ksp={"answer_seconds": 2}).open()
    game.engage()
    game.faults.hang()
    assert not game.step().valid.any()
    game.faults.resume()
    game.reset()
    assert game.step().valid.all()


def test_leaving_the_flight_is_no_crash(rig, version):
    game = rig(version).open()
    game.engage()
    game.faults.leave_flight()
    assert not game.step().valid.any()
    with pytest.raises(UnavailableError, match="not in flight"):
        game.reset()


def test_on_the_runway_with_no_start_save_an_old_server_names_the_cure(rig):
    game = rig("0.5.4", start="runway").open()
    with pytest.raises(StateError, match="kspfly save-start"):
        game.reset()
    assert game.state().saves == ("kspfly-start-before",)


def test_from_the_runway_a_new_server_teleports(rig):
    game = rig("0.7.0", start="runway").open()
    assert abs(game.reset()["altitude"] - 6000) < 50
    craft = game.state().active
    assert all(craft.engines_lit)
    assert not (craft.gear or craft.brakes)


def test_another_aircraft_takes_off_and_is_saved(rig):
    game = rig("0.6.0", start="runway", aircraft="airliner")
    said = game.tools.save_start(LONE, LevelStart(altitude=600, airspeed=130, heading=90))
    state = game.state()
    assert "kspfly-start" in said
    assert "kspfly-start" in state.saves and state.paused and not state.active.gear
    assert abs(state.active.telemetry["altitude"] - 600) < 60


def test_a_parked_aircraft_is_not_saved_as_a_start(rig):
    game = rig("0.7.0", start="runway")
    with pytest.raises(StateError, match="not in the air"):
        game.tools.save_start(LONE, None)
    assert game.state().saves == ()


def test_the_start_to_save_is_the_middle_of_the_tasks():
    staging = staging_of("cruise", {"target_altitude": 3000, "target_heading": 0})
    assert staging.aircraft == LONE.aircraft
    start = staging.start
    assert start["altitude"] == pytest.approx(3000, abs=10)
    assert start["mach"] == pytest.approx(0.8, abs=0.01)
    assert np.cos(np.radians(start["heading"])) > 0.999


@pytest.mark.parametrize("name", ["quicksave", "persistent", "kspfly-../persistent"])
def test_a_players_save_cannot_be_named(name):
    with pytest.raises(InputError, match="start_save"):
        KspSettings.parse({"start_save": name}, "Settings")
