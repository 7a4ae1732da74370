"""What goes wrong overnight, with real processes."""

import json
import random
import signal
import socket
import sys
import threading
import time
from contextlib import contextmanager, suppress

import numpy as np
import pyarrow.parquet as pq
import pytest

import kspfly
from kspfly.emulator import Emulator
from kspfly.system.addresses import Address
from kspfly_agents import load_policy
from kspfly_agents.policies.storage import read_tensors
from support import PATIENCE, running, settings_flags
from support import kspfly as run_kspfly

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these use POSIX signals")

QUICK = {"episode_seconds": 3, "evaluation.episodes": 1, "training.validations": 0}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def checkpoint(run):
    return read_tensors(run / "checkpoint.safetensors", "kspfly.checkpoint")


@contextmanager
def bridge_to(game, folder, **settings):
    arguments = ["--backend", "ksp", "--krpc", game, "--listen", "127.0.0.1:0"]
    with running("serve", *arguments, *settings_flags(settings), cwd=folder) as serve:
        yield serve, serve.address()


@pytest.mark.slow
def test_training_outlasts_a_killed_bridge_and_no_transition_spans_the_gap(tmp_path):
    settings = {**QUICK, "inputs": "published", "training.steps": 6000, "training.worlds": 8}
    with running("serve", "--listen", "127.0.0.1:0", cwd=tmp_path) as first:
        address = first.address()
        train = ["train", "cruise", "--out", "run", "--address", address, *settings_flags(settings)]
        with running(*train, cwd=tmp_path) as learner:
            learner.wait_for(" 20% ")
            first.process.kill()
            assert "Lost the bridge" in learner.wait_for("Waiting for it")
            with running("serve", "--listen", address, cwd=tmp_path):
                status, output = learner.finish()
    assert status == 0, output
    tensors, header = checkpoint(tmp_path / "run")
    rows = tensors["replay/rows"].numpy()
    climbs = 12_000 * (rows[:, 11] - rows[:, 0])  # altitude, after and before
    assert (header["progress"]["sessions"], len(rows) > 5800) == (2, True)
    assert np.abs(climbs).max() < 15  # whereas two starts are hundreds of metres apart


@pytest.mark.parametrize(("task", "agent"), [("cruise", "dqn"), ("formation", "maddpg")])
@pytest.mark.slow
def test_resume_works_after_a_kill_at_any_moment(tmp_path, task, agent):
    settings = {
        **QUICK,
        "training.steps": 10**6,
        "training.worlds": 8,
        "training.save_seconds": 1e-9,  # it is nearly always saving
        "agent.warmup_steps": 8,
        "agent.steps_per_update": 8,
        "agent.n_steps": 3,
    }
    run, chance, reached = tmp_path / "run", random.Random(0), 0
    start = ["--out", run, "--agent", agent, *settings_flags(settings)]
    for arguments in (start, ["--resume", run]):
        with running("train", task, *arguments, cwd=tmp_path) as learner:
            learner.wait_for("%")
            eventually(lambda: checkpoint(run)[1]["progress"]["steps"] > reached + 100)  # noqa: B023
            time.sleep(chance.uniform(0, 0.2))
            while not any(run.glob(".*.part")) and chance.random() > 1e-4:
                pass  # most kills then land in the middle of a write
        tensors, header = checkpoint(run)
        reached = header["progress"]["steps"]
        updates = [value for key, value in tensors.items() if key.endswith("optimiser/0/step")]
        assert len(tensors["replay/rows"]) > reached - 40
        assert max(updates) > reached / 8 - 10
        assert load_policy(run).card.agent == agent


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.slow
def test_a_full_disk_ends_training_cleanly_and_keeps_the_last_checkpoint(tmp_path):
    settings = {**QUICK, "training.steps": 50_000, "training.save_seconds": 0.01}
    train = ["train", "cruise", "--out", "run", *settings_flags(settings)]
    with running(*train, cwd=tmp_path, prefix=["prlimit", "--fsize=1000000"]) as learner:
        status, output = learner.finish()
    assert status == 1
    assert "Traceback" not in output
    assert "Cannot write run/checkpoint.safetensors" in output.splitlines()[-1]
    assert checkpoint(tmp_path / "run")[1]["progress"]["steps"] > 0


