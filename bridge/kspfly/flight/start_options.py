"""A start, as a user spells it out."""

from typing import Self

from pydantic import Field, model_validator

from kspfly.config.settings import Settings
from kspfly.flight.kerbin import ATMOSPHERE_DEPTH


class StartOptions(Settings):
    """The options of `reset`. What is left out is the task's to choose."""

    altitude: float | None = Field(None, ge=1, lt=ATMOSPHERE_DEPTH)
    airspeed: float | None = Field(None, ge=1, le=3000)
    mach: float | None = Field(None, ge=0.01, le=10)
    heading: float | None = Field(None, ge=-360, le=360)
    bank: float | None = Field(None, ge=-180, le=180)
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-360, le=360)
    engage: bool = False
    """Take over the game's flight as it is."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.airspeed is not None and self.mach is not None:
            raise ValueError("give 'airspeed' or 'mach', not both")
        if self.engage and self.given():
            raise ValueError("'engage' takes the flight as it is, so give no start with it")
        return self

    def given(self) -> dict[str, float]:
        return self.model_dump(exclude={"engage"}, exclude_none=True)


class LevelStart(StartOptions):
    @model_validator(mode="after")
    def _complete(self) -> Self:
        if None in (self.altitude, self.heading, self.airspeed or self.mach):
            raise ValueError("a start needs an altitude, a heading, and an airspeed or Mach number")
        return self
