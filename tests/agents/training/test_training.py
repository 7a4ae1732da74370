import shutil
import time
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
import torch
from pydantic import create_model

import kspfly
from kspfly import InputError, StateError
from kspfly.config.settings import merge
from kspfly.ksp.provider import KspProvider
from kspfly.policies.base import settings_for
from kspfly.telemetry.files import whole_file
from kspfly_agents import load_policy
from kspfly_agents.algorithms.dqn.learner import DqnLearner
from kspfly_agents.algorithms.learner import Learner, LearnerSettings
from kspfly_agents.algorithms.registry import LEARNERS
from kspfly_agents.evaluation.comparison import EvaluationSettings, compare
from kspfly_agents.evaluation.episodes import FIRST_RESERVED_SEED
from kspfly_agents.policies.storage import read_tensors
from kspfly_agents.training import checkpoint
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run, plan_resumed_run
from kspfly_agents.training.progress import Budget, Progress
from kspfly_agents.training.settings import TrainingSettings
from kspfly_agents.training.trainer import Trainer
from support import FIXTURES

BRIDGE = kspfly.connect()
TINY = {
    "episode_seconds": 3,
    "agent": {"warmup_steps": 100, "batch_size": 32, "steps_per_update": 16},
    "training": {"steps": 800, "worlds": 16, "validations": 2, "validation_episodes": 2},
    "evaluation": {"episodes": 2},
}
RUINOUS = {"learning_rate": 0.1, "final_learning_rate": 0.1, "target_rate": 1}


def finish(run, path):
    with closing(Trainer(BRIDGE, run, RunFolder(path))) as trainer, trainer.folder:
        trainer.train()
    return trainer


def start(path, values=None, **options):
    return finish(
        plan_new_run(BRIDGE.describe(), "cruise", merge(TINY, values or {}), **options), path
    )


def resume(path, values):
    return finish(
        plan_resumed_run(BRIDGE.describe(), RunFolder(path).read_settings(), values), path
    )


def saved(path):
    return read_tensors(RunFolder(path).checkpoint_file, checkpoint.KIND)[0]


def test_a_seed_repeats_a_run(tmp_path):
    for name, seed in {"a": 1, "b": 1, "c": 2}.items():
        start(tmp_path / name, seed=seed)
    a, b, c = (saved(tmp_path / name)["online/head.weight"] for name in "abc")
    assert torch.equal(a, b)
    assert not torch.equal(a, c)


def test_a_policy_keeps_its_fitted_target_and_knows_its_aircraft(tmp_path, caplog):
    start(tmp_path, {"aircraft": "mallard"})
    resume(tmp_path, {"training": {"steps": 900}})
    policy = load_policy(str(tmp_path))
    in_game = settings_for(
        policy, "cruise", replace(BRIDGE.describe(), capabilities=KspProvider.capabilities), {}
    )
    assert in_game == {"episode_seconds": 3, "target_altitude": 3500, "target_mach": 0.51}
    game = replace(BRIDGE.describe(), capabilities=KspProvider.capabilities)
    for offer in (BRIDGE.describe(), game):  # fine-tuning goes on from the values that it knows
        run = plan_new_run(offer, "cruise", {}, policy=str(tmp_path))
        assert (run.agent["network"]["relative"], run.training.task["reward"]) == (
            True,
            "decoupled",
        )
    compare(BRIDGE, "cruise", in_game, policy, EvaluationSettings(episodes=1), with_baselines=False)
    assert "was trained for Mallard, not Aeris 3A" in caplog.text


def test_training_and_validation_use_only_reserved_seeds(tmp_path, monkeypatch):
    seeds, check = [], kspfly.session.local.checked_seeds
    monkeypatch.setattr(
        kspfly.session.local,
        "checked_seeds",
        lambda *given: seeds.append(given[0]) or check(*given),
    )
    start(tmp_path)
    assert len(seeds) > 3
    assert min(seeds) >= FIRST_RESERVED_SEED


def test_a_checkpoint_restores_networks_optimiser_and_replay(tmp_path):
    first = start(tmp_path)
    before = saved(tmp_path)
    again = resume(tmp_path, {})  # it is finished, so this only loads and saves
    assert {key.split("/")[0] for key in before} >= {"online", "target", "optimiser", "replay"}
    torch.testing.assert_close(saved(tmp_path), before, rtol=0, atol=0)
    assert again.progress.history == first.progress.history


