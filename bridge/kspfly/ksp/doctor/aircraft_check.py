"""Compares an aircraft file with the active vessel: mass, inertia, and the air's loads."""

import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.controls import Controls
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import COLUMN
from kspfly.ksp.doctor import wind_tunnel
from kspfly.ksp.doctor.findings import FAILED, OK, SKIPPED, Diagnosis
from kspfly.ksp.doctor.wind_tunnel import FLOW, LOADS
from kspfly.ksp.errors import NotFlyable
from kspfly.ksp.flying.flight import LiveFlight
from kspfly.ksp.link import procedures as krpc
from kspfly.ksp.vessel.aircraft import Aircraft
from kspfly.numerics.arrays import Floats
from kspfly.sim.airframe import Airframe

MEASUREMENT = "aircraft_file"  # its key in a diagnosis's measurements
AXES = ("roll", "pitch", "yaw")
MACH, ATTACK = 0.5, 4.0  # of the flow that each sweep varies

# How far the file may be off, as a share. An import only estimates the parts' own inertias and
# the gear's drag.
MASS, INERTIA = 0.02, 0.15
LIFT, DRAG, DRAG_WITH_GEAR, SIDE_FORCE, MOMENT, DAMPING, STICK = (
    0.03,
    0.1,
    0.25,
    0.1,
    0.05,
    0.15,
    0.1,
)

_SWEEPS = {
    "attack": ("Angle of attack, degrees", np.arange(-10, 26, 2.5)),
    "mach": ("Mach number", np.arange(2, 21) / 10),
    "sideslip": ("Sideslip, degrees", np.arange(-10, 11, 2.5)),
}
_SPIN = 1e-3  # rad/m
_CENTRED = 0.002  # kRPC ignores less
_STICK_ACCELERATION = 0.3  # rad/s², which sets how far a stick is moved in flight
_MOST_STICK = 0.3
_CURE = (
    "Check that the file is of this aircraft, and import the craft again if you have changed it. "
    "If it still differs, send us the report."
)


@dataclass
class Quantity:
    name: str
    unit: str
    game: list[float]
    file: list[float]
    error: float  # the root mean square of their difference, as a share
    allowed: float
    against: str = ""  # for a curve, what `x` is
    x: list[float] = field(default_factory=list)


def check_aircraft(flight: LiveFlight, airframe: Airframe, diagnosis: Diagnosis) -> None:
    """It holds each stick for a moment, so the flight is disturbed."""
    craft, connection = flight.active, flight.game.connection
    if craft is None:
        raise NotFlyable(f"Switch to the vessel that '{airframe.definition.name}' stands for.")
    flight.game.rest()  # the simulator may need compiling
    quantities: list[Quantity] = []

    def judge(check: str, found: list[Quantity], detail: str) -> None:
        quantities.extend(found)
        worst = sorted(found, key=lambda one: -one.error / one.allowed)
        if wrong := [one for one in worst if not one.error <= one.allowed]:
            listed = ", ".join(f"{one.name} ({one.error:.1%})" for one in wrong[:4])
            more = f", and in {len(wrong) - 4} more" if len(wrong) > 4 else ""
            diagnosis.add(check, FAILED, f"The file differs in {listed}{more}: {detail}. {_CURE}")
        else:
            most = max(one.error for one in found)
            diagnosis.add(check, OK, f"the file is within {most:.1%}: {detail}")

    fuel = _fuel_in_file(craft, airframe)
    game, file = craft.readings["mass"], airframe.constants["dry_mass"][0] + fuel
    detail = f"'{craft.name}' weighs {game:,.0f} kg, and the file {file:,.0f} kg with that fuel"
    judge("mass", [_quantity("mass", "kg", game, file, MASS)], detail)

    tensor = np.reshape(connection.ask(krpc.inertia_tensor(craft.vessel)), (3, 3))
    inertias = list(_inertias(tensor[[1, 0, 2]][:, [1, 0, 2]], airframe.inertia(fuel)))
    figures = ", ".join(f"{one.game[0]:,.0f} in {one.name.split()[0]}" for one in inertias[:3])
    judge("inertia", inertias, f"in kg m2, the game has {figures}")

    if reason := _why_no_sweep(flight, craft):
        diagnosis.add("air forces", SKIPPED, reason)
    else:
        radii = np.sqrt(airframe.inertia(fuel).diagonal() / file)
        gear = connection.ask(krpc.gear(craft.control))
        loads = list(_air_loads(flight, craft, airframe, radii, gear))
        judge("air forces", loads, f"swept with the gear {'down' if gear else 'up'}")
    diagnosis.measurements[MEASUREMENT] = {
        "file": airframe.definition.name,
        "vessel": craft.name,
        "quantities": list(map(asdict, quantities)),
    }


def _why_no_sweep(flight: LiveFlight, craft: Aircraft) -> str | None:
    connection = flight.game.connection
    if not connection.offers(krpc.air_loads_at):
        return "comparing them takes kRPC 0.6.0 or later"
    body, far = connection.call(krpc.body_name(craft.body), krpc.far_installed())
    return "the simulator has only the stock air of Kerbin" if far or body != "Kerbin" else None


def _fuel_in_file(craft: Aircraft, airframe: Airframe) -> float:
    """kg. Where the tanks hold more than the file's, they either hold fuel that the jets cannot
    reach, or were launched part full. The mass tells which.
    """
    left, full = float(craft.telemetry[COLUMN["fuel"]]), airframe.definition.fuel.mass
    either = np.clip([left, full - (craft.fuel_capacity - left)], 0, full)
    masses = airframe.constants["dry_mass"][0] + either
    plausible = craft.fuel_capacity > full
    return float(either[np.abs(masses - craft.readings["mass"]).argmin() * plausible])


