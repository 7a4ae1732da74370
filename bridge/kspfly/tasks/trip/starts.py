"""Where the simulator's trips begin: parked, or for practice, anywhere along the way."""

import numpy as np

from kspfly.flight.backend import ModelledAircraft, make_starts
from kspfly.flight.great_circle import ahead
from kspfly.flight.landing import ROTATE_SHARE
from kspfly.flight.terrain_ahead import Terrain
from kspfly.numerics.arrays import Array, Floats
from kspfly.tasks.trip.itinerary import Itinerary, middle
from kspfly.tasks.trip.route import aim_for
from kspfly.tasks.trip.settings import Practice

PARKED, ROLLING, FINAL, ANYWHERE = range(4)
DRAWS = 9  # numbers in [0, 1) for each start
_UPSET_SHARE, _UPSET_HEIGHT = 0.25, 1500.0  # of the starts anywhere that are above these m


def kinds_of(practice: Practice, draws: Floats) -> Array:
    edges = np.cumsum([practice.rolling, practice.final, practice.anywhere])
    return (np.searchsorted(edges, draws, "right") + 1) % 4


def on_the_runway(trip: Itinerary, rolling: Array, field: Array, draws: Floats) -> Array:
    """Up to 3 m and 1° off the centre line, as by hand. A rolling start is up to thrice that."""
    rotate = np.where(rolling, ROTATE_SHARE * field["approach_speed"], 0.0)
    speed = rotate * (0.2 + 0.8 * draws[:, 0])
    aside, askew = (2 * draws[:, 1:3].T - 1) * (1 + 2 * rolling)
    latitude, longitude, heading = trip.departure().place(10.0 + 3 * speed, 3.0 * aside)
    place = {"latitude": latitude, "longitude": longitude, "heading": heading + askew}
    spool = rolling * (0.4 + 0.6 * draws[:, 3])
    return make_starts(speed.shape, on_ground=1.0, airspeed=speed, throttle=spool, **place)


def on_final(trip: Itinerary, field: Array, legs: Floats, draws: Floats) -> Array:
    runway, height = trip.runways[trip.destination], 10.0 * 20.0 ** (draws[:, 0] ** 1.5)
    slope, fast = 0.033 + 0.025 * draws[:, 1], 1.0 + 0.12 * draws[:, 2] ** 2
    distance, (aside, askew, bank) = height / slope, 2 * draws[:, 3:6].T - 1
    along = aim_for(field["approach_speed"]) - distance
    latitude, longitude, heading = runway.place(along, aside * (4.0 + 0.012 * distance))
    return make_starts(
        height.shape,
        latitude=latitude,
        longitude=longitude,
        heading=heading + askew * np.minimum(0.04 * height, 3.0),
        altitude=runway.elevation + legs + height,
        airspeed=field["approach_speed"] * fast,
        bank=bank * np.minimum(0.2 * height, 8.0),
        pitch=field["attack"] / fast**1.35 - np.degrees(slope) * 1.3 * draws[:, 6],
        gear=1.0,
    )


def anywhere(
    trip: Itinerary,
    models: ModelledAircraft,
    terrain: Terrain,
    worlds: Array,
    field: Array,
    draws: Floats,
) -> Array:
    centre = np.array(middle(trip.runways[trip.destination]))
    bearing, metres = 360.0 * draws[:, 0], 3000.0 * 50.0 ** draws[:, 1]
    latitude, longitude, _ = ahead(centre[:1], centre[1:], bearing, metres)
    starts = make_starts(worlds.shape, latitude=latitude, longitude=longitude)
    ground, height = terrain(latitude, longitude), 250.0 * 30.0 ** draws[:, 2]
    speed = field["approach_speed"] * (1.0 + 1.8 * draws[:, 3]) * np.exp(height / 9000.0)
    asked = zip(worlds.tolist(), (ground + height).tolist(), speed.tolist(), strict=True)
    points = [models.envelope(world).easy.nearest(*point) for world, *point in asked]
    starts["altitude"], starts["airspeed"] = np.reshape(points, (-1, 2)).T
    upset = (starts["altitude"] - ground > _UPSET_HEIGHT) & (draws[:, 4] < _UPSET_SHARE)
    starts["heading"] = 360.0 * draws[:, 5]
    starts["bank"] = (2 * draws[:, 6] - 1) * np.where(upset, 180.0, 30.0)
    starts["pitch"] = np.where(upset, 50.0 * draws[:, 7] - 25.0, np.nan)
    return starts
