"""Scripted flying between episodes: off the runway, and to a start."""

import time

import numpy as np

from kspfly.arrays import Array, Floats
from kspfly.errors import UnavailableError
from kspfly.flight.autopilot import Autopilot, airspeed_at, bank_towards
from kspfly.flight.frames import wrap_degrees
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp import procedures as krpc
from kspfly.ksp.flight import Flight, NotFlyable

STEP_TICKS = 5
ALTITUDE_GAIN = 0.25  # 1/s; brisker than in cruise, because resets cost game time
HEADING_URGENCY = 2.0  # likewise
MOST_BANK = 50.0  # degrees
TERRAIN_CLEARANCE = 150.0  # m, unless the start itself is lower
BANKING_SECONDS = 4.0

ROTATE_SPEED = 45.0  # m/s
TAKE_OFF_PITCH = 9.0  # degrees; more would scrape many a tail
SAFE_HEIGHT = 50.0  # m above the runway
TAKE_OFF_SECONDS = 120.0


class Unreachable(NotFlyable):
    """The autopilot ran out of time, far from the start."""


def settle(
    flight: Flight,
    starts: Array,
    deadline: float,
    least_seconds: float = 0.0,
    pitch_trim: float | None = None,
) -> None:
    """Fly to `starts`, (aircraft,) of START, before `deadline` on the monotonic clock.

    `pitch_trim` is the stick that holds it level, if known: an upset leaves the stick anywhere.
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
        if (flight.authority > 1.5 * authority).any():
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
        controls = autopilot.fly(now, authority, bank=bank, climb=climb, airspeed=speed)
        flight.step(controls, STEP_TICKS)
        _check_whole(flight, "on its way to the start")
        return flight.telemetry

    earliest, give_up = flight.time + least_seconds, flight.time + settings.settle_seconds
    while flight.time < earliest or not ((_misses(now, starts) < allowed).all() and _calm(now)):
        if flight.time > give_up:
            _check_near(flight, starts, 4 * allowed)
            break
        course = now["heading"] + np.clip(HEADING_URGENCY * _heading_error(now, starts), -90, 90)
        # Turn gently while slow or near the ground.
        strong = (now["dynamic_pressure"] > 6000) & (_heights(flight) > TERRAIN_CLEARANCE)
        most = np.where(strong, MOST_BANK, 20.0)
        now = fly(np.clip(bank_towards(now, course, MOST_BANK), -most, most))

    give_up = flight.time + BANKING_SECONDS
    while flight.time < give_up and np.abs(wrap_degrees(now["roll"] - starts["bank"])).max() > 2:
        now = fly(starts["bank"])


def take_off(flight: Flight) -> None:
    """From a boarded aircraft on the runway to a safe height, straight ahead."""
    (craft,), game = flight.aircraft, flight.game
    if not craft.engines:
        raise NotFlyable(f"'{craft.name}' has no engine. Launch an aircraft that has one.")
    if not any(game.connection.call(*map(krpc.engine_lit, craft.engines))):
        game.clock.run_through(krpc.stage(craft.control), game.settings.answer_seconds)
        game.memory.whole_parts.clear()  # staging may have shed clamps
        flight.board()
        (craft,) = flight.aircraft
    flight.prepare(airborne=False)

    start = now = flight.telemetry
    flight.may_touch_ground, trim = True, 0.0
    try:
        while now["altitude"][0] < start["altitude"][0] + SAFE_HEIGHT:
            if flight.time > start["time"][0] + TAKE_OFF_SECONDS:
                raise NotFlyable(
                    f"'{craft.name}' did not leave the ground, at {now['airspeed'][0]:.0f} m/s. "
                    "Check its fuel and air intakes, or take off by hand and run this again."
                )
            controls, trim = _take_off_controls(now, start, flight.authority[0], trim)
            # The rudder is weak at first, and the nose wheel dangerous later.
            wheel = -controls[3] * min(1.0, (15.0 / max(now["airspeed"][0], 1.0)) ** 2)
            also = [krpc.steer_left(craft.control, float(wheel))]
            flight.step(controls[None], STEP_TICKS, also=also)
            _check_whole(flight, "on take-off. Revert, take off by hand, and run this again")
            now = flight.telemetry
    finally:
        flight.may_touch_ground = False
        if game.connected:
            game.connection.exchange([[krpc.steer_left(craft.control, 0.0)]])
    flight.prepare()


def _take_off_controls(
    now: Telemetry, start: Telemetry, authority: Floats, trim: float
) -> tuple[Floats, float]:
    """The four controls, and the pitch trim for the next step."""
    attitude = np.array([now[axis][0] for axis in ("pitch", "roll", "heading")])
    rates = np.array([now[f"{axis}_rate"][0] for axis in ("pitch", "roll", "yaw")])
    wanted = np.array([max(TAKE_OFF_PITCH, start["pitch"][0]), 0.0, start["heading"][0]])
    wanted_rates = np.clip(wrap_degrees(wanted - attitude), -4.0, 4.0)
    errors = np.radians(wanted_rates - rates)
    sticks = 3.0 * errors / np.maximum(authority, 0.5)
    if now["airspeed"][0] < ROTATE_SPEED:
        sticks[0] = 0.0
    else:
        # The wheels hold the nose down, so it takes a growing pull to raise it.
        trim = float(np.clip(trim + 0.8 * errors[0] / max(authority[0], 2.0), -0.3, 1.0))
        sticks[0] += trim
    return np.array([1.0, *np.clip(sticks, -1.0, 1.0)]), trim


def _heights(flight: Flight) -> Floats:
    return np.array([craft.readings["height"] for craft in flight.aircraft])


def _wanted_airspeed(now: Telemetry, starts: Array) -> Floats:
    by_mach = np.isnan(starts["airspeed"])
    return np.where(by_mach, airspeed_at(now, starts["mach"]), starts["airspeed"])


def _wanted_climb(flight: Flight, now: Telemetry, starts: Array, speed: Floats) -> Floats:
    # Speed comes before height, or a weak aircraft would hang on its engines.
    spare = np.clip((now["airspeed"] / speed - 0.55) / 0.3, 0.15, 1.0)
    steepest = 0.25 * now["airspeed"]
    climb = ALTITUDE_GAIN * (starts["altitude"] - now["altitude"])
    climb = np.clip(climb, -steepest, steepest * spare)
    floor = np.minimum(TERRAIN_CLEARANCE, starts["altitude"] / 2)
    return np.maximum(climb, np.minimum(0.2 * (floor - _heights(flight)), steepest / 2))


def _heading_error(now: Telemetry, starts: Array) -> Floats:
    return wrap_degrees(starts["heading"] - now["heading"])


def _misses(now: Telemetry, starts: Array) -> Floats:
    """(aircraft, 4), in the order and units of Tolerance."""
    altitude = now["altitude"] - starts["altitude"]
    speed = now["airspeed"] / _wanted_airspeed(now, starts) - 1
    misses = [altitude, speed, _heading_error(now, starts), now["vertical_speed"]]
    return np.abs(np.stack(misses, axis=-1))


def _calm(now: Telemetry) -> bool:
    turning = np.abs([now["pitch_rate"], now["roll_rate"] / 5, now["sideslip"], now["roll"] / 10])
    return bool(turning.max() < 2.0 and np.abs(now["g_load"] - 1).max() < 0.4)


def _check_whole(flight: Flight, when: str) -> None:
    for craft in flight.aircraft:
        if craft.crashed:
            raise NotFlyable(f"'{craft.name}' crashed {when}.")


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
