"""Sending aircraft out: which start each world gets, and what its navigator is told."""

from collections.abc import Mapping

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import GENERATED, Backend, ModelledAircraft, make_starts
from kspfly.flight.envelope import Point
from kspfly.flight.landing import Trials, WindTunnel
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.trip import starts
from kspfly.tasks.trip.itinerary import Itinerary, middle
from kspfly.tasks.trip.preflight import (
    UNKNOWN_CRUISE_ALTITUDE,
    Briefing,
    Preflight,
    check_without_a_model,
    cruise_altitude,
)
from kspfly.tasks.trip.settings import TripSettings

_MOST_DRAWS = 40  # of a generated aircraft that can make the trip
_ALOFT = frozenset({"altitude", "airspeed", "mach", "bank", "pitch"})  # options that mean the air


class Dispatch:
    def __init__(
        self, settings: TripSettings, trip: Itinerary, backend: Backend, random: WorldRandom
    ) -> None:
        self._settings, self._trip, self._backend, self._random = settings, trip, backend, random
        self._preflight = None
        if isinstance(backend, Trials):
            self._preflight = Preflight(settings, trip, backend, backend.terrain)
        self._briefings: list[Briefing] = []  # of the reset under way

    def starts(self, mask: Mask, given: Mapping[str, Floats]) -> Array:
        """(chosen,) START for the simulator, before the reset's options. It may refuse the trip."""
        backend, trip = self._backend, self._trip
        assert isinstance(backend, ModelledAircraft)
        draws = self._random.uniform(mask, 0, 1, (starts.DRAWS,))
        kinds, aloft = starts.kinds_of(self._settings.practice, draws[:, -1]), given.keys() & _ALOFT
        if given:
            kinds[:] = starts.ANYWHERE if aloft else starts.PARKED
        field, wheels = self._brief(mask, given, kinds >= starts.FINAL)
        if aloft:
            latitude, longitude = middle(trip.runways[trip.origin])
            altitude, airspeed = np.transpose([each.cruise for each in self._briefings])
            place = {
                "latitude": latitude,
                "longitude": longitude,
                "heading": trip.departure().heading,
            }
            return make_starts(kinds.shape, altitude=altitude, airspeed=airspeed, **place)
        chosen = starts.on_the_runway(trip, kinds == starts.ROLLING, field, draws)
        if (rows := kinds == starts.FINAL).any():
            chosen[rows] = starts.on_final(trip, field[rows], wheels["legs"][rows], draws[rows])
        if (rows := kinds == starts.ANYWHERE).any():
            about = trip, backend, backend.terrain, np.flatnonzero(mask)[rows]
            chosen[rows] = starts.anywhere(*about, field[rows], draws[rows])
        return chosen

    def briefings(self, mask: Mask, now: Telemetry, ground: Array) -> tuple[Floats, Floats]:
        """After a reset, as `Navigator.begin` takes them: approach speeds, and cruises.

        In the game, this is when a trip can be refused.
        """
        settings, own = self._settings, Telemetry(now.values[mask, 0])
        if self._preflight and not settings.measured:
            speeds = np.array([each.approach_speed for each in self._briefings])
            cruise = np.array([each.cruise for each in self._briefings])
        else:
            speeds, cruise = np.full(len(own.values), np.nan), np.empty((len(own.values), 2))
            for row, start in enumerate(zip(own["latitude"], own["longitude"], strict=True)):
                trip = self._trip, self._trip.length(start), UNKNOWN_CRUISE_ALTITUDE
                cruise[row] = cruise_altitude(settings, *trip), settings.airspeed or np.nan
        if settings.altitude is None:  # one that is found higher stays there, at a speed to suit
            higher = (own["altitude"] > cruise[:, 0] + 100.0) & (ground["contact"][mask, 0] == 0)
            cruise[higher, 0] = own["altitude"][higher]
            cruise[higher, 1] = settings.airspeed or np.nan
        if isinstance(backend := self._backend, WindTunnel):  # the game, which has one aircraft
            craft = Telemetry(own.values[0]), backend.undercarriage()[0, 0], ground["gear"][0, 0]
            check_without_a_model(backend, self._trip, *craft, Point(*cruise[0]))
        return speeds, cruise

    def _brief(self, mask: Mask, given: Mapping[str, Floats], flying: Mask) -> tuple[Array, Array]:
        """FIELD and UNDERCARRIAGE, (chosen,). A refused generated aircraft is drawn anew."""
        backend, preflight, worlds = self._backend, self._preflight, np.flatnonzero(mask).tolist()
        assert preflight and isinstance(backend, ModelledAircraft) and isinstance(backend, Trials)
        origin = middle(self._trip.runways[self._trip.origin])
        placed = bool(given.keys() & {"latitude", "longitude"})
        spots = np.tile(origin, (len(worlds), 1))
        for column, name in enumerate(("latitude", "longitude")):
            spots[:, column] = given[name][:, 0] if name in given else origin[column]
        found: dict[int, Briefing] = {}
        for draw in range(_MOST_DRAWS):
            field = backend.field_performance(mask)[:, 0]
            wheels, again = backend.undercarriage()[mask, 0], np.zeros(len(mask), bool)
            for row, world in enumerate(worlds):
                if row in found:
                    continue
                start = (spots[row, 0], spots[row, 1]) if placed else None
                try:
                    found[row] = preflight.brief(world, field[row], wheels[row], start, flying[row])
                except InputError:
                    names = backend.aircraft_names()
                    named = GENERATED not in names or backend.aircraft_name(world) in names
                    if named and self._settings.measured:  # it must find out in flight
                        found[row] = Briefing(np.nan, backend.envelope(world).cruise)
                    elif named or draw == _MOST_DRAWS - 1:
                        raise
                    else:
                        again[world] = True
            if not again.any():
                break
            backend.draw_aircraft(again, self._random.seeds(again))
        self._briefings = [found[row] for row in range(len(worlds))]
        return field, wheels
