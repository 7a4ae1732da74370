"""`kspfly eval routing` on sets of problems."""

import json

import pytest

from support import kspfly


def scores(*arguments, cwd):
    return json.loads(kspfly("eval", "routing", "--json", *arguments, cwd=cwd).stdout)


@pytest.mark.slow
def test_the_official_problems(drp_data, tmp_path):
    where = "--maps", drp_data / "maps", "--problems", drp_data / "problems.json"
    mpnn = scores(*where, cwd=tmp_path)
    planner, bare = (mpnn["baselines"][name] for name in ("planner", "without shield"))
    assert 7304 <= planner["cost"] <= 8292 and planner["collisions"] == 0
    assert max(mpnn["cost"], bare["cost"]) < 8762
    costs = [mpnn["baselines"][name]["cost"] for name in ("cautious", "shielded")]
    assert costs == [11_830, 12_687]
    assert sum(each["cost"] for each in mpnn["maps"].values()) == mpnn["cost"]
    assert sum(each["cost"] for each in mpnn["problems"]) == mpnn["cost"]
    assert scores(*where, "--policy", "wqmix", cwd=tmp_path)["cost"] == 10_921


@pytest.fixture
def clone(tmp_path):
    """Laid out as the challenge's repository is."""
    (folder := tmp_path / "clone" / "drp_env" / "map" / "map_line").mkdir(parents=True)
    (folder / "node.csv").write_text(
        "ID(ignored), x, y, z, station\n0, 0, 0, 0, 0\n1, 22, 0, 0, 0\n2, 22, 11, 0, 0"
    )
    (folder / "edge.csv").write_text("from, to\n0, 1\n1, 2")
    (tmp_path / "clone" / "problem").mkdir()
    problem = {"id": 1, "map": "map_line", "drone_num": 1, "start": [0], "goal": [2]}
    (tmp_path / "clone" / "problem" / "problems.py").write_text(
        f"open('ran', 'w')\ninstances = [{problem}]  # one\n"
    )
    return tmp_path / "clone"


def test_a_clone_is_read_and_never_run(clone, tmp_path):
    result = scores("--maps", clone, "--policy", "planner", cwd=tmp_path)
    assert (result["cost"], result["goal_rate"], result["collisions"]) == (5 + 3, 1, 0)
    assert not (tmp_path / "ran").exists()


def test_a_wrong_problem_is_named(clone, tmp_path):
    problem = {"id": "second", "map": "map_line", "drones": 2, "starts": [0, 0], "goals": [1, 2]}
    (tmp_path / "mine.json").write_text(json.dumps([problem]), "utf-8-sig")
    refusal = kspfly(
        "eval", "routing", "--maps", clone, "--problems", "mine.json", cwd=tmp_path, check=False
    )
    assert "problem second: 'starts' has node 0 twice" in refusal.stderr
