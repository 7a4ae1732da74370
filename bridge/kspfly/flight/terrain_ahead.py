"""Looking ahead for high ground, along the tracks that an aircraft could fly next."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.flight.capabilities import KERBIN, Planet
from kspfly.flight.great_circle import ahead
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats

Terrain = Callable[[Floats, Floats], Floats]  # m above sea level, at latitudes and longitudes

ABOVE_EVERY_PEAK = 11_000.0  # m, of Kerbin's and of generated hills
TURNING_BANK = 50.0  # degrees, at which a track is taken to turn
FORESIGHT = 90.0  # s of flight, along each track
_POINTS = (np.arange(25) / 24) ** 1.5  # as shares of a track
_NEAR = 4.2  # s
_LEVELLING = 8.0  # s for which a descent is taken to go on
_INTERVAL = 1.0  # s between two looks, since the game answers for each point on its main thread
_LOOKS = 5  # that are remembered, so that the points slide over any peak between two of them


class Outlook(NamedTuple):
    """What lies along some tracks."""

    top: Floats  # m: the highest ground
    gradient: Floats  # of the least climb that clears it all; at most 0 if level flight does
    wall: Floats  # m: the highest ground within _NEAR seconds

    def worst(self) -> "Outlook":
        """Of the tracks, which are the last axis."""
        return Outlook(*(each.max(axis=-1) for each in self))


def outlook(
    terrain: Terrain,
    now: Telemetry,
    turns: Floats,
    clearance: float,
    seconds: float = FORESIGHT,
    planet: Planet = KERBIN,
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
    distance = np.abs(offset) * (KERBIN.radius / planet.radius)  # for the same arc on Kerbin
    heights = terrain(*ahead(latitude, longitude, bearing, distance)[:2])
    wall = heights[..., seconds * _POINTS < _NEAR].max(axis=-1)
    # Rising ground may be higher still between two points.
    heights = heights + np.clip(0.1 * (heights - heights[..., :1]), 0.0, 100.0)
    level = now["altitude"] + _LEVELLING * np.minimum(now["vertical_speed"], 0.0)
    far = np.maximum(flown, 5 * speed)
    return Outlook(heights.max(axis=-1), least_gradient(heights, far, level - clearance), wall)


def least_gradient(heights: Floats, flown: Floats, altitude: Floats) -> Floats:
    """Of the climb from `altitude`, (...), that passes over `heights`, (..., tracks, points)."""
    short = heights - altitude[..., None, None]
    # Only what rises counts: keeping clear of the ground beneath is another matter.
    short = np.where(heights > heights[..., :1] + 1.0, short, np.minimum(short, 0.0))
    return (short / flown).max(axis=-1)


def way_round(now: Telemetry, turns: Floats, too_steep: Floats, wanted: Floats) -> Floats:
    """The headings, (count,), nearest to `wanted` that are not `too_steep`, (count, turns)."""
    headings = now["heading"][:, None] + turns
    # It keeps to the turn that it is in, or it would swing from one way round to the other.
    costs = np.abs(wrapped(headings - wanted[:, None])) + 0.5 * np.abs(turns)
    costs += 60.0 * (now["roll"][:, None] * turns < -200.0) + 1e4 * np.maximum(too_steep, 0.0)
    return np.take_along_axis(headings, costs.argmin(axis=1)[:, None], axis=1)[:, 0]


class TerrainWatch:
    """Watches some tracks of a batch of aircraft, and asks for the terrain once a second."""

    def __init__(self, terrain: Terrain, clearance: float, planet: Planet = KERBIN) -> None:
        self._terrain, self._clearance, self._planet = terrain, clearance, planet
        self._looks: deque[Outlook] = deque(maxlen=_LOOKS)
        self._worst: Outlook | None = None
        self._time: Floats = np.zeros(())

    def forget(self) -> None:
        """The aircraft are somewhere else now."""
        self._looks.clear()

    def is_due(self, now: Telemetry) -> bool:
        since = now["time"] - self._time
        return not self._looks or since.min() < 0 or bool(since.max() >= _INTERVAL)

    def look(self, now: Telemetry, turns: Floats, seconds: float = FORESIGHT) -> Outlook:
        """The worst of the last few looks, (..., tracks). The wall is that of the last."""
        if self._worst is None or self.is_due(now):
            if (np.abs(now["time"] - self._time - _INTERVAL) > _INTERVAL).any():
                self.forget()
            self._time, latest = now["time"].copy(), Outlook(*np.zeros((3, *turns.shape)))
            if (now["altitude"] < ABOVE_EVERY_PEAK).any():
                latest = outlook(self._terrain, now, turns, self._clearance, seconds, self._planet)
            self._looks.append(latest)
            self._worst = Outlook(*np.max(self._looks, axis=0))._replace(wall=latest.wall)
        return self._worst
