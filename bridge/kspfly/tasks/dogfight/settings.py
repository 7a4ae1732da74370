"""The settings of `dogfight`."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from kspfly.config.schema import FITTED
from kspfly.tasks.airborne import LONGEST_EPISODE, AirborneSettings
from kspfly.tasks.contest import ContestSettings, ContestWeights
from kspfly.tasks.dogfight.rules import SPEED
from kspfly.tasks.fitting import Demand

Flyer = Literal["seat", "ace", "instinct", "aimed", "rusher", "random"]
_HEIGHTS = (1000.0, 8000.0)  # m


class DogfightWeights(ContestWeights):
    accident: float = -1.0
    approach: float = 0.0
    aim: float = 0.0


class DogfightSettings(ContestSettings, AirborneSettings):
    # The clock is a rule of the game, which the players see.
    FREE_FLIGHT: ClassVar[Mapping[str, Any]] = {"fuel_reserve": 0.01, "expendable": False}

    episode_seconds: float = Field(480.0, gt=0, le=LONGEST_EPISODE)
    """After which the game is a tie."""
    red: Flyer = "seat"
    """Who flies red: agents, in their seats, or a scripted pilot."""
    blue: Flyer = "ace"
    """Likewise."""
    continuous: bool = True
    """Actions are numbers in -1..1, and not choices."""
    altitude: Annotated[float, FITTED] = Field(3000.0, ge=_HEIGHTS[0], le=_HEIGHTS[1])
    """Of the bases and the start. The floor is at half of it, and the ceiling 1,500 m above it."""
    played_out: float = Field(1.0, ge=0, le=1)
    """The share of games that go on once a side has no planes left. The others are truncated
    there, which leaves more of a training run for the fight."""
    advice: bool = False
    """Add what `ace` would do in each seat to the details, for a learner to copy. With numbers,
    that fades to straight flight while the nearest enemy is over 2.4 km away."""
    weights: DogfightWeights = DogfightWeights()

    def demand(self) -> Demand:
        return Demand(
            self.altitude,
            math.nan,
            ("altitude", ""),
            chosen=("altitude" in self.model_fields_set, True),
            airspeed=SPEED,
            heights=_HEIGHTS,
            starts=((-300.0, 300.0), (0.0,)),
        )

    @model_validator(mode="after")
    def _no_player(self) -> Self:
        if self.player is not None:
            raise ValueError("the autopilot flies every aircraft here. Leave 'player' out")
        return self
