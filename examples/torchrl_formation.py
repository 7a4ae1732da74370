"""TorchRL's PPO trains formation through PettingZoo, with one policy for both wingmen.

python examples/torchrl_formation.py [ITERATIONS [HOST:PORT]]
"""

import sys

import torch
from tensordict.nn import AddStateIndependentNormalScale, TensorDictModule
from torchrl.envs import ExplorationType, PettingZooWrapper
from torchrl.modules import MLP, ProbabilisticActor, TanhNormal
from torchrl.objectives import ClipPPOLoss

import kspfly

iterations = int(sys.argv[1]) if len(sys.argv) > 1 else 8
address = sys.argv[2] if len(sys.argv) > 2 else None
torch.set_num_threads(1)
torch.manual_seed(0)

team = kspfly.parallel_env("formation", address=address, episode_seconds=10, start_distance=30)
env = PettingZooWrapper(team, use_mask=True, done_on_any=False, seed=0)
inputs = team.observation_space("wingman_0").shape[0]
(controls,) = team.action_space("wingman_0").shape

means = MLP(inputs, controls, num_cells=[64, 64])
network = torch.nn.Sequential(means, AddStateIndependentNormalScale(controls))
actor = ProbabilisticActor(
    TensorDictModule(network, ["observation"], ["loc", "scale"]),
    ["loc", "scale"],
    distribution_class=TanhNormal,
    return_log_prob=True,
    default_interaction_type=ExplorationType.RANDOM,
)
critic = TensorDictModule(MLP(inputs, 1, num_cells=[64, 64]), ["observation"], ["state_value"])
loss = ClipPPOLoss(actor, critic, entropy_bonus=False, normalize_advantage=True)
loss.make_value_estimator(gamma=0.9, lmbda=0.9)
optimiser = torch.optim.Adam(loss.parameters(), 2e-3)
# TorchRL groups the agents by their names.
policy = TensorDictModule(lambda group: actor(group), ["wingman"], ["wingman"])

for iteration in range(iterations):
    with torch.no_grad():
        flights = env.rollout(300, policy, break_when_any_done=False)
        steps = flights["wingman"].exclude("info")
        steps["next"] = flights["next", "wingman"].exclude("info")
        steps = loss.value_estimator(steps.permute(1, 0).contiguous(), time_dim=1).reshape(-1)
    episodes = steps["next", "done"].sum()
    print(f"return at iteration {iteration}: {steps['next', 'reward'].sum() / episodes:.1f}")
    for _ in range(5):
        for rows in torch.randperm(len(steps)).split(200):
            losses = loss(steps[rows])
            optimiser.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"]).backward()
            optimiser.step()
env.close()
