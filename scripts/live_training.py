"""Train cruise on one live world: agent, gRPC, bridge, kRPC and emulator, each a process.

The emulator is killed and restarted a third of the way through. Further arguments go to
`kspfly train`, such as `--policy cruise --set training.steps=20000`.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq


def start(cleanup: ExitStack, folder: Path, *arguments: object) -> subprocess.Popen[str]:
    command = [sys.executable, "-m", "kspfly_agents", *map(str, arguments)]
    process = subprocess.Popen(
        command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    cleanup.callback(process.wait)
    cleanup.callback(process.terminate)
    return process


def address_of(server: subprocess.Popen[str]) -> str:
    return next(line for line in server.stdout if line.startswith("listening on")).split()[-1]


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
    with ExitStack() as cleanup:
        folder = arguments.folder or Path(cleanup.enter_context(tempfile.TemporaryDirectory()))
        folder.mkdir(parents=True, exist_ok=True)
        emulate = ["emulate", "--krpc-version", arguments.krpc_version, "--speed", 1000]
        emulate += ["--set", "saves=saves", "--listen"]
        game = start(cleanup, folder, *emulate, "127.0.0.1:0")
        krpc = address_of(game)
        serve = ["serve", "--backend", "ksp", "--krpc", krpc, "--listen", "127.0.0.1:0"]
        bridge = address_of(start(cleanup, folder, *serve, "--log-dir", "logs"))
        if start(cleanup, folder, "save-start", "--address", bridge).wait():
            sys.exit("save-start failed.")

        train = ["train", "cruise", "--address", bridge, "--out", "run", *for_train]
        learner, restarted = start(cleanup, folder, *train), False
        for line in learner.stdout:
            print(line, end="", flush=True)
            if line.startswith(" 35%") and not restarted:
                game.kill()
                game.wait()
                address_of(start(cleanup, folder, *emulate, krpc))
                restarted = True
        if learner.wait() or not restarted:
            sys.exit("Training failed, or ended before the restart.")
        result = json.loads((folder / "run" / "evaluation.json").read_text())
        hours, episodes = game_time(folder / "logs")
        print(f"{hours:.2f} game hours, {episodes} resets, one emulator restart.")
        print(f"Evaluation: {result['in_band']:.2%} in band over {result['seconds']:.0f} s.")


if __name__ == "__main__":
    main()
