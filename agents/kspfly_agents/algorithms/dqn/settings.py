"""The settings of the DQN agent, under `agent.` on the command line."""

from typing import Literal

from pydantic import Field

from kspfly.config.settings import Settings
from kspfly_agents.algorithms.learner import Widths
from kspfly_agents.algorithms.off_policy import OffPolicySettings


class NetworkSettings(Settings):
    hidden: Widths = Field([128, 128])
    """The width of each hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"
    squash_inputs: bool = False
    """Apply tanh to the inputs too, as the published network does."""
    dueling: bool = True
    """Learn a state's value and the actions' advantages apart."""


class DqnSettings(OffPolicySettings):
    network: NetworkSettings = NetworkSettings()
    double: bool = True
    """Choose the next action with the online network, and value it with the target network."""
    gap: float = Field(0.7, ge=0, lt=1)
    """Advantage learning: how much further a worse action's target is pushed down."""
