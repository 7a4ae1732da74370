"""Stable-Baselines3's PPO learns cruise through a bridge.

kspfly serve
python examples/sb3_ppo.py 127.0.0.1:50051
"""

import sys

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy

from kspfly_agents.sb3 import SessionVecEnv

address = sys.argv[1]
torch.set_num_threads(1)


def score(model: PPO) -> float:
    """The mean return of 32 unseen one-minute flights. A perfect one earns 600."""
    flights = SessionVecEnv("cruise", 32, address, episode_seconds=60)
    flights.seed(1_000_000)
    mean, _ = evaluate_policy(model, flights, 32, deterministic=False, warn=False)
    flights.close()
    return mean


envs = SessionVecEnv("cruise", 256, address, episode_seconds=30)
model = PPO("MlpPolicy", envs, 2e-3, n_steps=32, batch_size=1024, n_epochs=4, gamma=0.95, seed=1)
print(f"return before: {score(model):.0f}")
model.learn(1_000_000)
print(f"return after: {score(model):.0f}")
envs.close()
