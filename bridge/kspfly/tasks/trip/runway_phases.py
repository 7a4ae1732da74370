"""The phases at a runway: the take-off, the final approach, the flare and the roll-out."""

import math
from typing import Any

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.runway_pilot import way_to_line
from kspfly.flight.runway_sequence import SETTLING, braked, flare_sink, lowered, rotated
from kspfly.flight.runways import ELEVATION, LENGTH, OVERRUN, WIDTH, locate
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.tasks.journey import Phase
from kspfly.tasks.trip.performance import Performance, stopping_distance
from kspfly.tasks.trip.route import GLIDE_SLOPE, SHALLOWEST_SLOPE, Route, at_gate, line_up, steer
from kspfly.tasks.trip.state import (
    ASKEW,
    CLEAR_HEIGHT,
    GEAR_HEIGHT,
    LONG,
    LOW,
    MOST_BANK,
    NOSE_HEAVY,
    SINKING,
    SLUGGISH,
    USUAL_EFFORT,
    Flight,
    enter,
    limit,
    turn,
)

MOST_GO_AROUNDS = 3  # at one runway, if there is a longer one
_GRASS = 250.0  # m beyond the end, which will do if there is none
_PATH_GAIN = 0.2  # 1/s
_SLOPE_ROOM = 0.012  # by which an aircraft may be above the glide path at the gate
_LIFTED, _BOUNCED = 3.0, 1.5  # m beneath the wheels
_SPOOL_SECONDS = 4.0  # for which the engines go on pushing
_STANDSTILL = 0.3  # m/s
# A nose that has risen by no more degrees than its springs allow, after these seconds of pulling,
# is counted on to rise only if the rest of the runway brings this many times the dynamic pressure.
_ON_ITS_SPRINGS, _PULLING_SECONDS, _PRESSURE_IN_HAND = 1.5, 4.0, 4.5


@inlined
def take_off(
    route: Route, flight: Flight, known: Performance, now: Reading, ground: Any, dt: float
) -> None:
    runway, speed = flight["departure"], now["airspeed"]
    along, right, heading = locate(runway, now["latitude"], now["longitude"])
    _roll_along(flight, now, heading, right)
    if flight["phase"] == Phase.REJECTED_TAKE_OFF:
        _stop(flight, known, now, ground, dt)
        return
    flight["airspeed"], flight["brakes"] = 1.5 * known["approach_speed"], 0.0
    flight["altitude"] = runway[ELEVATION] + CLEAR_HEIGHT
    flight["to_go"] = (
        route["final"] + steer(route, now["latitude"], now["longitude"], heading, 50.0)[2]
    )
    if flight["rotating"] > 0 or speed >= known["rotate_speed"] or flight["height"] > 0.5:
        flight["pitch"] = rotated(flight["pitch"], now, known["stance"], known["tail_strike"], dt)
        flight["rotating"] += max(dt, 1e-9)
    left = runway[LENGTH] + OVERRUN - along
    push = max(now["thrust"] - now["drag"], 0.0) / max(now["mass"], 1.0)
    to_stop = stopping_distance(speed + _SPOOL_SECONDS * push, known["braking"]) + 2 * speed
    if flight["height"] > _LIFTED:
        _leave(flight, runway, Phase.CLIMB)
    elif speed < 10.0 and flight["phase_seconds"] > 45.0:
        flight["reason"] = SLUGGISH
    elif not flight["committed"] and left < to_stop:
        flight["committed"] = True  # this is the last moment at which it could stop
        at_the_end = speed**2 + 2 * push * max(left, 0.0)
        pulling = flight["rotating"] > _PULLING_SECONDS and now["stick_pitch"] > 0.95
        if at_the_end < known["approach_speed"] ** 2:
            flight["reason"] = SLUGGISH * (ground["contact"] > 0)
        elif pulling and now["pitch"] < known["stance"] + _ON_ITS_SPRINGS:
            flight["reason"] = NOSE_HEAVY * (at_the_end < _PRESSURE_IN_HAND * speed**2)
    if flight["reason"]:
        enter(flight, Phase.REJECTED_TAKE_OFF)


