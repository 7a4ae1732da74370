"""Train cruise on one live world: agent, gRPC, bridge, kRPC and emulator, each a process.

The emulator is killed and restarted a third of the way through. Further arguments go to
`kspfly train`, such as `--policy cruise --set training.steps=20000`.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from processes import Processes


def game_time(logs: Path) -> tuple[float, int]:
    """Hours on the game's clock, with resets but not loads, and the number of episodes."""
    seconds = episodes = 0
    for log in logs.glob("*.parquet"):
        table = pq.read_table(log, columns=["time", "episode"])
        seconds += np.maximum(np.diff(table["time"].to_numpy()), 0).sum()
        episodes += len(table["episode"].unique())
    return seconds / 3600, episodes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--krpc-version", default="0.7.0")
    parser.add_argument("--folder", type=Path, help="keep the run and the logs here")
    arguments, for_train = parser.parse_known_args()
    with Processes(arguments.folder, patience=4 * 3600) as processes:
        emulate = ["emulate", "--krpc-version", arguments.krpc_version, "--speed", 1000]
        emulate += ["--set", "saves=saves"]
        game, krpc = processes.serve(*emulate)
        _, bridge = processes.serve("serve", "--backend", "ksp", "--krpc", krpc)
        processes.run("save-start", "--address", bridge)

        learner = processes.start("train", "cruise", "--address", bridge, "--out=run", *for_train)
        learner.wait_for(" 35% ")
        game.kill()
        processes.serve(*emulate, listen=krpc)
        print(learner.finish())
        result = json.loads((processes.folder / "run" / "evaluation.json").read_text())
        hours, episodes = game_time(processes.folder / "logs")
        print(f"{hours:.2f} game hours, {episodes} resets, one emulator restart.")
        print(f"Evaluation: {result['in_band']:.2%} in band over {result['seconds']:.0f} s.")


if __name__ == "__main__":
    main()
