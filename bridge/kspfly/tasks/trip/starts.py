"""Where trips begin (parked, or for practice, along the way), and what the navigator is told."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import Backend, ModelledAircraft, make_starts
from kspfly.flight.great_circle import ahead
from kspfly.flight.landing import ROTATE_SHARE, Trials, WindTunnel, aim_for
from kspfly.flight.telemetry import Telemetry
from kspfly.flight.terrain_ahead import Terrain
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.starts import UnfitError, plan_each, refusal_of
from kspfly.tasks.trip import values
from kspfly.tasks.trip.itinerary import Itinerary, middle
from kspfly.tasks.trip.preflight import (
    PLAN,
    FlightPlan,
    Preflight,
    check_without_a_model,
    untried_plan,
)
from kspfly.tasks.trip.settings import Practice, TripSettings

PARKED, ROLLING, FINAL, ANYWHERE, GLIDING = range(5)
_DRAWS = 9  # numbers in [0, 1) for each start
_UPSET_SHARE, _UPSET_HEIGHT = 0.25, 1500.0  # of the starts anywhere that are above these m
_LEAST_HEIGHT = 30.0  # m, of those starts
_CIRCLING_SHARE = 0.25  # of the gliding starts
_ALOFT = frozenset({"altitude", "airspeed", "mach", "bank", "pitch"})  # options that mean the air


class TripStarts:
    def __init__(
        self, settings: TripSettings, trip: Itinerary, backend: Backend, random: WorldRandom
    ) -> None:
        self._settings, self._trip, self._backend, self._random = settings, trip, backend, random
        self._preflight = None
        if isinstance(backend, Trials):
            self._preflight = Preflight(settings, trip, backend, backend.terrain)
        self._plans: list[FlightPlan] = []  # of the reset under way

    def choose(self, mask: Mask, given: Mapping[str, Floats]) -> Array:
        """(chosen,) START for the simulator, before the reset's options. It may refuse the trip."""
        backend, trip = self._backend, self._trip
        assert isinstance(backend, ModelledAircraft)
        draws = self._random.uniform(mask, 0, 1, (_DRAWS,))
        kinds, aloft = _kinds_of(self._settings.practice, draws[:, -1]), given.keys() & _ALOFT
        if given:
            kinds[:] = ANYWHERE if aloft else PARKED
        field, wheels = self._plan_each(mask, given, kinds >= FINAL)
        if aloft:
            latitude, longitude = middle(trip.runways[trip.origin])
            altitude, airspeed = np.transpose(
                [(each.altitude, each.frugal_speed) for each in self._plans]
            )
            place = {
                "latitude": latitude,
                "longitude": longitude,
                "heading": trip.departure().heading,
            }
            return make_starts(kinds.shape, altitude=altitude, airspeed=airspeed, **place)
        chosen = _on_the_runway(trip, kinds == ROLLING, field, draws)
        if (rows := kinds == FINAL).any():
            chosen[rows] = _on_final(trip, field[rows], wheels["legs"][rows], draws[rows])
        if (rows := kinds == GLIDING).any():
            chosen[rows] = _gliding(trip, field[rows], draws[rows])
        if (rows := kinds == ANYWHERE).any():
            about = trip, backend, backend.terrain, np.flatnonzero(mask)[rows]
            chosen[rows] = _anywhere(*about, field[rows], draws[rows])
        return chosen

    def plans(self, mask: Mask, now: Telemetry, ground: Array) -> Array:
        """(chosen,) PLAN, after a reset. In the game, this is when a trip can be refused."""
        settings, trip, own = self._settings, self._trip, Telemetry(now.values[mask, 0])
        plans = self._plans
        if not self._preflight or settings.measured:
            starts = zip(own["latitude"], own["longitude"], strict=True)
            plans = [untried_plan(settings, trip, trip.length(start)) for start in starts]
        plans = list(map(FlightPlan.from_above, plans, own["altitude"].tolist()))
        if isinstance(backend := self._backend, WindTunnel):  # the game, which has one aircraft
            craft = Telemetry(own.values[0]), backend.undercarriage()[0, 0], ground[0, 0]
            check_without_a_model(backend, self._backend.air, trip, *craft, plans[0])
        return np.array(plans, PLAN)

    def _plan_each(
        self, mask: Mask, given: Mapping[str, Floats], flying: Mask
    ) -> tuple[Array, Array]:
        """FIELD and UNDERCARRIAGE, (chosen,), of aircraft that can make the trip."""
        backend, preflight, rows = self._backend, self._preflight, mask.cumsum() - 1
        assert preflight and isinstance(backend, ModelledAircraft) and isinstance(backend, Trials)
        placed = bool(given.keys() & {"latitude", "longitude"})
        spots = np.tile(middle(self._trip.runways[self._trip.origin]), (len(flying), 1))
        for column, name in enumerate(("latitude", "longitude")):
            if name in given:
                spots[:, column] = given[name][:, 0]

        def tried(worlds: Mask) -> tuple[Array, Array]:
            return backend.field_performance(worlds)[:, 0], backend.undercarriage()[worlds, 0]

        def plan(world: int, found: tuple[Any, Any]) -> FlightPlan:
            start = tuple(spots[rows[world]]) if placed else None
            try:
                return preflight.plan(world, *found, start, flying[rows[world]])
            except InputError as error:
                refusal = refusal_of(backend, error, world)
                if isinstance(refusal, UnfitError) or not self._settings.measured:
                    raise refusal from None
                altitude, speed = backend.envelope(world).cruise  # it finds out in flight
                return FlightPlan(altitude, frugal_speed=speed)

        self._plans = plan_each(
            backend, self._random, mask, plan, lambda left: zip(*tried(left), strict=True)
        )
        return tried(mask)


