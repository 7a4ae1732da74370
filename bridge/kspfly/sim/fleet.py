"""A flat batch of simulated aircraft of one type, with their state open to callers."""

import numpy as np
from numpy.typing import ArrayLike

from kspfly.arrays import Array, Floats, Mask
from kspfly.flight import frames
from kspfly.flight.telemetry import FIELDS, Telemetry
from kspfly.sim import air, records, sharing, stepping
from kspfly.sim.airframe import Airframe
from kspfly.sim.lanes import LANES


class Fleet:
    def __init__(self, airframe: Airframe, count: int, threads: int = 1) -> None:
        self.airframe = airframe
        self.states = fresh_states(airframe, count)  # (count,) STATE
        self._blocks = -(-count // LANES)
        deflections = np.zeros((len(airframe.surfaces), self._blocks * LANES), np.float32)
        self.deflections = deflections[:, :count]  # rad
        self._history = np.zeros((count, records.COMMAND_HISTORY, 4))
        self._threads = min(threads, sharing.CORES, self._blocks // sharing.BLOCKS_PER_THREAD)
        self._memory = records.new_block()
        parts = airframe.constants, airframe.surfaces, airframe.bodies
        self._arrays = (*parts, self.states[:, None].view(float), deflections, self._history)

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
        self.states[chosen] = other.states
        self.deflections[:, chosen] = other.deflections
        late = other.states["delay"] > 0  # only these have a history, which is large
        self._history[np.flatnonzero(chosen)[late]] = other._history[late]

    def set_controls(self, controls: Floats) -> None:
        """Put levers, surfaces and engines where holding `controls`, (count, 4), would."""
        states, surfaces = self.states, self.airframe.surfaces
        states["controls"] = controls
        late = states["delay"] > 0
        self._history[late] = controls[late, None]
        states["spool"] = controls[:, 0]
        sticks = controls[:, 1:] + states["stick_bias"]
        sticks[:, 1] *= states["roll_scale"]
        mixed = (surfaces["mixing"][:, None] * sticks).sum(axis=-1)
        self.deflections[:] = surfaces["range"][:, None] * np.clip(mixed, -1, 1)


def fresh_states(airframe: Airframe, count: int) -> Array:
    """Aircraft as defined, with full tanks, at rest 1 km up, until they are placed."""
    states = np.zeros(count, records.STATE)
    for scale in ("mass_scale", "lift_scale", "thrust_scale", "roll_scale"):
        states[scale] = 1.0
    states["fuel"] = airframe.constants["fuel_capacity"]
    states["engine_on"] = True
    states["position"] = frames.planet_position(0.0, 0.0, 1000.0)
    states["attitude"] = (1.0, 0.0, 0.0, 0.0)
    return states


def place(states: Array, latitude: ArrayLike, longitude: ArrayLike, altitude: ArrayLike) -> None:
    """Move aircraft to a place, in the morning hour at which its air is at the daily mean."""
    states["position"] = frames.planet_position(latitude, longitude, altitude)
    states["day_phase"] = -np.pi / 2 - np.radians(longitude)
    states["warmth"] = air.NIGHT_WARMTH(np.abs(latitude)) + air.SUN_WARMTH(np.abs(latitude)) / 2
