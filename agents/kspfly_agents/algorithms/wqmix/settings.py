"""The settings of the WQMIX agent, under `agent.` on the command line."""

from collections.abc import Mapping
from typing import ClassVar, Literal

from pydantic import Field

from kspfly.config.settings import Settings
from kspfly_agents.algorithms.networks import Frequencies
from kspfly_agents.algorithms.replay_learner import ReplaySettings


class NetworkSettings(Settings):
    width: int = Field(64, ge=1, le=4096)
    memory: int = Field(32, ge=1, le=4096)
    """The size of the GRU's hidden state."""
    frequencies: Frequencies = Field([])
    """It also sees each input's sine and cosine, at these cycles for each unit."""


class WqmixSettings(ReplaySettings):
    renamed: ClassVar[Mapping[str, str]] = {"trace": "td_lambda"}

    network: NetworkSettings = NetworkSettings()
    weighting: Literal["optimistic", "central", "none"] = "optimistic"
    """Which TD errors count in full. `none` is plain QMIX, which has no central critic."""
    alpha: float = Field(0.5, gt=0, le=1)
    """The weight of the other errors."""
    mixer_width: int = Field(16, ge=1, le=4096)
    """Of the monotonic mixer."""
    critic_width: int = Field(64, ge=1, le=4096)
    """Of the unrestricted central critic."""
    discount: float = Field(0.98, ge=0, lt=1)
    td_lambda: float = Field(0.6, ge=0, le=1)
    """The λ of Peng's Q(λ): how far a target follows what was really flown."""
    reward_scale: float = Field(0.05, gt=0)
    """So that values are of about size 1."""
    target_rate: float = Field(0.02, gt=0, le=1)
    sequence_steps: int = Field(8, ge=1, le=200)
    """Steps of a replayed sequence that are learned from."""
    burn_in: int = Field(2, ge=0, le=200)
    """Steps before those, which only bring the stored memory up to date."""
    priority_exponent: float = Field(0.6, ge=0, le=1)
    """Prioritised replay's alpha. With 0, sequences are drawn evenly."""
    importance: float = Field(0.4, ge=0, le=1)
    """Its beta, the exponent of the importance weights, at first. It rises to 1."""
    batch_size: int = Field(48, ge=1, le=65_536)
    """Sequences."""
    steps_per_update: float = Field(192, ge=0.01)
    replay_size: int = Field(40_000, ge=1, le=50_000_000)
    warmup_steps: int = Field(4000, ge=1)
    exploration: float = Field(0.2, ge=0, le=1)
    final_exploration: float = Field(0.01, ge=0, le=1)
