"""Cruise through `kspfly serve` beside an idle dm_env_rpc server, and the commands' start-up.

Each is used through its usual client, a Gymnasium view or `DmEnvAdaptor`. Our bridge simulates,
records, restarts worlds, and sends its full `info`. One further row has `details=False`, under
which it sends little more than the peer does.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from itertools import cycle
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
SETTLING_STEPS = 500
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


def batch_step(processes: Processes, address: str, details: bool) -> Callable[[], object]:
    """Under random actions, and far enough on that episodes end at their usual rate."""
    envs = gymnasium.make_vec("kspfly/Cruise-v0", WORLDS, address=address, details=details)
    processes.callback(envs.close)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    actions = cycle([envs.action_space.sample() for _ in range(SETTLING_STEPS)])
    for _ in range(SETTLING_STEPS):
        envs.step(next(actions))
    return lambda: envs.step(next(actions))


def steps_a_second(step: Callable[[], object]) -> Callable[[], float]:
    return lambda: WORLDS / np.mean(durations(step, 100))


def durations(step: Callable[[], object], count: int) -> list[float]:
    return np.diff([(step(), time.perf_counter())[1] for _ in range(count + 1)]).tolist()


def timed(work: Callable[[], object]) -> Callable[[], float]:
    return lambda: durations(work, 1)[0]


def measure(rounds: int) -> Iterator[Result]:
    with Processes() as processes:
        address = processes.serve("serve")[1]
        env = processes.enter_context(gymnasium.make("kspfly/Cruise-v0", address=address))
        idle, idle_batch = idle_step(processes, 1), idle_step(processes, WORLDS)

        def one_step() -> float:
            env.reset(seed=0)
            return 1000 * median(durations(lambda: env.step(NOTHING), 300))

        ours, theirs = in_turn(rounds, one_step, lambda: 1000 * median(durations(idle, 300)))
        yield Result("One remote step, ms", ours, 1, "idle dm_env_rpc", theirs, is_time=True)
        steps = [batch_step(processes, address, details) for details in (True, False)]
        full, lean, theirs = in_turn(rounds, *map(steps_a_second, [*steps, idle_batch]))
        yield Result("Steps a second, 1,024 remote worlds", full, 3, "idle dm_env_rpc", theirs)
        yield Result("The same, with `details=False`", lean, 3, "idle dm_env_rpc", theirs)

        def ready() -> float:
            began = time.perf_counter()
            bridge, _ = processes.serve("serve")
            seconds = time.perf_counter() - began
            bridge.kill()
            return seconds

        helped, served = in_turn(min(rounds, 5), timed(lambda: processes.run("--help")), ready)
        yield Result("`kspfly --help`, s", helped, 0.3, is_time=True)
        yield Result("`kspfly serve` until it listens, s", served, 2, is_time=True)
