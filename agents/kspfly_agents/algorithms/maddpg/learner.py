"""The MADDPG learner, and independent DDPG, which is the same without the central critic.

Lowe et al., 2017. Tensors are (batch, agents, ...), and names end in the time that they belong to:
t, or n steps later.
"""

import copy
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly.tasks.spec import Box, Layout
from kspfly_agents.algorithms.learner import Part, with_team_spirit
from kspfly_agents.algorithms.maddpg.networks import TeamActor, TeamCritic
from kspfly_agents.algorithms.maddpg.settings import (
    FINE_TUNING,
    IN_GAME,
    ActorSettings,
    MaddpgSettings,
)
from kspfly_agents.algorithms.networks import Actor, mean_of_living, softmax
from kspfly_agents.algorithms.replay_learner import Batch, OffPolicyLearner


def policy_of(outputs: Tensor, discrete: bool) -> Tensor:
    """An actor's outputs as the critic takes them: probabilities, or actions within -1..1."""
    return softmax(outputs) if discrete else outputs.tanh()


def critic_target(
    critic: TeamCritic,
    reward: Tensor,
    discount: Tensor,
    observation_n: Tensor,
    taken_n: Tensor,
    chosen_n: Tensor,
) -> Tensor:
    """`discount` is each agent's own, and 0 once it has ended: it then has no future, and is
    no longer among its teammates' inputs, while their futures go on.
    """
    alive_n = (discount > 0).float()
    return reward + discount * actor_values(critic, observation_n, taken_n, chosen_n, alive_n)


def actor_values(
    critic: TeamCritic, observation_t: Tensor, taken_t: Tensor, chosen_t: Tensor, alive_t: Tensor
) -> Tensor:
    """Each agent's value if it alone swapped the `taken` action for the `chosen` one.

    So an actor gets gradients from its own critic only. `chosen` may be the probabilities of
    choices, in which the critic is linear. `taken` must be one-hot: it passes through ReLUs that
    have met nothing else.
    """
    teammates = critic.teammates(observation_t, taken_t, alive_t).detach()
    return critic(observation_t, chosen_t, teammates)


