"""What a backend declares that it can do. Nothing tests for a backend by its name."""

from pydantic import BaseModel, ConfigDict, Field

from kspfly.flight import kerbin
from kspfly.flight.controls import Lever


class Planet(BaseModel):
    """`Backend.air` and `Backend.terrain` tell the rest."""

    model_config = ConfigDict(frozen=True)

    name: str
    radius: float = Field(gt=0, allow_inf_nan=False)  # m
    atmosphere_depth: float  # m


KERBIN = Planet(name="Kerbin", radius=kerbin.RADIUS, atmosphere_depth=kerbin.ATMOSPHERE_DEPTH)


class Capabilities(BaseModel):
    """Clients are sent these, so they are data only."""

    model_config = ConfigDict(frozen=True)

    name: str  # as `--backend` takes it, and as logs and runs store it
    title: str  # for a sentence, such as "the simulator"
    planet: Planet
    max_worlds: int = 1  # in one session
    levers: dict[str, Lever] = {}  # its controls beyond the four
    settings: tuple[str, ...] = ()  # those of OPTIONAL_SETTINGS that it honours
    exact_starts: bool = False  # every aircraft begins where and how it was asked to
    modelled: bool = False  # it chooses its aircraft and knows how they fly: ModelledAircraft
    repeatable: bool = False  # a flight depends only on its seed and its controls
    live: bool = False  # it is a player's game: there is one, and its minutes are scarce
