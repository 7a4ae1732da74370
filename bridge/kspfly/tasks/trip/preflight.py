"""What can be settled before a trip: its speeds, and whether to refuse it."""

import math
from typing import Any, NamedTuple

import numpy as np

from kspfly.errors import InputError
from kspfly.flight.backend import AirAt, ModelledAircraft
from kspfly.flight.envelope import Envelope, Point
from kspfly.flight.great_circle import ahead
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.landing import (
    FIELD,
    UNTRIED,
    Trials,
    WindTunnel,
    approach_limits,
    landing_distance,
    mean_braking,
)
from kspfly.flight.runways import ELEVATION, HEADING, LENGTH, OVERRUN, as_rows
from kspfly.flight.telemetry import Telemetry
from kspfly.flight.terrain_ahead import Terrain
from kspfly.numerics.arrays import Floats
from kspfly.system.weak_cache import WeakCache
from kspfly.tasks.trip import values
from kspfly.tasks.trip.itinerary import Itinerary, Spot
from kspfly.tasks.trip.performance import cruise_speed
from kspfly.tasks.trip.settings import TripSettings

_FIELD_ALTITUDE = 150.0  # m, for which approach speeds are given
_TUNNEL_SPEEDS = np.geomspace(20.0, 280.0, 14)  # m/s
_TUNNEL_ATTACKS = np.array([-4.0, 0.0, 2.0, 4.0, 7.0, 11.0])  # degrees
_BEST_IMPULSE = 12_600.0  # s, of the game's most frugal jet
_GEAR_DRAG = 3.0  # by which lowered gear, and the airbrakes of a parked one, may multiply the drag
_BEYOND, _DROP = np.array([450.0, 600.0, 1000.0]), 15.0  # m past a runway's end, and below it


class FlightPlan(NamedTuple):
    altitude: float  # m, of the cruise
    airspeed: float = math.nan  # m/s, if the user chose one
    frugal_speed: float = math.nan  # at which it flies furthest there, if that is known
    settles: bool = False  # it may stay lower, if it climbs badly
    field: Any = UNTRIED.item()  # the values of FIELD

    def from_above(self, altitude: float) -> "FlightPlan":
        """One that is found higher than its own choice stays there, at a speed to suit."""
        higher = self.settles and altitude > self.altitude + 100.0
        return self._replace(altitude=altitude, frugal_speed=math.nan) if higher else self


PLAN = np.dtype(
    [*((name, float) for name in FlightPlan._fields[:3]), ("settles", bool), ("field", FIELD)]
)


def untried_plan(
    settings: TripSettings, trip: Itinerary, metres: float, most: float = values.HIGHEST_CRUISE
) -> FlightPlan:
    """A short trip is over before it could climb high."""
    field = max(trip.runways[name].elevation for name in (trip.origin, trip.destination))
    own = max(min(round(0.03 * metres + field, -2), most), field + 500.0)
    chosen = settings.altitude
    return FlightPlan(chosen or own, settings.airspeed or math.nan, settles=not chosen)


