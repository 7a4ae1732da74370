"""Copies of environments, by every means that other people's tools use."""

import copy
import os
import pickle
import subprocess
import sys
from contextlib import closing

import cloudpickle
import gymnasium as gym
import numpy as np
import pyarrow.parquet as pq
import pytest

import kspfly
from kspfly.session.interface import SessionRequest
from kspfly.tasks.registry import BUILT_IN
from support import PATIENCE

NOISY = {"goal_seconds": 1, "variation": {"rate_noise": 0.3, "delay_ticks": [0, 4]}}
VIEWS = {
    "single": lambda **where: gym.make("kspfly/Cruise-v0", **where),
    "vector": lambda **where: gym.make_vec("kspfly/Cruise-v0", 2, **where),
    "team": lambda **where: kspfly.parallel_env("formation", **where),
}


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


def start_of(env, **options):
    start = env.reset(**options)[0]
    return np.concatenate([*start.values()] if isinstance(start, dict) else [start]).tobytes()


def step_counts(folder):
    logs = (pq.read_table(log).to_pydict() for log in folder.glob("*.parquet"))
    return sorted(
        sum(step > 0 for _, step in {*zip(log["episode"], log["step"], strict=True)})
        for log in logs
    )


@pytest.mark.parametrize(
    ("task", "settings"), [*((task, {}) for task in BUILT_IN), ("tracking", NOISY)]
)
def test_a_copy_in_mid_flight_flies_on_exactly(task, settings):
    def fly(session):
        steps = [session.step(session.info.spec.pilots[0]) for _ in range(3)]
        steps += [session.reset(), session.step(session.info.spec.pilots[0])]
        return [[step.observation, step.reward, *step.details.values()] for step in steps]

    with kspfly.open_session(task, worlds=2, **settings) as session:
        session.reset(seed=0)
        fly(session)
        copies = copy.deepcopy(session), pickled(session)
        flown = fly(session)
    for twin in copies:
        np.testing.assert_equal(fly(twin), flown)


@pytest.mark.parametrize("view", VIEWS)
def test_copies_draw_their_own_starts_unless_seeded(anywhere, view):
    with closing(VIEWS[view](address=anywhere)) as env:
        env.reset()
        copies = copy.deepcopy(env), pickled(env), pickle.loads(cloudpickle.dumps(env))
        assert len({start_of(each) for each in (env, *copies)}) == 4
        assert len({start_of(each, seed=1) for each in (env, *copies)}) == 1
        assert len({each.unwrapped.session.info.id for each in (env, *copies)}) == 4
        for twin in copies:
            twin.close()
        env.reset()  # which they have left open


def test_an_unseeded_copy_still_finishes_its_episode_exactly():
    env = gym.make("kspfly/Tracking-v0", render_mode="rgb_array", **NOISY)
    env.reset()
    flights = [[each.step(np.zeros(4))[0] for _ in range(25)] for each in (copy.deepcopy(env), env)]
    np.testing.assert_equal(*flights)


def test_each_copy_leaves_its_own_log(anywhere, tmp_path):
    with gym.make("kspfly/Cruise-v0", address=anywhere, log_dir=tmp_path) as env:
        env.reset()
        env.step(8)
        with pickled(env) as twin:
            if anywhere:
                with pytest.raises(kspfly.StateError, match="Call reset first"):
                    twin.step(8)
                twin.reset()
            for _ in range(3):
                twin.step(8)
        env.step(8)
    assert step_counts(tmp_path) == [2, 3]


def test_a_copy_takes_no_seat_of_a_shared_flight(address):
    request = SessionRequest("formation", {}, shared_name="copied", seats=("wingman_0",))
    with kspfly.connect(address).open(request) as session:
        with pytest.raises(kspfly.StateError, match="cannot be copied"):
            pickled(session).reset()
        session.reset()


WORKERS = """
import sys, gymnasium as gym, numpy as np, kspfly
tool, folder, address = sys.argv[1:]
where = {"log_dir": folder, "address": address or None}
env = gym.make("kspfly/Cruise-v0", **where)
env.reset()
env.step(8)
makers = [lambda: env, lambda: env, lambda: kspfly.make("cruise", **where)]
if tool == "sb3":
    from stable_baselines3.common.vec_env import SubprocVecEnv
    envs = SubprocVecEnv(makers, "fork")
    starts = envs.reset()
elif tool == "supersuit":  # whose workers end without closing anything
    import supersuit
    team = kspfly.parallel_env("formation", wingmen=1, **where)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(team), 3, 2)
    starts = envs.reset()[0]
else:
    makers[0] = makers[2]  # Gymnasium makes and closes the first in this process too
    envs = gym.vector.AsyncVectorEnv(makers, context=tool)
    starts = envs.reset()[0]
assert len(np.unique(starts, axis=0)) == 3
for _ in range(5):
    envs.step(np.zeros((3, 3)) if tool == "supersuit" else np.full(3, 8))
envs.close()
env.step(8)  # and at exit, its log is finished without a close
"""


@pytest.mark.parametrize(
    ("tool", "anywhere"),
    [
        ("fork", "local"),
        ("fork", "remote"),
        ("spawn", "remote"),
        ("sb3", "remote"),
        ("supersuit", "local"),
        ("supersuit", "remote"),
    ],
    indirect=["anywhere"],
)
@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.slow
def test_workers_fly_their_own_and_leave_the_parents_alone(anywhere, tool, tmp_path):
    command = [sys.executable, "-c", WORKERS, tool, tmp_path, anywhere or ""]
    subprocess.run(command, check=True, timeout=PATIENCE)
    assert step_counts(tmp_path) == [2, 5, 5, 5]


@pytest.mark.skipif(sys.platform == "win32", reason="asks who owns a folder")
@pytest.mark.slow
def test_code_is_compiled_where_neither_the_package_nor_home_can_be_written(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from kspfly.numerics.compiler import kernel\n"
        "total = kernel(lambda: 7)\n"
        "print(total(), len(total.stats.cache_hits))"
    )
    (blocked := tmp_path / "__pycache__").touch()  # a file, which stops even root
    places = {"HOME": blocked, "XDG_CACHE_HOME": blocked, "NUMBA_CACHE_DIR": "", "TMPDIR": tmp_path}

    def run():
        command, variables = [sys.executable, "-c", "import mine"], os.environ | places
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True)

    assert (run(), run()) == ("7 0\n", "7 1\n")
    next(tmp_path.glob("kspfly-compiled-*")).chmod(0o777)  # anybody could have put code there
    assert run() == "7 0\n"
