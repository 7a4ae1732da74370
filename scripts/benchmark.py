"""Measure the simulator beside JSBSim's F-16, on one core, in one run.

Both fly level at 6,000 m and Mach 0.85 with a 0.02 s tick, and are read every five ticks.
The rounds alternate, so that a machine whose speed drifts treats both alike.
"""

import argparse
import statistics
import time
from collections.abc import Callable

import jsbsim
import numpy as np

from kspfly.flight.backend import BackendSettings, make_starts
from kspfly.flight.kerbin import TICK
from kspfly.sim.backend import SimBackend

TICKS_PER_STEP = 5
FLIGHT_STEPS = 100  # ten seconds: short enough that neither leaves its trim
FEET = 0.3048


def kspfly_flight(worlds: int) -> Callable[[], float]:
    backend = SimBackend(worlds, 1, BackendSettings())
    starts = make_starts((worlds, 1), altitude=6000.0, mach=0.85)

    def ticks_per_second() -> float:
        telemetry = backend.reset(np.ones(worlds, bool), starts, np.arange(worlds, dtype=np.uint64))
        controls = telemetry.controls.copy()
        began = time.perf_counter()
        for _ in range(FLIGHT_STEPS):
            telemetry = backend.advance(controls, TICKS_PER_STEP).telemetry
        elapsed = time.perf_counter() - began
        assert np.abs(telemetry["altitude"] - 6000).max() < 100
        return worlds * FLIGHT_STEPS * TICKS_PER_STEP / elapsed

    return ticks_per_second


def trimmed_f16() -> jsbsim.FGFDMExec:
    f16 = jsbsim.FGFDMExec(None)
    f16.load_model("f16")
    f16.set_dt(TICK)
    f16["ic/h-sl-ft"], f16["ic/mach"] = 6000 / FEET, 0.85
    f16["propulsion/set-running"] = -1
    f16["gear/gear-cmd-norm"] = 0
    f16.run_ic()
    f16.do_trim(1)
    return f16


def jsbsim_flight(flights: int = 30) -> Callable[[], float]:
    jsbsim.FGJSBBase().debug_lvl = 0

    def ticks_per_second() -> float:
        elapsed = 0.0
        for _ in range(flights):
            f16 = trimmed_f16()
            began = time.perf_counter()
            for _ in range(FLIGHT_STEPS):
                for _ in range(TICKS_PER_STEP):
                    f16.run()
                altitude = f16["position/h-sl-ft"] * FEET
            elapsed += time.perf_counter() - began
            assert abs(altitude - 6000) < 100
        return flights * FLIGHT_STEPS * TICKS_PER_STEP / elapsed

    return ticks_per_second


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=4096)
    parser.add_argument("--rounds", type=int, default=15)
    arguments = parser.parse_args()
    ours, theirs = kspfly_flight(arguments.worlds), jsbsim_flight()
    rounds = [(ours(), theirs()) for _ in range(arguments.rounds)]
    ratios = [kspfly / peer for kspfly, peer in rounds]
    kspfly, peer = (statistics.median(side) for side in zip(*rounds, strict=True))
    print(f"kspfly, {arguments.worlds} worlds: {kspfly:,.0f} aircraft-ticks/s")
    print(f"JSBSim {jsbsim.__version__}, F-16: {peer:,.0f} aircraft-ticks/s")
    print(
        f"Ratio: {statistics.median(ratios):.0f} (rounds: {min(ratios):.0f} to {max(ratios):.0f})"
    )


if __name__ == "__main__":
    main()
