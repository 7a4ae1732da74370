"""A new reward on `cruise`. In this folder: kspfly train circle:Circle"""

import numpy as np

import kspfly
from kspfly.tasks.cruise.task import Cruise


class Circle(Cruise):
    """Hold the altitude and the speed in a steady turn, at 30° of bank."""

    kept_rewards = ("altitude", "climb", "mach", "sideslip")  # not `heading` and `roll`

    @kspfly.reward(0.3)
    def turn(self, actions):
        return 1 - np.arcsinh(np.abs(self.telemetry["roll"] - 30)) / 5
