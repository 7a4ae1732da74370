"""Policies that a learner made, with their networks in PyTorch."""

from pathlib import Path
from typing import Self

import torch

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array, Mask
from kspfly.policies.card import KIND, PolicyCard, StoredPolicy, misfit, read_policy
from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.networks import Actor
from kspfly_agents.algorithms.registry import find_learner
from kspfly_agents.policies.storage import as_tensors, write_tensors


class LearnedPolicy(StoredPolicy):
    def __init__(self, name: str, card: PolicyCard, actor: Actor) -> None:
        super().__init__(name, card)
        self.actor, self.any_size = actor, actor.any_size
        self.remembers = actor.memory_size > 0
        self._device = next(actor.parameters()).device
        self._memory: torch.Tensor | None = None

    @classmethod
    def load(cls, path: Path, name: str) -> Self:
        card, weights = read_policy(path)
        actor = find_learner(card.agent).make_actor(card.layout, card.network, card.agents)
        try:
            actor.load_state_dict(as_tensors(weights))
        except RuntimeError:
            raise misfit(path) from None
        return cls(name, card, actor)

    def save(self, path: Path) -> None:
        write_tensors(path, KIND, self.actor.state_dict(), self.card.model_dump(mode="json"))

    def run_network(self, observations: Array) -> Array:
        inputs = torch.from_numpy(observations).to(self._device)
        return self.actor.act(inputs, self._memory_for(inputs.shape[:-1])).cpu().numpy()

    def reset(self, worlds: Mask | None = None) -> None:
        super().reset()
        if worlds is None or self._memory is None:
            self._memory = None
        else:
            self._memory[torch.tensor(worlds)] = 0.0

    def difference(self, task: Layout) -> str:
        return self.actor.difference(self.card.layout, task)

    def _memory_for(self, batch: torch.Size) -> torch.Tensor | None:
        if self.remembers and self._memory is None:
            self._memory = torch.zeros(*batch, self.actor.memory_size, device=self._device)
        if self._memory is not None and self._memory.shape[:-1] != batch:
            raise InputError(
                f"The policy '{self.name}' remembers earlier steps, so each needs a batch of the "
                "same shape. Call policy.reset() between episodes."
            )
        return self._memory
