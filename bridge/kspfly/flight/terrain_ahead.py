"""Looking ahead for high ground, along the tracks that an aircraft could fly next."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.flight.kerbin import RADIUS, STANDARD_GRAVITY
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats

Terrain = Callable[[Floats, Floats], Floats]  # m above sea level, at latitudes and longitudes

ABOVE_EVERY_PEAK = 9000.0  # m
TURNING_BANK = 50.0  # degrees, at which a track is taken to turn
_SECONDS = 90.0 * (np.arange(25) / 24) ** 1.5  # of flight, to each point of a track
_INTERVAL = 1.0  # s between two looks, since the game answers for each point on its main thread
_LOOKS = 5  # that are remembered, so that the points slide over any peak between two of them


class Outlook(NamedTuple):
    """What lies along some tracks."""

    top: Floats  # m: the highest ground
    gradient: Floats  # of the least climb that clears it all; at most 0 if level flight does


def outlook(terrain: Terrain, now: Telemetry, turns: Floats, clearance: float) -> Outlook:
    """For tracks that turn through `turns`, (..., tracks) degrees, and then run straight."""
    speed = np.maximum(now["airspeed"], 30.0)[..., None, None]
    radius = speed**2 / (STANDARD_GRAVITY * np.tan(np.radians(TURNING_BANK)))
    flown, turns = speed * _SECONDS, np.radians(turns)[..., None]
    side, arc = np.where(turns < 0, -1j, 1j), np.minimum(flown / radius, np.abs(turns))
    # As north + i east, in metres.
    offset = radius * (np.exp(side * arc) - 1) / side + (flown - radius * arc) * np.exp(side * arc)
    offset = offset * np.exp(1j * np.radians(now["heading"]))[..., None, None]
    heights = terrain(*_places(now, offset))
    # Rising ground may be higher still between two points.
    heights = heights + np.clip(0.1 * (heights - heights[..., :1]), 0.0, 100.0)
    short = heights + clearance - now["altitude"][..., None, None]
    # Only what rises counts: keeping clear of the ground beneath is another matter.
    short = np.where(heights > heights[..., :1] + 1.0, short, np.minimum(short, 0.0))
    return Outlook(heights.max(axis=-1), (short / np.maximum(flown, 5 * speed)).max(axis=-1))


def _places(now: Telemetry, offset: Floats) -> tuple[Floats, Floats]:
    """The latitudes and longitudes at the ends of great circles, so the poles are no exception."""
    latitude, angle = np.radians(now["latitude"])[..., None, None], np.abs(offset) / RADIUS
    aside = offset / RADIUS * np.sinc(angle / np.pi)
    meridian = (np.cos(angle) + 1j * aside.real) * np.exp(1j * latitude)
    longitude = now["longitude"][..., None, None] + np.degrees(
        np.arctan2(aside.imag, meridian.real)
    )
    return np.degrees(np.arcsin(np.clip(meridian.imag, -1.0, 1.0))), wrapped(longitude)


class Lookout:
    """Watches some tracks of a batch of aircraft, and asks for the terrain once a second."""

    def __init__(self, terrain: Terrain, clearance: float) -> None:
        self._terrain, self._clearance = terrain, clearance
        self._looks: deque[Outlook] = deque(maxlen=_LOOKS)
        self._time: Floats = np.zeros(())

    def forget(self) -> None:
        self._looks.clear()

    def look(self, now: Telemetry, turns: Floats) -> Outlook:
        """The worst of the last few looks, (..., tracks)."""
        since = now["time"] - self._time
        if ((since < 0) | (since > 2 * _INTERVAL)).any():
            self.forget()
        if not self._looks or (since >= _INTERVAL).any():
            self._time = now["time"].copy()
            if (now["altitude"] < ABOVE_EVERY_PEAK).any():
                self._looks.append(outlook(self._terrain, now, turns, self._clearance))
            else:
                self._looks.append(Outlook(np.zeros(turns.shape), np.zeros(turns.shape)))
        return Outlook(*np.max(self._looks, axis=0))
