"""The PPO learner. With several agents, they share both networks and learn independently."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from kspfly.errors import InputError
from kspfly.numerics.arrays import Array
from kspfly.session.interface import SessionInfo, Step
from kspfly.tasks.spec import Box, Layout
from kspfly_agents.algorithms.learner import Learner, Part, lasting_noise, matmul_precision
from kspfly_agents.algorithms.networks import Actor
from kspfly_agents.algorithms.ppo.networks import (
    CategoricalActor,
    Critic,
    GaussianActor,
    StochasticActor,
)
from kspfly_agents.algorithms.ppo.rollout import Rollout
from kspfly_agents.algorithms.ppo.settings import FINE_TUNING, IN_GAME, NetworkSettings, PpoSettings

ROWS_IN_CACHE = 1024  # a network takes longer for each row of a larger batch


def clipped_objective(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """`ratio` is an action's probability now, over that when it was taken."""
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


class PpoLearner(Learner):
    settings_type = PpoSettings
    in_game = IN_GAME
    fine_tuning = FINE_TUNING
    rehearses = True

    def __init__(self, settings: PpoSettings, session: SessionInfo, seed: int) -> None:
        super().__init__(settings, session, seed)
        spec, self._settings = session.spec, settings
        if spec.guests:
            raise InputError(
                f"PPO's agents share one network, and {', '.join(spec.guests)} has other inputs "
                "and actions than the team. Train without that seat."
            )
        self._actor = self.make_actor(spec.layout, settings.network.model_dump(), ())
        if isinstance(self._actor, GaussianActor) and isinstance(spec.action, Box):
            low, high = torch.tensor(spec.action.low), torch.tensor(spec.action.high)
            self._actor.middle.copy_((high + low) / 2)
            self._actor.reach.copy_((high - low) / 2)
        self._critic = Critic(spec.layout, settings.network, settings.critic_hidden)
        self._actor_optimiser = self.optimiser_for(self._actor.to(self.device))
        self._critic_optimiser = self.optimiser_for(self._critic.to(self.device))
        self._rollout = Rollout()
        self._actions, self._noise = len(spec.layout.action), torch.empty(0)

    @classmethod
    def unused_settings(cls, settings: PpoSettings, layout: Layout) -> dict[str, str]:
        return {"most_noise": "with discrete actions"} if layout.discrete else {}

    @staticmethod
    def make_actor(
        layout: Layout, network: Mapping[str, Any], agents: Sequence[str]
    ) -> StochasticActor:
        settings = NetworkSettings.parse(network, "The policy's network")
        return (CategoricalActor if layout.discrete else GaussianActor)(layout, settings)

    @property
    def actor(self) -> StochasticActor:
        return self._actor

    def start_from(self, actor: Actor) -> None:
        self._actor.load_state_dict(actor.state_dict())

    def parts(self) -> dict[str, Part]:
        return {
            "actor": self._actor,
            "critic": self._critic,
            "actor_optimiser": self._actor_optimiser,
            "critic_optimiser": self._critic_optimiser,
        }

    def attach(self, session: SessionInfo) -> None:
        self._rollout.break_off()

    @torch.no_grad()
    def explore(self, step: Step, progress: float) -> Array:
        noise = torch.randn(*step.observation.shape[:-1], self._actions, device=self.device)
        self._noise = noise = lasting_noise(self._noise, noise, self._settings.noise_correlation)
        sample, log_prob = self._actor.sample(self.tensor(step.observation), noise)
        actions = self._actor.action_of(sample).cpu().numpy()
        # An update may come before `remember`, so the probability must be taken now.
        self._sampled = sample.cpu().numpy(), log_prob.cpu().numpy()
        return actions

    def remember(self, before: Step, actions: Array, after: Step) -> None:
        self._rollout.add(before, *self._sampled, after)

    def learn(self, progress: float) -> None:
        settings, rollout = self._settings, self._rollout
        if len(rollout) >= settings.rollout_steps and rollout.size >= settings.batch_size:
            with matmul_precision(settings.precision):
                self._update(progress)

    def _update(self, progress: float) -> None:
        settings = self._settings
        batch = self._rollout.finish(
            self._values, settings.discount, settings.gae_lambda, settings.team_spirit
        )
        observation, sample, log_prob, advantage, value = (
            torch.from_numpy(array).to(self.device) for array in batch
        )
        returns = value + advantage
        self._critic.update_statistics(returns)
        self.figures["explained_variance"] = 1 - (advantage.var() / (returns.var() + 1e-12)).item()
        advantage = (advantage - advantage.mean()) / (advantage.std() + 1e-8)

        rate = self.learning_rate(progress)
        columns = observation, sample, log_prob, advantage, returns
        figures: dict[str, Tensor] = {}  # read once, since each reading waits for a GPU
        for _ in range(settings.epochs):
            order = torch.from_numpy(self.random.permutation(len(returns))).to(self.device)
            for rows in order.tensor_split(len(order) // settings.batch_size):
                seen, *taken, target = (column.index_select(0, rows) for column in columns)
                figures["loss"] = self._improve_critic(seen, target, rate)
                if progress >= settings.critic_warmup:
                    figures |= self._improve_actor(
                        seen, taken, rate * settings.actor_rate, progress
                    )
        self.figures.update({name: value.item() for name, value in figures.items()})

    @torch.no_grad()
    def _values(self, observation: Array) -> Array:
        pieces = torch.from_numpy(observation).to(self.device).split(ROWS_IN_CACHE)
        return torch.cat([self._critic(piece) for piece in pieces]).cpu().numpy()

    def _improve_critic(self, observation: Tensor, returns: Tensor, rate: float) -> Tensor:
        loss = ((self._critic(observation) - returns) / self._critic.spread).square().mean()
        self.gradient_step(self._critic_optimiser, loss, rate, self._settings.gradient_clip)
        return loss.detach()

    def _improve_actor(
        self, observation: Tensor, taken: Sequence[Tensor], rate: float, progress: float
    ) -> dict[str, Tensor]:
        settings, (sample, old_log_prob, advantage) = self._settings, taken
        log_prob, entropy = self._actor.log_prob_and_entropy(observation, sample)
        log_ratio = (log_prob - old_log_prob).clamp(max=10)  # or one freak sample could overflow
        first, last = settings.entropy, settings.final_entropy
        entropy_coef = first if last is None else first + (last - first) * progress
        surrogate = clipped_objective(log_ratio.exp(), advantage, settings.clip)
        loss = self.rehearsal_loss(self._actor) - (surrogate + entropy_coef * entropy)
        self.gradient_step(self._actor_optimiser, loss, rate, settings.gradient_clip)
        if settings.most_noise and isinstance(self._actor, GaussianActor):
            self._actor.log_noise.data.clamp_(max=math.log(settings.most_noise))
        approx_kl = log_ratio.detach().square().mean() / 2
        return {"entropy": entropy.detach(), "approx_kl": approx_kl}
