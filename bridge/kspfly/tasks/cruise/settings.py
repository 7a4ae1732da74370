"""The settings of `cruise`."""

from typing import Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from kspfly.config.settings import Settings
from kspfly.flight.backend import Range
from kspfly.tasks.airborne import AirborneSettings


class ShapedWeights(Settings):
    """Weights of the `shaped` and `eager` rewards, whose terms each lie between 0 and 1."""

    altitude: float = 0.15
    climb: float = 0.25
    mach: float = 0.25
    heading: float = 0.05
    roll: float = 0.25
    sideslip: float = 0.05


class PublishedWeights(Settings):
    """Weights of the `published` reward, whose terms are penalties."""

    pitch: float = 10.0
    roll: float = 10.0
    altitude: float = 12.0
    speed: float = 10.0
    crash: float = 100.0


class StartRanges(Settings):
    """Starts are drawn evenly from these ranges, each an offset from its target."""

    altitude: Range = (-200.0, 200.0)
    mach: Range = (-0.1, 0.0)
    heading: Range = (-5.0, 5.0)
    bank: Range = (-10.0, 10.0)

    @field_validator("*")
    @classmethod
    def _within_reach(cls, bounds: Range, info: ValidationInfo) -> Range:
        limit = {"altitude": 30_000, "mach": 5}.get(str(info.field_name), 180)
        if max(map(abs, bounds)) > limit:
            raise ValueError(f"it is an offset from the target, of at most {limit}")
        return bounds


class CruiseSettings(AirborneSettings):
    target_altitude: float = Field(6000.0, ge=100, le=30_000)
    """Metres above sea level."""
    target_mach: float = Field(0.85, ge=0.1, le=5)
    target_heading: float = Field(90.0, ge=0, le=360)
    """Degrees from north."""
    start: StartRanges = StartRanges()
    continuous: bool = False
    """Move all four controls at once, each by -1..1 increments."""
    increment: float = Field(0.01, gt=0, le=1)
    """How far an action moves a control, as a share of full travel."""
    inputs: Literal["full", "published", "published+forces"] = "full"
    """The published sets are there for the ablation."""
    reward: Literal["shaped", "eager", "published"] = "shaped"
    """`eager` is `shaped` with more look-ahead: it needs far fewer steps, but flies less finely."""
    weights: ShapedWeights | PublishedWeights = Field({}, validate_default=True)
    """The weights of the chosen reward's terms."""
    cut_off: bool = True
    """End an episode that strays 1 km further from the altitude than it began, or banks 70°."""
    settle_seconds: float = Field(90.0, ge=0)
    """Scores leave out this much of the start, or half of an episode that is no longer."""

    @field_validator("weights", mode="before")
    @classmethod
    def _of_the_chosen_reward(cls, weights: Any, info: ValidationInfo) -> Settings:
        published = info.data.get("reward") == "published"
        return (PublishedWeights if published else ShapedWeights).model_validate(weights)
