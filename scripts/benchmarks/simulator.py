"""The simulator beside JSBSim's F-16.

Both have a 0.02 s tick, and are read every five. The F-16 flies level. Our aircraft start anywhere
in their envelopes, banked, and their controls move at random at every step.
"""

import time
from collections.abc import Callable, Iterator

import jsbsim
import numpy as np

from benchmarks.result import Result, in_turn
from kspfly.flight.backend import BackendSettings, make_starts
from kspfly.flight.controls import CONTROLS_HIGH, CONTROLS_LOW, Controls
from kspfly.flight.kerbin import TICK
from kspfly.sim.backend import SimBackend

WORLDS = 4096
TICKS_PER_STEP = 5
FLIGHT_STEPS = 100  # ten seconds, in which the F-16 stays in trim
FEET = 0.3048


def kspfly_flight(
    threads: int, aircraft: str | None = None, clock: Callable[[], float] = time.process_time
) -> Callable[[], float]:
    settings = BackendSettings(threads=threads, aircraft=aircraft)
    backend, random = SimBackend(WORLDS, ("aircraft",), settings), np.random.default_rng(0)
    every, seeds = np.ones(WORLDS, bool), np.arange(WORLDS, dtype=np.uint64)
    backend.draw_aircraft(every, seeds)
    wanted = random.uniform((2000, 100), (10_000, 500), (WORLDS, 2))
    points = np.array([backend.envelope(at).easy.nearest(*wanted[at]) for at in range(WORLDS)])
    heading, bank = random.uniform((0, -60), (360, 60), (WORLDS, 1, 2)).transpose(2, 0, 1)
    starts = make_starts(
        (WORLDS, 1), altitude=points[:, :1], airspeed=points[:, 1:], heading=heading, bank=bank
    )
    inputs = random.uniform(-0.3, 0.3, (FLIGHT_STEPS, WORLDS, 1, 4))

    def ticks_per_second() -> float:
        telemetry = backend.reset(every, starts, seeds)
        controls = np.clip(telemetry.controls + inputs, CONTROLS_LOW, CONTROLS_HIGH)
        began = clock()
        for each in controls:
            telemetry = backend.advance(Controls(each), TICKS_PER_STEP).telemetry
        return telemetry["time"].sum() / TICK / (clock() - began)  # a wreck's clock stops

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


def jsbsim_flight(flights: int = 10) -> Callable[[], float]:
    jsbsim.FGJSBBase().debug_lvl = 0

    def ticks_per_second() -> float:
        elapsed = 0.0
        for _ in range(flights):
            f16 = trimmed_f16()
            began = time.process_time()
            for _ in range(FLIGHT_STEPS):
                for _ in range(TICKS_PER_STEP):
                    f16.run()
                altitude = f16["position/h-sl-ft"] * FEET
            elapsed += time.process_time() - began
            assert abs(altitude - 6000) < 100
        return flights * FLIGHT_STEPS * TICKS_PER_STEP / elapsed

    return ticks_per_second


def measure(rounds: int) -> Iterator[Result]:
    own = kspfly_flight(1), kspfly_flight(1, "generated")
    alike, mixed, f16 = in_turn(rounds, *own, jsbsim_flight())
    yield Result("Aircraft-ticks a second, one core", alike, 300, "JSBSim's F-16", f16)
    yield Result("The same, of 256 different aircraft", mixed, 300, "JSBSim's F-16", f16)
    one, two = in_turn(rounds, *(kspfly_flight(count, None, time.perf_counter) for count in (1, 2)))
    yield Result("Aircraft-ticks a second, two cores", two, 1.7, "kspfly on one", one)
