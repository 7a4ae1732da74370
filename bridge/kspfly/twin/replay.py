"""Flying stretches of a recording again on the simulator, from their readings and controls."""

import numpy as np

from kspfly.flight import frames
from kspfly.flight.telemetry import COLUMN, Telemetry
from kspfly.numerics.arrays import Array, Floats
from kspfly.sim.airframe import Airframe
from kspfly.sim.fleet import Fleet, place
from kspfly.twin.recording import Recording

# What a replay is held against.
CHANNELS = ("airspeed", "angle_of_attack", "sideslip", "pitch_rate", "roll_rate", "yaw_rate")
WARM_UP = 8  # steps before a stretch, which show where the control surfaces were
_COLUMNS = [COLUMN[name] for name in CHANNELS]


class Replay:
    """The airframe's records may be changed between two flights."""

    def __init__(
        self, airframe: Airframe, recording: Recording, firsts: Array, steps: int, delay: int
    ) -> None:
        """Each stretch begins at one of `firsts`. A step's controls act after `delay` ticks."""
        self._recording, self._firsts, self._steps, self._delay = recording, firsts, steps, delay
        self._fleet = fleet = Fleet(airframe, len(firsts))
        fleet.set_controls(recording.now.controls[firsts - WARM_UP])
        for rows in firsts - np.arange(WARM_UP, 0, -1)[:, None]:
            self._put(rows)
            self._step(rows)
        self._put(firsts)
        self._start = fleet.numbers.copy(), fleet.actuators.copy()
        self.logged = recording.now.values[firsts[:, None] + 1 + np.arange(steps)][..., _COLUMNS]
        self.first = recording.now.values[firsts][:, None, _COLUMNS]

    def fly(self) -> Floats:
        """(stretches, steps, CHANNELS), like `logged`."""
        self._fleet.numbers[:], self._fleet.actuators[:] = self._start
        flown = [self._step(self._firsts + step).values[:, _COLUMNS] for step in range(self._steps)]
        return np.stack(flown, axis=1)

    def _step(self, rows: Array) -> Telemetry:
        controls, ticks = self._recording.now.controls, self._recording.ticks[rows]
        if self._delay:
            self._fleet.advance(controls[rows], np.minimum(ticks, self._delay))
        return self._fleet.advance(controls[rows + 1], np.maximum(ticks - self._delay, 0))

    def _put(self, rows: Array) -> None:
        """Over the equator, where the twin will mostly fly."""
        now, states = Telemetry(self._recording.now.values[rows]), self._fleet.states
        place(states, 0.0, 0.0, now["altitude"])
        body = frames.body_to_ned(now["heading"], now["pitch"], now["roll"])
        states["attitude"] = frames.compose(frames.ned_to_planet(0.0, 0.0), body)
        attack, slip = np.radians([now["angle_of_attack"], now["sideslip"]])
        path = np.cos(attack) * np.cos(slip), np.sin(slip), np.sin(attack) * np.cos(slip)
        states["velocity"] = frames.rotate(states["attitude"], (now["airspeed"] * path).T)
        states["rates"] = np.radians([now["roll_rate"], now["pitch_rate"], now["yaw_rate"]]).T
        states["fuel"], states["spool"], states["crashed"] = now["fuel"], now["spool"], 0.0
