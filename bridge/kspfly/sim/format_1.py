"""Aircraft files of format 1, and their migration to format 2."""

import math
from functools import cache
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, field_validator

from kspfly.config.settings import Settings
from kspfly.config.yaml_files import read_yaml
from kspfly.errors import suggest
from kspfly.numerics.arrays import Floats
from kspfly.sim.definition import (
    Amount,
    Angle,
    Axes,
    Faces,
    Fuel,
    Inertia,
    Part,
    Position,
    Positive,
    Stick,
)


@cache
def stock_jets() -> dict[str, Any]:
    """By name, all of an engine's figures but its name and place."""
    return read_yaml(Path(__file__).parent / "jets.yaml")


class Engines(Settings):
    type: str
    positions: list[Position] = Field(min_length=1, max_length=16)

    @field_validator("type")
    @classmethod
    def _stock(cls, name: str) -> str:
        if name not in stock_jets():
            raise ValueError(f"no stock jet has that name. {suggest(name, stock_jets())}")
        return name


class Control(Settings):
    axes: list[Stick] = Field(min_length=1)
    share: float = Field(1.0, gt=0, le=1)
    range: float = Field(gt=0, le=45)
    rate: Positive


class Surface(Part):
    area: float = Field(gt=0, le=1000)
    centre: Position
    dihedral: Angle = 0.0
    """Degrees from level, tip up; 90 is a fin."""
    incidence: Angle = 0.0
    sweep: Angle = 0.0
    """Degrees that the hinge is swept back."""
    control: Control | None = None


class Body(Part):
    faces: Faces
    pitch: Angle = 0.0
    lift_centre: Position | None = None
    drag_centre: Position | None = None


class Gear(Settings):
    wheels: list[Position] = Field([], max_length=8)
    drag_area: Amount = 0.0


class Format1(Settings):
    format: Literal[1] = 1
    name: str
    checked: bool = False
    mass: Positive
    inertia: Inertia
    part_inertia: Axes = Axes()
    reaction_wheels: Axes = Axes()
    fuel: Fuel
    engines: Engines
    surfaces: list[Surface] = Field(min_length=1, max_length=128)
    bodies: list[Body] = Field([], max_length=128)
    gear: Gear = Gear()

    def migrated(self) -> dict[str, Any]:
        """The same aircraft, as the data of format 2."""
        jet = {"name": self.engines.type, **stock_jets()[self.engines.type]}
        return self.model_dump() | {
            "format": 2,
            "engines": [jet | {"origin": position} for position in self.engines.positions],
            "surfaces": [migrate_surface(surface) for surface in self.surfaces],
            "bodies": [_body(body) for body in self.bodies],
            "gear": {
                "wheels": [_wheel(position) for position in self.gear.wheels],
                "drag_area": self.gear.drag_area,
                "grip": 0.5,
            },
        }


def migrate_surface(part: Surface) -> dict[str, Any]:
    """Its angles become directions, and each stick moves it the way that helps."""
    dihedral, incidence, sweep = np.radians([part.dihedral, part.incidence, part.sweep])
    forward = np.array([1.0, 0.0, 0.0])
    span = np.array([0.0, np.cos(dihedral), np.sin(dihedral)])
    up = np.array([0.0, -np.sin(dihedral), np.cos(dihedral)])
    normal = up * np.cos(incidence) - forward * np.sin(incidence)
    ahead = forward * np.cos(incidence) + up * np.sin(incidence)
    hinge = span * np.cos(sweep) - ahead * np.sin(sweep)
    chord = ahead * np.cos(sweep) + span * np.sin(sweep)
    surface = part.model_dump(exclude={"dihedral", "incidence", "sweep", "control"})
    surface |= {"normal": normal.tolist(), "chord": chord.tolist()}
    if control := part.control:
        gains = _gains(part, chord[0] * normal, hinge)
        surface["control"] = control.model_dump(exclude={"axes"})
        surface["control"] |= {stick: float(gains[stick]) for stick in control.axes}
    return surface


def _gains(part: Surface, force: Floats, hinge: Floats) -> dict[str, float]:
    """`force` is what a positive deflection makes in forward flight."""
    forward, right, up = part.centre
    arm = abs(hinge @ part.origin) / 2  # the game's rule for roll: half the arm in metres
    return {
        "pitch": np.sign(forward * force[2] - up * force[0]) * abs(hinge[1]),
        "roll": np.sign(up * force[1] - right * force[2]) * arm,
        "yaw": np.sign(forward * force[1] - right * force[0]) * abs(hinge[2]),
    }


def _body(part: Body) -> dict[str, Any]:
    sine, cosine = math.sin(math.radians(part.pitch)), math.cos(math.radians(part.pitch))
    turned = {"front": (cosine, 0.0, sine), "top": (-sine, 0.0, cosine)}
    return part.model_dump(exclude={"pitch"}) | turned


def _wheel(position: Position) -> dict[str, Any]:
    """Every wheel braked as hard as it could grip, and those ahead of the centre steered."""
    steering = 30.0 if position[0] > 0 else 0.0
    return {"position": position, "brake_force": 1e10, "steering": steering}
