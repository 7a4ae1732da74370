"""The settings of the message-passing agent, under `agent.` on the command line."""

from pydantic import Field

from kspfly.config.settings import Settings
from kspfly_agents.algorithms.replay_learner import ReplaySettings


class NetworkSettings(Settings):
    width: int = Field(32, ge=1, le=1024)
    rounds: int = Field(3, ge=1, le=16)
    """Of messages, each with its own weights."""
    repeats: int = Field(1, ge=1, le=16)
    """How often those rounds are gone through."""
    intents: bool = False
    """A drone that leans to waiting still tells the others which way it means to go."""
    deadlines: bool = False
    """Its inputs tell which ways stay open if every other drone parks as soon as it can."""
    passes: int = Field(1, ge=1, le=64)
    """Above 1, drones in doubt decide in turn, and the others think again with that known."""


class MpnnSettings(ReplaySettings):
    network: NetworkSettings = NetworkSettings()
    learning_rate: float = Field(3e-3, gt=0, le=1)
    batch_size: int = Field(48, ge=1, le=65_536)
    steps_per_update: float = Field(48, ge=0.01)
    replay_size: int = Field(60_000, ge=1, le=50_000_000)
    warmup_steps: int = Field(2000, ge=1)
    exploration: float = Field(1.0, ge=0, le=1)
    """At first: the share of the worlds that the planner flies, and not the policy."""
    final_exploration: float = Field(0.1, ge=0, le=1)
    routine_share: float = Field(0.15, gt=0, le=1)
    """Of the steps in which all drones just fly on, the share that is kept."""
    regret_per_copy: float = Field(4.0, gt=0)
    """A step in which the policy erred is kept once more for each so many steps that it cost."""
