"""The phases at a runway: the take-off, the final approach, the flare and the roll-out."""

import math
from typing import Any

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.landing import FLYING_SHARE, stopping_distance
from kspfly.flight.runway_pilot import way_to_line
from kspfly.flight.runway_sequence import SETTLING, STILL_FAST, braked, flare_sink, lowered, rotated
from kspfly.flight.runways import ELEVATION, LENGTH, OVERRUN, WIDTH, locate
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.tasks.journey import Phase
from kspfly.tasks.trip import values
from kspfly.tasks.trip.gliding import glide_in
from kspfly.tasks.trip.performance import Performance
from kspfly.tasks.trip.route import Route, at_gate, line_up, steer
from kspfly.tasks.trip.state import (
    ASKEW,
    GEAR_UP,
    LONG,
    LOW,
    NOSE_HEAVY,
    SINKING,
    SLUGGISH,
    TripState,
    enter,
    limit,
    turn,
)


@inlined
def take_off(
    route: Route, state: TripState, known: Performance, now: Reading, ground: Any, dt: float
) -> None:
    runway, speed = state["departure"], now["airspeed"]
    along, right, heading = locate(runway, now["latitude"], now["longitude"])
    _roll_along(state, now, heading, right)
    if state["phase"] == Phase.REJECTED_TAKE_OFF:
        _stop(state, known, now, ground, runway[LENGTH] - along, dt)
        return
    state["airspeed"], state["brakes"] = 1.5 * known["approach_speed"], 0.0
    state["altitude"] = runway[ELEVATION] + values.CLEAR_HEIGHT
    state["to_go"] = (
        route["final"] + steer(route, now["latitude"], now["longitude"], heading, 50.0)[2]
    )
    if state["rotating"] > 0 or speed >= known["rotate_speed"] or state["height"] > 0.5:
        state["pitch"] = rotated(state["pitch"], now, known["stance"], known["tail_strike"], dt)
        state["rotating"] += max(dt, 1e-9)
    else:  # strong engines may lift a light nose long before that
        state["pitch"] = lowered(state["pitch"], now, known["stance"], True, False, dt)
    left = runway[LENGTH] + OVERRUN - along
    push = max(now["thrust"] - now["drag"], 0.0) / max(now["mass"], 1.0)
    fastest = speed + values.RUN_DOWN_SECONDS * push
    pulling = state["rotating"] > values.PULLING_SECONDS and now["stick_pitch"] > 0.95
    stuck = pulling and now["pitch"] < known["stance"] + values.SPRING_PITCH
    # Main wheels that lie too far back to raise the nose carry too little weight to brake hard.
    braking = known["usual_braking"] if stuck else known["hardest_braking"]
    to_stop = stopping_distance(fastest, braking) + 2 * speed
    # With its nose still down it will fly off the edge, where a full stick would rear it up.
    runs_off = left < 0 and speed > FLYING_SHARE * known["approach_speed"]
    if runs_off and ground["contact"] and now["pitch"] < known["stance"] + values.SPRING_PITCH:
        state["pitch"] = math.nan
    if state["height"] > (values.BOUNCE_HEIGHT if runs_off else values.LIFT_OFF_HEIGHT):
        leave(state, runway, Phase.CLIMB)
    elif speed < 10.0 and state["phase_seconds"] > 45.0:
        state["reason"] = SLUGGISH
    elif not state["committed"] and left < to_stop:
        state["committed"] = True  # this is the last moment at which it could stop
        at_the_end = speed**2 + 2 * push * max(left, 0.0)
        if at_the_end < known["approach_speed"] ** 2:
            state["reason"] = SLUGGISH * (ground["contact"] > 0)
        elif stuck:
            state["reason"] = NOSE_HEAVY * (at_the_end < values.PRESSURE_IN_HAND * speed**2)
    if state["reason"]:
        enter(state, Phase.REJECTED_TAKE_OFF)


