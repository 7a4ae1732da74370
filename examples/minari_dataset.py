"""Clones the autopilot: collects a Minari dataset of its flights, and fits a network to it.

python examples/minari_dataset.py [NOISE]
"""

import os
import subprocess
import sys
import tempfile

import minari
import numpy as np
import torch
from torch import nn

import kspfly

NOISE = sys.argv[1] if sys.argv[1:] else "0.2"  # so that the data shows how mistakes are undone
UPDATES, BATCH = 2000, 256

with tempfile.TemporaryDirectory() as folder:
    command = f"collect cruise --policy autopilot --episodes 32 --noise {NOISE} --out flights-v0"
    command += " --set episode_seconds=60"
    subprocess.run([sys.executable, "-m", "kspfly", *command.split()], cwd=folder, check=True)
    os.environ["MINARI_DATASETS_PATH"] = folder
    dataset = minari.load_dataset("flights-v0")
    episodes = list(dataset)
    env = dataset.recover_environment()

# `actions` holds what was flown, noise included. What the pilot chose is the better label.
observations = torch.tensor(np.concatenate([one.observations[:-1] for one in episodes]))
labels = [one.infos["pilot_action"][1:] if float(NOISE) else one.actions for one in episodes]
choices = torch.tensor(np.concatenate(labels))

torch.manual_seed(0)
inputs, outputs = env.observation_space.shape[0], env.action_space.n
network = nn.Sequential(
    nn.Linear(inputs, 128), nn.SiLU(), nn.Linear(128, 128), nn.SiLU(), nn.Linear(128, outputs)
)
optimiser = torch.optim.Adam(network.parameters())
schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=UPDATES)
for _ in range(UPDATES):
    rows = torch.randint(len(choices), (BATCH,))
    optimiser.zero_grad()
    nn.functional.cross_entropy(network(observations[rows]), choices[rows]).backward()
    optimiser.step()
    schedule.step()


@torch.no_grad()
def clone(step):
    return network(torch.tensor(step.observation)).argmax(dim=-1).numpy()


# The flights of `kspfly eval cruise`: ten times as long, from seeds that `collect` never uses.
for name, pilot in {"autopilot": lambda _: "autopilot", "clone": clone}.items():
    with kspfly.open_session("cruise", worlds=100) as session:
        step, returns = session.reset(seed=0), 0.0
        while step.alive.any():
            step = session.step(pilot(step))
            returns += step.reward.mean()
    scores = dict(zip(session.info.spec.score_names, step.details["scores"].T, strict=True))
    lost, in_band = (scores["crashes"] + scores["cut_off"]).sum(), scores["in_band"].mean()
    print(f"{name}: return {returns:.0f}, in band {in_band:.1%}, flights lost {lost:.0f}")
