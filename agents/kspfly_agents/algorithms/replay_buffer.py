"""Experience replay: n-step transitions from a batch of worlds, kept in a circular buffer."""

from collections.abc import Mapping

import numpy as np

from kspfly.numerics.arrays import Array
from kspfly.session.interface import Step
from kspfly.tasks.spec import TaskSpec


def transition_type(spec: TaskSpec, appended: int = 0) -> np.dtype[np.void]:
    """One world's step, for all its agents."""
    agents, observation = len(spec.agents), (spec.observation.shape[0] + appended,)
    return np.dtype(
        [
            ("observation", "f4", (agents, *observation)),
            ("action", "f4", (agents, *spec.action.shape)),
            # Discounted sums of the reward's terms. Weights are applied when sampling, so
            # that experience stays true when they change.
            ("terms", "f4", (agents, len(spec.reward_weights))),
            ("next_observation", "f4", (agents, *observation)),
            ("discount", "f4", (agents,)),  # of the value at next_observation; 0 after termination
            ("alive", "f4", (agents,)),  # 1 for the agents that acted
        ]
    )


class NStepWindows:
    """Turns consecutive steps into transitions that span up to `length` of them."""

    def __init__(
        self, record: np.dtype[np.void], worlds: int, length: int, discount: float
    ) -> None:
        self._discount = discount
        self._pending = np.zeros((length, worlds), record)
        self._terms = np.zeros(self._pending["terms"].shape, np.float32)
        self._discounts = np.zeros(self._pending["discount"].shape, np.float32)
        self._open = np.zeros((length, worlds), bool)
        self._slot = 0

    def add(self, before: Step, actions: Array, after: Step) -> Array:
        """The transitions that this step completes. Windows that meet an invalid step are lost."""
        newest = self._pending[self._slot]
        newest["observation"] = before.observation
        newest["action"] = actions
        newest["alive"] = before.alive
        self._terms[self._slot] = 0.0
        self._discounts[self._slot] = before.alive
        self._open[self._slot] = True
        self._open &= after.valid

        self._terms += self._discounts[..., None] * after.reward_terms
        self._discounts *= np.where(after.terminated, np.float32(0), np.float32(self._discount))

        self._slot = (self._slot + 1) % len(self._open)
        due = np.tile(after.ended, (len(self._open), 1))
        due[self._slot] = True
        slots, worlds = np.nonzero(due & self._open)
        self._open[slots, worlds] = False
        complete = self._pending.ravel().take(slots * self._open.shape[1] + worlds)
        complete["terms"] = self._terms[slots, worlds]
        complete["discount"] = self._discounts[slots, worlds]
        complete["next_observation"] = after.observation[worlds]
        return complete


class ReplayBuffer:
    """The latest `capacity` records of a type whose fields are all float32."""

    def __init__(self, record: np.dtype[np.void], capacity: int) -> None:
        self._type = record
        # Plain rows of float32 copy several times faster than records do.
        self._rows = np.zeros((capacity, record.itemsize // 4), np.float32)
        self.added = 0  # ever, or since a restore and with it

    def __len__(self) -> int:
        return min(self.added, len(self._rows))

    @property
    def records(self) -> Array:
        """A view of those held, in no particular order."""
        return self._rows[: len(self)].view(self._type)[:, 0]

    def add(self, records: Array) -> None:
        self._append(records[:, None].view(np.float32))

    def take(self, indices: Array) -> Array:
        return self._rows.take(indices, axis=0).view(self._type)[:, 0]

    def sample(self, count: int, random: np.random.Generator) -> Array:
        return self.take(random.integers(len(self), size=count))

    def state(self) -> dict[str, Array]:
        """The rows, oldest first."""
        return {"rows": np.roll(self._rows[: len(self)], -self.added, axis=0)}

    def restore(self, state: Mapping[str, Array]) -> None:
        self.added = 0
        self._append(state["rows"])

    def _append(self, rows: Array) -> None:
        rows = rows[-len(self._rows) :]
        self._rows[(self.added + np.arange(len(rows))) % len(self._rows)] = rows
        self.added += len(rows)
