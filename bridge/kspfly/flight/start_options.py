"""A start, as a user spells it out."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from kspfly.config.settings import Settings
from kspfly.errors import InputError
from kspfly.flight.kerbin import ATMOSPHERE_DEPTH
from kspfly.numerics.arrays import Floats, Mask


class StartOptions(Settings):
    """The options of `reset`. What is left out is the task's to choose."""

    altitude: float | None = Field(None, ge=1, lt=ATMOSPHERE_DEPTH)
    """Metres above sea level."""
    airspeed: float | None = Field(None, ge=1, le=3000)
    """m/s. Give this or `mach`."""
    mach: float | None = Field(None, ge=0.01, le=10)
    heading: float | None = Field(None, ge=-360, le=360)
    """Degrees from north."""
    bank: float | None = Field(None, ge=-180, le=180)
    """Degrees. The level trim is rolled about its flight path."""
    pitch: float | None = Field(None, ge=-89, le=89)
    """Degrees. It tilts the aircraft and its flight path together. The game refuses it."""
    latitude: float | None = Field(None, ge=-90, le=90)
    """Degrees. In the game, this and `longitude` need a teleport, from kRPC 0.7.0."""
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


def read_options(options: Mapping[str, Any], mask: Mask) -> tuple[bool, dict[str, Floats]]:
    """Whether to engage, and the given values, each (chosen, 1). A list has one for each world."""
    if not options:
        return False, {}
    source = "The reset options"
    lists = {name: each for name, each in options.items() if isinstance(each, list)}
    for name, values in lists.items():
        if name == "engage" or len(values) != len(mask) or None in values:
            each = "" if name == "engage" else f", or a list of {len(mask)}, one for each world"
            raise InputError(f"{source}: '{name:.60}' must be one value{each}.")
    asked = [
        StartOptions.parse({**options, **{name: lists[name][world] for name in lists}}, source)
        for world in (np.flatnonzero(mask).tolist() if lists else [0])
    ]
    given: dict[str, Floats] = {name: np.empty((int(mask.sum()), 1)) for name in asked[0].given()}
    for name, column in given.items():
        column[:, 0] = [getattr(each, name) for each in asked]
    return asked[0].engage, given


class LevelStart(StartOptions):
    @model_validator(mode="after")
    def _complete(self) -> Self:
        if None in (self.altitude, self.heading, self.airspeed or self.mach):
            raise ValueError("a start needs an altitude, a heading, and an airspeed or Mach number")
        return self
