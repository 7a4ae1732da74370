"""What an aircraft's YAML file says.

Positions are metres (forward, right, up) from the centre of mass with full tanks.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from kspfly.config.settings import Settings
from kspfly.config.yaml_files import read_yaml
from kspfly.errors import InputError, suggest
from kspfly.sim.stock import JETS

BUILT_IN = {path.stem: path for path in (Path(__file__).parent / "aircraft").glob("*.yaml")}
DEFAULT_AIRCRAFT = "aeris3a"
MAX_PARTS = 128
MAX_WHEELS = 8

Metres = Annotated[float, Field(ge=-200, le=200)]
Position = tuple[Metres, Metres, Metres]
Amount = Annotated[float, Field(ge=0, le=1e10)]
Positive = Annotated[float, Field(ge=1e-3, le=1e10)]
Angle = Annotated[float, Field(ge=-180, le=180)]
Face = tuple[Annotated[float, Field(ge=0, le=1000)], Annotated[float, Field(ge=0, le=4)]]


class Axes(Settings):
    roll: Amount = 0.0
    pitch: Amount = 0.0
    yaw: Amount = 0.0


class Inertia(Settings):
    """kg·m², with full tanks."""

    roll: Positive
    pitch: Positive
    yaw: Positive
    forward_up: float = 0.0
    """The product of inertia: the sum of mass times forward times up."""


class Fuel(Settings):
    mass: Positive
    """kg; one unit of the game's liquid fuel is 5 kg."""
    position: Position = (0.0, 0.0, 0.0)


class Engines(Settings):
    type: str
    positions: list[Position] = Field(min_length=1, max_length=16)

    @field_validator("type")
    @classmethod
    def _stock(cls, name: str) -> str:
        if name not in JETS:
            raise ValueError(f"no stock jet has that name. {suggest(name, JETS)}")
        return name


class Control(Settings):
    axes: list[Literal["pitch", "roll", "yaw"]] = Field(min_length=1)
    share: float = Field(1.0, gt=0, le=1)
    """The part of the area that moves."""
    range: float = Field(gt=0, le=45)
    """Degrees each way."""
    rate: Positive
    """Degrees a second."""


class Part(Settings):
    name: str
    origin: Position
    """Where the part is attached, and where the game samples the airflow."""
    mirrored: bool = False
    """The same part also stands on the other side."""


class Surface(Part):
    area: float = Field(gt=0, le=1000)
    """The part's `deflectionLiftCoeff`."""
    centre: Position
    """Where its forces act."""
    dihedral: Angle = 0.0
    """Degrees from level, tip up; 90 is a fin."""
    incidence: Angle = 0.0
    sweep: Angle = 0.0
    """Degrees that the hinge is swept back."""
    control: Control | None = None


class Faces(Settings):
    """[area in m², drag coefficient] of each side, less what neighbours hide."""

    front: Face
    back: Face
    right: Face
    left: Face
    top: Face
    bottom: Face


class Body(Part):
    faces: Faces
    pitch: Angle = 0.0
    lift_centre: Position | None = None
    drag_centre: Position | None = None


class Gear(Settings):
    wheels: list[Position] = Field([], max_length=MAX_WHEELS)
    """Where each tyre meets the ground. Those ahead of the centre of mass steer."""
    drag_area: Amount = 0.0
    """Extra drag over dynamic pressure, m², when lowered."""


class AircraftDefinition(Settings):
    format: Literal[1] = 1
    name: str
    checked: bool = False
    """Whether it has been compared with measurements from the game."""
    mass: Positive
    """kg, with full tanks."""
    inertia: Inertia
    part_inertia: Axes = Axes()
    """The parts' inertias about their own centres, summed; the game damps this spin."""
    reaction_wheels: Axes = Axes()
    """N·m."""
    fuel: Fuel
    engines: Engines
    surfaces: list[Surface] = Field(min_length=1, max_length=MAX_PARTS)
    bodies: list[Body] = Field([], max_length=MAX_PARTS)
    gear: Gear = Gear()

    @model_validator(mode="after")
    def _fuel_fits(self) -> Self:
        if self.fuel.mass >= self.mass:
            raise ValueError("'mass' includes the fuel, so it must exceed 'fuel.mass'")
        return self


def read_aircraft(path: Path) -> AircraftDefinition:
    return AircraftDefinition.parse(read_yaml(path), str(path))


def resolve_aircraft(aircraft: str | Mapping[str, Any] | None) -> AircraftDefinition:
    """A built-in aircraft, or a definition given as data. This never opens a caller's path."""
    if isinstance(aircraft, Mapping):
        return AircraftDefinition.parse(aircraft, "The aircraft")
    name = DEFAULT_AIRCRAFT if aircraft is None else aircraft
    if name not in BUILT_IN:
        raise InputError(
            f"There is no built-in aircraft '{name:.60}'. {suggest(name[:60], BUILT_IN)}"
        )
    return read_aircraft(BUILT_IN[name])
