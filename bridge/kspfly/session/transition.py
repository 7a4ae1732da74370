"""What a task's outcome means for each agent: its reward, and whether its episode ends."""

from typing import NamedTuple

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import kernel
from kspfly.tasks.base import Outcome


class Transition(NamedTuple):
    """The fields of a Step with these names."""

    reward: Floats
    reward_terms: Floats
    terminated: Mask
    truncated: Mask
    alive: Mask
    dt: Floats
    valid: Mask


def of_reset(alive: Mask, terms: int) -> Transition:
    worlds, nobody = len(alive), np.zeros(alive.shape, bool)
    rewards = np.zeros(alive.shape), np.zeros((*alive.shape, terms), np.float32)
    return Transition(*rewards, nobody, nobody, alive, np.zeros(worlds), np.zeros(worlds, bool))


def of_step(alive: Mask, outcome: Outcome, weights: Floats, pays_ended: bool) -> Transition:
    """`alive` is (worlds, agents), before the step."""
    batch = alive.shape
    by_term, by_world = (*batch, len(weights)), batch[:1]
    reward, terms = np.empty(batch), np.empty(by_term, np.float32)
    terminated, truncated, left = (
        np.empty(batch, bool),
        np.empty(batch, bool),
        np.empty(batch, bool),
    )
    valid = np.empty(by_world, bool)
    _settle(
        alive,
        _exactly(outcome.reward_terms, by_term, float),
        _exactly(outcome.terminated, batch, bool),
        _exactly(outcome.truncated, by_world, bool),
        _exactly(outcome.valid, by_world, bool),
        weights,
        pays_ended,
        reward,
        terms,
        terminated,
        truncated,
        left,
        valid,
    )
    return Transition(reward, terms, terminated, truncated, left, outcome.dt, valid)


def _exactly(array: Array, shape: tuple[int, ...], kind: type) -> Array:
    """Compiled code checks no bounds, and users write tasks too."""
    array = np.ascontiguousarray(array, kind)
    return array if array.shape == shape else np.broadcast_to(array, shape).copy()


@kernel
def _settle(
    alive: Mask,
    task_terms: Floats,
    task_terminated: Mask,
    task_truncated: Mask,
    task_valid: Mask,
    weights: Floats,
    pays_ended: bool,
    reward: Floats,
    terms: Floats,
    terminated: Mask,
    truncated: Mask,
    left: Mask,
    valid: Mask,
) -> None:
    worlds, agents = alive.shape
    for world in range(worlds):
        running = False
        for agent in range(agents):
            running |= alive[world, agent]
        valid[world] = counts = running and task_valid[world]
        cut = task_truncated[world]
        for agent in range(agents):
            acted = alive[world, agent]
            terminated[world, agent] = ends = acted and task_terminated[world, agent]
            truncated[world, agent] = acted and cut and not ends
            left[world, agent] = acted and not (cut or ends)
            paid, total = counts and (acted or pays_ended), 0.0
            for term in range(len(weights)):
                value = task_terms[world, agent, term] if paid else 0.0
                terms[world, agent, term] = value
                total += value * weights[term]
            reward[world, agent] = total
