"""The command line, in processes of its own."""

import json
import re
import shutil
import signal
import sys

import pytest
import yaml
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from support import FIXTURES, kspfly, running, settings_flags


@pytest.mark.slow
def test_learning_through_a_bridge_really_improves_the_policy(address, tmp_path):
    def train(steps, *where):
        settings = {
            "training.steps": steps,
            "training.validations": 1,
            "agent.network.hidden": [64, 64],
            "agent.steps_per_update": 64,
            "agent.batch_size": 128,
            "agent.target_rate": 0.05,
            "episode_seconds": 30,
            "evaluation.episodes": 32,
        }
        kspfly(
            "train", "cruise", "--address", address, *where, *settings_flags(settings), cwd=tmp_path
        )
        return json.loads((run / "evaluation.json").read_text())

    run = tmp_path / "run"
    # This seed's first weights lose every flight. Some seeds' fly by luck, and so short a run,
    # whose result depends on how the processor rounds, does not always beat those.
    untrained, trained = train(1, "--out", run, "--seed", 1), train(200_000, "--resume", run)
    assert trained["cut_off"] < untrained["cut_off"]
    assert trained["return"] > 5 * untrained["return"]
    assert trained["baselines"] == untrained["baselines"]

    assert (run / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert (
        yaml.safe_load((run / "settings.yaml").read_text())["task_settings"]["target_mach"] == 0.85
    )
    rewards = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("training/reward")
    assert rewards[-1].value > rewards[5].value

    refusal = kspfly("train", "cruise", "--out", run, cwd=tmp_path, check=False)
    assert f"--resume {run}" in refusal.stderr
    assert json.loads((run / "evaluation.json").read_text()) == trained


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C would reach the whole console")
@pytest.mark.slow
def test_ctrl_c_saves_and_resume_goes_on(tmp_path):
    settings = {"training.steps": 100_000, "episode_seconds": 2, "training.validations": 0}
    with running(
        "train", "cruise", "--out", "run", *settings_flags(settings), cwd=tmp_path
    ) as train:
        train.wait_for(" 10% ")
        train.process.send_signal(signal.SIGINT)
        status, output = train.finish()
    assert status == 130
    assert output.endswith("kspfly train cruise --resume run\n")

    resumed = kspfly(
        "train", "cruise", "--resume", "run", "--set", "training.steps=30000", cwd=tmp_path
    )
    first = next(line for line in resumed.stdout.splitlines() if "%" in line)
    assert int(first.split("%")[0]) >= 33
    assert (tmp_path / "run" / "evaluation.json").exists()


def test_eval_prints_one_object_with_the_baselines_beside(address, tmp_path):
    (tmp_path / "mine.py").write_text("def idle(observation):\n    return 8\n")
    (tmp_path / "short.yaml").write_bytes(
        "episode_seconds: 2e1\r\nstart.bank: '10'\r\n".encode("utf-8-sig")
    )
    common = ["eval", "cruise", "--episodes", 3, "--config", "short.yaml", "--json"]
    here = json.loads(kspfly(*common, "--policy", "mine:idle", cwd=tmp_path).stdout)
    there = json.loads(kspfly(*common, "--address", address, cwd=tmp_path).stdout)
    assert (here["policy"], here["episodes"], here["seconds"]) == ("mine:idle", 3, 20)
    assert there["policy"] == "cruise"
    assert there["return"] > here["return"]
    assert there["baselines"]["autopilot"] == here["baselines"]["autopilot"]


def test_fly_reads_out_a_flight(tmp_path):
    flight = kspfly("fly", "flight", "--speed", 1000, "--set", "episode_seconds=20", cwd=tmp_path)
    assert "20 s  altitude 6,000.0 m" in flight.stdout
    assert "Finished after 20.0 s" in flight.stdout


def test_a_blue_seat_is_told_its_own_return_and_whose_the_scores_are(address, tmp_path):
    seats = "--seat", "blue_0", "--seat", "blue_1", "--address", address, "--speed", 1000
    game = "battlespace", "--set", "blue=seat", "--policy", "random", "--seed", 0
    lines = kspfly("fly", *game, *seats, cwd=tmp_path).stdout
    assert "random flies blue_0, blue_1 in battlespace" in lines
    assert "For red: win_rate 100" in lines
    assert float(re.search(r"a return of (.+)\.", lines)[1]) < 2  # red earns 5 or more


@pytest.mark.slow
def test_a_folder_with_the_tasks_name_is_flown_only_on_request(tmp_path):
    def score(*policy):
        short = "--episodes", 1, "--set", "episode_seconds=5", "--json"
        return json.loads(kspfly("eval", "cruise", *policy, *short, cwd=tmp_path).stdout)["return"]

    pretrained = score()
    shutil.copytree(FIXTURES / "run-format-1", tmp_path / "cruise")
    assert score() == pretrained != score("--policy", "cruise")


def test_tasks_shows_a_specification_and_its_settings(tmp_path):
    shown = kspfly("tasks", "cruise", cwd=tmp_path).stdout
    assert "Observation: 19 numbers" in shown
    assert "variation.spread=0.0" in shown
    assert "weights.climb=0.25" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("serve --listen {address}", "the port is in use"),
        ("serve --listen 127.0.0.1:0 --backend xplane", "'ksp' or 'jsbsim'"),
        ("serve --listen 127.0.0.1:0 --set tasks.mine=nowhere:Task", "Cannot load 'nowhere:Task'"),
        ("serve --backend ksp --set recording.max_log_megabytes=1", "always recorded whole"),
        ("eval cruse", "Did you mean 'cruise'"),
        ("eval cruise --policy autopilt", "Did you mean 'autopilot'"),
        ("eval cruise --config absent.yaml", "Cannot read absent.yaml"),
        ("eval cruise --episodes 0", "'episodes' cannot be 0"),
        ("fly flight --set episode_seconds", "KEY=VALUE"),
        ("train cruise --set steps=5", "Did you mean 'training.steps'"),
        ("train cruise --set training.pool_size=3", "does nothing without --opponent self"),
        ("train cruise --resume absent", "no run to resume"),
    ],
)
@pytest.mark.slow
def test_bad_input_gets_one_clear_line_and_leaves_nothing(address, tmp_path, arguments, message):
    result = kspfly(*arguments.format(address=address).split(), cwd=tmp_path, check=False)
    (line,) = result.stderr.splitlines()
    assert line.startswith("error: ")
    assert message in line
    assert not any(tmp_path.iterdir())


