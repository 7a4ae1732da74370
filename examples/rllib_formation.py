"""RLlib's PPO trains formation through PettingZoo, with one policy for both wingmen.

python examples/rllib_formation.py
"""

import torch

import kspfly
from kspfly_agents.sweep.cluster import ray_running

torch.set_num_threads(1)

with ray_running(num_cpus=2):  # like ray.init(), but on loopback and with no usage reports
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
    from ray.tune.registry import register_env

    def make_env(settings: dict) -> ParallelPettingZooEnv:
        return ParallelPettingZooEnv(kspfly.parallel_env("formation", **settings))

    register_env("formation", make_env)
    algorithm = (
        PPOConfig()
        .environment("formation", env_config={"episode_seconds": 20, "start_distance": 30})
        .env_runners(num_env_runners=0)
        .multi_agent(policies={"wingman"}, policy_mapping_fn=lambda *_, **__: "wingman")
        .rl_module(model_config={"fcnet_hiddens": [64, 64], "free_log_std": True})
        .training(lr=2e-3, gamma=0.9, lambda_=0.9, num_epochs=6, minibatch_size=500)
        .training(train_batch_size_per_learner=2000)
        .debugging(seed=0)
        .build_algo()
    )
    for iteration in range(8):
        mean = algorithm.train()["env_runners"]["episode_return_mean"]
        print(f"return at iteration {iteration}: {mean:.1f}", flush=True)
    algorithm.stop()