def on_the_threshold(trip: Itinerary, shape: tuple[int, ...]) -> Array:
    latitude, longitude, heading = trip.runways[trip.origin].place(10.0)
    place = {"latitude": latitude, "longitude": longitude, "heading": heading}
    return make_starts(shape, on_ground=1.0, airspeed=0.0, **place)


def _kinds_of(practice: Practice, draws: Floats) -> Array:
    edges = np.cumsum([practice.rolling, practice.final, practice.anywhere, practice.gliding])
    return (np.searchsorted(edges, draws, "right") + 1) % 5


def _on_the_runway(trip: Itinerary, rolling: Array, field: Array, draws: Floats) -> Array:
    """Up to 3 m and 1° off the centre line, as by hand. A rolling start is up to thrice that."""
    rotate = np.where(rolling, ROTATE_SHARE * field["approach_speed"], 0.0)
    speed = rotate * (0.2 + 0.8 * draws[:, 0])
    aside, askew = (2 * draws[:, 1:3].T - 1) * (1 + 2 * rolling)
    latitude, longitude, heading = trip.departure().place(10.0 + 3 * speed, 3.0 * aside)
    place = {"latitude": latitude, "longitude": longitude, "heading": heading + askew}
    spool = rolling * (0.4 + 0.6 * draws[:, 3])
    return make_starts(speed.shape, on_ground=1.0, airspeed=speed, throttle=spool, **place)


def _on_final(trip: Itinerary, field: Array, legs: Floats, draws: Floats) -> Array:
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
        pitch=field["attack"] / fast**values.LIFT_POWER - np.degrees(slope) * 1.3 * draws[:, 6],
        gear=1.0,
    )


def _gliding(trip: Itinerary, field: Array, draws: Floats) -> Array:
    """Steeply enough for most aircraft to reach the runway. High ones must circle first."""
    runway, height = trip.runways[trip.destination], 100.0 + 200.0 * draws[:, 0]
    slope, aside = 0.14 + 0.16 * draws[:, 1], 2 * draws[:, 2] - 1
    speed = field["approach_speed"] * (1.1 + 0.2 * draws[:, 3]) + values.GLIDE_SPEED_MARGIN / 2
    latitude, longitude, heading = runway.place(300.0 - height / slope, 0.1 * height * aside)
    high = draws[:, 4] < _CIRCLING_SHARE
    height, heading = height + high * 1500.0, heading + high * 360.0 * draws[:, 5]
    place = {"latitude": latitude, "longitude": longitude, "altitude": runway.elevation + height}
    path = {"heading": heading % 360, "airspeed": speed, "pitch": 5.0 - np.degrees(slope)}
    return make_starts(height.shape, **place, **path, fuel=0.0)


def _anywhere(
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
    ground, height = terrain(latitude, longitude), 250.0 * 80.0 ** draws[:, 2]
    speed = field["approach_speed"] * (1.0 + 1.8 * draws[:, 3]) * np.exp(height / 9000.0)
    asked = zip(worlds.tolist(), (ground + height).tolist(), speed.tolist(), strict=True)
    points = [models.envelope(world).easy.nearest(*point) for world, *point in asked]
    starts["altitude"], starts["airspeed"] = np.reshape(points, (-1, 2)).T
    # The envelope knows of no ground, and its nearest point can be at sea level.
    starts["altitude"] = np.maximum(starts["altitude"], ground + _LEAST_HEIGHT)
    upset = (starts["altitude"] - ground > _UPSET_HEIGHT) & (draws[:, 4] < _UPSET_SHARE)
    starts["heading"] = 360.0 * draws[:, 5]
    starts["bank"] = (2 * draws[:, 6] - 1) * np.where(upset, 180.0, 30.0)
    starts["pitch"] = np.where(upset, 50.0 * draws[:, 7] - 25.0, np.nan)
    return starts
