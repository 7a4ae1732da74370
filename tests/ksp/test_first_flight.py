"""The commands, as a player runs them. `emulator.first_flight` of the results flies for longer."""

import json
import signal
import socket
import sys

import pytest

from kspfly import connect
from kspfly.emulator import VERSIONS
from kspfly.flight.start_options import LevelStart
from kspfly.rpc.game import RemoteGame
from kspfly.session.interface import SessionRequest
from kspfly.tasks.airborne import staging_of
from kspfly_agents import load_policy
from kspfly_agents.evaluation.episodes import evaluate
from support import ROOT, kspfly, running

ANY_PORT = ("--listen", "127.0.0.1:0")
SHORT = {"episode_seconds": 50, "settle_seconds": 40}


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C would reach the whole console")
@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.slow
def test_the_manuals_first_flight_ends_with_a_whole_aircraft(rig, version, tmp_path):
    game = rig(version, start="runway")
    recipe = ("--config", ROOT / "configs" / "ksp.yaml", "--krpc", game.game.address)
    with running("serve", *ANY_PORT, *recipe, cwd=tmp_path) as serve:
        bridge = ("--address", serve.address())
        assert "Saved 'kspfly-start'" in kspfly("save-start", *bridge, cwd=tmp_path).stdout
        with running("fly", "cruise", *bridge, cwd=tmp_path) as fly:
            assert "flown by cruise" in fly.wait_for("   20 s  altitude")
            fly.process.send_signal(signal.SIGINT)
            status, said = fly.finish()
    assert (status, game.state().paused, game.state().active.override) == (0, True, False)
    assert "The game is paused. To take over, press Esc" in said
    assert game.state().active.telemetry["altitude"] == pytest.approx(6000, abs=100)
    if version != "0.5.4":  # which has no trim
        assert game.resume_for(120).active.telemetry["altitude"] == pytest.approx(6000, abs=500)


@pytest.mark.slow
def test_from_the_runway_the_pretrained_policy_comes_to_hold_its_band(rig, version):
    bridge = connect(rig(version, start="runway").serve().address)
    staging = staging_of("cruise", {})
    RemoteGame(bridge).save_start(staging, LevelStart(**staging.start))
    with bridge.open(SessionRequest("cruise", SHORT)) as session:
        figures = evaluate(session, load_policy("cruise"), episodes=1, seed=0)
    assert figures["seconds"] > 49.9
    assert figures["in_band"] > 0.95


@pytest.mark.slow
def test_the_doctor_writes_a_report_and_never_over_another(rig, tmp_path):
    check = ("doctor", "--krpc", rig("0.7.0").game.address, "--flight-check")
    assert "ok       roll stick" in kspfly(*check, cwd=tmp_path).stdout
    (path,) = tmp_path.glob("kspfly-doctor-*.json")
    report = json.loads(path.read_text("utf-8"))
    assert report["format"] == 1
    roll = report["measurements"]["pulses"]["roll"]
    assert len(roll["rates"]) == len(roll["simulated_rates"]) > 0
    assert "a new file" in kspfly(*check, "--report", path, cwd=tmp_path, check=False).stderr


@pytest.mark.slow
def test_the_bridge_starts_while_the_game_is_down_and_says_why(tmp_path):
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        game = ("--backend", "ksp", "--krpc", f"127.0.0.1:{nobody.getsockname()[1]}")
        with running("serve", *ANY_PORT, *game, cwd=tmp_path) as serve:
            said = kspfly("doctor", "--address", serve.address(), cwd=tmp_path, check=False).stdout
            assert "Start server" in said
        assert "the game is not ready" in "".join(serve.lines)
