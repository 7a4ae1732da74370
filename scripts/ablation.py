"""Which change to the published cruise agent matters?

Trains `cruise-paper` for its 1.8 million steps with each change added to the published agent,
and with each taken away from ours, then prints the evaluations as a Markdown table. Finished
runs in --out are reused.
"""

import argparse
import json
import statistics
from pathlib import Path

from processes import Processes

from kspfly_agents.algorithms.dqn.settings import DqnSettings

OURS = DqnSettings(huber=0.01).model_dump(exclude={"steps_per_update"})  # as many updates in each

INPUTS = {"inputs": "full"}
FORCES = {"inputs": "published+forces"}
NETWORK = {"agent": OURS}
REWARD = {"reward": "shaped", "cut_off": True, "training.changes": []}

ARMS = {
    "Published": {},
    "Published, with lift, drag and thrust": FORCES,
    "Published, with our inputs": INPUTS,
    "Published, with our network": NETWORK,
    "Published, with our reward": REWARD,
    "Ours, with the published inputs": NETWORK | REWARD,
    "Ours, with those and lift, drag and thrust": FORCES | NETWORK | REWARD,
    "Ours, with the published network": INPUTS | REWARD,
    "Ours, with the published reward": INPUTS | NETWORK,
    "Ours": INPUTS | NETWORK | REWARD,
}


def kspfly(*arguments: object) -> str:
    with Processes(Path.cwd()) as processes:
        return processes.run(*arguments)


def evaluation(folder: Path, settings: dict[str, object], seed: int) -> dict:
    result = folder / "ablation.json"
    if not result.exists():
        flags = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        start = ["--resume", folder] if folder.exists() else ["--out", folder, *flags]
        kspfly("train", "cruise-paper", "--seed", seed, "--set=evaluation.episodes=1", *start)
        # Every arm is judged alike: only a crash ends a flight.
        judged = ["--policy", folder, "--set=cut_off=false", "--json", "--log-dir", folder / "logs"]
        result.write_text(kspfly("eval", "cruise-paper", *judged))
    return json.loads(result.read_text())


def row(name: str, results: list[dict]) -> str:
    crashes = ", ".join(str(result["crashes"]) for result in results)
    in_band = ", ".join(f"{100 * result['in_band']:.0f}" for result in results)
    altitude, mach, roll = (
        statistics.median(result[f"{error}_rms"] for result in results)
        for error in ("altitude", "mach", "roll")
    )
    return f"| {name} | {crashes} | {in_band} | {altitude:,.1f} | {mach:.4f} | {roll:.1f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs", "ablation"))
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    results: dict[str, list[dict]] = {name: [] for name in ARMS}
    for seed in range(arguments.seeds):
        for index, (name, settings) in enumerate(ARMS.items()):
            results[name].append(evaluation(arguments.out / f"arm{index}-{seed}", settings, seed))
    print("| Agent | Crashes in 100 | In band, % | Altitude, m | Mach | Roll, ° |")
    print("|---|---|---|---|---|---|")
    for name in ARMS:
        print(row(name, results[name]))
    print(row("Autopilot", [results["Published"][0]["baselines"]["autopilot"]]))


if __name__ == "__main__":
    main()
