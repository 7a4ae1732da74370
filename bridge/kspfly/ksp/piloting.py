"""Scripted flying between episodes: to a start, alone or as a team."""

import time

import numpy as np

from kspfly.errors import UnavailableError
from kspfly.flight.angles import wrapped
from kspfly.flight.autopilot import Autopilot, airspeed_at, bank_towards
from kspfly.flight.backend import make_starts
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.flight import Flight, NotFlyable
from kspfly.ksp.team import IN_SLOT, Escort, check_apart
from kspfly.numerics.arrays import Array, Floats

STEP_TICKS = 5
ALTITUDE_GAIN = 0.25  # 1/s; brisker than in cruise, because resets cost game time
HEADING_URGENCY = 2.0  # likewise
MOST_BANK = 50.0  # degrees
TERRAIN_CLEARANCE = 150.0  # m, unless the start itself is lower
BANKING_SECONDS = 4.0
STEADYING_SECONDS = 10.0  # for a team after a load, at most


class Unreachable(NotFlyable):
    """The autopilot ran out of time, far from the start."""


def settle(
    flight: Flight,
    starts: Array,
    deadline: float,
    least_seconds: float = 0.0,
    pitch_trim: float | None = None,
    escort: Escort | None = None,
    enough_seconds: float = np.inf,
) -> None:
    """Fly to `starts`, (aircraft,) of START, before `deadline` on the monotonic clock.

    `pitch_trim` is the stick that holds it level, if known: an upset leaves the stick anywhere.
    An `escort` flies all but the last aircraft. After `enough_seconds`, anywhere will do.
    """
    settings, now = flight.game.settings, flight.telemetry
    tolerance = settings.tolerance
    allowed = np.array([tolerance.altitude, tolerance.speed, tolerance.heading, tolerance.climb])
    autopilot = Autopilot(len(starts))
    trim = now["stick_pitch"].copy() if pitch_trim is None else pitch_trim
    authority: Floats = np.zeros(3)

    def fly(bank: Floats) -> Telemetry:
        nonlocal authority
        # At first, and whenever an oscillation has wound the trim up and corrected the gains.
        if (flight.authority > 1.5 * authority)[:, 0].any():
            trimmed = flight.telemetry
            trimmed["stick_pitch"] = trim
            autopilot.engage(trimmed)
        authority = flight.authority
        if time.monotonic() > deadline:
            raise UnavailableError(
                f"The reset took over {settings.reset_seconds:g} s, as the game runs so slowly. "
                "Run 'kspfly doctor', or raise ksp.reset_seconds."
            )
        speed = _wanted_airspeed(now, starts)
        climb = _wanted_climb(flight, now, starts, speed)
        if escort:
            wingmen, most = escort.commands(), escort.lead_bank()
            bank = np.append(wingmen.bank[:-1], np.clip(bank[-1], -most, most))
            bank = np.clip(bank, -_most_bank(flight), _most_bank(flight))
            climb = np.append(wingmen.climb[:-1], climb[-1])
            climb = np.maximum(climb, _least_climb(flight, starts))
        controls = autopilot.fly(now, authority, bank=bank, climb=climb, airspeed=speed)
        if escort:
            controls[:, 0] = [*wingmen.throttle[:-1], min(controls[-1, 0], escort.lead_throttle())]
        flight.step(controls, STEP_TICKS)
        check_whole(flight, "on its way to the start")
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
        most = _most_bank(flight)
        now = fly(np.clip(bank_towards(now, course, MOST_BANK), -most, most))

    give_up = flight.time + BANKING_SECONDS
    while flight.time < give_up and np.abs(wrapped(now["roll"] - starts["bank"])).max() > 2:
        now = fly(starts["bank"])


def steady_team(flight: Flight, deadline: float) -> None:
    """After a load, in which each has fallen for its own time: level off, keeping their places."""
    now = flight.telemetry
    lead = {name: now[name][-1] for name in ("airspeed", "heading")}
    starts = make_starts((len(flight.aircraft),), altitude=now["altitude"], **lead)
    escort = Escort.as_they_are(flight)
    settle(flight, starts, deadline, escort=escort, enough_seconds=STEADYING_SECONDS)


def _most_bank(flight: Flight) -> Floats:
    """Turn gently while slow or near the ground."""
    strong = (flight.telemetry["dynamic_pressure"] > 6000) & (flight.heights > TERRAIN_CLEARANCE)
    return np.where(strong, MOST_BANK, 20.0)


def _wanted_airspeed(now: Telemetry, starts: Array) -> Floats:
    by_mach = np.isnan(starts["airspeed"])
    return np.where(by_mach, airspeed_at(now, starts["mach"]), starts["airspeed"])


def _wanted_climb(flight: Flight, now: Telemetry, starts: Array, speed: Floats) -> Floats:
    # Speed comes before height, or a weak aircraft would hang on its engines.
    spare = np.clip((now["airspeed"] / speed - 0.55) / 0.3, 0.15, 1.0)
    steepest = 0.25 * now["airspeed"]
    climb = ALTITUDE_GAIN * (starts["altitude"] - now["altitude"])
    climb = np.clip(climb, -steepest, steepest * spare)
    return np.maximum(climb, _least_climb(flight, starts))


def _least_climb(flight: Flight, starts: Array) -> Floats:
    floor = np.minimum(TERRAIN_CLEARANCE, starts["altitude"] / 2)
    return np.minimum(0.2 * (floor - flight.heights), flight.telemetry["airspeed"] / 8)


def _heading_error(now: Telemetry, starts: Array) -> Floats:
    return wrapped(starts["heading"] - now["heading"])


def _misses(now: Telemetry, starts: Array) -> Floats:
    """(aircraft, 4), in the order and units of Tolerance."""
    altitude = now["altitude"] - starts["altitude"]
    speed = now["airspeed"] / _wanted_airspeed(now, starts) - 1
    misses = [altitude, speed, _heading_error(now, starts), now["vertical_speed"]]
    return np.abs(np.stack(misses, axis=-1))


def _calm(now: Telemetry) -> bool:
    turning = np.abs([now["pitch_rate"], now["roll_rate"] / 5, now["sideslip"], now["roll"] / 10])
    return bool(turning.max() < 2.0 and np.abs(now["g_load"] - 1).max() < 0.4)


def check_whole(flight: Flight, when: str) -> None:
    for craft in flight.aircraft:
        if craft.crashed:
            raise NotFlyable(f"'{craft.name}' crashed {when}.")


def _check_joined(flight: Flight, escort: Escort) -> None:
    if (error := escort.errors.max()) > 10 * IN_SLOT:
        raise Unreachable(
            f"'{flight.aircraft[int(escort.errors.argmax())].name}' is still {error:.0f} m from "
            f"its slot after {flight.game.settings.settle_seconds:g} s. Run this again to go on, "
            "or raise ksp.settle_seconds."
        )


def _check_near(flight: Flight, starts: Array, allowed: Floats) -> None:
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
