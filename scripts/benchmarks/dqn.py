"""Time until a policy holds the cruise band: our DQN beside Stable-Baselines3's.

It holds the band once each of 32 unseen four-minute flights is in it for 95 % of the time after
the first 90 s.
"""

from collections.abc import Iterator

from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecEnv

import kspfly
from benchmarks.race import ENDLESS, TEST_SEED, Act, falling_rate, race
from benchmarks.result import Result
from kspfly_agents.training.settings import RunSettings

FLIGHTS, SETTLED, SECONDS = 32, 90.0, 240.0


def holds_band(act: Act) -> bool:
    with kspfly.open_session("cruise", worlds=FLIGHTS, episode_seconds=SECONDS) as session:
        step, column = session.reset(seed=TEST_SEED), session.info.spec.score_names.index("in_band")
        scored = -SETTLED
        while step.alive.all():
            step = session.step(act(step.observation[:, 0])[:, None])
            scored += step.dt[0]
            outside = scored * (1 - step.details["scores"][:, column].min())
            if outside > 0.05 * (SECONDS - SETTLED) or step.terminated.any():
                return False
    return True


def peer_for(run: RunSettings, envs: VecEnv) -> DQN:
    """With our settings, as far as it has them."""
    agent = run.agent
    return DQN(
        "MlpPolicy",
        envs,
        seed=run.seed,
        learning_rate=falling_rate(run),
        buffer_size=agent["replay_size"],
        learning_starts=agent["warmup_steps"],
        batch_size=agent["batch_size"],
        gamma=agent["discount"],
        n_steps=agent["n_steps"],
        tau=agent["target_rate"],
        target_update_interval=envs.num_envs,  # a step of all the worlds
        train_freq=1,
        gradient_steps=round(envs.num_envs / agent["steps_per_update"]),
        exploration_initial_eps=agent["exploration"],
        exploration_final_eps=agent["final_exploration"],
        exploration_fraction=agent["exploration_share"] * run.training.steps / ENDLESS,
        policy_kwargs={"net_arch": agent["network"]["hidden"]},
    )


def measure(rounds: int) -> Iterator[Result]:
    work = "Seconds until cruise holds the band"
    yield race(work, 5, rounds, "cruise", {}, holds_band, peer_for, first_try=3.0)
