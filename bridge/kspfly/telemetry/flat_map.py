"""Tracks on a flat map."""

import numpy as np

from kspfly.flight.frames import ned_to_planet, planet_position, rotate
from kspfly.numerics.arrays import Floats


def unrolled(
    latitude: Floats, longitude: Floats, altitude: Floats, radius: float
) -> tuple[Floats, Floats, Floats]:
    """Metres east and north on a flat map, and the degrees that turn a heading into the map's.

    All are (steps, aircraft). The planet is rolled along the first aircraft's track, as a ball
    on paper, so lengths and the formation's shape stay true all the way round and over the poles.
    """
    latitude, longitude, altitude = map(np.nan_to_num, (latitude, longitude, altitude))
    position, frame = (
        planet_position(latitude, longitude, altitude, radius),
        ned_to_planet(latitude, longitude),
    )
    north, east = (rotate(frame, axis) for axis in np.eye(3)[:2])

    def on_map(vectors: Floats, steps: slice = slice(None)) -> Floats:
        """As north + i east at the first aircraft, so that an angle is a heading."""
        return (vectors * (north[steps, :1] + 1j * east[steps, :1])).sum(axis=-1)

    before = slice(-1)
    turns = np.angle(on_map(north[1:, :1], before))
    twist = np.concatenate([np.zeros((1, 1)), turns.cumsum(axis=0)])
    moves = on_map(np.diff(position[:, :1], axis=0), before) * np.exp(1j * twist[before])
    track = np.concatenate([np.zeros((1, 1)), moves.cumsum(axis=0)])
    places = track + on_map(position - position[:, :1]) * np.exp(1j * twist)
    return places.imag, places.real, np.degrees(twist + np.angle(on_map(north)))
