"""MADDPG's two objectives (Lowe et al., 2017). Tensors are (batch, agents, ...).

Names end in the time that they belong to: t, or n steps later.
"""

from torch import Tensor

from kspfly_agents.algorithms.layers import softmax
from kspfly_agents.algorithms.maddpg.networks import TeamCritic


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
