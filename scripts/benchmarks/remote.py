"""Cruise through `kspfly serve` beside an idle dm_env_rpc server, and the commands' start-up.

Each is used through its usual client, a Gymnasium view or `DmEnvAdaptor`. Our bridge simulates,
records, and sends its full `info`.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import grpc
import gymnasium
import numpy as np
from dm_env_rpc.v1 import connection, dm_env_adaptor, dm_env_rpc_pb2
from processes import Processes

import kspfly  # noqa: F401 - registers its environments
from benchmarks.result import Result, in_turn

WORLDS = 1024
NOTHING = 8  # the action


def idle_step(processes: Processes, worlds: int) -> Callable[[], object]:
    command = [sys.executable, Path(__file__).with_name("idle_server.py"), str(worlds)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = processes.enter_context(subprocess.Popen(command, text=True, **pipes))
    processes.callback(server.kill)
    channel = grpc.insecure_channel(
        server.stdout.readline().strip(), [("grpc.enable_http_proxy", 0)]
    )
    link = connection.Connection(channel)
    env = dm_env_adaptor.DmEnvAdaptor(link, link.send(dm_env_rpc_pb2.JoinWorldRequest()).specs)
    env.reset()
    actions = {"action": np.full(worlds, NOTHING, np.int32)}
    return lambda: env.step(actions)


def durations(step: Callable[[], object], count: int) -> list[float]:
    return np.diff([(step(), time.perf_counter())[1] for _ in range(count + 1)]).tolist()


def timed(work: Callable[[], object]) -> Callable[[], float]:
    return lambda: durations(work, 1)[0]


def measure(rounds: int) -> Iterator[Result]:
    with Processes() as processes:
        address = processes.serve("serve")[1]
        env = processes.enter_context(gymnasium.make("kspfly/Cruise-v0", address=address))
        envs = gymnasium.make_vec("kspfly/Cruise-v0", WORLDS, address=address)
        processes.callback(envs.close)
        idle, idle_batch = idle_step(processes, 1), idle_step(processes, WORLDS)
        actions = np.full(WORLDS, NOTHING)
        envs.reset(seed=0)

        def one_step() -> float:
            env.reset(seed=0)
            return 1000 * median(durations(lambda: env.step(NOTHING), 300))

        ours, theirs = in_turn(rounds, one_step, lambda: 1000 * median(durations(idle, 300)))
        yield Result("One remote step, ms", ours, 1, "idle dm_env_rpc", theirs, is_time=True)
        ours, theirs = in_turn(
            rounds,
            lambda: WORLDS / np.mean(durations(lambda: envs.step(actions), 100)),
            lambda: WORLDS / np.mean(durations(idle_batch, 100)),
        )
        yield Result("Steps a second, 1,024 remote worlds", ours, 3, "idle dm_env_rpc", theirs)

        def ready() -> float:
            began = time.perf_counter()
            bridge, _ = processes.serve("serve")
            seconds = time.perf_counter() - began
            bridge.kill()
            return seconds

        helped, served = in_turn(min(rounds, 5), timed(lambda: processes.run("--help")), ready)
        yield Result("`kspfly --help`, s", helped, 0.3, is_time=True)
        yield Result("`kspfly serve` until it listens, s", served, 2, is_time=True)
