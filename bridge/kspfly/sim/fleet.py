"""A flat batch of simulated aircraft of one type, with their state open to callers."""

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight import frames
from kspfly.flight.angles import clipped
from kspfly.flight.controls import PITCH, THROTTLE
from kspfly.flight.telemetry import FIELDS, Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import kernel
from kspfly.sim import air, records, sharing, stepping
from kspfly.sim.airframe import Airframe
from kspfly.sim.lanes import LANES
from kspfly.sim.vectors import add, dot, load

_FRESH = np.zeros(1, records.STATE)
_FRESH[["mass_scale", "lift_scale", "thrust_scale", "roll_scale", "engine_on"]] = 1.0
_FRESH["position"] = frames.planet_position(0.0, 0.0, 1000.0)
_FRESH["attitude"] = (1.0, 0.0, 0.0, 0.0)


class Fleet:
    def __init__(self, airframe: Airframe, count: int, threads: int = 1) -> None:
        self.airframe = airframe
        self.states = fresh_states(airframe, count)  # (count,) STATE
        self.numbers = self.states[:, None].view(float)  # the same, and much quicker to copy
        self._blocks = -(-count // LANES)
        self._deflections = np.zeros((len(airframe.surfaces), self._blocks * LANES), np.float32)
        self.deflections = self._deflections[:, :count]  # rad
        self._history = np.zeros((count, records.COMMAND_HISTORY, 4))
        self._threads = min(threads, sharing.CORES, self._blocks // sharing.BLOCKS_PER_THREAD)
        self._memory = records.new_block()
        parts = airframe.constants, airframe.surfaces, airframe.bodies
        self._arrays = (*parts, self.numbers, self._deflections, self._history)

    def advance(self, controls: Floats, ticks: ArrayLike) -> Telemetry:
        """Fly under `controls`, (count, 4), for `ticks`, one number or one for each aircraft."""
        count = len(self.states)
        telemetry = np.empty((count, len(FIELDS)))
        controls = np.ascontiguousarray(controls, float).reshape(count, 4)
        arguments = (*self._arrays, controls, np.array(ticks, np.int64, ndmin=1), telemetry)
        if self._threads > 1:
            sharing.run(stepping.advance, arguments, self._memory, self._blocks, self._threads)
        else:
            stepping.advance(*arguments, sharing.ALONE, 0, self._memory)
        return Telemetry(telemetry)

    def observe(self) -> Telemetry:
        """The telemetry, (count,), after a change of `states`. No time passes."""
        return self.advance(self.states["controls"].copy(), 0)

    def replace(self, chosen: Mask, other: "Fleet") -> None:
        """Swap the chosen aircraft for those of `other`."""
        rows = np.flatnonzero(chosen)
        self.numbers[rows] = other.numbers
        self.deflections[:, rows] = other.deflections
        late = other.states["delay"] > 0  # only these have a history, which is large
        self._history[rows[late]] = other._history[late]

    def set_controls(self, controls: Floats) -> None:
        """Put levers, surfaces and engines where holding `controls`, (count, 4), would."""
        self.states["controls"] = controls
        _settle(self.airframe.surfaces, self.states, self._deflections, self._history)


@kernel
def _settle(surfaces: Array, states: Array, deflections: Floats, history: Floats) -> None:
    for index in range(len(states)):
        state = states[index]
        controls, bias = state["controls"], state["stick_bias"]
        state["spool"] = controls[THROTTLE]
        pitch, roll, yaw = add(load(controls[PITCH:]), load(bias))
        for part in range(len(surfaces)):
            mixed = dot(load(surfaces[part]["mixing"]), (pitch, roll * state["roll_scale"], yaw))
            deflections[part, index] = surfaces[part]["range"] * clipped(mixed, -1.0, 1.0)
        for tick in range(records.COMMAND_HISTORY if state["delay"] > 0 else 0):
            for axis in range(4):
                history[index, tick, axis] = controls[axis]


def fresh_states(airframe: Airframe, count: int) -> Array:
    """Aircraft as defined, with full tanks, at rest 1 km up, until they are placed."""
    states = _FRESH.repeat(count)
    states["fuel"] = airframe.constants["fuel_capacity"]
    return states


def place(states: Array, latitude: ArrayLike, longitude: ArrayLike, altitude: ArrayLike) -> None:
    """Move aircraft to a place, in the morning hour at which its air is at the daily mean."""
    states["position"] = frames.planet_position(latitude, longitude, altitude)
    states["day_phase"] = -np.pi / 2 - np.radians(longitude)
    states["warmth"] = air.NIGHT_WARMTH(np.abs(latitude)) + air.SUN_WARMTH(np.abs(latitude)) / 2
