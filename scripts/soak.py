"""A bridge under long load: does it leak, and does it scale?

Starts `kspfly serve` on loopback. 32 clients then open sessions, fly them and close them until
ten minutes and 10,000 sessions have passed, while the bridge's memory, threads and file handles
are sampled. It stops by itself at three times that time. Linux only: it reads /proc.
"""

import argparse
import itertools
import random
import statistics
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from processes import Processes

import kspfly
from kspfly.session.interface import SessionRequest

GROWTH_ALLOWED = 1.1  # from the second quarter of the run to the last


@contextmanager
def bridge() -> Iterator[tuple[int, str]]:
    with Processes(patience=3600) as processes:
        serve, address = processes.serve("serve")
        yield serve.process.pid, address


def usage(pid: int) -> dict[str, float]:
    status = dict(
        line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines()
    )
    return {
        "memory, MB": int(status["VmRSS"].split()[0]) / 1024,
        "peak": int(status["VmHWM"].split()[0]) / 1024,
        "threads": int(status["Threads"]),
        "file handles": len(list(Path(f"/proc/{pid}/fd").iterdir())),
    }


def soak(clients: int, seconds: float, sessions: int) -> bool:
    began, opened, done, samples = time.monotonic(), itertools.count(), threading.Event(), []

    def client(number: int) -> int:
        chance, flown = random.Random(number), 0
        while not done.is_set():
            turn, worlds = next(opened), chance.choice([1, 8])
            # Paced, so that the sessions are spread over the whole time.
            due = began + seconds * turn / sessions
            if turn >= sessions or done.wait(due - time.monotonic()):
                break
            with kspfly.open_session("cruise", address, worlds) as session:
                session.reset(seed=turn)
                for _ in range(3):
                    step = session.step(np.full((worlds, 1), 8))
                assert step.valid.all() and step.sequence == 4
            flown += 1
        return flown

    with bridge() as (pid, address), ThreadPoolExecutor(clients) as pool:
        futures = [pool.submit(client, number) for number in range(clients)]
        while not all(future.done() for future in futures):
            samples.append(usage(pid))
            if time.monotonic() - began > 3 * seconds:
                done.set()
            time.sleep(seconds / 200)
        errors = [future.exception() for future in futures if future.exception()]
        flown = sum(future.result() for future in futures if not future.exception())

    elapsed = time.monotonic() - began
    print(f"{flown:,} sessions from {clients} clients in {elapsed:.0f} s, {len(errors)} error(s)")
    print(*errors[:3], sep="\n", end="")
    quarter, flat = len(samples) // 4, True
    for name in ("memory, MB", "threads", "file handles"):
        early, late = (
            statistics.median(sample[name] for sample in part)
            for part in (samples[quarter : 2 * quarter], samples[-quarter:])
        )
        print(f"{name}: {early:.0f} in the second quarter, {late:.0f} in the last")
        flat &= late <= GROWTH_ALLOWED * early + 8
    return flat and not errors and flown == sessions


def cost(worlds: int) -> tuple[float, float]:
    """Seconds for a step, and the MB that the session adds at its peak, on a fresh bridge."""
    with bridge() as (pid, address):
        with kspfly.open_session("cruise", address) as warm:
            warm.reset()
        before = usage(pid)["memory, MB"]
        with kspfly.connect(address).open(SessionRequest("cruise", {}, worlds)) as session:
            session.reset(seed=0)
            times = []
            for _ in range(40):
                began = time.perf_counter()
                session.step(np.full((worlds, 1), 8))
                times.append(time.perf_counter() - began)
        return statistics.median(times), usage(pid)["peak"] - before


def scaling() -> None:
    (few_time, few_memory), (many_time, many_memory) = cost(4096), cost(40_960)
    print(f"4,096 worlds: {1000 * few_time:.1f} ms a step, {few_memory:.0f} MB")
    print(f"40,960 worlds: {many_time / few_time:.1f} times the time, ", end="")
    print(f"{many_memory / few_memory:.1f} times the memory")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--sessions", type=int, default=10_000, help="0 measures only the scaling")
    arguments = parser.parse_args()
    passed = not arguments.sessions or soak(
        arguments.clients, arguments.seconds, arguments.sessions
    )
    scaling()
    sys.exit(0 if passed else "The soak failed.")


if __name__ == "__main__":
    main()
