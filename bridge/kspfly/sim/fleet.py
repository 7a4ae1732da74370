"""A flat batch of simulated aircraft, of any mix of types, with their state open to callers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight import air, frames
from kspfly.flight.controls import PITCH, THROTTLE, Controls
from kspfly.flight.ground import GROUND
from kspfly.flight.kerbin import RADIUS
from kspfly.flight.telemetry import FIELDS, Telemetry
from kspfly.flight.vectors import add, load, scale, store
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.numerics.curves import value_at
from kspfly.numerics.simd import LANES, TILE
from kspfly.sim import records, sharing, stepping, tables
from kspfly.sim.aerodynamics import wanted_deflection
from kspfly.sim.airframe import Airframe, authority
from kspfly.sim.landscape import OPEN_SEA, heights_above
from kspfly.sim.records import BRAKES, GEAR, LEVERS, STEERING, Record

Airframes = Airframe | Sequence[Airframe] | Array  # one for all, or one for each aircraft

_FRESH = np.zeros(1, records.STATE)
_FRESH[["mass_scale", "lift_scale", "thrust_scale", "roll_scale", "engine_on"]] = 1.0
_FRESH["position"] = frames.planet_position(0.0, 0.0, 1000.0)
_FRESH["attitude"] = (1.0, 0.0, 0.0, 0.0)
_NIGHT, _SUN = air.NIGHT_WARMTH.pieces, air.SUN_WARMTH.pieces
_GROUND_STATES = {"contact": "on_ground", "gear": "gear_down", "damage": "crashed"} | {
    name: name for name in ("sink", "brakes", "steering")
}


class Fleet:
    def __init__(
        self, airframes: Airframes, count: int, threads: int = 1, landscape: Array = OPEN_SEA
    ) -> None:
        self.landscape = landscape
        self.airframes = np.empty(count, object)  # (count,) Airframe; `replace` changes them
        self.airframes[:] = airframes
        constants, self._addresses, self._leverage = _describe(airframes, count)
        self.states = _fresh(constants, count)  # (count,) STATE
        self.numbers = numbers_of(self.states)  # the same, and much quicker to copy
        tiles = max(-(-max(constants["actuators"].tolist(), default=0) // TILE), 1)
        self.actuators = np.zeros((count, tiles * TILE), np.float32)  # as AIRFRAME describes
        self._history = np.zeros((count, records.COMMAND_HISTORY, 4 + len(LEVERS)))
        self._threads = min(threads, sharing.CORES)
        self._blocks = _into_blocks(self._addresses)

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A copy's airframes lie at other addresses."""
        vars(self).update(state)
        self._addresses = _describe(self.airframes, len(self.states))[1]
        self.numbers = numbers_of(self.states)

    def commands(self, controls: Controls) -> Floats:
        """What `advance` takes."""
        if not controls.levers:
            return controls.primary
        levers = (controls.levers.get(name, self.states[name]).ravel() for name in LEVERS)
        return np.column_stack([controls.primary.reshape(-1, 4), *levers])

    def advance(self, controls: Floats, ticks: ArrayLike) -> Telemetry:
        """Fly under `controls`, (count, 4) or with LEVERS, for `ticks`: one number, or one each."""
        count, blocks = len(self.states), len(self._blocks)
        telemetry, controls = np.empty((count, len(FIELDS))), np.ascontiguousarray(controls, float)
        arguments = (
            tables.sampled(),
            self.landscape,
            self._addresses,
            self._blocks,
            self.numbers,
            self.actuators,
            self._history,
            controls.reshape(count, controls.shape[-1]),
            np.array(ticks, np.int64, ndmin=1),
            telemetry,
        )
        sharing.run(stepping.advance, arguments, blocks, self._threads)
        return Telemetry(telemetry)

    def observe(self) -> Telemetry:
        """The telemetry, (count,), after a change of `states`. No time passes."""
        return self.advance(self.states["controls"].copy(), 0)

    def authority(self) -> Floats:
        """(count, 3) rad/s² from full pitch, roll and yaw stick."""
        now = (self.states[name] for name in ("dynamic_pressure", "mach", "thrust"))
        return authority(self._leverage, *now)

    def heights(self) -> Floats:
        """(count,) m above the surface."""
        return heights_above(self.landscape, self.states["position"])

    def ground(self) -> Array:
        """(count,) GROUND."""
        readings = np.empty(len(self.states), GROUND)
        readings["height"] = self.heights()
        for name, source in _GROUND_STATES.items():
            readings[name] = self.states[source]
        return readings

    def air_loads(
        self, index: int, position: Floats, velocity: Floats, attitude: Floats, rates: Floats
    ) -> tuple[Floats, Floats]:
        """The air's force on one aircraft, and its torque about the centre of mass, if it so moved.

        The arguments are (n, 3) or (n, 4), as in STATE. The results are (n, 3), in the body frame.
        The surfaces, the gear, the fuel and the clock are as they are now.
        """
        probes = self.select(np.full(len(position), index))
        states = probes.states
        states["position"], states["velocity"] = position, velocity
        states["attitude"], states["rates"] = attitude, rates
        probes.observe()  # which finds how warm it is there
        probes.observe()
        return states["air_force"].copy(), states["air_torque"].copy()

    def select(self, rows: Array) -> "Fleet":
        """A fleet of copies of these aircraft, without the commands that a delay holds back."""
        alike = (self._addresses == self._addresses[0]).all()
        chosen = Fleet(self.airframes[0] if alike else self.airframes[rows], len(rows))
        chosen.numbers[:] = self.numbers[rows]
        chosen.actuators[:] = self.actuators[rows, : chosen.actuators.shape[1]]
        chosen.states["delay"] = 0
        return chosen

    def replace(self, chosen: Mask, other: "Fleet") -> None:
        """Swap the chosen aircraft for those of `other`, whatever their type."""
        rows, width = chosen.nonzero()[0], other.actuators.shape[1]
        if (self._addresses[rows] != other._addresses).any():
            self._fit(rows, other.airframes, other._addresses, other._leverage)
        if width > self.actuators.shape[1]:
            self.actuators = np.pad(self.actuators, [(0, 0), (0, width - self.actuators.shape[1])])
        self.numbers[rows] = other.numbers
        self.actuators[rows, :width] = other.actuators
        late = other.states["delay"] > 0  # only these have a history, which is large
        if late.any():
            self._history[rows[late]] = other._history[late]

    def refit(self, row: int, airframe: Airframe) -> None:
        """One aircraft flies on as a changed copy of its airframe."""
        self._fit(np.array([row]), airframe, *_describe(airframe, 1)[1:])

    def _fit(self, rows: Array, airframes: Airframes, addresses: Array, leverage: Floats) -> None:
        self.airframes[rows], self._addresses[rows] = airframes, addresses
        self._leverage = np.array(np.broadcast_to(self._leverage, (len(self.states), 3, 3)))
        self._leverage[rows] = leverage
        self._blocks = _into_blocks(self._addresses)

    def set_controls(self, controls: Floats) -> None:
        """Put levers, surfaces and engines where holding `controls`, (count, 4), would."""
        self.states["controls"] = controls
        _settle(self._addresses, self.states, self.actuators, self._history)


