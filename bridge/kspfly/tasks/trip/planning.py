"""Choosing the runway's end and the side of the circle, and looking along a route for terrain."""

import numpy as np

from kspfly.flight.great_circle import ahead, course
from kspfly.flight.runways import ELEVATION, HEADING, LATITUDE, LONGITUDE
from kspfly.flight.telemetry import Telemetry
from kspfly.flight.terrain_ahead import Terrain, least_gradient, outlook, way_round
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.trip import values
from kspfly.tasks.trip.route import lay_out_all, trace

_FINAL_SHARES = np.linspace(0.04, 1.0, 25) ** 1.5  # of its length, at which terrain is sampled
_CIRCLE_ANGLES = np.arange(0.0, 360.0, 15.0)  # before the gate
_SCAN_POINTS, _SCAN_STEP = 64, 1000.0  # and m between two, at most
_GLIDE_SHARES = np.linspace(0.04, 1.0, 25)  # of the way, likewise
_DETOURS = np.arange(-165.0, 181.0, 15.0)  # degrees of turn


def choose_approach(
    routes: Array, ends: Floats, poses: Floats, speeds: Floats, terrain: Terrain
) -> Array:
    """`routes`, each with the shortest approach that the terrain makes no steeper than it must.

    `ends` is (count, 2, 6), the runway from each end, and `poses` as `trace` takes them.
    """
    best, costs, rows = routes.copy(), np.full(len(routes), np.inf), np.arange(len(routes))
    for stretch in values.STRETCHES:
        tried = routes[rows].repeat(4)
        tried["runway"] = ends[rows].repeat(2, axis=1).reshape(-1, 6)
        tried["side"], tried["stretch"] = np.tile([1.0, -1.0], 2 * len(rows)), stretch
        metres = np.empty(len(tried))
        lay_out_all(tried, speeds[rows].repeat(4), poses[rows].repeat(4, axis=0), metres)
        tried["least_slope"] = slope = _least_slope(tried, terrain)
        steepness = np.maximum(slope - values.EASY_SLOPE, 0.0)
        metres += tried["final"] + values.METRES_FOR_SLOPE * steepness
        chosen = 4 * np.arange(len(rows)) + metres.reshape(-1, 4).argmin(axis=1)
        better = metres[chosen] < costs[rows]
        best[rows[better]], costs[rows[better]] = tried[chosen[better]], metres[chosen[better]]
        if not len(rows := rows[best["least_slope"][rows] > values.EASY_SLOPE]):
            break
    return best


def _least_slope(routes: Array, terrain: Terrain) -> Floats:
    """That clears the ground under the final approach, and lets it descend from the circle."""
    runway, final = routes["runway"].T[..., None], routes["final"][:, None]
    before = final * _FINAL_SHARES  # the threshold
    line = ahead(runway[LATITUDE], runway[LONGITUDE], runway[HEADING], -before)
    bearings = runway[HEADING] - routes["side"][:, None] * (90.0 + _CIRCLE_ANGLES)
    radius = routes["radius"][:, None]
    circle = ahead(routes["centre"][:, :1], routes["centre"][:, 1:], bearings, radius)
    places = (np.hstack(pair) for pair in zip(line[:2], circle[:2], strict=True))
    under, around = np.split(terrain(*places) - runway[ELEVATION], [len(_FINAL_SHARES)], axis=1)
    straight = (under + 0.015 * before) / (before + routes["aim"][:, None])
    descent = 0.03 * radius * np.radians(_CIRCLE_ANGLES)
    turning = (around + values.CIRCUIT_CLEARANCE - descent) / final
    return np.maximum(straight.max(axis=1), turning.max(axis=1))


def scan(
    routes: Array, poses: Floats, now: Telemetry, gradients: Floats, terrain: Terrain
) -> tuple[Floats, Mask, Floats]:
    """Of the way ahead: the altitude it calls for, whether a climb is too late, its bearing."""
    points = np.empty((len(routes), _SCAN_POINTS, 4))
    trace(routes.copy(), poses, np.full(len(routes), _SCAN_STEP), points)
    latitude, longitude, flown, to_gate = np.moveaxis(points, -1, 0)
    heights = terrain(latitude, longitude)
    later = np.minimum(0.4 * gradients[:, None], 0.04) * np.maximum(flown - 3000.0, 0.0)
    track = heights[:, None], np.maximum(flown, 1.0)[:, None]
    late = least_gradient(*track, now["altitude"] - values.LEAST_CLEARANCE)[:, 0] > gradients
    floor = (heights + clearance(to_gate) - later).max(axis=1)
    bearing = course(latitude[:, 0], longitude[:, 0], latitude[:, 24], longitude[:, 24])[1]
    return floor, late, bearing


def bars_glide(now: Telemetry, runways: Floats, gradient: float, terrain: Terrain) -> Mask:
    """For each of `runways`, (count, 6): whether one aircraft would meet high ground on the way."""
    place = now["latitude"], now["longitude"]
    metres, bearing = course(*place, runways[:, LATITUDE, None], runways[:, LONGITUDE, None])
    flown = metres * _GLIDE_SHARES
    heights = terrain(*ahead(*place, bearing, flown)[:2])
    high = heights > runways[:, ELEVATION, None] + values.CIRCUIT_CLEARANCE
    return np.asarray((high & (heights > now["altitude"] - gradient * flown)).any(axis=1))


def clearance(to_gate: Floats) -> Floats:
    return np.minimum(values.CIRCUIT_CLEARANCE + 0.01 * to_gate, values.TERRAIN_CLEARANCE)


def detours(now: Telemetry, wanted: Floats, gradients: Floats, terrain: Terrain) -> Floats:
    """The headings nearest to `wanted` on which a climb at `gradients` clears the terrain."""
    turns = np.tile(_DETOURS, (len(wanted), 1))
    needed = outlook(terrain, now, turns, values.CIRCUIT_CLEARANCE).gradient
    return way_round(now, _DETOURS, needed - 0.8 * gradients[:, None], wanted)
