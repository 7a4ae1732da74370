"""Each example, run as its docstring says."""

import json
import re
import shutil
import subprocess
import sys

import pytest

from support import ROOT, kspfly

pytestmark = pytest.mark.slow
EXAMPLES = ROOT / "examples"


def output_of(*command, cwd):
    return subprocess.check_output(command, cwd=cwd, text=True, timeout=1200)


def returns_in(text):
    return [float(figure) for figure in re.findall(r"^return .*: (\S+)$", text, re.MULTILINE)]


def test_sb3(address, tmp_path):
    before, after = returns_in(
        output_of(sys.executable, EXAMPLES / "sb3_ppo.py", address, cwd=tmp_path)
    )
    assert after > max(2 * before, 300)


def test_rllib(tmp_path):
    returns = returns_in(output_of(sys.executable, EXAMPLES / "rllib_formation.py", cwd=tmp_path))
    assert min(returns[-3:]) > max(returns[:2])


def test_supersuit(address, tmp_path):
    before, after = returns_in(
        output_of(sys.executable, EXAMPLES / "supersuit_formation.py", "800", address, cwd=tmp_path)
    )
    assert after != before  # one round of updates, too few to be sure of a gain


def test_torchrl(tmp_path):
    example = EXAMPLES / "torchrl_formation.py"
    first, second = returns_in(output_of(sys.executable, example, "2", cwd=tmp_path))
    assert abs(second - first) > 0  # and neither is NaN


def test_node(address, tmp_path):
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    folder = shutil.copytree(
        EXAMPLES / "node",
        tmp_path / "examples" / "node",
        ignore=shutil.ignore_patterns("node_modules"),
    )
    output_of(shutil.which("npm") or "npm", "install", "--ignore-scripts", "--no-audit", cwd=folder)
    seconds, altitude = map(
        int, re.findall(r"\d+", output_of("node", "fly.js", address, cwd=folder))
    )
    assert (seconds, altitude) == (90, pytest.approx(3200, abs=20))


def test_minari(tmp_path):
    said = output_of(sys.executable, EXAMPLES / "minari_dataset.py", cwd=tmp_path)
    autopilot, clone = map(float, re.findall(r"return (\d+)", said))
    assert clone > 0.95 * autopilot and said.endswith("flights lost 0\n")


def test_own_task_and_aircraft(tmp_path):
    folder = shutil.copytree(EXAMPLES / "own_task", tmp_path / "mine")
    kspfly("train", "climb:Climb", "--config", "train.yaml", "--out", "run", cwd=folder)
    result = json.loads((folder / "run" / "evaluation.json").read_text())
    assert result["settings"]["aircraft"]["name"] == "Trainer jet"
    assert result["final_error"] < 10
