"""A flat batch of simulated aircraft of one type, with their state open to callers."""

import numpy as np
from numpy.typing import ArrayLike

from kspfly.arrays import Array, Floats, Mask
from kspfly.flight import frames
from kspfly.flight.telemetry import FIELDS, Telemetry
from kspfly.sim import air, records, stepping
from kspfly.sim.airframe import Airframe


class Fleet:
    def __init__(self, airframe: Airframe, count: int) -> None:
        self.airframe = airframe
        self.states = fresh_states(airframe, count)  # (count,) STATE
        self.deflections = np.zeros((len(airframe.surfaces), count), np.float32)  # rad
        self._history = np.zeros((count, records.COMMAND_HISTORY, 4))
        self._block = records.new_block()

    def advance(self, controls: Floats, ticks: ArrayLike) -> Telemetry:
        """Fly under `controls`, (count, 4), for `ticks`, one number or one for each aircraft."""
        count = len(self.states)
        telemetry = np.empty((count, len(FIELDS)))
        stepping.advance(
            self.airframe.constants,
            self.airframe.surfaces,
            self.airframe.bodies,
            self._block,
            self.states,
            self.deflections,
            self._history,
            np.array(controls, np.float64, order="C").reshape(count, 4),
            np.full(count, ticks, np.int64),
            telemetry,
        )
        return Telemetry(telemetry)

    def observe(self) -> Telemetry:
        """The telemetry, (count,), after a change of `states`. No time passes."""
        return self.advance(self.states["controls"], 0)

    def replace(self, chosen: Mask, other: "Fleet") -> None:
        """Swap the chosen aircraft for those of `other`."""
        self.states[chosen] = other.states
        self.deflections[:, chosen] = other.deflections
        self._history[chosen] = other._history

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
