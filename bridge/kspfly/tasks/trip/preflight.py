"""What can be settled before a trip: its speeds, and whether to refuse it."""

import math
from typing import Any, NamedTuple

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import AirAt, ModelledAircraft
from kspfly.flight.envelope import Envelope, Point
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.landing import Trials, WindTunnel, approach_attack
from kspfly.flight.runways import OVERRUN
from kspfly.flight.telemetry import Telemetry
from kspfly.flight.terrain_ahead import Terrain
from kspfly.system.weak_cache import WeakCache
from kspfly.tasks.trip import values
from kspfly.tasks.trip.itinerary import Itinerary, Spot
from kspfly.tasks.trip.performance import cruise_speed, landing_distance
from kspfly.tasks.trip.settings import TripSettings

_FIELD_ALTITUDE = 150.0  # m, for which approach speeds are given
_TUNNEL_SPEEDS = np.geomspace(20.0, 280.0, 14)  # m/s
_TUNNEL_ATTACKS = np.array([-4.0, 0.0, 2.0, 4.0, 7.0, 11.0])  # degrees
_BEST_IMPULSE = 12_600.0  # s, of the game's most frugal jet
_GEAR_DRAG = 3.0  # by which lowered gear, and the airbrakes of a parked one, may multiply the drag


class FlightPlan(NamedTuple):
    approach_speed: float  # m/s
    cruise: Point


def cruise_altitude(settings: TripSettings, trip: Itinerary, metres: float, most: float) -> float:
    """A short trip is over before it could climb high."""
    field = max(trip.runways[name].elevation for name in (trip.origin, trip.destination))
    return settings.altitude or max(min(round(0.03 * metres + field, -2), most), field + 500.0)


class Preflight:
    """For a backend that has models of its aircraft."""

    def __init__(
        self, settings: TripSettings, trip: Itinerary, backend: Any, terrain: Terrain
    ) -> None:
        self._settings, self._trip, self._terrain = settings, trip, terrain
        self._models: ModelledAircraft = backend
        self._trials: Trials = backend
        # By an aircraft's envelope, of which it has one, and by whether it starts in the air.
        self._usual: WeakCache[Envelope, dict[bool, FlightPlan | str]] = WeakCache()

    def plan(
        self, world: int, field: Any, wheels: Any, start: Spot | None, flying: bool
    ) -> FlightPlan:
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
        worst = ", at the worst of its 'variation'" * bool(speed > field["approach_speed"])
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
                "more thrust or longer legs."
            )
        origin = trip.runways[trip.origin]
        run *= values.RUNWAY_MARGIN * _density_factor(self._models.air, origin.elevation) ** 4
        if not flying and run > origin.length + OVERRUN:
            raise InputError(
                f"The runway '{trip.origin}' is too short: the {name} needs {run:,.0f} m to take "
                f"off{worst}, and it has {origin.length:,.0f} m. {_cure(trip, run, 'Start from')}"
            )
        variation = self._settings.variation
        heavier = 1 + (variation.spread if variation.mass is None else variation.mass)
        speed, braking = values.RUNWAY_MARGIN * speed, wheels["braking"] / heavier
        _check_landing(self._models.air, trip, name, speed, braking, worst)

    def _check_route(
        self, name: str, world: int, envelope: Envelope, field: Any, start: Spot | None
    ) -> FlightPlan:
        settings, metres = self._settings, self._trip.length(start)
        summit = float(self._terrain(*self._trip.samples(start, 500.0)).max())
        if summit + values.TERRAIN_CLEARANCE > envelope.easy.ceiling:
            raise InputError(
                f"The route crosses ground {summit:,.0f} m high, and the {name} cannot safely fly "
                f"above {envelope.easy.ceiling:,.0f} m. Go round it with 'via'."
            )
        altitude = cruise_altitude(settings, self._trip, metres, envelope.cruise.altitude)
        speed = float(
            cruise_speed(field["approach_speed"], _density_factor(self._models.air, altitude))
        )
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
        reach = self._trials.range_at(world, cruise) or envelope.range
        reach = reach / values.FUEL_MARGIN - values.FUEL_RESERVE
        _check_fuel(name, metres, reach, cruise, ", with a reserve")
        return FlightPlan(float(field["approach_speed"]), cruise)


