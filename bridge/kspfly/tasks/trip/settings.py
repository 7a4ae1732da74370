"""The settings of the `trip` task."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from kspfly.config.settings import Settings
from kspfly.flight.runways import Place
from kspfly.tasks.airborne import LONGEST_EPISODE, AirborneSettings, tell_free_flight
from kspfly.tasks.draws import Share
from kspfly.tasks.tracking import inputs as tracking
from kspfly.tasks.trip import inputs
from kspfly.tasks.trip.route import MOST_PLACES


def _as_text(value: Any) -> Any:
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else value


def _as_list(value: Any) -> Any:
    """One place may stand alone, as a name or as a pair of numbers."""
    several = isinstance(value, list | tuple)
    pair = several and len(value) == 2 and all(isinstance(each, int | float) for each in value)
    return value if several and not pair else [value]


_Named = Annotated[str, BeforeValidator(_as_text), Field(max_length=100)]


class Practice(Settings):
    """The share of the simulator's starts that is of each kind. The rest are parked."""

    rolling: Share = 0.0
    """On the take-off roll."""
    final: Share = 0.0
    """On the final approach, 10 to 200 m up."""
    anywhere: Share = 0.0
    """In the air within 150 km and up to 20 km high, at any heading, and some of them upset."""
    gliding: Share = 0.0
    """With empty tanks, 100 to 300 m up on a steep final approach, or 1,500 m above that."""

    @model_validator(mode="after")
    def _at_most_all(self) -> Self:
        if self.rolling + self.final + self.anywhere + self.gliding > 1 + 1e-9:
            raise ValueError("its shares add up to more than 1")
        return self


class Weights(Settings):
    vertical: float = 0.45
    bank: float = 0.25
    yaw: float = 0.1
    speed: float = 0.2
    movement: float = 0.05
    strain: float = 0.5
    touchdown: float = 3.0
    failure: float = 30.0


class _JourneySettings(AirborneSettings):
    # With empty tanks it glides, and the flight ends only if no runway is within reach.
    FREE_FLIGHT: ClassVar[Mapping[str, Any]] = {**AirborneSettings.FREE_FLIGHT, "fuel_reserve": 0.0}

    places: dict[str, Place] = Field({}, max_length=256)
    """Your own, by name: each is [latitude, longitude]."""
    measured: bool = False
    """Know nothing of the aircraft but what is measured in flight, as in the game."""
    weights: Weights = Weights()
    """The weights of the reward's terms."""


def _tell_crew(schema: dict[str, Any], settings: type[AirborneSettings]) -> None:
    """The tasks whose policies take turns, with the inputs of each."""
    schema["x-crew"] = {"tracking": list(tracking.WHOLE.names), "trip": list(inputs.SPACE.names)}
    tell_free_flight(schema, settings)


class SortieSettings(_JourneySettings):
    model_config = ConfigDict(json_schema_extra=_tell_crew)

    origin: _Named | None = None
    """The runway on which the simulator parks it. Without one, it starts in the air."""
    episode_seconds: float = Field(3600.0, gt=0, le=LONGEST_EPISODE)
    """Flight time after which an episode is truncated."""


class TripSettings(_JourneySettings):
    to: _Named = "island"
    """A runway or a place by its name, or 'latitude,longitude' in degrees."""
    via: Annotated[list[_Named], BeforeValidator(_as_list)] = Field([], max_length=MOST_PLACES - 1)
    """Places to fly over on the way, in order."""
    origin: _Named | None = None
    """The runway on which the simulator starts: 'ksc', or 'island' for a direct trip to 'ksc'."""
    altitude: float | None = Field(None, ge=200, le=30_000)
    """m, of the cruise. By default as high as the aircraft and the distance make worthwhile."""
    airspeed: float | None = Field(None, ge=20, le=1500)
    """m/s, of the cruise. By default as fast as leaves half of the fuel, or else frugal."""
    episode_seconds: float = Field(1800.0, gt=0, le=LONGEST_EPISODE)
    """Flight time after which an episode is truncated. By default 20 s more for each km."""
    practice: Practice = Practice()