@inlined
def begin_final(
    route: Route, flight: Flight, known: Performance, now: Reading, found: bool
) -> None:
    """If it is at the gate, and neither too high nor too fast. One just `found` may be past it."""
    runway, speed, approach = route["runway"], max(now["airspeed"], 10.0), known["approach_speed"]
    along, right, heading = locate(runway, now["latitude"], now["longitude"])
    askew, distance = wrapped(flight["track"] - heading), route["aim"] - along
    found = found and route["leg"] >= route["count"] and 0 < distance < route["final"]
    found = found and abs(right) < 20.0 + 0.04 * distance and abs(askew) < 15.0
    if not (found or (flight["phase"] == Phase.APPROACH and at_gate(route, along, right, askew))):
        return
    height = now["altitude"] - runway[ELEVATION] - known["legs"]
    energy = height + (speed**2 - approach**2) / (2 * G)
    least, drag = max(route["least_slope"], SHALLOWEST_SLOPE), approach / (G * known["coast"])
    sheds = energy < max(speed * drag, least + _SLOPE_ROOM) * distance
    low_enough = height < (max(least, GLIDE_SLOPE) + _SLOPE_ROOM) * distance + 5.0
    # One that a player has brought this far may be faster, and goes around if it cannot stop.
    slows = found and speed * math.exp(-0.5 * distance / known["coast"]) < 1.8 * approach
    if low_enough and (sheds or slows) and (found or height > 0.6 * least * route["final"]):
        flight["level"] = max(height, least * min(distance, route["final"]))
        steepest = min(0.75 * approach * drag, GLIDE_SLOPE)  # a clean one would gather speed at 3°
        flight["slope"], flight["gear"] = max(steepest, flight["level"] / distance), 1.0
        flight["detour"], flight["floor"] = math.nan, 0.0
        enter(flight, Phase.FINAL)
        _glide(route, flight, known, now, along, right, heading, 0.0)


@inlined
def land(
    route: Route, flight: Flight, known: Performance, now: Reading, ground: Any, dt: float
) -> None:
    along, right, heading = locate(route["runway"], now["latitude"], now["longitude"])
    if ground["contact"] or ground["sink"] > 0:
        mark = flight["touchdown"]
        if math.isnan(mark[0]):
            mark[0], mark[1], mark[2], mark[3] = now["latitude"], now["longitude"], along, right
            mark[4], mark[5] = 0.0, now["airspeed"]
        mark[4] = max(mark[4], ground["sink"])
        if flight["phase"] != Phase.ROLL_OUT:
            flight["pitch"] = now["pitch"] - SETTLING
            enter(flight, Phase.ROLL_OUT)
    elif flight["phase"] == Phase.ROLL_OUT and flight["height"] > _BOUNCED:
        enter(flight, Phase.FLARE)
    if flight["phase"] == Phase.ROLL_OUT:
        flight["to_go"] = 0.0
        _roll_along(flight, now, heading, right)
        _stop(flight, known, now, ground, dt)
        return
    _glide(route, flight, known, now, along, right, heading, dt)
    flight["reason"] = _fault(route, flight, known, now, along, right)
    if flight["reason"]:
        flight["go_arounds"] += 1
        for column in range(6):
            flight["touchdown"][column] = math.nan
        _leave(flight, route["runway"], Phase.GO_AROUND)