class MaddpgLearner(OffPolicyLearner):
    settings_type = MaddpgSettings
    in_game = IN_GAME
    fine_tuning = FINE_TUNING
    central = True

    def __init__(self, settings: MaddpgSettings, session: SessionInfo, seed: int) -> None:
        super().__init__(settings, session, seed)
        spec = session.spec
        if spec.guests:
            raise InputError(f"A team cannot learn with {', '.join(spec.guests)} as a seat.")
        self._settings = settings
        self._choices = len(spec.action.names)
        self._actor = TeamActor(spec.layout, settings.network, spec.agents)
        if isinstance(spec.action, Box):
            low, high = torch.tensor(spec.action.low), torch.tensor(spec.action.high)
            self._actor.middle.copy_((high + low) / 2)
            self._actor.reach.copy_((high - low) / 2)
        self._critic = TeamCritic(
            spec.layout,
            settings.critic_hidden,
            settings.teammate_width if self.central else 0,
            len(self._actor.agents) or None,
            self._actor.features.width,
            settings.advantage_scale,
        ).to(self.device)
        self._actor.to(self.device)
        self._entropy = settings.entropy
        self._target_actor = copy.deepcopy(self._actor).requires_grad_(False)
        self._target_critic = copy.deepcopy(self._critic).requires_grad_(False)
        self._actor_optimiser = self.optimiser_for(self._actor)
        self._critic_optimiser = self.optimiser_for(self._critic)
        self._updates = 0
        self._latest: dict[str, Tensor] = {}  # figures, read rarely since that waits for a GPU

    @staticmethod
    def make_actor(layout: Layout, network: Mapping[str, Any], agents: Sequence[str]) -> TeamActor:
        return TeamActor(layout, ActorSettings.parse(network, "The policy's network"), agents)

    @classmethod
    def unused_settings(cls, settings: MaddpgSettings, layout: Layout) -> dict[str, str]:
        unused = {} if cls.central else {"teammate_width": "where critics see no teammate"}
        if layout.discrete:
            return unused | {"saturation": "with discrete actions"}
        for_choices = ("advantage_scale", "entropy", "final_entropy")
        return unused | dict.fromkeys(for_choices, "with continuous actions")

    @property
    def actor(self) -> TeamActor:
        return self._target_actor

    def start_from(self, actor: Actor) -> None:
        for network in (self._actor, self._target_actor):
            network.load_state_dict(actor.state_dict())

    def parts(self) -> dict[str, Part]:
        return {
            **super().parts(),
            "actor": self._actor,
            "critic": self._critic,
            "target_actor": self._target_actor,
            "target_critic": self._target_critic,
            "actor_optimiser": self._actor_optimiser,
            "critic_optimiser": self._critic_optimiser,
        }

    def report(self) -> dict[str, float]:
        return self.figures | {name: value.item() for name, value in self._latest.items()}

    @torch.no_grad()
    def explore(self, step: Step, progress: float) -> Array:
        actor, amount = self._actor, self.exploration(progress)
        outputs = actor(self.tensor(step.observation)).cpu()
        if actor.discrete:
            return self.epsilon_greedy(self._sample(outputs).numpy(), self._choices, amount)
        # Agents differ in how much they stray, so the replay has both wild and precise flying.
        noise = amount * self.random.uniform(0, 2, (*outputs.shape[:-1], 1))
        noisy = np.clip(
            outputs.tanh().numpy() + noise * self.random.normal(size=outputs.shape), -1, 1
        )
        return actor.middle.cpu().numpy() + actor.reach.cpu().numpy() * noisy

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        # Step by step, because a teammate may end in the middle of a transition.
        if spirit := self._settings.team_spirit:
            terms = with_team_spirit(after.reward_terms, before.alive[..., None], spirit)
            after = replace(after, reward_terms=terms)
        super().remember(before, actions, after)

    def improve(self, learning_rate: float, progress: float) -> None:
        first, last = self._settings.entropy, self._settings.final_entropy
        self._entropy = first if last is None else first + (last - first) * progress
        super().improve(learning_rate, progress)

    def update(self, batch: Batch, learning_rate: float) -> None:
        settings, discrete = self._settings, self._actor.discrete
        taken_t, features = self._as_critic_input(batch.action_t), self._actor.features
        batch = batch._replace(
            observation_t=features(batch.observation_t), observation_n=features(batch.observation_n)
        )
        with torch.no_grad():
            outputs_n = self._target_actor.layers(batch.observation_n)
            chosen_n = policy_of(outputs_n, discrete)
            taken_n = self._as_critic_input(self._sample(outputs_n)) if discrete else chosen_n
            future = batch.discount, batch.observation_n, taken_n, chosen_n
            target = critic_target(self._target_critic, batch.reward, *future)
        teammates = self._critic.teammates(batch.observation_t, taken_t, batch.alive_t)
        q_t = self._critic(batch.observation_t, taken_t, teammates)
        squared_below = settings.huber or math.inf
        errors = nn.functional.huber_loss(q_t, target, reduction="none", delta=squared_below)
        loss = mean_of_living(errors, batch.alive_t)
        self.gradient_step(self._critic_optimiser, loss, learning_rate)
        self.soft_update(self._target_critic, self._critic, settings.target_rate)
        self._latest = {
            "loss": loss.detach(),
            "q_value": mean_of_living(q_t.detach(), batch.alive_t),
        }

        self._updates += 1
        if self._updates % settings.actor_interval == 0:
            self._improve_actor(batch, taken_t, learning_rate * settings.actor_rate)

    def _improve_actor(self, batch: Batch, taken_t: Tensor, learning_rate: float) -> None:
        settings, discrete = self._settings, self._actor.discrete
        outputs = self._actor.layers(batch.observation_t)
        chosen_t = policy_of(outputs, discrete)
        values = actor_values(self._critic, batch.observation_t, taken_t, chosen_t, batch.alive_t)
        if discrete:
            penalty = self._entropy * (chosen_t * (chosen_t + 1e-12).log()).sum(dim=-1)
            penalty = penalty * (1 - settings.discount)  # in the units of the scaled reward
        else:
            penalty = settings.saturation * outputs.square().mean(dim=-1)
        loss = mean_of_living(penalty - values, batch.alive_t)
        self.gradient_step(self._actor_optimiser, loss, learning_rate)
        self.soft_update(self._target_actor, self._actor, settings.target_rate)

    def _sample(self, logits: Tensor) -> Tensor:
        noise = self.random.gumbel(size=logits.shape).astype(np.float32)
        return (logits + torch.from_numpy(noise).to(logits.device)).argmax(dim=-1)

    def _as_critic_input(self, action: Tensor) -> Tensor:
        if self._actor.discrete:
            return nn.functional.one_hot(action.long(), self._choices).float()
        return (action - self._actor.middle) / self._actor.reach


class IndependentDdpgLearner(MaddpgLearner):
    central = False
