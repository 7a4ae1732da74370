"""Measure how fast the KSP backend steps the emulator, in steps of five ticks over loopback.

The two take turns in one process, so its CPU time is the wall clock's on a quiet machine.
"""

import argparse
import time
from contextlib import closing

import numpy as np

from kspfly.emulator import VERSIONS, Emulator
from kspfly.flight.backend import BackendSettings
from kspfly.flight.controls import Controls
from kspfly.flight.staging import Staging
from kspfly.ksp.provider import KspProvider

TICKS_PER_STEP = 5


def game_seconds_per_second(version: str, aircraft: int, steps: int) -> float:
    with (
        Emulator(krpc_version=version, aircraft_count=aircraft, speed=1e6) as emulator,
        closing(KspProvider(emulator.address)) as provider,
    ):
        names = tuple(vessel.name for vessel in emulator.state().vessels)
        with closing(provider.open(1, Staging(names), BackendSettings())) as backend:
            controls = backend.reset(np.ones(1, bool), None, np.zeros(1, np.uint64)).controls.copy()
            began, flown = time.process_time(), 0.0
            for _ in range(steps):
                step = backend.advance(Controls(controls), TICKS_PER_STEP)
                assert step.valid.all() and not step.telemetry["crashed"].any()
                flown += step.dt[0]
            return flown / (time.process_time() - began)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=500)
    steps = parser.parse_args().steps
    for version in VERSIONS:
        one, three = (game_seconds_per_second(version, count, steps) for count in (1, 3))
        print(f"kRPC {version}: {one:.0f} times real time; with three aircraft, {three:.0f}")


if __name__ == "__main__":
    main()
