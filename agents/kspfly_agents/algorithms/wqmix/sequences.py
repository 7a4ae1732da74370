"""Prioritised replay of sequences with stored memory, as in R2D2 (Kapturowski et al., 2019)."""

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.session.interface import Step
from kspfly.tasks.spec import TaskSpec
from kspfly_agents.algorithms.replay_buffer import ReplayBuffer

PEAK_SHARE = 0.9  # of a sequence's priority; the rest is its mean error


def sequence_type(spec: TaskSpec, steps: int, memory: int) -> np.dtype[np.void]:
    """One world's. An episode's first sequence has blank steps for its burn-in."""
    agents = len(spec.agents)
    return np.dtype(
        [
            ("memory", "f4", (agents, memory)),  # before the first step
            ("observation", "f4", (steps + 1, agents, *spec.observation.shape)),
            ("alive", "f4", (steps + 1, agents)),  # 0 after a termination, but not a truncation
            ("action", "f4", (steps, agents)),
            ("terms", "f4", (steps, len(spec.reward_weights))),  # the team's sum
            ("flown", "f4", (steps,)),
            ("priority", "f4"),
        ]
    )


class SequenceBuilder:
    """Cuts each world's steps into sequences, of which each step is learned from in just one."""

    def __init__(self, spec: TaskSpec, worlds: int, burn_in: int, steps: int, memory: int) -> None:
        self._burn_in, self._steps = burn_in, steps
        self._type = sequence_type(spec, burn_in + steps, memory)
        self._open = np.zeros(worlds, self._type)
        self._memories = np.zeros(
            (worlds, burn_in + steps + 1, len(spec.agents), memory), np.float32
        )
        self._cursor = np.full(worlds, burn_in)

    def add(self, before: Step, actions: Array, after: Step, memory: Floats) -> Array:
        """The sequences that this step completes. `memory` is the agents' after acting."""
        held, worlds = self._open, np.flatnonzero(after.valid)
        now = self._cursor[worlds]
        held["observation"][worlds, now] = before.observation[worlds]
        held["observation"][worlds, now + 1] = after.observation[worlds]
        held["alive"][worlds, now] = before.alive[worlds]
        held["alive"][worlds, now + 1] = (before.alive & ~after.terminated)[worlds]
        held["action"][worlds, now] = actions[worlds]
        held["terms"][worlds, now] = after.reward_terms[worlds].sum(axis=1)
        held["flown"][worlds, now] = 1
        self._memories[worlds, now + 1] = memory[worlds]
        self._cursor[worlds] += 1

        broken = after.ended | ~after.valid
        full = self._cursor == self._burn_in + self._steps
        due = full | (broken & (self._cursor > self._burn_in))
        complete = held[due]
        self._go_on(np.flatnonzero(full & ~broken))
        self._forget(broken & (due | (held["flown"][:, : self._burn_in].any(axis=1))))
        return complete

    def _go_on(self, worlds: Array) -> None:
        held = self._open
        for array in (
            *(held[name] for name in ("observation", "alive", "action", "flown")),
            self._memories,
        ):
            tail = array[worlds, self._steps :]
            array[worlds] = 0
            array[worlds, : tail.shape[1]] = tail
        held["memory"][worlds] = self._memories[worlds, 0]
        self._cursor[worlds] = self._burn_in

    def _forget(self, worlds: Mask) -> None:
        self._open[worlds] = np.zeros((), self._type)
        self._memories[worlds], self._cursor[worlds] = 0, self._burn_in


class PrioritisedReplayBuffer(ReplayBuffer):
    def add(self, records: Array) -> None:
        """New sequences are as urgent as any."""
        if len(records):
            records["priority"] = self.records["priority"].max() if len(self) else 1.0
            super().add(records)

    def sample_indices(
        self, count: int, exponent: float, importance: float, random: np.random.Generator
    ) -> tuple[Array, Floats]:
        """Indices, and the importance weights that undo their bias, of which the largest is 1."""
        chances = self.records["priority"].astype(float) ** exponent
        bounds = chances.cumsum()  # `random.choice` would raise before the trainer reports a NaN
        indices = bounds.searchsorted(random.random(count) * bounds[-1])
        return indices, (chances[indices].min() / chances[indices]) ** importance

    def update_priorities(self, indices: Array, td_errors: Floats, flown: Floats) -> None:
        """`td_errors` and `flown` are (time, sequences)."""
        td_errors = np.abs(td_errors) * flown
        mean = td_errors.sum(axis=0) / flown.sum(axis=0)
        peak = td_errors.max(axis=0)
        self.records["priority"][indices] = PEAK_SHARE * peak + (1 - PEAK_SHARE) * mean + 1e-3
