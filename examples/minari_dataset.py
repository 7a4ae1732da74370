"""Records the pretrained cruise policy, exports its flights, and loads them with Minari.

python examples/minari_dataset.py
"""

import os
import subprocess
import sys
import tempfile

import minari

with tempfile.TemporaryDirectory() as folder:
    for command in (
        "eval cruise --episodes 2 --set episode_seconds=30",  # the policy, then the autopilot
        "export logs --to minari --out datasets/cruise-v0",
    ):
        subprocess.run(
            [sys.executable, "-m", "kspfly_agents", *command.split()], cwd=folder, check=True
        )
    os.environ["MINARI_DATASETS_PATH"] = f"{folder}/datasets"
    dataset = minari.load_dataset("cruise-v0")
    print(f"{dataset.total_episodes} episodes, {dataset.total_steps} steps")
    for episode in dataset:
        print(f"observations {episode.observations.shape}, return {episode.rewards.sum():.1f}")
