"""The WQMIX learner. The team learns from the sum of its rewards."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly.tasks.spec import Layout
from kspfly_agents.algorithms.learner import Part
from kspfly_agents.algorithms.networks import Actor, pick
from kspfly_agents.algorithms.replay_learner import ReplayLearner
from kspfly_agents.algorithms.wqmix.networks import CentralCritic, Mixer, RecurrentQ, Teams
from kspfly_agents.algorithms.wqmix.sequences import (
    PrioritisedReplayBuffer,
    SequenceBuilder,
    sequence_type,
)
from kspfly_agents.algorithms.wqmix.settings import NetworkSettings, WqmixSettings


def lambda_returns(
    reward: Tensor, discount: Tensor, value_next: Tensor, flown: Tensor, td_lambda: float
) -> Tensor:
    """Peng's Q(λ), of (time, teams).

    `flown` is 1 for real steps, and the last of those relies on `value_next` alone.
    """
    returns = reward + discount * value_next
    for time in range(len(reward) - 2, -1, -1):
        td_errors_later = flown[time + 1] * (returns[time + 1] - value_next[time])
        returns[time] += discount[time] * td_lambda * td_errors_later
    return returns


def optimistic_weights(q_tot: Tensor, target: Tensor, alpha: float) -> Tensor:
    """A joint action that is undervalued counts in full."""
    return torch.where(q_tot < target, 1.0, alpha)


def central_weights(
    was_greedy: Tensor, greedy_value: Tensor, target: Tensor, alpha: float
) -> Tensor:
    """The greedy joint action counts in full, and so does any that turned out better."""
    return torch.where(was_greedy | (target > greedy_value), 1.0, alpha)


class _Batch(NamedTuple):
    """Time comes first, and begins with the burn-in. Only agents that act in it are members."""

    memory: Tensor  # (members, memory)
    inputs: Tensor  # (time + 1, members, inputs)
    alive: Tensor  # (time + 1, members)
    action: Tensor  # (time, members)
    reward: Tensor  # (time, sequences)
    flown: Tensor  # (time, sequences)
    belongs: Tensor  # (sequences, members)


class _Networks(nn.Module):
    def __init__(self, layout: Layout, settings: WqmixSettings) -> None:
        super().__init__()
        self.agent = RecurrentQ(layout, settings.network)
        inputs = self.agent.features.width
        self.mixer = Mixer(inputs, settings.mixer_width)
        self.critic = None
        if settings.weighting != "none":
            self.critic = CentralCritic(inputs, len(layout.action), settings.critic_width)

    def values(self, batch: _Batch, burn_in: int) -> Tensor:
        """(time after the burn-in + 1, members, actions)."""
        memory = batch.memory
        with torch.no_grad():
            for time in range(burn_in):
                memory = (
                    self.agent(batch.inputs[time : time + 1], memory)[1]
                    * batch.alive[time, :, None]
                )
        return self.agent(batch.inputs[burn_in:], memory)[0]


class WqmixLearner(ReplayLearner):
    settings_type = WqmixSettings

    def __init__(self, settings: WqmixSettings, session: SessionInfo, seed: int) -> None:
        super().__init__(settings, session, seed)
        spec = session.spec
        if not spec.layout.discrete:
            raise InputError(
                f"WQMIX needs discrete actions, but '{session.task}' has continuous ones with "
                "these settings. Use --agent maddpg."
            )
        self._settings = settings
        self._choices = len(spec.action.names)
        self._online = _Networks(spec.layout, settings).to(self.device)
        self._target = copy.deepcopy(self._online).requires_grad_(False)
        self._optimiser = self.optimiser_for(self._online)
        steps = settings.burn_in + settings.sequence_steps
        record = sequence_type(spec, steps, settings.network.memory)
        self._replay = PrioritisedReplayBuffer(
            record, -(-settings.replay_size // settings.sequence_steps)
        )
        self.attach(session)

    @staticmethod
    def make_actor(layout: Layout, network: Mapping[str, Any], agents: Sequence[str]) -> Actor:
        return RecurrentQ(layout, NetworkSettings.parse(network, "The policy's network"))

    @classmethod
    def unused_settings(cls, settings: WqmixSettings, layout: Layout) -> dict[str, str]:
        unweighted = ("alpha", "critic_width") if settings.weighting == "none" else ()
        return dict.fromkeys(unweighted, "with agent.weighting=none")

    def attach(self, session: SessionInfo) -> None:
        settings, spec, size = self._settings, session.spec, self._settings.network.memory
        self._weights = (spec.weights() * settings.reward_scale).astype(np.float32)
        self._sequences = SequenceBuilder(
            spec, session.worlds, settings.burn_in, settings.sequence_steps, size
        )
        self._memory = np.zeros((session.worlds, len(spec.agents), size), np.float32)

    @property
    def actor(self) -> RecurrentQ:
        return self._target.agent

    def start_from(self, actor: Actor) -> None:
        for networks in (self._online, self._target):
            networks.agent.load_state_dict(actor.state_dict())

    def parts(self) -> dict[str, Part]:
        networks = {"online": self._online, "target": self._target}
        return {**networks, "optimiser": self._optimiser, "replay": self._replay}

    def explore(self, step: Step, progress: float) -> Array:
        agent, actions = self._online.agent, np.zeros(step.alive.shape, np.int64)
        seen, memory = (
            self.tensor(step.observation[step.alive]),
            self.tensor(self._memory[step.alive]),
        )
        greedy = agent.act(seen, memory).cpu().numpy()
        self._memory[step.alive] = memory.cpu().numpy()
        any_allowed = agent.best(self.tensor(self.random.random((len(seen), self._choices))), seen)
        exploring = self.random.random(len(seen)) < self.exploration(progress)
        actions[step.alive] = np.where(exploring, any_allowed.cpu().numpy(), greedy)
        return actions

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        self._replay.add(self._sequences.add(before, actions, after, self._memory))
        self._memory[after.ended | ~after.valid] = 0
        self.count_transitions(
            int(after.valid.sum()), self._replay.added * self._settings.sequence_steps
        )

    def improve(self, learning_rate: float, progress: float) -> None:
        settings = self._settings
        importance = settings.importance + (1 - settings.importance) * progress
        drawn = settings.batch_size, settings.priority_exponent, importance, self.random
        indices, importance_weights = self._replay.sample_indices(*drawn)
        batch = self._batch_of(self._replay.take(indices))
        losses, td_errors = self._losses(batch)
        flown = batch.flown[settings.burn_in :]
        loss = (losses * flown * self.tensor(importance_weights)).sum() / flown.sum()
        self.gradient_step(self._optimiser, loss, learning_rate, clip=1.0)
        self.soft_update(self._target, self._online, settings.target_rate)
        self._replay.update_priorities(indices, td_errors.cpu().numpy(), flown.cpu().numpy())
        self.figures["loss"] = loss.item()

    def _batch_of(self, records: Array) -> _Batch:
        team, agent = np.nonzero(records["alive"][:, self._settings.burn_in])
        observation, alive, action = (
            self.tensor(records[name][team, :, agent].swapaxes(0, 1))
            for name in ("observation", "alive", "action")
        )
        return _Batch(
            self.tensor(records["memory"][team, agent]),
            self._online.agent.features(observation),
            alive,
            action.long(),
            self.tensor((records["terms"] @ self._weights).T),
            self.tensor(records["flown"].T),
            self.tensor(np.arange(len(records))[:, None] == team),
        )

    def _losses(self, batch: _Batch) -> tuple[Tensor, Tensor]:
        """Each step's loss, and the mixer's TD error: (time after the burn-in, sequences)."""
        settings, online, target = self._settings, self._online, self._target
        inputs, alive, taken, reward, flown = (part[settings.burn_in :] for part in batch[1:-1])
        throughout, acting = Teams(batch.belongs, alive), Teams(batch.belongs, alive[:-1])
        values = online.values(batch, settings.burn_in)
        with torch.no_grad():
            greedy = online.agent.best(values, inputs)
            if target.critic:
                target_q_tot = target.critic(inputs, greedy, throughout)
            else:
                own = pick(target.values(batch, settings.burn_in), greedy)
                target_q_tot = target.mixer(own, inputs, throughout)
            discount = settings.discount * (alive[1:] @ batch.belongs.T > 0)
            returns = lambda_returns(reward, discount, target_q_tot[1:], flown, settings.td_lambda)
        q_tot = online.mixer(pick(values[:-1], taken), inputs[:-1], acting)
        td_errors = q_tot - returns
        losses = td_errors.square()
        if settings.weighting == "optimistic":
            losses = losses * optimistic_weights(q_tot, returns, settings.alpha)
        elif settings.weighting == "central":
            strays = acting.total((taken != greedy[:-1])[..., None])[..., 0]
            weights = central_weights(strays == 0, target_q_tot[:-1], returns, settings.alpha)
            losses = losses * weights
        if online.critic:
            losses = losses + (online.critic(inputs[:-1], taken, acting) - returns).square()
        self.figures["q_value"] = q_tot[0].mean().item()
        return losses, td_errors.detach()