def check_without_a_model(
    tunnel: WindTunnel,
    air_at: AirAt,
    trip: Itinerary,
    now: Telemetry,
    wheels: Any,
    gear: float,
    cruise: Point,
) -> None:
    """Of one aircraft. It is not trimmed, so only what it surely cannot do is refused."""
    weight, air = STANDARD_GRAVITY * float(now["mass"]), air_at(_FIELD_ALTITUDE)
    attack = np.full(len(_TUNNEL_SPEEDS), approach_attack(float(wheels["tail_strike"])))
    if (loads := tunnel.lift_and_drag(_TUNNEL_SPEEDS / air.sound_speed, attack)) is None:
        return
    lift = np.maximum.accumulate(loads[:, 0] * air.density * _TUNNEL_SPEEDS**2 / 2)
    if lift[-1] < weight:  # a mod's wings, perhaps, of which the game's own sums know nothing
        return
    speed = float(np.interp(weight, lift, _TUNNEL_SPEEDS))
    _check_landing(air_at, trip, "aircraft", speed, float(wheels["braking"]), "")

    if math.isnan(cruise.airspeed):
        cruise = Point(
            cruise.altitude, float(cruise_speed(speed, _density_factor(air_at, cruise.altitude)))
        )
    air = air_at(cruise.altitude)
    mach = np.full(len(_TUNNEL_ATTACKS), cruise.airspeed / air.sound_speed)
    if (loads := tunnel.lift_and_drag(mach, _TUNNEL_ATTACKS)) is not None:
        forces = loads * air.density * cruise.airspeed**2 / 2
        drag = max(np.interp(weight, *forces.T) / (_GEAR_DRAG if gear else 1.0), 1.0)
        reach = float(now["fuel"] * STANDARD_GRAVITY * _BEST_IMPULSE / drag * cruise.airspeed)
        metres = trip.length((float(now["latitude"]), float(now["longitude"])))
        _check_fuel("aircraft", metres, reach, cruise, " at the very most")


def _check_landing(
    air_at: AirAt, trip: Itinerary, name: str, speed: float, braking: float, case: str
) -> None:
    runway = trip.runways[trip.destination]
    speed *= _density_factor(air_at, runway.elevation) ** 1.5
    if (needed := float(landing_distance(speed, braking))) > runway.length:
        raise InputError(
            f"The runway '{trip.destination}' is too short: the {name} needs {needed:,.0f} m to "
            f"land at {speed:.0f} m/s{case}, and it has {runway.length:,.0f} m. "
            f"{_cure(trip, needed, 'Fly to')}"
        )


def _check_fuel(name: str, metres: float, reach: float, cruise: Point, case: str) -> None:
    if metres > reach:
        raise InputError(
            f"The route is beyond the fuel: it is {metres / 1000:,.0f} km, and at "
            f"{cruise.altitude:,.0f} m and {cruise.airspeed:,.0f} m/s the {name} flies "
            f"{max(reach, 0) / 1000:,.0f} km{case}. Shorten the route, give it more fuel, or try "
            "a higher 'altitude'."
        )


def _cure(trip: Itinerary, metres: float, verb: str) -> str:
    longer = [f"'{name}'" for name, each in trip.runways.items() if each.length >= metres]
    other = f"{verb} {' or '.join(longer)}" if longer else "Add a longer one to 'runways'"
    return f"{other}, or give the aircraft more wing or stronger brakes."


def _density_factor(air_at: AirAt, altitude: float) -> float:
    densities = air_at(np.array([_FIELD_ALTITUDE, altitude])).density
    return float(np.sqrt(densities[0] / densities[1]))
