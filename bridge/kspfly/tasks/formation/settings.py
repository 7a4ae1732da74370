"""The settings of `formation`."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from kspfly.config.schema import FITTED, Marker
from kspfly.config.settings import Settings
from kspfly.tasks.airborne import LONGEST_EPISODE, AirborneSettings
from kspfly.tasks.draws import Interval, Share
from kspfly.tasks.fitting import Demand
from kspfly.tasks.team_orders import Shape

Style = Literal["smooth", "keyboard", "straight", "sprint"]
MOST_WINGMEN = 7
SPACINGS = (50.0, 500.0)  # m
HIGHEST_START = 300.0  # m above or below the slot
_HEIGHTS = (2500.0, 30_000.0)  # m; a lead dives far

# One value, or a list from which each episode draws one.
_one_or_more = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class FormationWeights(Settings):
    slot: float = 1.0
    time: float = 0.2
    separation: float = 3.0
    danger: float = 3.0
    collision: float = 20.0
    effort: float = 0.07
    approach: float = 0.7
    """With `lanes`, this replaces `time` and `separation`."""


_LANE_WEIGHTS = {"slot": 0.3, "danger": 8.0, "effort": 0.05}


class FormationSettings(AirborneSettings):
    FREE_FLIGHT: ClassVar[Mapping[str, Any]] = {
        **AirborneSettings.FREE_FLIGHT,
        "cut_off": False,
        "considerate_lead": True,
    }

    episode_seconds: float = Field(300.0, gt=0, le=LONGEST_EPISODE)
    wingmen: int = Field(2, ge=1, le=MOST_WINGMEN)
    """How many follow the lead."""
    shape: Annotated[list[Shape], _one_or_more] = Field(["wedge"], min_length=1)
    """wedge, echelon, line_abreast or trail; with a list, each episode draws one."""
    spacing: float = Field(60.0, ge=SPACINGS[0], le=SPACINGS[1])
    """Metres from one slot to the next, behind and beside."""
    order_seconds: Interval | None = None
    """An order is drawn this often: a number, or [least, most]. It is another shape of the list."""
    start_ordered: Share = 0.0
    """The share of episodes that begin as such an order is given, around the slots before it."""
    break_share: Share = 0.2
    """The share of drawn orders that are a break instead. A rejoin follows each."""
    lead: Annotated[Literal["scripted", "seat", "player"], Marker("guest", "cruise")] = "scripted"
    """Who flies the lead: a script, a client in the seat `lead`, or in the game, the player."""
    manoeuvres: Annotated[list[Style], _one_or_more] = Field(["smooth"], min_length=1)
    """Of a scripted lead: smooth, keyboard, straight or sprint, or a list to draw from."""
    considerate_lead: bool = False
    """A scripted lead slows for a wingman that cannot keep up, and stays well above the ground."""
    altitude: Annotated[float, FITTED] = Field(6000.0, ge=_HEIGHTS[0], le=_HEIGHTS[1])
    """Where the lead starts, and about which it stays. The default is fitted to the aircraft."""
    mach: Annotated[float, FITTED] = Field(0.85, ge=0.1, le=5)
    """The lead's speed. The default is fitted to the aircraft."""
    anywhere: bool = False
    """In place of those two, draw a height and a speed at which the whole team flies with ease."""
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
    lanes: bool = False
    """Aim each wingman at a height of its own while it is far off, and pay it for flying as the
    scripted pilot would. Policies of format 1 need this, and ask for it."""
    neighbours: bool = False
    """Give the detail `neighbours`: the wingmen among each one's threats. MADDPG asks for it."""
    weights: FormationWeights = FormationWeights()
    cut_off: bool = True
    """End the episode of a wingman that gets 10 km from its slot."""
    settle_seconds: float = Field(60.0, ge=0)
    """Slot errors leave out this much after a start or an order, or half of a short episode."""

    @model_validator(mode="before")
    @classmethod
    def _player_leads(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("lead") == "player":
            return {**values, "player": values.get("player") or "lead"}
        return values

    @model_validator(mode="before")
    @classmethod
    def _lanes_have_their_weights(cls, values: Any) -> Any:
        if isinstance(values, dict) and values.get("lanes") is True:
            weights = values.get("weights", {})
            return {
                **values,
                "weights": _LANE_WEIGHTS | weights if isinstance(weights, dict) else weights,
            }
        return values

    @model_validator(mode="after")
    def _all_take_effect(self) -> Self:
        for name in ("time", "separation") if self.lanes else ("approach",):
            if getattr(self.weights, name) != FormationWeights.model_fields[name].default:
                raise ValueError(
                    f"'weights.{name}' counts only with lanes={not self.lanes}".lower()
                )
        if self.anywhere and self.lead != "scripted":
            raise ValueError("only the scripted lead can start anywhere: leave 'anywhere' out")
        return self

    @model_validator(mode="after")
    def _player_only_leads(self) -> Self:
        if self.player != ("lead" if self.lead == "player" else None):
            raise ValueError("the player can only lead: set lead=player, and leave 'player' out")
        return self

    def demand(self) -> Demand | None:
        if self.anywhere:
            return None
        given, farthest = self.model_fields_set, min(max(self.start_distance), HIGHEST_START)
        return Demand(
            self.altitude,
            self.mach,
            ("altitude", "mach"),
            chosen=("altitude" in given, "mach" in given),
            heights=_HEIGHTS,
            starts=((-farthest, farthest), (0.0,)),
            with_ease=True,  # or a wingman that fell behind would stay there
        )

    @property
    def substeps(self) -> int:
        return 1 if self.sticks or self.lead == "seat" else self.autopilot_steps