@inlined
def _glide(
    route: Route,
    flight: Flight,
    known: Performance,
    now: Reading,
    along: float,
    right: float,
    heading: float,
    dt: float,
) -> None:
    runway, speed, approach = route["runway"], max(now["airspeed"], 10.0), known["approach_speed"]
    if along < 0 or abs(right) > runway[WIDTH] / 2:
        above = now["altitude"] - runway[ELEVATION] - known["legs"]
        flight["height"] = above if along < -300.0 else min(above, flight["height"])
    height, distance = flight["height"], route["aim"] - along
    limit(flight, known, now, MOST_BANK, USUAL_EFFORT)
    turn(flight, now, line_up(route, heading, right, speed), 0.0, dt)

    path = min(flight["slope"] * distance, flight["level"])
    onset = clipped(1.0 - (distance - flight["level"] / flight["slope"]) / (2 * speed), 0.0, 1.0)
    sink, most = flight["slope"] * speed, 1.0 + 0.02 * speed
    climb = clipped(_PATH_GAIN * (path - height), -most, 2 * most) - onset * sink
    # A firmer landing is better than a long one.
    floating = clipped(0.3 * (-distance / speed - 2.0), 0.0, 1.2)
    flare = flare_sink(height, now["vertical_speed"], floating)
    flight["climb"], flight["altitude"] = max(climb, -flare), runway[ELEVATION] + max(path, 0.0)
    if (flare < sink or height < _LIFTED) and distance < 15.0 * speed:
        enter(flight, Phase.FLARE)
    flight["airspeed"] = approach + flight["brisk"] * clipped(distance / 2000.0 - 1.0, 0.0, 1.0)
    flight["airspeed"] = max(flight["airspeed"], known["slow_speed"] * (height > GEAR_HEIGHT))
    flight["to_go"] = max(distance, 0.0)


@inlined
def _fault(
    route: Route, flight: Flight, known: Performance, now: Reading, along: float, right: float
) -> int:
    """Why the approach must be given up, as an index into REASONS."""
    runway, speed, height = route["runway"], now["airspeed"], flight["height"]
    if along < -25.0 * speed:
        return 0
    if abs(right) > 0.4 * runway[WIDTH] + 0.06 * max(route["aim"] - along, 0.0):
        return ASKEW
    if height < 12.0 and abs(now["roll"]) > 8.0 + height:
        return ASKEW
    touchdown = along + height / 0.08 + speed * clipped(height / 3.0, 0.0, 1.0)
    stop = touchdown + 0.95 * stopping_distance(speed, known["braking"])
    room = runway[LENGTH] + (_GRASS if flight["go_arounds"] > MOST_GO_AROUNDS else OVERRUN)
    if along > -5.0 * speed and stop > room:
        return LONG
    if along < 0 and height + 2 * now["vertical_speed"] < 0.4 * flight["slope"] * -along - 6.0:
        return LOW
    return SINKING * (now["vertical_speed"] < min(flight["climb"], 0.0) - 3.0 - 0.15 * height)


@inlined
def _stop(flight: Flight, known: Performance, now: Reading, ground: Any, dt: float) -> None:
    flight["airspeed"], speed, stance = 0.0, now["airspeed"], known["stance"]
    contact, fast = ground["contact"] > 0, speed >= 0.6 * known["approach_speed"]
    flight["pitch"] = lowered(flight["pitch"], now, stance, contact, fast, dt)
    flight["brakes"] = braked(flight["brakes"], now, stance, flight["heading"], dt)
    if speed < _STANDSTILL and flight["brakes"] > 0.99:
        enter(flight, Phase.STOPPED)


@inlined
def _roll_along(flight: Flight, now: Reading, heading: float, right: float) -> None:
    flight["on_wheels"], flight["gear"] = True, 1.0
    flight["heading"] = way_to_line(heading, right, now["airspeed"])
    flight["climb"] = flight["bank"] = flight["most_bank"] = flight["most_climb"] = 0.0


@inlined
def _leave(flight: Flight, runway: Floats, phase: int) -> None:
    for column in range(len(runway)):
        flight["behind"][column] = runway[column]
    flight["leaving"], flight["slowing"] = True, 3000.0
    enter(flight, phase)