def _describe(airframes: Airframes, count: int) -> tuple[Array, Array, Floats]:
    """Their AIRFRAME records, addresses and leverage. Only the addresses are always (count,)."""
    if isinstance(airframes, Airframe):
        address = airframes.constants.ctypes.data
        return airframes.constants, np.full(count, address, np.int64), airframes.leverage
    numbers: dict[Airframe, int] = {}
    kinds = [numbers.setdefault(airframe, len(numbers)) for airframe in airframes]
    constants = np.frombuffer(
        b"".join(each.constants.tobytes() for each in numbers), records.AIRFRAME
    )
    addresses = np.array([each.constants.ctypes.data for each in numbers], np.int64)
    leverage = np.array([each.leverage for each in numbers]).reshape(-1, 3, 3)
    return constants[kinds], addresses[kinds], leverage[kinds]


def _into_blocks(addresses: Array) -> Array:
    """(blocks, LANES): the aircraft in each lane. A block holds one type."""
    blocks = np.empty((len(addresses), LANES), np.uint64)
    return blocks[: _fill_blocks(addresses, addresses.argsort(kind="stable"), blocks)].copy()


@kernel
def _fill_blocks(addresses: Array, order: Array, blocks: Array) -> int:
    count, lane = 0, LANES
    for aircraft in order:
        if lane == LANES or addresses[aircraft] != addresses[blocks[count - 1, 0]]:
            count, lane = count + 1, 0
            for spare in range(LANES):
                blocks[count - 1, spare] = aircraft
        blocks[count - 1, lane] = aircraft
        lane += 1
    return count


