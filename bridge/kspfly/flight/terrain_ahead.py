"""Looking ahead for high ground, along the tracks that an aircraft could fly next."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kspfly.flight.great_circle import ahead
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats

Terrain = Callable[[Floats, Floats], Floats]  # m above sea level, at latitudes and longitudes

ABOVE_EVERY_PEAK = 11_000.0  # m, of Kerbin's and of generated hills
TURNING_BANK = 50.0  # degrees, at which a track is taken to turn
FORESIGHT = 90.0  # s of flight, along each track
_POINTS = (np.arange(25) / 24) ** 1.5  # as shares of a track
_LEVELLING = 8.0  # s for which a descent is taken to go on
_INTERVAL = 1.0  # s between two looks, since the game answers for each point on its main thread
_LOOKS = 5  # that are remembered, so that the points slide over any peak between two of them


class Outlook(NamedTuple):
    """What lies along some tracks."""

    top: Floats  # m: the highest ground
    gradient: Floats  # of the least climb that clears it all; at most 0 if level flight does

    def worst(self) -> "Outlook":
        """Of the tracks, which are the last axis."""
        return Outlook(self.top.max(axis=-1), self.gradient.max(axis=-1))


def outlook(
    terrain: Terrain, now: Telemetry, turns: Floats, clearance: float, seconds: float = FORESIGHT
) -> Outlook:
    """For tracks that turn through `turns`, (..., tracks) degrees, and then run straight."""
    speed = np.maximum(now["airspeed"], 30.0)[..., None, None]
    radius = speed**2 / (STANDARD_GRAVITY * np.tan(np.radians(TURNING_BANK)))
    flown, turns = speed * seconds * _POINTS, np.radians(turns)[..., None]
    side, arc = np.where(turns < 0, -1j, 1j), np.minimum(flown / radius, np.abs(turns))
    # As ahead + i right, in metres.
    offset = radius * (np.exp(side * arc) - 1) / side + (flown - radius * arc) * np.exp(side * arc)
    latitude, longitude, heading = (
        now[name][..., None, None] for name in ("latitude", "longitude", "heading")
    )
    bearing = heading + np.angle(offset, deg=True)
    heights = terrain(*ahead(latitude, longitude, bearing, np.abs(offset))[:2])
    # Rising ground may be higher still between two points.
    heights = heights + np.clip(0.1 * (heights - heights[..., :1]), 0.0, 100.0)
    level = now["altitude"] + _LEVELLING * np.minimum(now["vertical_speed"], 0.0)
    short = heights + clearance - level[..., None, None]
    # Only what rises counts: keeping clear of the ground beneath is another matter.
    short = np.where(heights > heights[..., :1] + 1.0, short, np.minimum(short, 0.0))
    return Outlook(heights.max(axis=-1), (short / np.maximum(flown, 5 * speed)).max(axis=-1))


class Lookout:
    """Watches some tracks of a batch of aircraft, and asks for the terrain once a second."""

    def __init__(self, terrain: Terrain, clearance: float, seconds: float = FORESIGHT) -> None:
        self._terrain, self._clearance, self._seconds = terrain, clearance, seconds
        self._looks: deque[Outlook] = deque(maxlen=_LOOKS)
        self._time: Floats = np.zeros(())

    def look(self, now: Telemetry, turns: Floats) -> Outlook:
        """The worst of the last few looks, (..., tracks)."""
        since = now["time"] - self._time
        if ((since < 0) | (since > 2 * _INTERVAL)).any():
            self._looks.clear()
        if not self._looks or (since >= _INTERVAL).any():
            self._time = now["time"].copy()
            if (now["altitude"] < ABOVE_EVERY_PEAK).any():
                self._looks.append(
                    outlook(self._terrain, now, turns, self._clearance, self._seconds)
                )
            else:
                self._looks.append(Outlook(np.zeros(turns.shape), np.zeros(turns.shape)))
        return Outlook(*np.max(self._looks, axis=0))