@inlined
def begin_final(
    route: Route, state: TripState, known: Performance, now: Reading, found: bool
) -> None:
    """If it is at the gate, and neither too high nor too fast. One just `found` may be past it."""
    runway, speed, approach = route["runway"], max(now["airspeed"], 10.0), known["approach_speed"]
    along, right, heading = locate(runway, now["latitude"], now["longitude"])
    askew, distance = wrapped(state["track"] - heading), route["aim"] - along
    found = found and route["leg"] >= route["count"] and 0 < distance < route["final"]
    found = found and abs(right) < 20.0 + 0.04 * distance and abs(askew) < 15.0
    if not (found or (state["phase"] == Phase.APPROACH and at_gate(route, along, right, askew))):
        return
    height = now["altitude"] - runway[ELEVATION] - known["legs"]
    energy = height + (speed**2 - approach**2) / (2 * G)
    least = max(route["least_slope"], values.SHALLOWEST_SLOPE)
    drag = approach / (G * known["drag_length"])
    sheds = energy < max(speed * drag, least + values.SLOPE_ROOM) * distance
    low_enough = height < (max(least, values.GLIDE_SLOPE) + values.SLOPE_ROOM) * distance + 5.0
    # One that a player has brought this far may be faster, and goes around if it cannot stop.
    slows = found and speed * math.exp(-0.5 * distance / known["drag_length"]) < 1.8 * approach
    if low_enough and (sheds or slows) and (found or height > 0.6 * least * route["final"]):
        state["level"] = max(height, least * min(distance, route["final"]))
        steepest = min(0.75 * approach * drag, values.GLIDE_SLOPE, values.FASTEST_SINK / approach)
        state["slope"], state["gear"] = max(steepest, state["level"] / distance), 1.0
        state["detour"], state["floor"] = math.nan, 0.0
        enter(state, Phase.FINAL)
        _note_height(route, state, known, now, along, right)
        _descend(route, state, known, now, along, right, heading, 0.0)


@inlined
def land(
    route: Route, state: TripState, known: Performance, now: Reading, ground: Any, dt: float
) -> None:
    along, right, heading = locate(route["runway"], now["latitude"], now["longitude"])
    if ground["contact"] or ground["sink"] > 0:
        mark = state["touchdown"]
        if math.isnan(mark[0]):
            mark[0], mark[1], mark[2], mark[3] = now["latitude"], now["longitude"], along, right
            mark[4], mark[5] = 0.0, now["airspeed"]
        mark[4] = max(mark[4], ground["sink"])
        if state["phase"] != Phase.ROLL_OUT:
            state["pitch"] = now["pitch"] - SETTLING
            enter(state, Phase.ROLL_OUT)
    elif state["phase"] == Phase.ROLL_OUT and state["height"] > values.BOUNCE_HEIGHT:
        enter(state, Phase.FLARE)
    if state["phase"] == Phase.ROLL_OUT:
        state["to_go"] = 0.0
        _roll_along(state, now, heading, right)
        _stop(state, known, now, ground, route["runway"][LENGTH] - along, dt)
        return
    _note_height(route, state, known, now, along, right)
    if state["gliding"]:  # so it cannot go around
        glide_in(route, state, known, now, dt)
        return
    _descend(route, state, known, now, along, right, heading, dt)
    state["reason"] = _fault(route, state, known, now, along, right)
    if ground["gear"] == 0 and state["phase_seconds"] > 3.0:  # the player has raised it
        state["reason"] = GEAR_UP
    if state["reason"]:
        state["go_arounds"] += 1
        for column in range(6):
            state["touchdown"][column] = math.nan
        leave(state, route["runway"], Phase.GO_AROUND)


@inlined
def _note_height(
    route: Route, state: TripState, known: Performance, now: Reading, along: float, right: float
) -> None:
    """Above the runway, until that lies beneath it."""
    runway = route["runway"]
    if along < 0 or abs(right) > runway[WIDTH] / 2:
        above = now["altitude"] - runway[ELEVATION] - known["legs"]
        state["height"] = above if along < -300.0 else min(above, state["height"])


@inlined
def _descend(
    route: Route,
    state: TripState,
    known: Performance,
    now: Reading,
    along: float,
    right: float,
    heading: float,
    dt: float,
) -> None:
    runway, speed, approach = route["runway"], max(now["airspeed"], 10.0), known["approach_speed"]
    height, distance = state["height"], route["aim"] - along
    limit(state, known, now, values.EN_ROUTE_BANK, values.CLIMB_EFFORT, dt)
    turn(state, now, line_up(route, heading, right, speed), 0.0, dt)

    path = min(state["slope"] * distance, state["level"])
    onset = clipped(1.0 - (distance - state["level"] / state["slope"]) / (2 * speed), 0.0, 1.0)
    sink, most = state["slope"] * speed, 1.0 + 0.02 * speed
    climb = clipped(values.PATH_GAIN * (path - height), -most, 2 * most) - onset * sink
    climb = min(climb, max(now["vertical_speed"] + values.CLIMB_LEAD / 2, -sink))
    # A firmer landing is better than a long one.
    floating = clipped(0.3 * (-distance / speed - 2.0), 0.0, 1.2)
    flare = flare_sink(height, now["vertical_speed"], floating)
    state["climb"], state["altitude"] = max(climb, -flare), runway[ELEVATION] + max(path, 0.0)
    if (flare < sink or height < values.LIFT_OFF_HEIGHT) and distance < 15.0 * speed:
        enter(state, Phase.FLARE)
    state["airspeed"] = approach + state["extra_speed"] * clipped(distance / 2000.0 - 1.0, 0.0, 1.0)
    state["airspeed"] = max(state["airspeed"], known["slow_speed"] * (height > values.GEAR_HEIGHT))
    state["to_go"] = max(distance, 0.0)


