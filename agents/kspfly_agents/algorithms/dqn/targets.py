"""What the Q-network is fitted to. Names end in the time they belong to: t, or n steps later."""

from torch import Tensor

from kspfly_agents.algorithms.layers import pick


def q_target(reward: Tensor, discount: Tensor, q_n: Tensor, chooser_n: Tensor) -> Tensor:
    """The n-step target. With another network as `chooser_n`, it is double Q-learning's.

    Van Hasselt, Guez and Silver, 2016.
    """
    return reward + discount * pick(q_n, chooser_n.argmax(dim=-1))


def action_gap(q_t: Tensor, action_t: Tensor) -> Tensor:
    """How much worse than the best the taken action looks.

    Taking a share of this off the target leaves the best action's value alone and spreads
    the others, which one small increment otherwise separates by less than the network's
    error. Bellemare, Ostrovski, Guez, Thomas and Munos, 2016.
    """
    return q_t.amax(dim=-1) - pick(q_t, action_t)
