"""Turns an aircraft's definition into the records that the compiled code reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np
from numpy.polynomial import polynomial

from kspfly.errors import InputError
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.numerics.arrays import Array, Floats
from kspfly.sim import air, records, stock
from kspfly.sim.definition import AircraftDefinition, Axes, Body, Part, Position, Surface

_FORWARD = np.array([1.0, 0.0, 0.0])
_STICK_AXES = {"pitch": 1, "roll": 0, "yaw": 2}  # in stick order, the body axis of each

_MACHS = np.arange(records.MACH_ROWS) * records.MACH_STEP

AnyPart = TypeVar("AnyPart", bound=Part)


@dataclass(frozen=True)
class Airframe:
    definition: AircraftDefinition
    constants: Array  # (1,) AIRFRAME
    surfaces: Array  # SURFACE
    bodies: Array  # BODY

    @classmethod
    def build(cls, definition: AircraftDefinition) -> Self:
        surfaces = [_surface(part, side) for part, side in _with_mirrors(definition.surfaces)]
        bodies = [_body(part, side) for part, side in _with_mirrors(definition.bodies)]
        return cls(
            definition,
            _constants(definition),
            np.array(surfaces, records.SURFACE),
            np.array(bodies, records.BODY),
        )

    def authority(self, dynamic_pressure: Floats, mach: Floats) -> Floats:
        """(..., 3) rad/s² from full pitch, roll and yaw stick, extrapolated from small inputs."""
        wings, wheels = self._leverage
        lift = dynamic_pressure * np.interp(
            mach, _MACHS, self.constants["by_mach"][0, :, records.WING_LIFT]
        )
        return lift[..., None] * wings + wheels

    @cached_property
    def _leverage(self) -> tuple[Floats, Floats]:
        """(3,) rad/s² each: from the wings for each unit of lift, and from the reaction wheels."""
        surfaces, axes = self.surfaces, list(_STICK_AXES.values())
        arms = np.cross(surfaces["centre"], surfaces["normal"])[:, axes] * surfaces["mixing"]
        reach = np.abs(arms).T @ (surfaces["moving_area"] * surfaces["range"])
        slope, inertia = stock.WING_LIFT(0.1) / 0.1, self.constants["full_inertia"][0, axes]
        return slope * reach / inertia, self.constants["wheel_torque"][0, axes] / inertia


def _with_mirrors(parts: Sequence[AnyPart]) -> Iterator[tuple[AnyPart, Floats]]:
    """Each part with the factors, (3,), that put its body vectors on its side."""
    for part in parts:
        yield part, np.ones(3)
        if part.mirrored:
            yield part, np.array([1.0, -1.0, 1.0])


def _point(position: Position) -> Floats:
    forward, right, up = position
    return np.array([forward, right, -up])


def _about_axes(axes: Axes) -> tuple[float, float, float]:
    return axes.roll, axes.pitch, axes.yaw


def _surface(part: Surface, side: Floats) -> Array:
    dihedral, incidence, sweep = np.radians([part.dihedral, part.incidence, part.sweep])
    span = np.array([0.0, np.cos(dihedral), -np.sin(dihedral)])
    up = np.cross(span, _FORWARD)
    normal = side * (up * np.cos(incidence) - _FORWARD * np.sin(incidence))
    chord = _FORWARD * np.cos(incidence) + up * np.sin(incidence)
    hinge = side * (span * np.cos(sweep) - chord * np.sin(sweep))

    surface = np.zeros((), records.SURFACE)
    surface["origin"] = side * _point(part.origin)
    surface["centre"] = side * _point(part.centre)
    surface["normal"] = normal
    surface["swing"] = np.cross(hinge, normal)
    surface["fixed_area"] = part.area
    if control := part.control:
        surface["fixed_area"] = part.area * (1 - control.share)
        surface["moving_area"] = part.area * control.share
        surface["range"], surface["rate"] = np.radians([control.range, control.rate])
        # In forward flight a positive deflection makes this torque, which fixes the signs.
        torque = np.cross(surface["centre"], -surface["swing"][0] * normal)
        reach = {
            "pitch": abs(hinge[1]),
            "roll": abs(hinge @ surface["origin"]) / 2,  # the game's rule: half the arm in metres
            "yaw": abs(hinge[2]),
        }
        surface["mixing"] = [
            np.sign(torque[axis]) * reach[stick] * (stick in control.axes)
            for stick, axis in _STICK_AXES.items()
        ]
    return surface


def _body(part: Body, side: Floats) -> Array:
    sine, cosine = np.sin(np.radians(part.pitch)), np.cos(np.radians(part.pitch))
    sides = part.faces
    right, left = (sides.right, sides.left)[:: int(side[1])]
    faces = np.array([sides.front, sides.back, right, left, sides.bottom, sides.top])
    area, coefficient = faces.T

    body = np.zeros((), records.BODY)
    body["origin"] = side * _point(part.origin)
    body["lift_centre"] = side * _point(part.lift_centre or part.origin)
    body["drag_centre"] = side * _point(part.drag_centre or part.origin)
    body["turn"] = cosine, sine
    body["lift_area"] = (area * coefficient).reshape(3, 2)
    # The game raises each face's coefficient to a power between 1 and 3. A polynomial in
    # 1 / power gives the same to 1e-4, and vectorises.
    inverse_power = np.linspace(1 / 3, 1, 32)
    raised = stock.FACE_DRAG(coefficient) ** (1 / inverse_power[:, None])
    drag_area = area * np.where(coefficient < 1, raised, coefficient)
    terms = polynomial.polyfit(inverse_power, drag_area, records.FACE_TERMS - 1)
    near, far = terms.T.reshape(3, 2, -1).transpose(1, 0, 2)
    body["drag_area"] = np.stack([near + far, near - far], axis=1)
    body["uneven"] = (faces[::2] != faces[1::2]).any(axis=1)
    body["one_centre"] = (body["lift_centre"] == body["drag_centre"]).all()
    return body


def _point_inertia(mass: float, position: Floats) -> Floats:
    x, y, z = position
    return mass * np.array([y * y + z * z, x * x + z * z, x * x + y * y, x * z])


def _constants(definition: AircraftDefinition) -> Array:
    jet = stock.JETS[definition.engines.type]
    fuel, inertia = definition.fuel, definition.inertia
    dry_mass, tank = definition.mass - fuel.mass, _point(fuel.position)
    full = np.array([inertia.roll, inertia.pitch, inertia.yaw, -inertia.forward_up])
    empty = full - _point_inertia(fuel.mass + fuel.mass**2 / dry_mass, tank)
    for roll, pitch, yaw, product in (full, empty):
        if min(roll, pitch, yaw) <= 0 or roll * yaw <= product**2:
            raise InputError(
                f"The inertia of '{definition.name}' is impossible, with full or empty tanks. "
                "Check 'inertia' (kg·m²) and 'fuel.position' (m)."
            )

    constants = np.zeros(1, records.AIRFRAME)
    constants["dry_mass"] = dry_mass
    constants["fuel_capacity"] = fuel.mass
    constants["fuel_position"] = tank
    constants["full_inertia"] = full
    constants["empty_inertia"] = empty
    constants["part_inertia"] = _about_axes(definition.part_inertia)
    constants["wheel_torque"] = _about_axes(definition.reaction_wheels)
    constants["max_thrust"] = jet.thrust * len(definition.engines.positions)
    constants["thrust_position"] = np.mean([_point(p) for p in definition.engines.positions], 0)
    constants["fuel_per_impulse"] = 1 / (STANDARD_GRAVITY * jet.specific_impulse)
    constants["spool_up"] = jet.spool_up
    constants["spool_down"] = jet.spool_down
    constants["flow_cap"] = jet.flow_cap
    constants["gear_drag_area"] = definition.gear.drag_area
    constants["tyre_count"] = len(definition.gear.wheels)
    for index, wheel in enumerate(definition.gear.wheels):
        constants["tyres"][0, index] = _point(wheel)
    _sample_curves(constants, jet)
    return constants


def _sample_curves(constants: Array, jet: stock.Jet) -> None:
    altitude = np.arange(records.ALTITUDE_ROWS) * records.ALTITUDE_STEP
    constants["by_altitude"] = np.column_stack(
        [air.air_at(altitude).pressure, air.BASE_TEMPERATURE(altitude), air.WARMTH_SHARE(altitude)]
    )
    latitude = np.arange(records.LATITUDE_ROWS) * records.LATITUDE_STEP
    constants["by_latitude"] = np.column_stack(
        [air.NIGHT_WARMTH(latitude), air.SUN_WARMTH(latitude)]
    )
    mach, by_mach = _MACHS, constants["by_mach"][0]
    by_mach[:, records.WING_LIFT] = stock.WING_LIFT_FACTOR * stock.WING_LIFT_MACH(mach)
    by_mach[:, records.WING_DRAG] = stock.WING_DRAG_FACTOR * stock.WING_DRAG_MACH(mach)
    by_mach[:, records.BODY_LIFT] = stock.BODY_LIFT_FACTOR * stock.BODY_LIFT_MACH(mach)
    by_mach[:, records.BODY_DRAG] = stock.BODY_DRAG_FACTOR * stock.BODY_DRAG_MACH(mach)
    by_mach[:, records.TIP] = stock.TIP_DRAG(mach)
    by_mach[:, records.SIDE] = stock.SIDE_DRAG(mach)
    by_mach[:, records.TAIL] = stock.TAIL_DRAG(mach)
    by_mach[:, records.INVERSE_POWER] = 1 / stock.FACE_DRAG_POWER(mach)
    by_mach[:, records.JET_FLOW] = jet.mach_flow(mach)
    reynolds = np.arange(records.REYNOLDS_ROWS) * records.REYNOLDS_STEP
    constants["by_reynolds"][0, :, 0] = stock.REYNOLDS_DRAG(reynolds)
    density = np.arange(records.DENSITY_ROWS) * records.DENSITY_STEP
    constants["by_density"][0, :, 0] = jet.density_flow(density / air.REFERENCE_DENSITY)
