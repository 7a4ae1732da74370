"""The settings of `formation`."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from kspfly.config.schema import FITTED, Marker
from kspfly.config.settings import Settings
from kspfly.tasks.airborne import AirborneSettings
from kspfly.tasks.fitting import Demand

Shape = Literal["wedge", "echelon", "line_abreast", "trail"]
Style = Literal["smooth", "keyboard", "straight"]
HIGHEST_START = 300.0  # m above or below the slot
_HEIGHTS = (2500.0, 30_000.0)  # m; a lead dives far

# One value, or a list from which each episode draws one.
_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class FormationWeights(Settings):
    slot: float = 0.3
    approach: float = 0.7
    danger: float = 8.0
    collision: float = 20.0
    effort: float = 0.05


class FormationSettings(AirborneSettings):
    FREE_FLIGHT: ClassVar[Mapping[str, Any]] = {**AirborneSettings.FREE_FLIGHT, "cut_off": False}

    episode_seconds: float = Field(300.0, gt=0, le=1e7)
    wingmen: int = Field(2, ge=1, le=4)
    shape: Annotated[list[Shape], _one_or_more] = Field(["wedge"], min_length=1)
    """wedge, echelon, line_abreast or trail; with a list, each episode draws one."""
    spacing: float = Field(60.0, ge=50, le=500)
    """Metres from one slot to the next, behind and beside."""
    lead: Annotated[Literal["scripted", "seat", "player"], Marker("guest", "cruise")] = "scripted"
    """Who flies the lead: a script, a client in the seat `lead`, or in the game, the player."""
    manoeuvres: Annotated[list[Style], _one_or_more] = Field(["smooth"], min_length=1)
    """Of a scripted lead: smooth, keyboard or straight, or a list to draw from."""
    altitude: Annotated[float, FITTED] = Field(6000.0, ge=_HEIGHTS[0], le=_HEIGHTS[1])
    """Where the lead starts, and about which it stays. The default is fitted to the aircraft."""
    mach: Annotated[float, FITTED] = Field(0.85, ge=0.1, le=5)
    start_distance: Annotated[list[Annotated[float, Field(ge=0, le=5000)]], _one_or_more] = Field(
        [300.0], min_length=1
    )
    """Wingmen start up to this many metres from their slots; or a list to draw from."""
    start_at_distance: bool = False
    """Start them all exactly that far away."""
    sticks: bool = False
    """Wingmen move throttle and sticks themselves, at 10 Hz."""
    autopilot_steps: int = Field(5, ge=1, le=50)
    """Autopilot steps for each decision. It is 1 with `sticks`, or with the lead as a seat."""
    weights: FormationWeights = FormationWeights()
    cut_off: bool = True
    """End the episode of a wingman that gets 10 km from its slot."""
    settle_seconds: float = Field(60.0, ge=0)
    """Slot errors leave out this much of the start, or half of an episode that is no longer."""

    @model_validator(mode="before")
    @classmethod
    def _player_leads(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("lead") == "player":
            return {**values, "player": values.get("player") or "lead"}
        return values

    @model_validator(mode="after")
    def _player_only_leads(self) -> Self:
        if self.player != ("lead" if self.lead == "player" else None):
            raise ValueError("the player can only lead: set lead=player, and leave 'player' out")
        return self

    def demand(self) -> Demand:
        given, farthest = self.model_fields_set, min(max(self.start_distance), HIGHEST_START)
        return Demand(
            self.altitude,
            self.mach,
            ("altitude", "mach"),
            chosen=("altitude" in given, "mach" in given),
            heights=_HEIGHTS,
            starts=((-farthest, farthest), (0.0,)),
        )

    @property
    def substeps(self) -> int:
        return 1 if self.sticks or self.lead == "seat" else self.autopilot_steps
