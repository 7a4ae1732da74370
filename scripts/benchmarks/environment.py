"""One Gymnasium environment beside jsbgym's, and batches beside their physics alone.

All take random actions, and restart the episodes that end.
"""

import time
from collections.abc import Callable, Iterator
from itertools import cycle
from unittest.mock import patch

import gymnasium
import jsbgym  # noqa: F401 - registers its environments
import numpy as np

import kspfly
from benchmarks.result import Result, in_turn
from kspfly.sim.backend import SimBackend

JSBGYM = "C172-HeadingControlTask-Shaping.STANDARD-NoFG-v0"
STEPS = 3000
AIRCRAFT = 4096  # in a batch
SETTLING = 150  # steps, after which the episodes no longer end together


def flight(env: gymnasium.Env, step_seconds: float) -> Callable[[], float]:
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(STEPS)]
    env.reset(seed=0)

    def seconds_per_second() -> float:
        began = time.process_time()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return STEPS * step_seconds / (time.process_time() - began)

    return seconds_per_second


def over_physics(step: Callable[[], object], steps: int) -> Callable[[], float]:
    """The time of some steps, over that which the simulator spends on flying them."""
    advance = SimBackend.advance

    def ratio() -> float:
        physics = 0.0

        def timed(*arguments: object) -> object:
            nonlocal physics
            began, flown = time.process_time(), advance(*arguments)
            physics += time.process_time() - began
            return flown

        with patch.object(SimBackend, "advance", timed):
            began = time.process_time()
            for _ in range(steps):
                step()
            return (time.process_time() - began) / physics

    return ratio


def cruise_batch(idle: bool = False) -> Callable[[], object]:
    """With `idle`, every action is the ninth, which moves nothing, and no episode is cut off."""
    settings = {"cut_off": False, "start": {"bank": 0}} if idle else {}
    envs = gymnasium.make_vec("kspfly/Cruise-v0", AIRCRAFT, threads=1, **settings)
    actions = np.random.default_rng(0).integers(8 * idle, 9, (101, AIRCRAFT))
    envs.reset(seed=0)
    for count in range(0 if idle else SETTLING):
        envs.step(actions[count % len(actions)])
    turns = cycle(actions)
    return lambda: envs.step(next(turns))


def formation_batch() -> Callable[[], object]:
    session = kspfly.open_session("formation", worlds=AIRCRAFT // 4, wingmen=3, threads=1)
    spec = session.info.spec
    shape = (101, session.info.worlds, len(spec.agents), *spec.action.shape)
    turns = cycle(np.random.default_rng(0).uniform(-1, 1, shape).astype(np.float32))
    session.reset(seed=0)

    def step() -> None:
        if (ended := session.step(next(turns)).ended).any():
            session.reset(ended)

    return step


def measure(rounds: int) -> Iterator[Result]:
    cruise, cessna = gymnasium.make("kspfly/Cruise-v0"), gymnasium.make(JSBGYM)
    peer_step = cessna.unwrapped.sim_steps_per_agent_step / cessna.unwrapped.JSBSIM_DT_HZ
    own_step = cruise.unwrapped.session.info.spec.step_seconds
    ours, theirs = in_turn(rounds, flight(cruise, own_step), flight(cessna, peer_step))
    yield Result("Flight seconds a second, one Cruise-v0", ours, 3, "jsbgym", theirs)
    batches = (cruise_batch(), 50), (cruise_batch(idle=True), 30), (formation_batch(), 12)
    busy, idle, formation = in_turn(rounds, *(over_physics(*batch) for batch in batches))
    yield Result("A step of 4,096 Cruise-v0, over its physics", busy, 1.35)
    yield Result("The same, while no episode ends", idle, 1.35)
    yield Result("A step of 1,024 formations of four, over its physics", formation, 2)
