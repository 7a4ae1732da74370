"""What a backend that knows its aircraft lets us settle beforehand: speeds, and refusals."""

import math
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import Backend, ModelledAircraft
from kspfly.flight.envelope import Envelope, Point
from kspfly.flight.landing import Trials
from kspfly.flight.runways import OVERRUN
from kspfly.sim.air import air_at
from kspfly.tasks.trip.itinerary import Itinerary, Spot
from kspfly.tasks.trip.performance import cruise_speed, landing_distance
from kspfly.tasks.trip.planning import CLEARANCE
from kspfly.tasks.trip.settings import TripSettings

UNKNOWN_CRUISE_ALTITUDE = 3000.0  # m, which most jets can hold
_LANDING_MARGIN, _TAKE_OFF_MARGIN = 1.05, 1.05  # times the approach speed, and the run
_RESERVE, _FUEL_MARGIN = 40_000.0, 1.1  # m, for the climb and a go-around; times the distance


class Briefing(NamedTuple):
    approach_speed: float  # m/s
    cruise: Point


def cruise_altitude(settings: TripSettings, trip: Itinerary, metres: float, most: float) -> float:
    """A short trip is over before it could climb high."""
    field = max(trip.runways[name].elevation for name in (trip.origin, trip.destination))
    return settings.altitude or max(min(round(0.03 * metres + field, -2), most), field + 500.0)


class Preflight:
    def __init__(self, settings: TripSettings, trip: Itinerary, backend: Any) -> None:
        assert isinstance(backend, ModelledAircraft)
        assert isinstance(backend, Trials)
        self._settings, self._trip = settings, trip
        self._models: ModelledAircraft = backend
        self._trials: Trials = backend
        self._backend: Backend = backend  # type: ignore[assignment]
        # By an aircraft's envelope, which it has only one of.
        self._usual: WeakKeyDictionary[Envelope, dict[bool, Briefing | str]] = WeakKeyDictionary()

    def brief(
        self, world: int, field: Any, wheels: Any, start: Spot | None, flying: bool
    ) -> Briefing:
        """Raises InputError for a trip that it cannot make. `start` replaces the origin."""
        envelope = self._models.envelope(world)
        known = self._usual.setdefault(envelope, {}) if start is None else {}
        if flying not in known:
            name = self._models.aircraft_name(world)
            try:
                self._check_runways(name, field, wheels, flying)
                known[flying] = self._check_route(name, world, envelope, field, start)
            except InputError as refusal:
                known[flying] = str(refusal)
        if isinstance(found := known[flying], str):
            raise InputError(found)
        return found

    def _check_runways(self, name: str, field: Any, wheels: Any, flying: bool) -> None:
        trip, speed, run = self._trip, field["worst_approach_speed"], field["worst_take_off"]
        varied = field["worst_approach_speed"] > field["approach_speed"]
        worst = ", at the worst of its 'variation'" * bool(varied)
        if not wheels["stands"]:
            raise InputError(
                f"The {name} does not stand on its wheels. Give it gear on all sides of its "
                "centre of mass."
            )
        if math.isinf(speed):
            raise InputError(
                f"The {name} has no speed at which to land with its tail clear and stick to spare"
                f"{worst}. Give it more wing, longer legs or stronger pitch controls."
            )
        if not flying and math.isinf(run):
            raise InputError(
                f"The {name} cannot take off{worst}: in a trial it crashed, or was still on the "
                "ground after 6 km. Move its main wheels nearer to its centre of mass, or give it "
                "more thrust or longer legs. Or start it in the air."
            )
        run *= _TAKE_OFF_MARGIN * self._thinness(trip.runways[trip.origin].elevation) ** 4
        if not flying and run > (length := trip.runways[trip.origin].length) + OVERRUN:
            raise InputError(
                f"The runway '{trip.origin}' is too short: the {name} needs {run:,.0f} m to take "
                f"off{worst}, and it has {length:,.0f} m. {self._cure(run, 'Start from')}"
            )
        speed *= _LANDING_MARGIN * self._thinness(trip.runways[trip.destination].elevation) ** 1.5
        variation = self._settings.variation
        heavier = 1 + (variation.spread if variation.mass is None else variation.mass)
        needed = float(landing_distance(speed, wheels["braking"] / heavier))
        if needed > (length := trip.runways[trip.destination].length):
            raise InputError(
                f"The runway '{trip.destination}' is too short: the {name} needs {needed:,.0f} m "
                f"to land at {speed:.0f} m/s{worst}, and it has {length:,.0f} m. "
                f"{self._cure(needed, 'Fly to')}"
            )

    def _cure(self, metres: float, verb: str) -> str:
        longer = [f"'{name}'" for name, each in self._trip.runways.items() if each.length >= metres]
        other = f"{verb} {' or '.join(longer)}" if longer else "Add a longer one to 'runways'"
        return f"{other}, or take an aircraft that flies more slowly."

    def _check_route(
        self, name: str, world: int, envelope: Envelope, field: Any, start: Spot | None
    ) -> Briefing:
        settings, metres = self._settings, self._trip.length(start)
        summit = float(self._backend.terrain(*self._trip.samples(start, 500.0)).max())
        if summit + CLEARANCE > envelope.easy.ceiling:
            raise InputError(
                f"The route crosses ground {summit:,.0f} m high, and the {name} cannot safely fly "
                f"above {envelope.easy.ceiling:,.0f} m. Go round it with 'via'."
            )
        altitude = cruise_altitude(settings, self._trip, metres, envelope.cruise.altitude)
        speed = float(cruise_speed(field["approach_speed"], self._thinness(altitude)))
        cruise = envelope.easy.nearest(altitude, settings.airspeed or speed)
        if settings.airspeed and envelope.holds(altitude, settings.airspeed):
            cruise = Point(altitude, settings.airspeed)
        for key, given in (("altitude", settings.altitude), ("airspeed", settings.airspeed)):
            if given and given != getattr(cruise, key):
                raise InputError(
                    f"The {name} cannot cruise at that '{key}'. The nearest that it can is "
                    f"{cruise.altitude:,.0f} m and {cruise.airspeed:,.0f} m/s.",
                    key,
                )
        reach = (self._trials.range_at(world, cruise) or envelope.range) / _FUEL_MARGIN - _RESERVE
        if metres > reach:
            raise InputError(
                f"The route is beyond the fuel: it is {metres / 1000:,.0f} km, and the {name} "
                f"flies {max(reach, 0) / 1000:,.0f} km at {cruise.altitude:,.0f} m and "
                f"{cruise.airspeed:,.0f} m/s, with a reserve. Shorten the route, give it more "
                "fuel, or try a higher 'altitude'."
            )
        return Briefing(float(field["approach_speed"]), cruise)

    @staticmethod
    def _thinness(altitude: float) -> float:
        densities = air_at(np.array([150.0, altitude])).density
        return float(np.sqrt(densities[0] / densities[1]))
