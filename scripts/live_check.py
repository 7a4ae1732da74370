"""From the runway to ten minutes of the pretrained cruise policy, on each emulated kRPC version.

Every part is a command in a process of its own, as a player would run them.
"""

import argparse
import json
import sys
import time
from contextlib import closing
from typing import Any

import numpy as np
from processes import Processes

from kspfly.emulator import VERSIONS, Emulator
from kspfly.flight.kerbin import TICK
from kspfly.ksp.provider import KspProvider
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge

LEAST_IN_BAND = 0.99


def fly(version: str, seconds: float, seed: int) -> dict[str, Any]:
    game = ["emulate", "--krpc-version", version, "--speed", "1000", "--set", "start=runway"]
    with Processes() as processes:
        _, krpc = processes.serve(*game)
        _, bridge = processes.serve("serve", "--backend", "ksp", "--krpc", krpc)
        processes.run("save-start", "--address", bridge)
        flight = ["--seed", seed, "--set", f"episode_seconds={seconds}"]
        return json.loads(processes.run("eval", "cruise", "--address", bridge, "--json", *flight))


def cost_of_resets(version: str, count: int) -> str:
    """Each follows random actions, to the cut-off or for a minute, as early in training."""
    random, seconds = np.random.default_rng(0), []
    with (
        Emulator(krpc_version=version, speed=1000, unattended_speed=1) as game,
        closing(KspProvider(game.address)) as provider,
        LocalBridge(provider).open(SessionRequest("cruise", {"episode_seconds": 60})) as session,
    ):
        for seed in range(count):
            before = game.state().ticks
            step = session.reset(seed=seed)
            seconds.append((game.state().ticks - before) * TICK)
            while step.alive.any():
                step = session.step(random.integers(9, size=(1, 1)))
        loads = game.state().loads
    mean, most = np.mean(seconds), max(seconds)
    return f"{mean:.1f} s of game time on average, {most:.1f} at most, {loads} loads"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600.0)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--resets", type=int, metavar="N", help="measure N resets instead")
    options = parser.parse_args()
    if options.resets:
        for version in VERSIONS:
            print(f"kRPC {version}: {cost_of_resets(version, options.resets)}", flush=True)
        return
    held = True
    for version in VERSIONS:
        began = time.monotonic()
        figures = fly(version, options.seconds, options.seed)
        print(
            f"kRPC {version}, in {time.monotonic() - began:.0f} s: {json.dumps(figures)}",
            flush=True,
        )
        held &= figures["in_band"] >= LEAST_IN_BAND and figures["seconds"] > options.seconds - 1
    if not held:
        sys.exit(f"The policy was in its band for less than {LEAST_IN_BAND:.0%} of a flight.")


if __name__ == "__main__":
    main()
