"""Measure kspfly beside its peers, in one run, and print the ratios. Use a quiet machine."""

import argparse
import os
from importlib import import_module
from pathlib import Path

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as the kspfly command does
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

QUICK = ("simulator", "environment", "remote", "games")
PARTS = (*QUICK, "training", "dqn", "ppo")


def main() -> None:
    from benchmarks.chart import draw

    parser = argparse.ArgumentParser(description=__doc__)
    choice = f"Of {', '.join(PARTS)}. By default the first {len(QUICK)}, which are quick."
    parser.add_argument("parts", nargs="*", help=choice)
    parser.add_argument("--rounds", type=int, help="By default 15, or for learning, 3 seeds.")
    parser.add_argument("--chart", type=Path, default=Path("benchmark.png"))
    arguments = parser.parse_args()
    for name in set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part '{name}'. Choose from {', '.join(PARTS)}.")
    results = []
    print("| Work | kspfly | Peer | Ratio | Rounds | Target |\n|---|---|---|---|---|---|")
    for name in arguments.parts or QUICK:
        rounds = arguments.rounds or (15 if name in QUICK else 3)
        for result in import_module(f"benchmarks.{name}").measure(rounds):
            print(result.as_row(), flush=True)
            results.append(result)
    if compared := [result for result in results if result.peer]:
        draw(compared, arguments.chart)
        print(f"Chart: {arguments.chart}")


if __name__ == "__main__":
    main()
