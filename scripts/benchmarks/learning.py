"""Time until a policy holds the cruise band: our DQN beside Stable-Baselines3's.

Each learns in turn, in this process, from the same 256 worlds with the same harder starts. Every
few seconds its greedy policy is tried, with the clock stopped. It holds the band once each of 32
unseen four-minute flights is in it for 95 % of the time after the first 90 s.
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import torch
from stable_baselines3 import DQN
from stable_baselines3.common.utils import LinearSchedule

import kspfly
from benchmarks.result import Result
from kspfly.numerics.arrays import Array
from kspfly_agents.sb3 import SessionVecEnv
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run
from kspfly_agents.training.settings import RunSettings
from kspfly_agents.training.trainer import Trainer

FLIGHTS, CHECK_SECONDS = 32, 5.0
PATIENCE = 8  # the peer is stopped after this many times our time
# Ours, as far as SB3 has them.
PEER_SETTINGS = {
    "learning_rate": LinearSchedule(1e-3, 5e-5, 1.0),
    "buffer_size": 250_000,
    "learning_starts": 10_000,
    "batch_size": 256,
    "gamma": 0.97,
    "n_steps": 4,
    "tau": 0.01,
    "target_update_interval": 256,  # a step of all the worlds
    "train_freq": 1,
    "exploration_initial_eps": 0.5,
    "exploration_final_eps": 0.05,
    "exploration_fraction": 0.3,
    "policy_kwargs": {"net_arch": [128, 128]},
}
PEER_STEPS = 4_000_000


def time_in_band(act: Callable[[Array], Array]) -> Array:
    with kspfly.open_session("cruise", worlds=FLIGHTS, episode_seconds=240) as session:
        step = session.reset(seed=5_000_000)
        while step.alive.any():
            step = session.step(act(step.observation[:, 0])[:, None])
    return step.details["scores"][:, session.info.spec.score_names.index("in_band")]


class Stopwatch:
    def __init__(self, limit: float = float("inf")) -> None:
        self.seconds, self.holds, self._limit = 0.0, False, limit
        self._since = time.perf_counter()

    def goes_on(self, act: Callable[[Array], Array]) -> bool:
        if (lap := time.perf_counter() - self._since) > CHECK_SECONDS and not self.holds:
            self.seconds += lap
            self.holds = time_in_band(act).min() >= 0.95
            self._since = time.perf_counter()
        return not self.holds and self.seconds < self._limit


def ours(run: RunSettings) -> Stopwatch:
    watch = Stopwatch()
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Trainer(kspfly.connect(), run, RunFolder(Path(folder)))) as trainer,
    ):
        policy = trainer.policy()
        trainer.train(lambda _: watch.goes_on(policy) or trainer.ask_to_stop())
    return watch


def theirs(run: RunSettings, limit: float) -> Stopwatch:
    watch, training = Stopwatch(limit), run.training
    torch.set_num_threads(training.threads)
    envs = SessionVecEnv(
        "cruise", training.worlds, episode_seconds=training.episode_seconds, **training.task
    )
    model = DQN("MlpPolicy", envs, seed=run.seed, **PEER_SETTINGS)

    def act(observations: Array) -> Array:
        return model.predict(observations, deterministic=True)[0]

    model.learn(PEER_STEPS, lambda *_: watch.goes_on(act))
    return watch


def measure(rounds: int) -> Iterator[Result]:
    run = plan_new_run(kspfly.connect().describe(), "cruise", {"training": {"validations": 0}})
    own = ours(run)
    if not own.holds:
        raise SystemExit("Our own DQN did not reach the band.")
    peer = theirs(run, PATIENCE * own.seconds)
    about = [own.seconds], 5, "SB3's DQN", [peer.seconds]
    yield Result(
        "Seconds until cruise holds the band", *about, is_time=True, unfinished=not peer.holds
    )