def test_weights_can_change_on_resume_and_old_experience_is_kept(tmp_path):
    first = start(tmp_path)
    rows = saved(tmp_path)["replay/rows"]
    second = resume(tmp_path, {"weights": {"altitude": -5}, "training": {"steps": 1600}})
    assert RunFolder(tmp_path).read_settings().task_settings["weights"]["altitude"] == -5
    assert torch.equal(saved(tmp_path)["replay/rows"][: len(rows)], rows)
    # The old best figure was under other weights, so it must not block the new ones.
    assert second.progress.best_return < 0 < first.progress.best_return


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"inputs": "published"}, "cannot go on with these settings"),
        ({"agent": {"network": {"hidden": [4]}}}, "keeps its network"),
        ({"agent": {"network": {"activation": "tanh"}}}, "keeps its network"),
        ({"training": {"never_higher": ["crash"]}}, "Did you mean 'crashes'"),
        ({"training": {"stepz": 5}}, "Did you mean 'training.steps'"),
        ({"training": {"task": {"start": {"bank": "steep"}}}}, "'start.bank"),
    ],
)
def test_a_refused_resume_leaves_the_run_as_it_was(tmp_path, values, message):
    start(tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.glob("[!.]*.*")}
    with pytest.raises(InputError, match=message):
        resume(tmp_path, values)
    assert before == {path: path.read_bytes() for path in tmp_path.glob("[!.]*.*")}


def test_a_users_task_setting_holds_in_training_too():
    run = plan_new_run(BRIDGE.describe(), "cruise", {"variation": {"spread": 0}})
    assert "spread" not in run.training.task["variation"]
    assert "delay_ticks" in run.training.task["variation"]


def test_changes_apply_part_of_the_way_through(tmp_path):
    changes = [{"at": 0.5, "task": {"weights": {"altitude": -100}}}]
    history = start(tmp_path, {"training": {"changes": changes}}).progress.history
    rewards = np.array(
        [(row["steps"], row["training/reward"]) for row in history if "training/reward" in row]
    )
    assert (rewards[rewards[:, 0] < 400, 1] > 0).all()
    assert (rewards[rewards[:, 0] > 450, 1] < 0).all()


def test_fine_tuning_keeps_the_starting_policy_unless_it_is_beaten(tmp_path):
    start(tmp_path, {"agent": RUINOUS}, policy="cruise")
    kept, original = (load_policy(policy).actor.state_dict() for policy in (tmp_path, "cruise"))
    torch.testing.assert_close(kept, original, rtol=0, atol=0)
    assert not torch.equal(saved(tmp_path)["target/head.weight"], original["head.weight"])


@pytest.mark.parametrize(
    ("change", "preferred"),
    [({}, True), ({"return": 5}, False), ({"success": 0.8}, False), ({"crashes": 2}, False)],
)
def test_a_higher_return_does_not_make_up_for_a_protected_score(change, preferred):
    training = TrainingSettings(never_lower=["success"], never_higher=["crashes"])
    kept = {"return": 5, "success": 0.9, "crashes": 1}
    assert training.prefers(kept | {"return": 6} | change, kept) == preferred


@pytest.mark.parametrize(
    ("share", "steps", "resumed"), [(0.8, 1000, 0.8), (1.0, 1000, 0.3), (0.8, 3000, 0.1)]
)
def test_schedules_that_followed_the_clock_resume_where_they_were(share, steps, resumed):
    progress = Progress(steps=300, share=share, planned_steps=1000)
    Budget(TrainingSettings(steps=steps, hours=1), progress, time.monotonic()).update(0)
    assert progress.share == pytest.approx(resumed, abs=0.01)


def test_two_processes_cannot_share_a_run(tmp_path):
    with RunFolder(tmp_path), pytest.raises(StateError, match="Another process"):
        start(tmp_path)


def test_a_run_folder_of_format_1_still_opens_and_resumes(tmp_path):
    run = shutil.copytree(FIXTURES / "run-format-1", tmp_path / "run")
    values = load_policy(run).actor(torch.linspace(-3, 3, 19))[:3].tolist()
    assert values == pytest.approx([0.01725, -1.04038, -1.00241], abs=1e-4)
    trainer = resume(run, {"training": {"steps": 400}})
    assert trainer.progress.history[0]["steps"] < 200 < 400 <= trainer.progress.steps


@pytest.fixture(scope="module")
def good_run(tmp_path_factory):
    """A finished run that holds the pretrained policy, or a better one."""
    path, values = (
        tmp_path_factory.mktemp("good"),
        {"episode_seconds": 20, "training": {"steps": 64}},
    )
    start(path, values, policy="cruise")
    return path


