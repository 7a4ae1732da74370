"""The settings of the DQN agent, under `agent.` on the command line."""

from typing import Annotated, Literal

from pydantic import Field

from kspfly.settings import Settings


class NetworkSettings(Settings):
    hidden: list[Annotated[int, Field(ge=1, le=4096)]] = Field([128, 128], max_length=8)
    """The width of each hidden layer."""
    activation: Literal["relu", "tanh"] = "relu"
    squash_inputs: bool = False
    """Apply tanh to the inputs too, as the published network does."""
    dueling: bool = True
    """Learn a state's value and the actions' advantages apart."""


class DqnSettings(Settings):
    network: NetworkSettings = NetworkSettings()
    discount: float = Field(0.97, ge=0, lt=1)
    n_steps: int = Field(4, ge=1, le=100)
    """Rewards in a target before it falls back on the network's own estimate."""
    double: bool = True
    """Choose the next action with the online network, and value it with the target network."""
    gap: float = Field(0.7, ge=0, lt=1)
    """Advantage learning: how much further a worse action's target is pushed down."""
    huber: float = Field(0.01, gt=0)
    """The loss is squared for errors below this, and linear above."""
    learning_rate: float = Field(1e-3, gt=0, le=1)
    final_learning_rate: float = Field(5e-5, gt=0, le=1)
    """Reached at the end of training, along a cosine."""
    batch_size: int = Field(256, ge=1, le=65_536)
    steps_per_update: float = Field(256, ge=0.01)
    """New transitions for each gradient step."""
    replay_size: int = Field(250_000, ge=1, le=50_000_000)
    warmup_steps: int = Field(10_000, ge=1)
    """Transitions gathered before the first update."""
    target_rate: float = Field(0.01, gt=0, le=1)
    """How far the target network moves towards the online one at each update."""
    exploration: float = Field(0.5, ge=0, le=1)
    """The chance of a random action at first."""
    final_exploration: float = Field(0.05, ge=0, le=1)
    exploration_share: float = Field(0.3, gt=0, le=1)
    """The share of training over which that chance falls."""
