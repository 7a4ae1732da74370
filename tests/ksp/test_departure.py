"""From the runway to a start save, however that ends."""

import os
import signal

import pytest

from kspfly.errors import StateError
from kspfly.flight.staging import Staging
from kspfly.flight.start_options import LevelStart
from kspfly.ksp.starts import departure
from kspfly.sim.catalogue import read_aircraft
from support import ROOT, running

LOW = LevelStart(altitude=400, airspeed=150, heading=90)
TRAINER = ROOT / "examples/own_task/trainer_jet.yaml"
TEAM = ("wingman_0", "lead")
ASKEW = {"start": "runway", "aircraft_count": 2, "names": TEAM[::-1], "askew": 8}


def test_an_aircraft_that_rolls_straight_is_not_steered_and_needs_no_load(rig):
    game = rig("0.6.0", start="runway")
    game.tools.save_start(Staging(), LOW)
    assert (game.state().loads, game.state().active.steering_held) == (0, False)


@pytest.mark.slow
def test_one_that_strays_is_steered_into_its_lane_and_freed_by_a_load(rig):
    game = rig("0.7.0", **ASKEW)
    game.tools.save_start(Staging(TEAM), LOW)
    state = game.state()
    assert state.loads == 1 and state.closest > 20
    assert not any(vessel.steering_held for vessel in state.vessels)


def test_a_take_off_that_fails_is_undone(rig, monkeypatch):
    monkeypatch.setattr(departure, "TAKE_OFF_SECONDS", 8)
    game = rig("0.5.4", **ASKEW)
    with pytest.raises(StateError, match="did not leave the ground"):
        game.tools.save_start(Staging(TEAM), LOW)
    for vessel in game.state().vessels:
        assert not (vessel.steering_held or any(vessel.engines_lit))
        assert vessel.telemetry["airspeed"] < 1


@pytest.mark.slow
def test_the_example_aircraft_takes_off(rig):
    game = rig("0.5.4", start="runway", aircraft=TRAINER)
    game.tools.save_start(Staging(), LOW)
    assert game.state().active.telemetry["altitude"] == pytest.approx(400, abs=50)


def test_only_a_default_start_gives_way_to_one_that_can_be_flown(rig):
    game = rig("0.6.0", ksp={"settle_seconds": 25}, aircraft="mallard", altitude=2000)
    usual = LevelStart(altitude=2000, mach=0.85, heading=90)
    with pytest.raises(StateError, match="did not reach"):
        game.tools.save_start(Staging(), usual)
    assert game.state().paused and "kspfly-start" not in game.state().saves
    assert "one that it can fly" in game.tools.save_start(Staging(), usual, or_nearest=True)
    assert game.state().paused and "kspfly-start" in game.state().saves


def test_an_aircraft_whose_torque_the_game_understates_tenfold_climbs_out_calmly(rig):
    aircraft = read_aircraft(TRAINER).as_data()
    (tailplane,) = (one for one in aircraft["surfaces"] if one["name"] == "tailplane")
    tailplane["origin"][1], tailplane["area"] = 0.05, 0.8  # the game multiplies by that offset
    aircraft["reaction_wheels"]["pitch"] = 0
    game = rig("0.6.0", start="runway", aircraft=aircraft)

    def tool(flight):
        flight.board()
        departure.take_off(flight)
        return flight.telemetry

    now = game.run_tool(tool)
    assert abs(now["pitch_rate"]) < 2 and abs(now["stick_pitch"]) < 0.2


def test_a_crash_on_the_way_to_the_start_is_undone(rig):
    game = rig("0.7.0", altitude=150, mach=0.5)
    game.faults.other_mod(pitch=-0.1)
    with pytest.raises(StateError, match=r"about to hit the ground.* undone"):
        game.tools.save_start(Staging(), LOW)
    assert game.state().paused and not game.state().active.destroyed


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without telling it")
@pytest.mark.parametrize(
    ("version", "stop", "start"),
    [("0.7.0", signal.SIGTERM, "cruise"), ("0.5.4", signal.SIGINT, "runway")],
)
def test_stopping_the_command_leaves_a_whole_aircraft_paused(rig, tmp_path, version, stop, start):
    game = rig(version, start=start, speed=5)
    with running(
        "save-start", "--krpc", game.game.address, "--altitude", 9000, cwd=tmp_path
    ) as run:
        game.wait_until(
            lambda state: state.active.override and state.active.telemetry["spool"] > 0.1
        )
        run.process.send_signal(stop)
        assert "Traceback" not in run.finish()[1]
    state = game.state()
    assert (state.paused, state.held, state.active.destroyed) == (True, False, False)
    assert start == "cruise" or not any(state.active.engines_lit)
