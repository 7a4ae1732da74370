"""One of our learners and Stable-Baselines3's, timed until their policies pass a test.

They take turns in this process, on one thread, with the same worlds and settings. The clock counts
processor time, and stops while a policy is tried, which is whenever it has run a tenth longer.
"""

import math
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.vec_env import VecEnv

import kspfly
from benchmarks.result import Result
from kspfly.config.settings import merge
from kspfly.numerics.arrays import Array
from kspfly_agents.sb3 import SessionVecEnv
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run
from kspfly_agents.training.settings import RunSettings
from kspfly_agents.training.trainer import Trainer

Act = Callable[[Array], Array]
ENDLESS = 10**10  # steps that a peer is given, since the clock stops it
TEST_SEED = 5_000_000


class Stopwatch:
    def __init__(self, passes: Callable[[Act], bool], first: float, limit: float = math.inf):
        self.seconds, self.passed = 0.0, False
        self._passes, self._due, self._limit = passes, first, limit
        self._since = time.process_time()

    def goes_on(self, act: Act, last: bool = False) -> bool:
        seconds = self.seconds + time.process_time() - self._since
        if (last or seconds > min(self._due, self._limit)) and not self.passed:
            self.seconds, self._due, self.passed = seconds, 1.1 * seconds, self._passes(act)
            self._since = time.process_time()
        return not self.passed and self.seconds < self._limit


def falling_rate(run: RunSettings, share: float = 1.0) -> Callable[[float], float]:
    """Our schedule of the learning rate, for a peer that is told what share of ENDLESS is left."""
    first, last = run.agent["learning_rate"], run.agent["final_learning_rate"]

    def rate(left: float) -> float:
        progress = min((1 - left) * ENDLESS / run.training.steps, 1.0)
        return share * (last + (first - last) * (1 + math.cos(math.pi * progress)) / 2)

    return rate


def race(
    work: str,
    target: float,
    seeds: int,
    task: str,
    values: Mapping[str, Any],
    passes: Callable[[Act], bool],
    peer_for: Callable[[RunSettings, VecEnv], BaseAlgorithm],
    first_try: float,
) -> Result:
    """The peer is stopped once it has taken a fifth longer than `target` times our time."""
    bridge, own, peers = kspfly.connect(), [], []
    for seed in range(seeds):
        unvalidated = merge(values, {"training": {"validations": 0}})
        run = plan_new_run(bridge.describe(), task, unvalidated, seed=seed)
        watch, steps = _ours(run, passes, first_try)
        own.append(watch)
        model, limit = _peer(run, peer_for), 1.2 * target * watch.seconds
        peers.append(_time(model, Stopwatch(passes, watch.seconds / 2, limit)))
        name, outcome = type(model).__name__, "passed" if peers[-1].passed else "was stopped"
        result = "passed" if watch.passed else "had not passed"
        print(
            f"Seed {seed}: ours {result} after {watch.seconds:.1f} s and {steps:,} steps. SB3 "
            f"{outcome} after {peers[-1].seconds:.1f} s and {model.num_timesteps:,}.",
            file=sys.stderr,
        )
    if 2 * sum(not watch.passed for watch in own) >= seeds:
        raise SystemExit("Our own learner did not pass with most seeds, so there is no median.")
    ours = [watch.seconds if watch.passed else math.inf for watch in own]
    theirs = [watch.seconds for watch in peers]
    stopped = 2 * sum(not watch.passed for watch in peers) >= seeds  # which the median then shows
    return Result(work, ours, target, f"SB3's {name}", theirs, is_time=True, unfinished=stopped)


def _ours(run: RunSettings, passes: Callable[[Act], bool], first: float) -> tuple[Stopwatch, int]:
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Trainer(kspfly.connect(), run, RunFolder(Path(folder)))) as trainer,
    ):
        passes(policy := trainer.policy())  # so that nothing is compiled on the clock
        watch = Stopwatch(passes, first)
        trainer.train(lambda now: watch.goes_on(policy, now.share >= 1) or trainer.ask_to_stop())
    return watch, trainer.progress.steps


def _peer(
    run: RunSettings, peer_for: Callable[[RunSettings, VecEnv], BaseAlgorithm]
) -> BaseAlgorithm:
    training = run.training
    settings = merge(run.chosen, training.task, {"episode_seconds": training.episode_seconds})
    return peer_for(run, SessionVecEnv(run.task, training.worlds, **settings))


def _time(model: BaseAlgorithm, watch: Stopwatch) -> Stopwatch:
    def act(observations: Array) -> Array:
        return model.predict(observations, deterministic=True)[0]

    model.learn(ENDLESS, lambda *_: watch.goes_on(act))
    return watch