@pytest.mark.slow
def test_the_bridge_restarts_a_game_that_stays_down_and_the_learner_says_why(tmp_path):
    marker = tmp_path / "restart asked"
    command = [sys.executable, "-c", "import sys; open(sys.argv[1], 'x')", str(marker)]
    restart = {"ksp.restart_command": json.dumps(command), "ksp.restart_after_seconds": 0}
    settings = {**QUICK, "training.steps": 300}
    with Emulator(speed=1000) as game, bridge_to(game.address, tmp_path, **restart) as (_, address):
        train = ["train", "cruise", "--out", "run", "--address", address, *settings_flags(settings)]
        with running(*train, cwd=tmp_path) as learner:
            learner.wait_for(" 20% ")
            game.faults.die()
            assert "Waiting for it" in learner.wait_for("has run its restart command")
            eventually(marker.exists)
            game.restart()
            status, output = learner.finish()
    assert status == 0, output
    assert json.loads((tmp_path / "run" / "evaluation.json").read_text())["backend"] == "ksp"


@pytest.mark.parametrize(
    ("victim", "blow"),
    [("bridge", "SIGTERM"), ("bridge", "SIGINT"), ("client", "SIGKILL"), ("client", "SIGSTOP")],
)
@pytest.mark.slow
def test_the_game_is_left_paused_and_the_log_whole(tmp_path, victim, blow):
    limits = {"limits.linger_seconds": 2}
    if blow == "SIGSTOP":  # which only a ping finds; a short one also drops a starved client
        limits["limits.ping_seconds"] = 4
    with (
        Emulator(speed=20) as game,
        bridge_to(game.address, tmp_path, **limits) as (serve, address),
    ):
        with running(
            "fly", "flight", "--address", address, "--log-dir", "own", cwd=tmp_path
        ) as client:
            client.wait_for("   10 s")
            {"bridge": serve, "client": client}[victim].process.send_signal(getattr(signal, blow))
            serve.wait_for("closed")
            eventually(lambda: any(tmp_path.glob("logs/*.parquet")))
            if victim == "bridge":
                assert serve.finish()[0] == 0
                assert "Traceback" not in client.finish()[1]
        state = game.state()
    assert (state.paused, state.held) == (True, False)
    assert pq.read_table(*tmp_path.glob("logs/*.parquet"))["elapsed"][-1].as_py() > 9.9


class Cable:
    """Relays TCP on loopback, and can cut a connection just as an answer is on its way."""

    def __init__(self, address):
        self._far, self._cutting = Address.parse(address), False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def lose_next_answer(self):
        self._cutting = True

    def _accept(self):
        with suppress(OSError):
            while near := self.listener.accept()[0]:
                far = socket.create_connection(self._far)
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink, answers):
        with suppress(OSError), source:
            while data := source.recv(65_536):
                if answers and self._cutting and len(data) > 300:
                    self._cutting = False
                    break
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)


@pytest.mark.slow
def test_a_step_whose_answer_is_lost_is_not_applied_twice(address):
    cable = Cable(address)
    with cable.listener, kspfly.open_session("flight", cable.address) as session:
        session.reset()
        clocks = []
        for turn in range(40):
            if turn % 2:
                cable.lose_next_answer()
            clocks.append(session.step("autopilot").observation[0, 0, 0])
    assert clocks == pytest.approx(np.arange(1, 41) / 10)


def test_a_connection_that_breaks_at_the_first_call_is_made_again(address):
    cable = Cable(address)
    cable.lose_next_answer()
    with cable.listener, kspfly.open_session("flight", cable.address) as session:
        assert session.reset().sequence == 1


def test_a_command_whose_answer_is_lost_holds_and_costs_no_step(address):
    cable = Cable(address)
    with cable.listener, kspfly.open_session("cruise", cable.address) as session:
        session.reset()
        cable.lose_next_answer()
        assert session.command(altitude=3000).details["goals"][0, 0] == 3000
        step = session.step("autopilot")
    assert (step.sequence, step.details["goals"][0, 0]) == (2, 3000)


@pytest.mark.slow
def test_hours_bound_a_live_run_and_its_evaluation(tmp_path):
    with Emulator(speed=1000) as game, bridge_to(game.address, tmp_path) as (_, address):
        train = ["train", "cruise", "--out", "run", "--address", address, "--policy", "cruise"]
        run_kspfly(*train, "--hours", 0.002, "--set", "episode_seconds=1e6", cwd=tmp_path)
    result = json.loads((tmp_path / "run" / "evaluation.json").read_text())
    assert (result["episodes"], [*result["baselines"]]) == (1, ["starting policy"])
    assert result["seconds"] < 1e4  # of a flight that would take days
    assert len(list(tmp_path.glob("logs/*training*"))) == 1  # one session served for all of it