def test_a_bridge_stops_cleanly(tmp_path):
    with running("serve", "--listen", "localhost:0", cwd=tmp_path) as serve:
        serve.address()
        serve.process.terminate()
        status, output = serve.finish()
    assert status == 0 or sys.platform == "win32"
    assert "Traceback" not in output


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("weights:\n  altitud: 1\n", "Did you mean 'weights.altitude'"),
        ("start: {bank: [0, steep]}\n", "'start.bank.1' cannot be 'steep'"),
        ("evaluation: {episodes: yes}\n", "'episodes' cannot be True"),
        ("weights.roll: 1\nweights: {roll: 2}\n", "'weights.roll' is given twice"),
    ],
)
@pytest.mark.slow
def test_an_error_in_a_settings_file_names_the_file(address, tmp_path, content, message):
    (tmp_path / "mine.yaml").write_text(content)
    arguments = ["eval", "cruise", "--policy", "autopilot", "--config", "mine.yaml"]
    arguments += ["--address", address] if "start" in content else []
    error = kspfly(*arguments, cwd=tmp_path, check=False).stderr
    assert error.startswith("error: mine.yaml: ")
    assert message in error


@pytest.mark.slow
def test_a_name_beyond_the_outputs_encoding_is_escaped(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    route_map = "map={name: 燕, nodes: [[0, 0], [9, 0]], edges: [[0, 1]]}"
    flight = "--policy", "shortest", "--episodes", 1, "--set", "drones=1", "--set", route_map
    assert '"map": "\\u71d5"' in kspfly("eval", "routing", *flight, cwd=tmp_path).stdout