def take_off_run(field: Any, runway: Floats, terrain: Terrain) -> float:
    """m. One that cannot raise its nose flies off the end, where the ground falls away there."""
    beyond = ahead(runway[:1], runway[1:2], runway[HEADING, None], runway[LENGTH] + _BEYOND)[:2]
    falls = terrain(*beyond).max() < runway[ELEVATION] - _DROP
    return float(field["worst_run_up" if falls else "worst_take_off"])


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
                known[flying] = self._check_route(name, world, envelope, field, start, flying)
            except InputError as refusal:
                known[flying] = str(refusal)
        if isinstance(found := known[flying], str):
            raise InputError(found)
        return found

    def _check_runways(self, name: str, field: Any, wheels: Any, flying: bool) -> None:
        trip, speed = self._trip, field["worst_approach_speed"]
        run = take_off_run(field, as_rows(trip.departure())[0], self._terrain)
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
        if field["sideslip"] < values.LEAST_SIDESLIP:
            raise InputError(
                f"The {name} is too unstable in yaw: beyond {field['sideslip']:.1f}° of sideslip, "
                "full rudder cannot bring it back. Give it more fin at the tail."
            )
        if math.isfinite(field["sideslip"]) and field["yaw"] < values.LEAST_YAW:
            raise InputError(
                f"The {name} is unstable in yaw, and a second of full rudder gives it only "
                f"{math.degrees(field['yaw']):.1f}°/s. Give it a fin with a rudder at the tail."
            )
        if field["roll"] < values.LEAST_ROLL:
            raise InputError(
                f"The {name} barely rolls: a second of full stick gives it under "
                f"{math.degrees(field['roll']):.0f}°/s. Give it ailerons, far out on its wings."
            )
        if not flying and math.isinf(run):
            raise InputError(
                f"The {name} cannot take off{worst}: in a trial it crashed, tumbled, or was still "
                "on the ground after 6 km. Keep its main wheels and its centre of lift just behind "
                "its centre of mass, or give it more thrust or longer legs."
            )
        origin = trip.runways[trip.origin]
        run *= values.RUNWAY_MARGIN * _density_factor(self._models.air, origin.elevation) ** 4
        if not flying and run > origin.length + OVERRUN:
            raise InputError(
                f"The runway '{trip.origin}' is too short: the {name} needs {run:,.0f} m to take "
                f"off{worst}, and it has {origin.length:,.0f} m. {_cure(trip, run, 'Start from')}"
            )
        if not (braking := field["worst_braking"]):
            raise InputError(
                f"The {name} cannot land{worst}: in a trial it broke as it touched down or "
                "braked, or was still rolling after 6 km. Keep its main wheels just behind its "
                "centre of mass, or give it stronger brakes, a wider track or a drag chute."
            )
        speed *= values.RUNWAY_MARGIN
        _check_landing(self._models.air, trip, name, speed, braking, worst)

    def _check_route(
        self,
        name: str,
        world: int,
        envelope: Envelope,
        field: Any,
        start: Spot | None,
        flying: bool,
    ) -> FlightPlan:
        settings, metres = self._settings, self._trip.length(start)
        summit = float(self._terrain(*self._trip.samples(start, 500.0)).max())
        if summit + values.TERRAIN_CLEARANCE > envelope.easy.ceiling:
            raise InputError(
                f"The route crosses ground {summit:,.0f} m high, and the {name} cannot safely fly "
                f"above {envelope.easy.ceiling:,.0f} m. Go round it with 'via'."
            )
        most = min(round(values.CEILING_SHARE * envelope.easy.ceiling, -2), values.HIGHEST_CRUISE)
        plan = untried_plan(settings, self._trip, metres, most)
        cruise, reach = self._most_frugal(world, envelope, plan)
        for key, given in (("altitude", settings.altitude), ("airspeed", settings.airspeed)):
            if given and given != getattr(cruise, key):
                raise InputError(
                    f"The {name} cannot cruise at that '{key}'. The nearest that it can is "
                    f"{cruise.altitude:,.0f} m and {cruise.airspeed:,.0f} m/s.",
                    key,
                )
        reach = (reach or envelope.range) / values.FUEL_MARGIN - values.FUEL_RESERVE
        _check_fuel(name, metres, reach, cruise, flying, ", with a reserve")
        altitude, speed = cruise
        return plan._replace(altitude=altitude, frugal_speed=speed, field=field.item())

    def _most_frugal(self, world: int, envelope: Envelope, plan: FlightPlan) -> tuple[Point, float]:
        """The cruise nearest to the plan's, and the metres that its fuel lasts there."""
        if math.isnan(plan.airspeed):
            slowest = envelope.easy.speeds_at(plan.altitude)[0]
            altitude, slowest = envelope.easy.nearest(plan.altitude, 1.1 * slowest)
            pressed = math.sqrt(2 * values.CRUISE_PRESSURE / self._models.air(altitude).density)
            fastest = max(min(pressed, envelope.easy.speeds_at(altitude)[1]), slowest)
            speeds = np.linspace(slowest, fastest, 8).round()
        elif envelope.holds(plan.altitude, plan.airspeed):
            altitude, speeds = plan.altitude, np.array([plan.airspeed])
        else:
            altitude, speed = envelope.easy.nearest(plan.altitude, plan.airspeed)
            speeds = np.array([speed])
        ranges = self._trials.ranges_at(world, altitude, speeds)
        return Point(altitude, float(speeds[ranges.argmax()])), float(ranges.max())


