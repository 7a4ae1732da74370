"""`kspfly adapt`, through bridges to the emulator and to JSBSim."""

import json
import os
import signal
from contextlib import closing, contextmanager

import pytest

from kspfly import open_session
from kspfly.emulator import Emulator
from kspfly.flight.envelope import Point
from kspfly.ksp.provider import KspProvider
from kspfly.ksp.settings import KspSettings
from kspfly.policies.base import UserPolicy
from kspfly.session.local import LocalBridge
from kspfly.supervisor.limits import GUARD
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.logbook import Logbook
from kspfly_agents import load_policy
from kspfly_agents.adaptation.trial import LostControl, open_trial
from kspfly_agents.evaluation.episodes import evaluate
from support import ROOT, kspfly, running, settings_flags

SHORT = "--minutes", 1.5
FEW_OTHERS = {"training.rehearsal.task.generated.count": 2}


@contextmanager
def game_bridge(folder, *flags, **emulated):
    patient = settings_flags({f"ksp.{name}_seconds": 600 for name in ("silence", "stall")})
    with Emulator(speed=1000, paused=True, hold_timeout=120, **emulated) as game:
        serve = "serve", "--backend", "ksp", "--krpc", game.address, "--listen", "127.0.0.1:0"
        with running(*serve, *patient, *flags, cwd=folder) as bridge:
            yield game, bridge.address()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [((), "nothing to measure in the simulator"), (("--set", "aircraft=mallard"), "as --aircraft")],
)
def test_what_cannot_work_is_refused_before_any_flight(address, tmp_path, arguments, words):
    said = kspfly("adapt", "--address", address, *arguments, cwd=tmp_path, check=False).stderr
    assert words in said and not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send another process Ctrl-C")
def test_it_goes_on_after_each_stop_and_keeps_the_old_policy_against_no_better_one(tmp_path):
    reckless = {"training.steps": 300_000, "agent.actor_rate": 30, "training.rehearsal.weight": 0}
    with game_bridge(tmp_path, krpc_version="0.5.4", rate_noise=0.1) as (game, address):
        command = "adapt", "--address", address, "--out", "run", *SHORT
        for stage, flags in (("1/4", settings_flags(reckless | FEW_OTHERS)), ("3/4", ())):
            with running(*command, *flags, cwd=tmp_path) as first:
                first.wait_for(stage)
                first.wait_for("saved as" if stage == "1/4" else "%")
                first.process.send_signal(signal.SIGINT)
                status, said = first.finish()
            assert status == 130 and "To go on: kspfly adapt tracking" in said
        said = kspfly(*command, cwd=tmp_path).stdout
        assert game.state().paused and game.state().loads == 0
    assert "1/4" not in said and "The new policy is not kept" in said
    kept, shipped = load_policy(str(tmp_path / "run")), load_policy("tracking")
    assert all(map(lambda a, b: a.equal(b), kept.actor.parameters(), shipped.actor.parameters()))
    assert (tmp_path / "run" / "rejected.safetensors").exists()


def test_a_trial_leaves_a_log_for_each_pilot_and_names_one_that_is_lost(tmp_path):
    known = Point(6050, 270), (260, 280), 0.1
    rash = UserPolicy("rash", lambda _: [0, 0, 1, 0])
    with Emulator(speed=1000, paused=True, hold_timeout=120) as game:
        patient = KspSettings(silence_seconds=600, stall_seconds=600, answer_seconds=20)
        with closing(KspProvider(game.address, patient, greet=False)) as provider:
            bridge = LocalBridge(provider, logbook=Logbook())
            with open_trial(bridge, "tracking", {}, tmp_path, *known) as trial:

                def jam(_):
                    if trial.session.latest.details[GUARD].any():
                        game.faults.other_mod(pitch=0.3)
                    return True

                pair = trial.fly_pair(None, load_policy("tracking"), 0, jam)
                with pytest.raises(LostControl, match="The old pilot lost control"):
                    trial.fly_pair(rash, load_policy("tracking"), 1, jam)
        assert game.state().paused
    assert pair.new.closeness > 0.9 and pair.new.supervised == 0
    logs = [FlightLog(path) for path in sorted(tmp_path.glob("*.parquet"))]
    assert [log.metadata.policy for log in logs] == ["tracking", "rash"]
    assert [log.table()["episode"].unique().to_pylist() for log in logs] == [[0], [0]]


@pytest.mark.slow
def test_a_users_own_task_is_learned_from_nothing_in_an_unknown_aircraft(tmp_path):
    example, out = ROOT / "examples" / "own_task", tmp_path / "run"
    flags = "--task", "climb:Climb", "--log-dir", tmp_path / "logs"
    with game_bridge(example, *flags, altitude=1900, mach=0.36) as (game, address):
        command = "adapt", "climb:Climb", "--address", address, "--out", out, *SHORT
        said = kspfly(*command, cwd=example).stdout
        assert game.state().active.telemetry["altitude"] == pytest.approx(2000, abs=40)
    assert "The new policy is kept" in said and (out / "report.html").exists()


@pytest.mark.slow
def test_a_q_network_learns_to_cruise_in_a_cessna_that_it_has_no_file_for(tmp_path):
    flags = "--backend", "jsbsim", "--set", "jsbsim.aircraft=c172p", "--listen", "127.0.0.1:0"
    with running("serve", *flags, cwd=tmp_path) as bridge:
        address = bridge.address()
        kspfly("adapt", "cruise", "--address", address, "--out", "run", cwd=tmp_path)
        settings = load_policy(str(tmp_path / "run")).task_settings
        del settings["aircraft"]
        with open_session("cruise", address=address, episode_seconds=300, **settings) as session:
            figures = evaluate(session, load_policy(str(tmp_path / "run")), 1, 0)
    assert figures["in_band"] > 0.8
    assert len(json.loads((tmp_path / "run" / "adaptation.json").read_text())["pairs"]) == 3
