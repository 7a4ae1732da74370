"""Between episodes, the supervisor flies to a start, alone or as a team."""

import time

import numpy as np

from kspfly.errors import UnavailableError
from kspfly.flight.angles import wrapped
from kspfly.flight.autopilot import airspeed_at, bank_towards
from kspfly.flight.backend import make_starts
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.errors import NotFlyable
from kspfly.ksp.flying.flight import LiveFlight
from kspfly.ksp.flying.team import IN_SLOT, Escort, check_apart
from kspfly.numerics.arrays import Array, Floats
from kspfly.supervisor.briefing import make_aims
from kspfly.supervisor.limits import CLEARANCE
from kspfly.supervisor.states import Event
from kspfly.supervisor.supervisor import STEP_TICKS

ALTITUDE_GAIN = 0.25  # 1/s; brisker than in cruise, because resets cost game time
HEADING_URGENCY = 2.0  # likewise
POSITIONING_BANK = 50.0  # degrees
BANKING_SECONDS = 4.0
STEADYING_SECONDS = 10.0  # for a team after a load, at most


class Unreachable(NotFlyable):
    """The autopilot ran out of time, far from the start."""


def fly_to(
    flight: LiveFlight,
    starts: Array,
    deadline: float,
    least_seconds: float = 0.0,
    escort: Escort | None = None,
    enough_seconds: float = np.inf,
) -> None:
    """Fly to `starts`, (aircraft,) of START, before `deadline` on the monotonic clock.

    An `escort` aims all but the last aircraft. After `enough_seconds`, anywhere will do, and
    so will any altitude where a start has none.
    """
    flight.supervisor.miss(True)
    try:
        _fly_to(flight, starts, deadline, least_seconds, escort, enough_seconds)
    finally:
        flight.supervisor.aim(None)
    flight.supervisor.miss(False)
    flight.supervisor.tell(Event.BOARDED, flight.is_ours)


def _fly_to(
    flight: LiveFlight,
    starts: Array,
    deadline: float,
    least_seconds: float,
    escort: Escort | None,
    enough_seconds: float,
) -> None:
    settings, now = flight.game.settings, flight.telemetry
    tolerance = settings.tolerance
    allowed = np.array([tolerance.altitude, tolerance.speed, tolerance.heading, tolerance.climb])

    def fly(bank: Floats) -> Telemetry:
        if time.monotonic() > deadline:
            raise UnavailableError(
                f"The reset took over {settings.reset_seconds:g} s, as the game runs so slowly. "
                "Run 'kspfly doctor', or raise ksp.reset_seconds."
            )
        speed = _wanted_airspeed(now, starts)
        aims = make_aims(starts.shape, bank=bank, airspeed=speed, heading=starts["heading"])
        aims["climb"] = _wanted_climb(now, starts, speed)
        if escort:
            aims[:-1], most = escort.aims()[:-1], escort.lead_bank()
            aims["bank"] = np.clip(aims["bank"], -POSITIONING_BANK, POSITIONING_BANK)
            aims["bank"][-1] = np.clip(bank[-1], -most, most)
            aims["throttle"][-1] = escort.lead_throttle()
        aims["clearance"] = np.clip(_wanted_altitude(now, starts) / 2, 1.0, CLEARANCE)
        flight.supervisor.aim(aims)
        flight.step(flight.supervised(), STEP_TICKS)
        check_whole(flight, "on its way to the start")
        flight.check_winning()
        if escort:
            escort.look()
            check_apart(flight, "Spread them out, and save the start again.")
        return flight.telemetry

    def arrived() -> bool:
        near = bool((_misses(now, starts) < allowed).all()) and _calm(now)
        return near and (escort is None or escort.joined)

    began = flight.time
    while flight.time < began + least_seconds or not arrived():
        if flight.time > began + enough_seconds:
            return
        if flight.time > began + settings.settle_seconds:
            _check_near(flight, starts, 4 * allowed)
            if escort:
                _check_joined(flight, escort)
            break
        course = now["heading"] + np.clip(HEADING_URGENCY * _heading_error(now, starts), -90, 90)
        now = fly(bank_towards(now, course, POSITIONING_BANK))

    give_up = flight.time + BANKING_SECONDS
    while flight.time < give_up and np.abs(wrapped(now["roll"] - starts["bank"])).max() > 2:
        now = fly(starts["bank"])