@inlined
def _fault(
    route: Route, state: TripState, known: Performance, now: Reading, along: float, right: float
) -> int:
    """Why the approach must be given up, as an index into REASONS."""
    runway, speed, height = route["runway"], now["airspeed"], state["height"]
    if along < -25.0 * speed:
        return 0
    if abs(right) > 0.4 * runway[WIDTH] + 0.06 * max(route["aim"] - along, 0.0):
        return ASKEW
    if height < 12.0 and abs(now["roll"]) > 8.0 + height:
        return ASKEW
    touchdown = along + height / 0.08 + speed * clipped(height / 3.0, 0.0, 1.0)
    stop = touchdown + 0.95 * stopping_distance(speed, known["hardest_braking"])
    beyond = values.GRASS if state["go_arounds"] > values.MOST_GO_AROUNDS else OVERRUN
    if along > -5.0 * speed and stop > runway[LENGTH] + beyond:
        return LONG
    if along < 0 and height + 2 * now["vertical_speed"] < 0.4 * state["slope"] * -along - 6.0:
        return LOW
    return SINKING * (now["vertical_speed"] < min(state["climb"], 0.0) - 3.0 - 0.15 * height)


@inlined
def _stop(
    state: TripState, known: Performance, now: Reading, ground: Any, left: float, dt: float
) -> None:
    """Within `left` m. It spares the brakes and the chutes as long as the usual brakes will do."""
    state["airspeed"], speed, stance = 0.0, now["airspeed"], known["stance"]
    contact, fast = ground["contact"] > 0, speed >= STILL_FAST * known["approach_speed"]
    state["pitch"] = lowered(state["pitch"], now, stance, contact, fast, dt)
    needed = values.BRAKING_MARGIN * speed**2 / (2 * max(left - 2.0 * speed, 10.0))
    more = max((known["most_brakes"] - 1) * known["braking"], 0.5)
    if speed > values.STOWING_SPEED:
        state["effort"] = clipped((needed - known["usual_braking"]) / more, state["effort"], 1.0)
    most = 1 + state["effort"] * (known["most_brakes"] - 1) * (speed > values.STOWING_SPEED)
    before = state["brakes"]
    state["brakes"] = braked(before, now, stance, state["heading"], most, dt)
    _reverse(state, known, now, state["brakes"] > before + dt, dt)
    if speed < values.STANDSTILL and state["brakes"] > 0.99:
        enter(state, Phase.STOPPED)


@inlined
def _reverse(state: TripState, known: Performance, now: Reading, biting: bool, dt: float) -> None:
    """It gives that up as soon as the aircraft slows less for it, as when some engines push on.

    So as to tell, it waits while the brakes are still `biting` harder.
    """
    pushing, state["throttle"] = state["throttle"] > 0, 0.0
    if not (known["reversers"] and state["effort"] > 0 and state["reversing"] >= 0 and dt > 0):
        return
    state["reversing"] += dt
    slowing = (state["speed_before"] - now["airspeed"]) / dt
    if not pushing:
        state["braked"] = slowing
    elif slowing < state["braked"] - values.REVERSING_LOSS:
        state["reversing"] = -1.0
    fast, out = now["airspeed"] > values.REVERSING_SPEED, values.REVERSING_SECONDS
    settled = now["pitch"] < known["stance"] + values.SPRING_PITCH and (pushing or not biting)
    if fast and settled and state["reversing"] > out:
        state["throttle"] = values.REVERSE_THROTTLE


@inlined
def _roll_along(state: TripState, now: Reading, heading: float, right: float) -> None:
    state["on_wheels"], state["gear"] = True, 1.0
    state["heading"] = way_to_line(heading, right, now["airspeed"])
    state["climb"] = state["bank"] = state["most_bank"] = state["most_climb"] = 0.0


@inlined
def leave(state: TripState, runway: Floats, phase: int) -> None:
    for column in range(len(runway)):
        state["behind"][column] = runway[column]
    state["leaving"], state["slowing"], state["pace"] = True, 3000.0, 0.0
    enter(state, phase)