def _quantity(
    name: str, unit: str, game: ArrayLike, file: ArrayLike, allowed: float, scale: float = 0.0
) -> Quantity:
    """The error is a share of `scale` if that is given, and otherwise of the game's figures."""
    game, file = np.atleast_1d(game), np.atleast_1d(file)
    error = _rms(file - game) / max(scale or _rms(game), 1e-9)
    return Quantity(name, unit, game.tolist(), file.tolist(), error, allowed)


def _rms(values: ArrayLike) -> float:
    return float(np.sqrt(np.square(values).mean()))


def _inertias(game: Floats, file: Floats) -> Iterator[Quantity]:
    for axis, name in enumerate(AXES):
        yield _quantity(f"{name} inertia", "kg m2", game[axis, axis], file[axis, axis], INERTIA)
    across = [0, 0, 1], [1, 2, 2]
    scale = math.sqrt(game[0, 0] * game[2, 2] / 3)
    yield _quantity("products of inertia", "kg m2", game[across], file[across], INERTIA, scale)


def _flows(varied: str, values: ArrayLike) -> Floats:
    flows = np.tile([MACH, ATTACK, 0.0, 0.0, 0.0, 0.0], (np.size(values), 1))
    flows[:, FLOW.index(varied)] = values
    return flows


def _air_loads(
    flight: LiveFlight, craft: Aircraft, airframe: Airframe, radii: Floats, gear: bool
) -> Iterator[Quantity]:
    """`radii` are those of gyration, (3,) m. A moment's error is how far it moves its force."""
    connection, row = flight.game.connection, flight.aircraft.index(craft)
    brakes = connection.ask(krpc.brakes(craft.control))

    def measure(flows: Floats) -> Floats:
        """(the game and the file, flows, LOADS)."""
        controls, fuel = flight.telemetry.controls[row], _fuel_in_file(craft, airframe)
        game = wind_tunnel.in_game(connection, craft, flows, flight.time)
        return np.array(
            [game, wind_tunnel.in_simulator(airframe, flows, controls, fuel, gear, brakes)]
        )

    # The game takes the surfaces as they stand, so the sticks must really be held.
    base = flight.telemetry.controls.copy()
    base[:, 2:] = _CENTRED
    base[:, 1] = np.where(np.abs(base[:, 1]) < _CENTRED, _CENTRED, base[:, 1])
    if craft.on_surface:
        base[:, 0] = 0.0
    _hold(flight, airframe, base)
    swept = {varied: measure(_flows(varied, values)) for varied, (_, values) in _SWEEPS.items()}

    def curve(name: str, varied: str, load: str, allowed: float, scale: float = 0.0) -> Quantity:
        game, file = swept[varied][..., LOADS.index(load)]
        quantity = _quantity(name, "m3" if load in AXES else "m2", game, file, allowed, scale)
        quantity.against, quantity.x = _SWEEPS[varied][0], _SWEEPS[varied][1].tolist()
        return quantity

    lift, side = _rms(swept["attack"][0, :, 0]), _rms(swept["sideslip"][0, :, 2])
    drag = DRAG_WITH_GEAR if gear else DRAG
    yield curve("lift", "attack", "lift", LIFT)
    yield curve("drag", "attack", "drag", drag)
    yield curve("pitching moment", "attack", "pitch", MOMENT, lift * radii[1])
    yield curve("lift by Mach", "mach", "lift", LIFT)
    yield curve("drag by Mach", "mach", "drag", drag)
    yield curve("side force", "sideslip", "side force", SIDE_FORCE)
    yield curve("rolling moment", "sideslip", "roll", 2 * MOMENT, side * radii[0])
    yield curve("yawing moment", "sideslip", "yaw", 2 * MOMENT, side * radii[2])

    for axis in AXES:
        moments = measure(_flows(f"{axis} spin", [-_SPIN, _SPIN]))[..., LOADS.index(axis)]
        game, file = np.diff(moments) / (2 * _SPIN)
        yield _quantity(f"{axis} damping", "m4", game, file, DAMPING)

    plain = _flows("mach", MACH)
    before = measure(plain)[:, 0, 3:]
    for stick, axis in enumerate(("pitch", "roll", "yaw")):
        most = (
            _MOST_STICK if craft.on_surface else _STICK_ACCELERATION / flight.authority[row, stick]
        )
        move = np.clip(most, 0.02, _MOST_STICK) * (-1 if base[row, 1 + stick] < 0 else 1)
        move *= -1 if abs(base[row, 1 + stick] + move) > 1 else 1
        moved = base.copy()
        moved[row, 1 + stick] += move
        _hold(flight, airframe, moved)
        game, file = (measure(plain)[:, 0, 3:] - before) / move
        # An aircraft may have no surface for a stick, and then a little counts for little.
        scale = max(_rms(game), 0.01 * lift * radii[AXES.index(axis)])
        yield _quantity(f"{axis} stick", "m3", game, file, STICK, scale)


def _hold(flight: LiveFlight, airframe: Airframe, controls: Floats) -> None:
    """Until the slowest surface has arrived, and then pause."""
    moving = airframe.surfaces[airframe.surfaces["actuator"] >= 0]
    travel = np.abs(moving["mixing"]) @ np.abs(controls - flight.telemetry.controls).max(axis=0)[1:]
    seconds = (np.minimum(travel, 2) * moving["range"] / moving["rate"]).max(initial=0)
    flight.may_touch_ground = True
    try:
        flight.step(Controls(controls), round(min(1.5 * seconds + 0.2, 2.0) / TICK))
    finally:
        flight.may_touch_ground = False
    if any(craft.crashed for craft in flight.aircraft):
        raise NotFlyable("An aircraft crashed meanwhile. Compare it parked, or higher up.")
    flight.game.rest()
