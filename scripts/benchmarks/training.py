"""The processor time of `kspfly train cruise`, from its start to its report, for several seeds.

If BENCHMARK_EARLIER names the folder of another version of kspfly, that one is the peer.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks.result import Result

SCORES = ("worst_in_band", "altitude_rms", "mach_rms", "roll_rms")


def seconds(seed: int, environment: Mapping[str, str]) -> float:
    def train(*options: object) -> None:
        # Every version has this entry point.
        command = [sys.executable, "-m", "kspfly_agents", "train", "cruise", *map(str, options)]
        subprocess.check_output(command, cwd=folder, env={**os.environ, **environment})

    with tempfile.TemporaryDirectory() as folder:
        if seed == 0:  # so that nothing is compiled on the clock
            train("--set=training.steps=20000", "--set=episode_seconds=5")
        before = os.times()
        train("--seed", seed, "--out", "run")
        after = os.times()
        figures = json.loads(Path(folder, "run", "evaluation.json").read_text())
    spent = sum(after[2:4]) - sum(before[2:4])  # by children, in user and in system mode
    scores = ", ".join(f"{name} {figures[name]:.3g}" for name in SCORES)
    print(f"Seed {seed}{', earlier' * bool(environment)}: {spent:.1f} s, {scores}", file=sys.stderr)
    return spent


def measure(rounds: int) -> Iterator[Result]:
    work, ours, theirs = "`kspfly train cruise`, s", [], []
    if not (earlier := os.environ.get("BENCHMARK_EARLIER")):
        yield Result(work, [seconds(seed, {}) for seed in range(rounds)], 28, is_time=True)
        return
    roots = os.pathsep.join(str(Path(earlier, name).resolve()) for name in ("bridge", "agents"))
    for seed in range(rounds):
        ours.append(seconds(seed, {}))
        theirs.append(seconds(seed, {"PYTHONPATH": roots}))
    yield Result(work, ours, 2.5, "the earlier version", theirs, is_time=True)