def check_without_a_model(
    tunnel: WindTunnel,
    air_at: AirAt,
    trip: Itinerary,
    now: Telemetry,
    wheels: Any,
    ground: Any,
    plan: FlightPlan,
) -> None:
    """Of one aircraft. It is not trimmed, so only what it surely cannot do is refused."""
    weight, air = STANDARD_GRAVITY * float(now["mass"]), air_at(_FIELD_ALTITUDE)
    attack = approach_limits(float(wheels["tail_strike"]), _TUNNEL_SPEEDS)[0]
    if (loads := tunnel.lift_and_drag(_TUNNEL_SPEEDS / air.sound_speed, attack)) is None:
        return
    lift = np.maximum.accumulate(loads[:, 0] * air.density * _TUNNEL_SPEEDS**2 / 2)
    if lift[-1] < weight:  # a mod's wings, perhaps, of which the game's own sums know nothing
        return
    speed = float(np.interp(weight, lift, _TUNNEL_SPEEDS))
    hardest, steepest = wheels["braking"] * wheels["most_brakes"], np.interp(weight, lift, attack)
    braking = float(mean_braking(hardest, wheels["stance"], steepest))
    _check_landing(air_at, trip, "aircraft", speed, braking, "")

    usual = float(cruise_speed(speed, _density_factor(air_at, plan.altitude)))
    cruise = Point(plan.altitude, usual if math.isnan(plan.airspeed) else plan.airspeed)
    air = air_at(cruise.altitude)
    mach = np.full(len(_TUNNEL_ATTACKS), cruise.airspeed / air.sound_speed)
    if (loads := tunnel.lift_and_drag(mach, _TUNNEL_ATTACKS)) is not None:
        forces = loads * air.density * cruise.airspeed**2 / 2
        drag = max(np.interp(weight, *forces.T) / (_GEAR_DRAG if ground["gear"] else 1.0), 1.0)
        reach = float(now["fuel"] * STANDARD_GRAVITY * _BEST_IMPULSE / drag * cruise.airspeed)
        metres = trip.length((float(now["latitude"]), float(now["longitude"])))
        _check_fuel("aircraft", metres, reach, cruise, not ground["contact"], " at the very most")


def _check_landing(
    air_at: AirAt, trip: Itinerary, name: str, speed: float, braking: float, case: str
) -> None:
    runway = trip.runways[trip.destination]
    speed *= _density_factor(air_at, runway.elevation) ** 1.5
    if (needed := float(landing_distance(speed, braking))) > runway.length + OVERRUN:
        raise InputError(
            f"The runway '{trip.destination}' is too short: the {name} needs {needed:,.0f} m to "
            f"land at {speed:.0f} m/s{case}, and it has {runway.length:,.0f} m. "
            f"{_cure(trip, needed, 'Fly to')}"
        )


def _check_fuel(
    name: str, metres: float, reach: float, cruise: Point, flying: bool, case: str
) -> None:
    if metres > max(reach, flying * values.NEAR_ENOUGH):
        raise InputError(
            f"The route is beyond the fuel: it is {metres / 1000:,.0f} km, and at "
            f"{cruise.altitude:,.0f} m and {cruise.airspeed:,.0f} m/s the {name} flies "
            f"{max(reach, 0) / 1000:,.0f} km{case}. Shorten the route, give it more fuel, or try "
            "a higher 'altitude'."
        )


def _cure(trip: Itinerary, metres: float, verb: str) -> str:
    longer = [f"'{name}'" for name, each in trip.runways.items() if each.length >= metres]
    other = f"{verb} {' or '.join(longer)}" if longer else "Add a longer one to 'runways'"
    return f"{other}, or give the aircraft more wing, more brakes or a drag chute."


def _density_factor(air_at: AirAt, altitude: float) -> float:
    densities = air_at(np.array([_FIELD_ALTITUDE, altitude])).density
    return float(np.sqrt(densities[0] / densities[1]))
