"""Mass, its centre, the fuel and the inertia."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kspfly.craft.catalogue import Catalogue
from kspfly.craft.config_node import Node
from kspfly.craft.cubes import Cube, selected_variant
from kspfly.craft.notes import Notes
from kspfly.craft.part import Part
from kspfly.numerics.arrays import Floats

_USUAL_ANGULAR_DRAG = 2.0
_CHOOSES_TANKS = re.compile(r"(?i)(fuel|part|tank).*switch|switch.*tank|FuelTanks|TankManager")


@dataclass(frozen=True)
class Load:
    """kg, of one part."""

    structure: float
    crew: float
    resources: dict[str, float]
    locked: set[str]

    @property
    def total(self) -> float:
        return self.structure + self.crew + sum(self.resources.values())

    def usable(self, fuels: Collection[str]) -> float:
        return sum(self.resources.get(name, 0) for name in fuels if name not in self.locked)


def crews(parts: Sequence[Part], launched: bool, notes: Notes) -> dict[Part, float]:
    """How many are aboard each part: those of the save, or as at launch."""
    if launched:
        notes.add("The crew and the fuel are those of the moment of the save.")
        kerbals = {part: 1.0 for part in parts if part.module("KerbalEVA")}
        return {part: float(len(part.saved.texts("crew"))) for part in parts} | kerbals
    filled = [part for part in parts if part.module("ModuleCommand")]
    if not filled and (filled := [part for part in parts if part.module("KerbalSeat")][:1]):
        notes.add("The pilot adds weight but no drag, in the first of these", *filled)
    for part in parts:
        if part.config.number("CrewCapacity") and part not in filled:
            notes.add("Cockpits are full, but these seats are empty", part)
    return {part: part.config.number("CrewCapacity") * (part in filled) for part in parts}


def weigh(part: Part, aboard: float, catalogue: Catalogue, notes: Notes) -> Load:
    tonnes = part.config.number("mass") + (part.saved.number("modMass") or _variant_mass(part))
    allowance = catalogue.seat_allowance(command=part.module("ModuleCommand") is not None)
    seats = part.config.number("CrewCapacity")
    seats *= part.config.flag("applyKerbalMassModification", True)

    tanks, resources = _tanks(part, catalogue, notes), {}
    for name, tank in tanks.items():
        if (density := catalogue.density(name)) is None:
            notes.add("Resources of mods that this game lacks weigh nothing in", part)
        resources[name] = tank.number("amount") * (density or 0)
    return Load(
        1000 * tonnes - seats * allowance,
        aboard * catalogue.seat_allowance(command=True),
        resources,
        {name for name, tank in tanks.items() if not tank.flag("flowState", True)},
    )


def _tanks(part: Part, catalogue: Catalogue, notes: Notes) -> dict[str, Node]:
    """A part keeps the tanks that it has gained since the craft was saved, unless a mod chooses."""
    tanks = {tank.text("name"): tank for tank in part.saved.nodes("RESOURCE")}
    if any(map(_CHOOSES_TANKS.search, part.module_names)):
        return tanks
    for tank in part.config.nodes("RESOURCE"):
        name = tank.text("name")
        if tanks.setdefault(name, tank) is tank and catalogue.density(name):
            notes.add(f"These had no {name:.40} when saved, and get the usual amount", part)
    return tanks


def _variant_mass(part: Part) -> float:
    """Tonnes. A craft's modMass includes this, unless it is older than the variants."""
    index, variants = selected_variant(part), part.module("ModulePartVariants")
    chosen = variants.config.nodes("VARIANT")[index] if variants and index is not None else Node()
    return chosen.number("mass")


def mass_point(part: Part) -> Floats:
    """The game adds the mass of a small, 'physicsless' part to its parent's."""
    carriers = (p for p in (part, *part.ancestors()) if p.type.name and not _physicsless(p))
    return next(carriers, part).offset("CoMOffset")


def _physicsless(part: Part) -> bool:
    return part.parent is not None and part.config.number("PhysicsSignificance") == 1


def centre_of(masses: Mapping[Part, float]) -> Floats:
    return np.average([mass_point(part) for part in masses], 0, list(masses.values()))


def inertias(masses: Mapping[Part, float], cubes: Mapping[Part, Cube]) -> dict[str, Any]:
    """About the origin, with each part as a solid box: the true shapes are in the models."""
    moments, damped = np.zeros((3, 3)), np.zeros((3, 3))  # sums of mass * position * position
    for part, mass in masses.items():
        own = mass * (part.axes * cubes[part].size ** 2 / 12) @ part.axes.T
        moments += own + mass * np.outer(point := mass_point(part), point)
        if not part.shielded:
            damped += own * part.config.number("angularDrag", 2) / _USUAL_ANGULAR_DRAG
    moments, damped = moments.round(2), damped.round(2)
    products = {
        "forward_up": moments[0, 2],
        "forward_right": moments[0, 1],
        "right_up": moments[1, 2],
    }
    return {"inertia": _about_axes(moments) | products, "part_inertia": _about_axes(damped)}


def _about_axes(moments: Floats) -> dict[str, float]:
    return dict(zip(("roll", "pitch", "yaw"), moments.trace() - moments.diagonal(), strict=True))


def reaction_wheels(parts: Iterable[Part]) -> dict[str, float]:
    """N·m. A wheel that is off, or left to SAS alone, does not answer the stick."""
    torques = dict.fromkeys(("roll", "pitch", "yaw"), 0.0)
    for wheel in (wheel for part in parts for wheel in part.modules("ModuleReactionWheel")):
        settings = wheel.settings
        if settings.text("WheelState", "Active") == "Active":
            share = settings.number("authorityLimiter", 100) / 100
            share *= settings.number("actuatorModeCycle") != 1
            for axis in torques:
                torques[axis] += 1000 * share * wheel.config.number(f"{axis.title()}Torque")
    return torques
