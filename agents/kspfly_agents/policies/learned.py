"""Policies that a learner made, and their file: weights and a card, in safetensors."""

from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import torch

from kspfly.config.settings import Settings
from kspfly.connection import open_session
from kspfly.errors import InputError
from kspfly.flight.conditions import Conditions
from kspfly.numerics.arrays import Array, Mask
from kspfly.session.interface import SessionInfo
from kspfly.tasks.registry import BUILT_IN
from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.networks import Actor
from kspfly_agents.algorithms.registry import find_learner
from kspfly_agents.policies.base import Policy
from kspfly_agents.policies.storage import read_tensors, write_tensors

KIND, FORMAT = "kspfly.policy", 2
# Settings under which a task is still what format 1 knew.
FORMAT_1_TASKS = {"formation": {"lanes": True}}
# Format 1 was trained on these defaults whatever its aircraft, and so keeps them.
_UNFITTED = {
    "cruise": {"target_altitude": 6000.0, "target_mach": 0.85},
    "cruise-paper": {"target_altitude": 6000.0, "target_mach": 0.85},
    "formation": {"altitude": 6000.0, "mach": 0.85},
    "dogfight": {"altitude": 3000.0},
}


class PolicyCard(Settings):
    """What a policy is for, and where it came from."""

    format: Literal[1, 2] = 2
    agent: str
    task: str
    layout: Layout
    network: dict[str, Any]
    agents: tuple[str, ...] = ()
    """Those that have weights of their own; none where all share them."""
    task_settings: dict[str, Any]
    trained_for: Conditions | None = None
    """The flights of its training, if the task has aircraft. Format 1 lacks this."""
    steps: int
    command: str
    kspfly_version: str


class LearnedPolicy(Policy):
    def __init__(self, name: str, card: PolicyCard, actor: Actor) -> None:
        self.name = name
        self.card = card
        self.actor = actor
        self.task = card.task
        self.agents = card.agents
        self.task_settings = card.task_settings
        if card.format == 1 and card.task_settings.get("aircraft"):
            self.task_settings = _UNFITTED.get(card.task, {}) | card.task_settings
        if card.format == 1:
            self.task_settings = FORMAT_1_TASKS.get(card.task, {}) | self.task_settings
        self.remembers = actor.memory_size > 0
        self._device = next(actor.parameters()).device
        self._memory: torch.Tensor | None = None

    @classmethod
    def load(cls, path: Path, name: str) -> Self:
        tensors, header = read_tensors(path, KIND, FORMAT)
        card = PolicyCard.parse(header, str(path))
        actor = find_learner(card.agent).make_actor(card.layout, card.network, card.agents)
        try:
            actor.load_state_dict(tensors)
        except RuntimeError:
            raise InputError(f"{path} is damaged: its weights do not fit its card.") from None
        if not all(tensor.isfinite().all() for tensor in tensors.values()):
            raise InputError(f"{path} is damaged: some of its weights are not finite.")
        return cls(name, card, actor)

    @cached_property
    def trained_for(self) -> Conditions | None:
        if self.card.format > 1 or self.card.task not in BUILT_IN:  # a card must not import code
            return self.card.trained_for
        settings = {key: value for key, value in self.task_settings.items() if value != "player"}
        try:
            with open_session(self.card.task, **settings) as session:
                return session.info.spec.conditions
        except InputError:
            return None

    def save(self, path: Path) -> None:
        write_tensors(path, KIND, self.actor.state_dict(), self.card.model_dump(mode="json"))

    def act(self, observations: Array) -> Array:
        size = len(self.card.layout.observation)
        if observations.shape[-1] != size and not self.actor.any_size:
            made = ", made with **policy.task_settings" if self.task_settings else ""
            raise InputError(
                f"The policy '{self.name}' takes the {size} inputs of '{self.card.task}', but "
                f"was given {observations.shape[-1]}. Use it with that task{made}."
            )
        if self.agents and observations.shape[-2:-1] != (len(self.agents),):
            raise InputError(
                f"The policy '{self.name}' has weights for each of {', '.join(self.agents)}. "
                "Give it a dictionary of their observations, or an array with a row for each."
            )
        if not np.isfinite(observations).all():
            raise InputError("An observation is NaN or infinite. Check what made it.")
        inputs = torch.from_numpy(np.array(observations, np.float32)).to(self._device)
        return self.actor.act(inputs, self._memory_for(inputs.shape[:-1])).cpu().numpy()

    def reset(self, worlds: Mask | None = None) -> None:
        super().reset()
        if worlds is None or self._memory is None:
            self._memory = None
        else:
            self._memory[torch.tensor(worlds)] = 0.0

    def check_fits(self, session: SessionInfo) -> None:
        difference = self.actor.difference(self.card.layout, session.spec.layout)
        if session.task != self.card.task and (difference or not self.may_suit(session.task)):
            raise InputError(
                f"The policy '{self.name}' is for '{self.card.task}', not '{session.task}'. "
                f"Use it with that task, or train one with 'kspfly train {session.task}'."
            )
        team = tuple(agent for agent in session.spec.agents if agent not in session.spec.guests)
        if self.agents not in ((), team):
            difference = f"it has weights for {', '.join(self.agents)}, and for no other team"
        if difference:
            raise InputError(
                f"The policy '{self.name}' does not fit these settings: {difference}. Use the "
                "settings that it was trained with, or train another."
            )

    def _memory_for(self, batch: torch.Size) -> torch.Tensor | None:
        if self.remembers and self._memory is None:
            self._memory = torch.zeros(*batch, self.actor.memory_size, device=self._device)
        if self._memory is not None and self._memory.shape[:-1] != batch:
            raise InputError(
                f"The policy '{self.name}' remembers earlier steps, so each needs a batch of the "
                "same shape. Call policy.reset() between episodes."
            )
        return self._memory
