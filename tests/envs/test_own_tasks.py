"""Tasks of a user's own, and whose word it takes to load one."""

import json
import pickle
import shutil
import sys

import cloudpickle
import numpy as np
import pytest

import kspfly
from kspfly.rpc.server import BridgeServer
from kspfly.session.local import LocalBridge
from kspfly.sim.provider import SimProvider
from kspfly.tasks.cruise.task import Cruise
from kspfly.tasks.registry import TaskRegistry
from kspfly.tasks.tracking.task import Tracking
from kspfly_agents import load_policy
from kspfly_agents.policies.learned import LearnedPolicy
from kspfly_agents.training.plan import learned_policy, plan_new_run, plan_resumed_run
from support import ROOT, settings_flags
from support import kspfly as run_kspfly

EXAMPLE = ROOT / "examples" / "own_reward" / "circle.py"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """A package that registers the example as `turning`. Says whether it has been imported."""
    shutil.copy(EXAMPLE, tmp_path)
    (about := tmp_path / "circle-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: circle\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[kspfly.tasks]\nturning = circle:Circle\n")
    monkeypatch.syspath_prepend(tmp_path)
    yield lambda: "circle" in sys.modules
    sys.modules.pop("circle", None)


def first_step(env, action=8):
    env.reset(seed=0)
    return env.step(action)


def test_by_reference_class_or_entry_point_it_keeps_terms_and_adds_one(installed):
    from circle import Circle

    usual = first_step(kspfly.make("cruise"))[4]["reward_terms"]
    for task in ("circle:Circle", Circle, "turning"):
        env = pickle.loads(pickle.dumps(kspfly.make(task, turn_weight=2)))
        _, reward, _, _, info = first_step(env)
        turn = 2 * (1 - np.arcsinh(30 - info["telemetry"]["roll"]) / 5)
        terms = {name: usual[name] for name in Circle.kept_rewards} | {"turn": turn}
        assert info["reward_terms"] == pytest.approx(terms)
        assert reward == pytest.approx(sum(terms.values()))
    assert first_step(kspfly.make_vec(Circle, 2, turn_weight=2), [8, 8])[1][0] == reward
    assert first_step(kspfly.parallel_env(Circle, turn_weight=2), {"pilot": 8})[1] == {
        "pilot": reward
    }


def test_a_class_that_no_module_holds_is_copied_with_its_terms():
    class Still(Tracking):
        kept_rewards = ()

        @kspfly.reward(-1)
        def effort(self, actions):
            return np.abs(actions).sum(axis=-1)

    class Stiller(Still):
        @kspfly.reward(1)
        def alive(self, actions):
            return np.ones(self.worlds)

    env = pickle.loads(cloudpickle.dumps(kspfly.make(Stiller, effort_weight=-2)))
    assert first_step(env, [0.5, 0, 0, -1])[4]["reward_terms"] == {"effort": -3, "alive": 1}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"kept_rewards": ["altitud"]}, "Did you mean 'altitude'"),
        ({"mine": kspfly.reward(1)(lambda *_: np.zeros((2, 2)))}, r"'mine' has shape \(2, 2\)"),
        ({"mine": kspfly.reward(1)(lambda *_: [0, np.nan])}, "'mine' is NaN"),
    ],
)
def test_a_faulty_reward_is_named(body, message):
    with pytest.raises(kspfly.InputError, match=message):
        first_step(kspfly.make_vec(type(Cruise)("Faulty", (Cruise,), body), 2), [8, 8])


def test_a_bridge_loads_only_what_its_owner_names(installed):
    with BridgeServer(LocalBridge(SimProvider()), "127.0.0.1:0") as server:
        for task in ("circle:Circle", "turning"):
            with pytest.raises(kspfly.InputError, match="There is no task"):
                kspfly.open_session(task, server.address)
    with pytest.raises(kspfly.InputError, match="There is no task"):
        TaskRegistry().find("circle:Circle")  # as for a client that does not ask first
    assert not installed()
    offering = LocalBridge(SimProvider(), TaskRegistry({"turning": "turning"}))
    with (
        BridgeServer(offering, "127.0.0.1:0") as server,
        kspfly.make("turning", address=server.address) as env,
    ):
        assert "turn" in first_step(env)[4]["reward_terms"]


@pytest.mark.parametrize("name", ["circle:Circle", "turning"])
def test_stored_files_load_nothing(installed, name):
    ours = load_policy("cruise")
    card = ours.card.model_copy(update={"task": name, "format": 1, "trained_for": None})
    assert LearnedPolicy("theirs", card, ours.actor).trained_for is None
    with pytest.raises(kspfly.InputError):
        learned_policy(name)
    offer = kspfly.connect().describe()
    run = plan_new_run(offer, "battlespace", {"training": {"opponent": "circle:Circle"}})
    with pytest.raises(kspfly.InputError, match="add --opponent circle:Circle"):
        plan_resumed_run(offer, run, {})
    assert not installed()


def test_a_policy_passes_between_a_task_and_one_built_on_it(installed):
    policy = load_policy("cruise")
    policy.check_fits(kspfly.open_session("turning").info)
    with pytest.raises(kspfly.InputError, match="is for 'tracking', not 'turning'"):
        load_policy("tracking").check_fits(kspfly.open_session("turning").info)
    policy.task, policy.task_settings = "turning", {"aircraft": "mallard", "turn_weight": 1}
    assert policy.settings_on(kspfly.connect().describe().task("cruise")) == {"aircraft": "mallard"}


@pytest.mark.slow
def test_the_commands_take_one(tmp_path):
    shutil.copy(EXAMPLE, tmp_path)
    short = {"training.steps": 500, "training.validations": 0, "evaluation.episodes": 1}
    flags = settings_flags(short | {"episode_seconds": 1, "turn_weight": 1})
    run_kspfly("train", "circle:Circle", *flags, cwd=tmp_path)
    (run,) = tmp_path.glob("runs/circle-Circle-*")
    refused = run_kspfly("train", "--resume", run, cwd=tmp_path, check=False)
    assert "cannot make kspfly load code" in refused.stderr
    result = run_kspfly("eval", "circle:Circle", "--policy", run, "--json", cwd=tmp_path)
    assert json.loads(result.stdout)["settings"]["turn_weight"] == 1
