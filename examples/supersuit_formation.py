"""SuperSuit copies a formation eight times, and Stable-Baselines3's PPO trains all its wingmen.

python examples/supersuit_formation.py [STEPS [HOST:PORT]]
"""

import sys

import supersuit
import torch
from stable_baselines3 import PPO

import kspfly

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 12_000
address = sys.argv[2] if len(sys.argv) > 2 else None
torch.set_num_threads(1)
torch.manual_seed(0)


def formation():
    return kspfly.parallel_env("formation", address=address, episode_seconds=10, start_distance=30)


def score(model: PPO) -> float:
    """A wingman's mean return over four flights."""
    team, total = formation(), 0.0
    for seed in range(4):
        observations, _ = team.reset(seed=seed)
        while team.agents:
            actions = {agent: model.predict(observations[agent])[0] for agent in team.agents}
            observations, rewards, *_ = team.step(actions)
            total += sum(rewards.values())
    team.close()
    return total / 4 / len(team.possible_agents)


original = formation()
# A wingman that crashes leaves its team, and black_death keeps its row until the episode ends.
rows = supersuit.pettingzoo_env_to_vec_env_v1(supersuit.black_death_v3(original))
envs = supersuit.concat_vec_envs_v1(rows, 8, base_class="stable_baselines3")
original.close()  # each copy has a session of its own

model = PPO("MlpPolicy", envs, 3e-3, n_steps=50, batch_size=200, n_epochs=5, gamma=0.9)
print(f"return before: {score(model):.1f}")
model.learn(steps)
print(f"return after: {score(model):.1f}")
envs.close()
