"""The settings of the DQN agent, under `agent.` on the command line."""

from typing import Literal

from pydantic import Field

from kspfly.config.settings import Settings
from kspfly_agents.algorithms.learner import Widths
from kspfly_agents.algorithms.replay_learner import OffPolicySettings

IN_GAME = {
    "agent": {
        "steps_per_update": 10,
        "batch_size": 128,
        "weight_decay": 0.1,
        "warmup_steps": 1000,
        "replay_size": 500_000,
        "exploration": 0.3,
        "final_exploration": 0.1,
    },
    "training": {"steps": 130_000, "validation_episodes": 1, "validation_seconds": 60},
}
FINE_TUNING = {
    "agent": {
        "exploration": 0.03,
        "final_exploration": 0.02,
        "learning_rate": 5e-5,
        "final_learning_rate": 2e-5,
    }
}


class NetworkSettings(Settings):
    hidden: Widths = Field([128, 128])
    """The width of each hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"
    squash_inputs: bool = False
    """Apply tanh to the inputs too, as the published network does."""
    dueling: bool = True
    """Learn a state's value and the actions' advantages apart."""
    relative: bool = False
    """Its values leave out the reward that was just paid. For rewards that change slowly."""


class DqnSettings(OffPolicySettings):
    network: NetworkSettings = NetworkSettings()
    double: bool = True
    """Choose the next action with the online network, and value it with the target network."""
    gap: float = Field(0.7, ge=0, lt=1)
    """Advantage learning's alpha: the share of its action gap that is taken off a target."""
