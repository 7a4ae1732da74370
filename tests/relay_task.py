"""A user's own task, with two agents and no aircraft."""

import time

import numpy as np

from kspfly import Task
from kspfly.tasks.base import Outcome
from kspfly.tasks.spec import Box, Discrete, TaskSpec


class Relay(Task):
    """Each agent sees the sum of its actions so far. The scripted pilot always plays 9."""

    pilots = ("nines",)

    def __init__(self, settings, worlds, backends):
        super().__init__(settings, worlds, backends)
        self.spec = TaskSpec(
            agents=("left", "right"),
            observation=Box.within(["total"], 1e6),
            action=Discrete(tuple("0123456789")),
            step_seconds=1.0,
            reward_weights={"action": 1.0},
            commands=("parity",),
        )
        self._totals = np.zeros((worlds, 2), np.float32)

    def reset(self, mask, options):
        if options.get("fail"):
            raise ZeroDivisionError
        time.sleep(options.get("sleep", 0))
        self._totals[mask] = 0

    def step(self, actions):
        self._totals += actions
        never, always = np.zeros(actions.shape, bool), np.ones(self.worlds, bool)
        return Outcome(
            actions[..., None].astype(float), never, ~always, np.ones(self.worlds), always
        )

    def command(self, mask, goals):
        self._totals[mask] = 100 + (goals["parity"][mask, None] == "odd")
        return ["as you say"]

    def observe(self):
        return self._totals[..., None].copy()

    def scripted_actions(self, pilot):
        return np.full((self.worlds, 2), 9)
