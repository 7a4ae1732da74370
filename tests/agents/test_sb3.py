import gymnasium as gym
import numpy as np

import kspfly  # noqa: F401 - registers its environments
from kspfly_agents.sb3 import SessionVecEnv


def test_it_flies_as_gymnasium_does_and_restarts_in_the_same_step(anywhere):
    envs, single = (
        SessionVecEnv("cruise", 3, anywhere, episode_seconds=0.3),
        gym.make("kspfly/Cruise-v0", episode_seconds=0.3),
    )
    envs.seed(5)
    assert np.array_equal(envs.reset()[2], single.reset(seed=7)[0])
    total = 0
    for last in (False, False, True):
        observations, _, dones, infos = envs.step(np.full(3, 2))
        observation, reward, *_ = single.step(2)
        total += reward
        assert dones.tolist() == [last] * 3
    assert np.array_equal(infos[2]["terminal_observation"], observation)
    assert (infos[2]["episode"], infos[2]["TimeLimit.truncated"]) == ({"r": total, "l": 3}, True)
    assert np.array_equal(observations[2], single.reset()[0])
    envs.close()
