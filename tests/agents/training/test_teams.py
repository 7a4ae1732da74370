"""The team games and routing, through the training harness."""

import json
import shutil
from contextlib import closing

import pytest
import torch

import kspfly
from kspfly.config.settings import merge
from kspfly_agents.policies.storage import read_tensors
from kspfly_agents.training import checkpoint
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run, plan_resumed_run
from kspfly_agents.training.trainer import Trainer
from support import FIXTURES

BRIDGE = kspfly.connect()
TINY = {
    "agent": {"warmup_steps": 50, "batch_size": 8, "steps_per_update": 50, "replay_size": 1000},
    "training": {"steps": 300, "worlds": 8, "validations": 1, "validation_episodes": 2},
    "evaluation": {"episodes": 2},
}


def train(run, path):
    with closing(Trainer(BRIDGE, run, RunFolder(path))) as trainer, trainer.folder:
        trainer.train()
        trainer.evaluate()
    return read_tensors(trainer.folder.checkpoint_file, checkpoint.KIND)[0]


@pytest.mark.parametrize(
    ("task", "learner", "settings"),
    [
        ("routing", "mpnn", {}),
        ("routing", "wqmix", {}),
        ("battlespace", "wqmix", {}),
        ("battlespace", "maddpg", {"continuous": True, "red": "aimed", "blue": "seat"}),
        ("dogfight", "maddpg", {"episode_seconds": 5}),
        (
            "dogfight",
            "kickstart",
            {"episode_seconds": 5, "agent": {"rollout_steps": 4, "batch_size": 8}},
        ),
    ],
)
@pytest.mark.slow
def test_every_learner_trains_saves_and_resumes_whole(tmp_path, task, learner, settings):
    first = train(plan_new_run(BRIDGE.describe(), task, TINY | settings, learner=learner), tmp_path)
    assert any(key.endswith("/step") and value > 0 for key, value in first.items())
    again = plan_resumed_run(BRIDGE.describe(), RunFolder(tmp_path).read_settings(), {})
    torch.testing.assert_close(train(again, tmp_path), first, rtol=0, atol=0)


@pytest.mark.parametrize(
    "name", ["1-self-play", "1-wqmix", "1-mpnn", "1-formation", "1-ppo", "2-ppo"]
)
def test_stored_run_folders_still_open_whole_and_resume(tmp_path, name):
    folder = RunFolder(shutil.copytree(FIXTURES / f"run-format-{name}", tmp_path / "run"))
    stored = read_tensors(folder.checkpoint_file, checkpoint.KIND)[0]
    run = plan_resumed_run(BRIDGE.describe(), folder.read_settings(), {})
    with closing(Trainer(BRIDGE, run, folder)) as trainer, folder:
        trainer.train()
    rewritten = read_tensors(folder.checkpoint_file, checkpoint.KIND)[0]
    torch.testing.assert_close(rewritten, stored, rtol=0, atol=0)
    longer = plan_resumed_run(BRIDGE.describe(), run, {"training": {"steps": 400}})
    with closing(Trainer(BRIDGE, longer, folder)) as trainer, folder:
        trainer.train()
    assert trainer.progress.history[0]["steps"] < 200 < 400 <= trainer.progress.steps


@pytest.mark.parametrize(
    ("name", "setting", "value"),
    [("1-ppo", "gae_lambda", 0.7), ("1-wqmix", "td_lambda", 0.6), ("2-ppo", "gae_lambda", 0.7)],
)
def test_a_stored_lambda_is_kept_and_its_old_name_leads_to_the_new(name, setting, value):
    run = RunFolder(FIXTURES / f"run-format-{name}").read_settings()
    assert (run.format, run.agent[setting]) == (2, value)
    old = {"agent": {"trace": 0.5}}
    with pytest.raises(kspfly.InputError, match=f"'trace' is now called '{setting}'"):
        plan_resumed_run(BRIDGE.describe(), run, old)
    with pytest.raises(kspfly.InputError, match=f"'trace' is now called '{setting}'"):
        plan_new_run(BRIDGE.describe(), run.task, old, learner=run.learner)


@pytest.mark.slow
def test_self_play_never_meets_a_scripted_pilot_and_leaves_ratings(tmp_path, monkeypatch):
    values = merge(TINY, {"training": {"opponent": "self", "pool_size": 2}})
    run, opened = plan_new_run(BRIDGE.describe(), "battlespace", values), []
    monkeypatch.setattr(
        BRIDGE, "open", lambda request, real=BRIDGE.open: opened.append(request) or real(request)
    )
    train(run, tmp_path)
    learning = [each for each in opened if each.labels["purpose"] in ("training", "validation")]
    assert {each.settings["blue"] for each in learning} == {"seat"}
    ratings = {
        row["player"]: row["rating"] for row in json.loads((tmp_path / "ratings.json").read_text())
    }
    assert ratings["pool/000.safetensors"] < ratings["instinct"] == 1000
    assert len(list((tmp_path / "pool").iterdir())) == 3
