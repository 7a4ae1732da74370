"""Steps a second of the tasks without aircraft, on one core, with observations and resets."""

import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.result import Result, in_turn
from kspfly import connect
from kspfly.config.files import with_files_read
from kspfly.config.schema import Schema
from kspfly.session.interface import SessionRequest

WORLDS, STEPS, RESET_INTERVAL = 2048, 100, 4


def play(task: str, pilot: str, **settings: object) -> Callable[[], float]:
    bridge = connect()
    read = with_files_read(settings, Schema(bridge.describe().task(task).settings_schema))
    session = bridge.open(SessionRequest(task, read, WORLDS, details=False))
    session.reset(seed=0)

    def steps_per_second() -> float:
        """Worlds that wait for their reset do not count."""
        began, steps = time.perf_counter(), 0
        for count in range(STEPS):
            step = session.step(pilot)
            steps += step.valid.sum()
            if count % RESET_INTERVAL == 0:
                session.reset(step.ended)
        return steps / (time.perf_counter() - began)

    return steps_per_second


def measure(rounds: int) -> Iterator[Result]:
    route_map = os.environ.get("BENCHMARK_MAP", "random_28")  # a folder, such as map_shibuya
    routing = play("routing", "shortest", map=route_map, drones=12)
    games, routes = in_turn(rounds, play("battlespace", "instinct"), routing)
    yield Result("Steps a second, `battlespace` 2 v 2", games, 1_000_000)
    yield Result(f"Steps a second, `routing` on {Path(route_map).name}, 12 drones", routes, 200_000)