@kernel
def _settle(addresses: Array, states: Array, actuators: Floats, history: Floats) -> None:
    for index in range(len(states)):
        state, airframe = states[index], records.airframe_at(addresses[index], 0)
        controls, bias = state["controls"], state["stick_bias"]
        state["spool"] = controls[THROTTLE]
        pitch, roll, yaw = add(load(controls[PITCH:]), load(bias))
        sticks = pitch, roll * state["roll_scale"], yaw
        for row in range(airframe.actuators):
            actuators[index, row] = 0.0
        for part in range(airframe.surface_count):
            surface = records.surface_at(airframe.surfaces, part)
            if surface.actuator >= 0:
                wanted = wanted_deflection(surface, sticks, state["brakes"])
                actuators[index, surface.actuator] = wanted
        for row in range(records.FIT_ACTUATORS * airframe.fit_count):
            first = records.fit_at(airframe.fits, 0).first_actuator
            actuators[index, first + row] = sticks[row // 2]
        for tick in range(records.COMMAND_HISTORY if state["delay"] > 0 else 0):
            for axis in range(4):
                history[index, tick, axis] = controls[axis]
            history[index, tick, GEAR], history[index, tick, BRAKES] = (
                state["gear"],
                state["brakes"],
            )
            history[index, tick, STEERING] = state["steering"]


def numbers_of(states: Array) -> Floats:
    """A view, (count, STATE_NUMBERS), of contiguous STATE records."""
    return np.ndarray((len(states), records.STATE_NUMBERS), float, states)


def fresh_states(airframes: Airframes, count: int) -> Array:
    """Aircraft as defined, with full tanks, at rest 1 km up, until they are placed."""
    return _fresh(_describe(airframes, count)[0], count)


def _fresh(constants: Array, count: int) -> Array:
    states = np.frombuffer(bytearray(_FRESH.tobytes()) * count, records.STATE)  # `repeat` is slow
    states["fuel"] = constants["fuel_capacity"]
    return states


def place(states: Array, latitude: ArrayLike, longitude: ArrayLike, altitude: ArrayLike) -> None:
    """Move aircraft, (count,), to a place, in the morning hour of its air's daily mean."""
    places = np.empty((3, len(states)))
    places[0], places[1], places[2] = latitude, longitude, altitude
    _place_each(states, places)


@kernel
def _place_each(states: Array, places: Floats) -> None:
    for index in range(len(states)):
        place_one(states[index], places[0, index], places[1, index], places[2, index])


@inlined
def place_one(state: Record, latitude: float, longitude: float, altitude: float) -> None:
    north, east = math.radians(latitude), math.radians(longitude)
    up = math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)
    store(state["position"], scale(up, RADIUS + altitude))
    state["day_phase"] = -math.pi / 2 - east
    state["warmth"] = value_at(_NIGHT, abs(latitude)) + value_at(_SUN, abs(latitude)) / 2