@pytest.mark.parametrize(
    "change",
    [
        {"training": {"validations": 0}},
        {"training": {"validation_episodes": 3}},
        {"training": {"validation_seconds": 15}},
        {"training": {"changes": [{"at": 0.3, "task": {"start": {"bank": 5}}}]}},
        {"weights": {"roll": 0.3}},
    ],
)
def test_a_resumed_run_keeps_its_policy_against_a_worse_one(good_run, tmp_path, change):
    run = shutil.copytree(good_run, tmp_path / "run")
    trainer = resume(run, merge({"agent": RUINOUS, "training": {"steps": 800}}, change))
    assert "validation/return" in trainer.progress.history[-1]
    assert (run / "policy.safetensors").read_bytes() == (
        good_run / "policy.safetensors"
    ).read_bytes()


def test_a_resumed_run_replaces_its_policy_with_a_better_one(good_run, tmp_path):
    start(tmp_path / "poor", {"agent": RUINOUS})
    run = shutil.copytree(good_run, tmp_path / "run")
    shutil.copy(tmp_path / "poor" / "policy.safetensors", run)
    trainer = resume(run, {"training": {"steps": 96, "validations": 0}})
    assert load_policy(run).card.steps == trainer.progress.steps


def test_a_stopped_resume_leaves_the_policy_alone(good_run, tmp_path):
    folder = RunFolder(shutil.copytree(good_run, tmp_path / "run"))
    values = {"agent": RUINOUS, "training": {"steps": 800, "validations": 0}}
    run = plan_resumed_run(BRIDGE.describe(), folder.read_settings(), values)
    with closing(Trainer(BRIDGE, run, folder)) as trainer:
        assert not trainer.train(lambda progress: progress.steps > 400 and trainer.ask_to_stop())
    assert folder.policy_file.read_bytes() == (good_run / "policy.safetensors").read_bytes()


def test_a_run_without_its_checkpoint_is_refused_and_no_export_takes_its_policy(good_run, tmp_path):
    folder = RunFolder(shutil.copytree(good_run, tmp_path / "run"))
    folder.checkpoint_file.unlink()
    with pytest.raises(InputError, match="Start a new run from it"):
        resume(folder.path, {})
    with pytest.raises(InputError, match="would be overwritten"), whole_file(folder.policy_file):
        pass
    assert folder.policy_file.read_bytes() == (good_run / "policy.safetensors").read_bytes()


def test_a_learner_needs_no_replay(tmp_path, monkeypatch):
    class Counting(Learner):
        """It has one array for a state, and only counts its transitions."""

        settings_type = create_model("Own", __base__=LearnerSettings, network=(dict, {}))
        make_actor = staticmethod(DqnLearner.make_actor)
        actor = attach = start_from = learn = None

        def __init__(self, settings, session, seed):
            super().__init__(settings, session, seed)
            self.actor, self.seen = self.make_actor(session.spec.layout, {}, ()), np.zeros(1)
            self.attach = self.learn = lambda _: None

        def parts(self):
            return {"actor": self.actor, "seen": self}

        def state(self):
            return {"count": self.seen}

        def restore(self, state):
            self.seen = state["count"]

        def explore(self, step, progress):
            return self.actor.act(self.tensor(step.observation)).numpy()

        def remember(self, before, actions, after):
            self.seen += after.valid.sum()

    monkeypatch.setitem(LEARNERS, "counting", Counting)
    values = {"episode_seconds": 1, "training": TINY["training"] | {"steps": 64}}
    finish(plan_new_run(BRIDGE.describe(), "cruise", values, learner="counting"), tmp_path)
    trainer = resume(tmp_path, {"training": {"steps": 128}})
    assert saved(tmp_path)["seen/count"].item() == trainer.progress.steps >= 128


def test_a_warm_up_may_be_longer_than_the_replay(tmp_path, caplog):
    def updates():
        return saved(tmp_path).get("optimiser/0/step", 0)

    start(tmp_path, {"agent": {"replay_size": 64, "warmup_steps": 900}})
    assert updates() == 0
    assert "has learned nothing" in caplog.text
    resume(tmp_path, {"training": {"steps": 2400, "validations": 0}})
    assert 0 < (before := int(updates())) < 800 / 16
    resume(tmp_path, {"training": {"steps": 2700}})  # with no second warm-up
    assert updates() > before
