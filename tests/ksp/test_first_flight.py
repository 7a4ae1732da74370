"""The commands, as a player runs them. scripts/live_check.py flies the full ten minutes."""

import json
import socket

from support import ROOT, kspfly, running

ANY_PORT = ("--listen", "127.0.0.1:0")


def test_from_the_runway_the_pretrained_policy_comes_to_hold_its_band(version, tmp_path):
    game = ("--krpc-version", version, "--speed", 1000, "--set", "start=runway")
    with running("emulate", *ANY_PORT, *game, cwd=tmp_path) as emulate:
        recipe = ("--config", ROOT / "configs" / "ksp.yaml", "--krpc", emulate.address())
        with running("serve", *ANY_PORT, *recipe, cwd=tmp_path) as serve:
            bridge = ("--address", serve.address())
            assert "Saved 'kspfly-start'" in kspfly("save-start", *bridge, cwd=tmp_path).stdout
            short = ("--set", "episode_seconds=70", "--set", "settle_seconds=55")
            said = kspfly("eval", "cruise", *bridge, *short, "--json", cwd=tmp_path).stdout
    figures = json.loads(said)
    assert (figures["backend"], figures["policy"]) == ("ksp", "cruise")
    assert figures["seconds"] > 69.9
    assert figures["in_band"] > 0.95


def test_the_doctor_writes_a_report_and_never_over_another(rig, tmp_path):
    check = ("doctor", "--krpc", rig("0.7.0").game.address, "--flight-check")
    assert "ok       roll stick" in kspfly(*check, cwd=tmp_path).stdout
    (path,) = tmp_path.glob("kspfly-doctor-*.json")
    report = json.loads(path.read_text("utf-8"))
    assert report["format"] == 1
    roll = report["measurements"]["pulses"]["roll"]
    assert len(roll["rates"]) == len(roll["simulated_rates"]) > 0
    assert "a new file" in kspfly(*check, "--report", path, cwd=tmp_path, check=False).stderr


def test_the_bridge_starts_while_the_game_is_down_and_says_why(tmp_path):
    with socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        game = ("--backend", "ksp", "--krpc", f"127.0.0.1:{nobody.getsockname()[1]}")
        with running("serve", *ANY_PORT, *game, cwd=tmp_path) as serve:
            said = kspfly("doctor", "--address", serve.address(), cwd=tmp_path, check=False).stdout
            assert "Start server" in said
        assert "the game is not ready" in "".join(serve.lines)