def steady_team(flight: LiveFlight, deadline: float) -> None:
    """After a load, in which each has fallen for its own time: level off, keeping their places."""
    now = flight.telemetry
    lead = {name: now[name][-1] for name in ("airspeed", "heading")}
    starts = make_starts((len(flight.aircraft),), **lead)
    escort = Escort.as_they_are(flight)
    fly_to(flight, starts, deadline, escort=escort, enough_seconds=STEADYING_SECONDS)


def _wanted_altitude(now: Telemetry, starts: Array) -> Floats:
    return np.where(np.isnan(starts["altitude"]), now["altitude"], starts["altitude"])


def _wanted_airspeed(now: Telemetry, starts: Array) -> Floats:
    by_mach = np.isnan(starts["airspeed"])
    return np.where(by_mach, airspeed_at(now, starts["mach"]), starts["airspeed"])


def _wanted_climb(now: Telemetry, starts: Array, speed: Floats) -> Floats:
    # Speed comes before height, or a weak aircraft would hang on its engines.
    spare = np.clip((now["airspeed"] / speed - 0.55) / 0.3, 0.15, 1.0)
    steepest = 0.25 * now["airspeed"]
    climb = ALTITUDE_GAIN * (_wanted_altitude(now, starts) - now["altitude"])
    return np.clip(climb, -steepest, steepest * spare)


def _heading_error(now: Telemetry, starts: Array) -> Floats:
    return wrapped(starts["heading"] - now["heading"])


def _misses(now: Telemetry, starts: Array) -> Floats:
    """(aircraft, 4), in the order and units of Tolerance."""
    altitude = now["altitude"] - _wanted_altitude(now, starts)
    speed = now["airspeed"] / _wanted_airspeed(now, starts) - 1
    misses = [altitude, speed, _heading_error(now, starts), now["vertical_speed"]]
    return np.abs(np.stack(misses, axis=-1))


def _calm(now: Telemetry) -> bool:
    turning = np.abs([now["pitch_rate"], now["roll_rate"] / 5, now["sideslip"], now["roll"] / 10])
    return bool(turning.max() < 2.0 and np.abs(now["g_load"] - 1).max() < 0.4)


def check_whole(flight: LiveFlight, when: str) -> None:
    for craft in flight.aircraft:
        if craft.crashed:
            raise NotFlyable(f"'{craft.name}' crashed {when}.")
        if craft.lost_parts:
            raise NotFlyable(f"'{craft.name}' was damaged {when}.")


def _check_joined(flight: LiveFlight, escort: Escort) -> None:
    if (error := escort.errors.max()) > 10 * IN_SLOT:
        raise Unreachable(
            f"'{flight.aircraft[int(escort.errors.argmax())].name}' is still {error:.0f} m from "
            f"its slot after {flight.game.settings.settle_seconds:g} s. Run this again to go on, "
            "or raise ksp.settle_seconds."
        )


def _check_near(flight: LiveFlight, starts: Array, allowed: Floats) -> None:
    now = flight.telemetry
    speeds = _wanted_airspeed(now, starts)
    for row, far in enumerate(_misses(now, starts) > allowed):
        if far.any():
            missed = np.array(["altitude", "airspeed", "heading", "level flight"])[far]
            raise Unreachable(
                f"'{flight.aircraft[row].name}' did not reach the start's {' and '.join(missed)} "
                f"within {flight.game.settings.settle_seconds:g} s: it is at "
                f"{now['altitude'][row]:.0f} m and {now['airspeed'][row]:.0f} m/s, not "
                f"{starts['altitude'][row]:.0f} m and {speeds[row]:.0f} m/s. Choose a start "
                "that it can fly, or raise ksp.settle_seconds."
            )
