"""One Gymnasium environment beside jsbgym's, under random actions and with their resets."""

import time
from collections.abc import Callable, Iterator

import gymnasium
import jsbgym  # noqa: F401 - registers its environments

import kspfly  # noqa: F401 - likewise
from benchmarks.result import Result, in_turn

JSBGYM = "C172-HeadingControlTask-Shaping.STANDARD-NoFG-v0"
STEPS = 3000


def flight(env: gymnasium.Env, step_seconds: float) -> Callable[[], float]:
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(STEPS)]
    env.reset(seed=0)

    def seconds_per_second() -> float:
        began = time.perf_counter()
        for action in actions:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return STEPS * step_seconds / (time.perf_counter() - began)

    return seconds_per_second


def measure(rounds: int) -> Iterator[Result]:
    cruise, cessna = gymnasium.make("kspfly/Cruise-v0"), gymnasium.make(JSBGYM)
    peer_step = cessna.unwrapped.sim_steps_per_agent_step / cessna.unwrapped.JSBSIM_DT_HZ
    own_step = cruise.unwrapped.session.info.spec.step_seconds
    ours, theirs = in_turn(rounds, flight(cruise, own_step), flight(cessna, peer_step))
    yield Result("Flight seconds a second, one Cruise-v0", ours, 3, "jsbgym", theirs)
