"""Time until a policy succeeds in 90 % of tracking's flights: our PPO beside Stable-Baselines3's.

Both learn the Aeris 3A alone, from nothing, and are tried on 50 unseen flights of the task.
"""

import math
from collections.abc import Iterator

from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

import kspfly
from benchmarks.race import TEST_SEED, Act, falling_rate, race
from benchmarks.result import Result
from kspfly_agents.training.settings import RunSettings

FLIGHTS, MOST_FAILURES = 50, 5
AIRCRAFT = "aeris3a"
TRAINING = {"steps": 3_000_000, "worlds": 512}
AGENT = {"entropy": 0.005, "final_entropy": 0.005}  # the peer's cannot fall


def succeeds(act: Act) -> bool:
    with kspfly.open_session("tracking", worlds=FLIGHTS, aircraft=AIRCRAFT) as session:
        step = session.reset(seed=TEST_SEED)
        while step.alive.sum() >= FLIGHTS - MOST_FAILURES:
            step = session.step(act(step.observation[:, 0])[:, None])
    successes = step.details["scores"][:, session.info.spec.score_names.index("success")]
    return not step.alive.any() and successes.sum() >= FLIGHTS - MOST_FAILURES


def peer_for(run: RunSettings, envs: VecEnv) -> PPO:
    """With our settings, as far as it has them. Our critic scales its values, so it scales too."""
    agent = run.agent
    return PPO(
        "MlpPolicy",
        VecNormalize(envs, norm_obs=False, gamma=agent["discount"]),
        seed=run.seed,
        learning_rate=falling_rate(run, agent["actor_rate"]),
        n_steps=agent["rollout_steps"],
        batch_size=agent["batch_size"],
        n_epochs=agent["epochs"],
        gamma=agent["discount"],
        gae_lambda=agent["trace"],
        clip_range=agent["clip"],
        ent_coef=agent["entropy"],
        max_grad_norm=agent["gradient_clip"],
        policy_kwargs={
            "net_arch": {"pi": agent["network"]["hidden"], "vf": agent["critic_hidden"]},
            "activation_fn": nn.SiLU,
            "log_std_init": math.log(agent["network"]["noise"]),
        },
    )


def measure(rounds: int) -> Iterator[Result]:
    work = "Seconds until tracking succeeds in 90 % of flights"
    values = {"aircraft": AIRCRAFT, "training": TRAINING, "agent": AGENT}
    yield race(work, 3, rounds, "tracking", values, succeeds, peer_for, first_try=10.0)
