"""Values relative to the present reward.

Where rewards change slowly, a state's value is mostly the reward that it has just paid, and one
action adds a hundredth of that. A network that learns only the difference resolves the actions far
sooner. It is shaping with the last reward as the potential, so the best policy stays the same:
Ng, Harada and Russell, 1999.
"""

import numpy as np

from kspfly.numerics.arrays import Floats
from kspfly.session.interface import Step

GAIN = 4.0  # lifts the differences well above the jitter of the optimiser


class RewardChanges:
    def __init__(self, worlds: int, discount: float) -> None:
        self._discount = discount
        self._last: Floats | float = 0.0
        self._follows = np.zeros(worlds, bool)  # the coming step goes on from the last

    def terms(self, step: Step) -> Floats:
        """In place of the step's own, (worlds, agents, terms). Call it for every step."""
        terms = step.reward_terms
        changes = np.where(self._follows[:, None, None], terms - self._last, 0.0)
        self._last, self._follows = terms, step.valid & ~step.ended
        lost = self._discount * step.terminated[..., None] * terms  # nothing is paid after the end
        return (changes - lost) * (GAIN / (1 - self._discount))
