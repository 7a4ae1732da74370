"""Measure what recording adds to a step, and with --rows, its memory over a long session.

The cost is CPU time, and includes the writing thread and finishing the log. A session that records
and one that does not take their steps in turn, so that a busy machine treats both alike.
"""

import argparse
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from kspfly import connect
from kspfly.session.interface import Session, SessionRequest
from kspfly.telemetry.log import FlightLog
from kspfly.telemetry.recorder import RecordingSettings

NO_MOVE = 8
EPISODE_STEPS = 100  # ten seconds of flight, which needs no pilot


def advance(session: Session, index: int) -> float:
    """This thread's CPU seconds for step `index`, with a reset before each episode."""
    actions = np.full((session.info.worlds, 1), NO_MOVE)
    began = time.thread_time()
    if index % EPISODE_STEPS == 0:
        session.reset(seed=0)
    session.step(actions)
    return time.thread_time() - began


def cost(worlds: int, details: bool, steps: int, folder: Path) -> tuple[float, float]:
    """Seconds that a step takes without recording, and the share that recording adds."""
    alone = {"threads": 1}  # so that the only other thread is the recorder's
    sessions = [
        connect().open(SessionRequest("cruise", alone, worlds, details, log_dir=log_dir))
        for log_dir in (None, folder)
    ]
    seconds = [0.0, 0.0]
    other_threads = time.process_time() - time.thread_time()
    for index in range(steps):
        for side in random.sample(range(2), 2):
            seconds[side] += advance(sessions[side], index)
    for side, session in enumerate(sessions):
        began = time.thread_time()
        session.close()
        seconds[side] += time.thread_time() - began
    seconds[1] += time.process_time() - time.thread_time() - other_threads
    return seconds[0] / steps, seconds[1] / seconds[0] - 1


def memory(rows: int, folder: Path) -> None:
    worlds, process = 1000, psutil.Process()
    settings = RecordingSettings(worlds=worlds, max_log_megabytes=1e6, max_folder_megabytes=1e6)
    session = connect(recording=settings).open(SessionRequest("cruise", {}, worlds, log_dir=folder))
    steps = rows // worlds
    for index in range(1, steps + 1):
        advance(session, index - 1)
        if index % max(steps // 10, 1) == 0:
            megabytes = process.memory_info().rss / 1e6
            print(f"{index * worlds:>12,} rows: {megabytes:.0f} MB", flush=True)
    peak = 0
    with ThreadPoolExecutor(1) as closer:
        closing = closer.submit(session.close)
        while not closing.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    log = FlightLog(session.log_path or "")
    count = sum(len(batch) for batch in log.batches(["step"]))
    print(f"finishing the log: at most {peak / 1e6:.0f} MB")
    print(f"{count:,} rows in {log.path.stat().st_size / 1e6:,.0f} MB of {log.path.suffix}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=6000, help="of each session")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--rows", type=int, help="measure memory instead; 1 kB of disk a row")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cost(1, True, 1, folder)  # compiles and imports
        if arguments.rows:
            memory(arguments.rows, folder)
            return
        for worlds, details in ((1, True), (2, False), (64, False), (4096, False)):
            steps = arguments.steps // (1 + worlds // 500)
            runs = [cost(worlds, details, steps, folder) for _ in range(arguments.repeats)]
            step, share = (statistics.median(column) for column in zip(*runs, strict=True))
            each = ", ".join(f"{run[1]:.1%}" for run in runs)
            print(f"{worlds:>5} worlds: {step * 1e6:,.0f} µs a step, plus {share:.1%} ({each})")


if __name__ == "__main__":
    main()
