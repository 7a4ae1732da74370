"""The navigator's rules: from where an aircraft is on its route to what its pilot is asked for."""

import math

from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.runways import ELEVATION, locate
from kspfly.flight.telemetry import Reading, reading
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.journey import Phase
from kspfly.tasks.trip.performance import Performance, cruise_speed, measure
from kspfly.tasks.trip.route import CIRCUIT_SPEED, Route, gate_height, line_up, steer
from kspfly.tasks.trip.runway_phases import begin_final, land, take_off
from kspfly.tasks.trip.state import (
    CLEAR_HEIGHT,
    GEAR_HEIGHT,
    MOST_BANK,
    MOST_CLIMB,
    USUAL_EFFORT,
    Flight,
    enter,
    limit,
    turn,
)

DESCENT = 0.08  # a gradient
_ESCAPE_BANK, _ESCAPE_EFFORT = 50.0, 0.9  # when it turns away from high ground
_BRISK = 60.0  # m/s
_ALTITUDE_GAIN = 0.09  # 1/s
_FAR, _NEAR = 150.0, 30.0  # m from an altitude, at which a climb or a descent begins and ends


@kernel
def direct_all(
    chosen: Mask,
    routes: Array,
    flights: Array,
    performances: Array,
    telemetry: Floats,
    grounds: Array,
    dt: Floats,
) -> None:
    for world in range(len(chosen)):
        flight, now, ground = flights[world], reading(telemetry[world, 0]), grounds[world, 0]
        flight["reason"] = 0
        if not chosen[world] or now["crashed"] or flight["phase"] == Phase.STOPPED:
            continue
        route, known, phase = routes[world], performances[world], flight["phase"]
        flight["phase_seconds"] += dt[world]
        flight["flown"] += now["airspeed"] * dt[world]
        flight["height"], flight["track"] = ground["height"] - known["legs"], now["heading"]
        if not ground["contact"]:
            roll = math.radians(now["roll"])
            drift = now["sideslip"] * math.cos(roll) - now["angle_of_attack"] * math.sin(roll)
            flight["track"] += drift
            if flight["height"] > GEAR_HEIGHT or flight["phase"] == Phase.CLIMB:
                measure(known, now, dt[world])
        if phase == Phase.TAKE_OFF or phase == Phase.REJECTED_TAKE_OFF:
            take_off(route, flight, known, now, ground, dt[world])
        elif Phase.FINAL <= phase <= Phase.ROLL_OUT:
            land(route, flight, known, now, ground, dt[world])
        if Phase.CLIMB <= flight["phase"] <= Phase.APPROACH or flight["phase"] == Phase.GO_AROUND:
            _fly_on(route, flight, known, now, dt[world])
            begin_final(route, flight, known, now, dt[world] == 0)


@inlined
def _fly_on(route: Route, flight: Flight, known: Performance, now: Reading, dt: float) -> None:
    """From lift-off or a go-around to the gate.

    It descends at speed, where drag is high, and then slows in level flight with the gear down.
    """
    to_gate = _find_way(route, flight, known, now, dt)
    local_speed = known["approach_speed"] * known["thinness"]
    circuit = max(CIRCUIT_SPEED * local_speed, 1.15 * known["slow_speed"])
    # A slow aircraft need not crawl, if its drag can slow it on the final approach.
    brisk = min(local_speed * math.exp(1000.0 / known["coast"]), _BRISK)
    flight["brisk"] = max(brisk - circuit, 0.0)
    circuit += flight["brisk"]
    excess = math.log(max(now["airspeed"] / circuit, 1.0))
    share = min(dt / 15.0, 1.0) if dt > 0 else 1.0
    flight["slowing"] += share * (1500.0 + 0.7 * known["coast"] * excess - flight["slowing"])
    escaping, began = not math.isnan(flight["detour"]), flight["phase"] == Phase.APPROACH
    approaching = (began or to_gate < flight["slowing"]) and not (flight["leaving"] or escaping)
    gap, descending = _choose_altitude(route, flight, known, now, 0.0 if approaching else to_gate)
    flight["gear"] = approaching or (flight["gear"] > 0 and flight["height"] < GEAR_HEIGHT)
    if approaching:  # it sheds its excess speed evenly, and has done so well before the gate
        if not began:
            flight["slow_from"], flight["excess"], flight["slow_share"] = to_gate + 1.0, excess, 1.0
        left = clipped(1.6 * to_gate / flight["slow_from"] - 0.6, 0.0, flight["slow_share"])
        flight["airspeed"], flight["slow_share"] = circuit * math.exp(flight["excess"] * left), left
        lap = 2 * math.pi * route["radius"]
        flight["laps"] += (abs(gap) < 2 * _NEAR and to_gate < lap) * now["airspeed"] * dt / lap
        enter(flight, Phase.APPROACH)
        return
    flight["laps"] = 0.0
    cruise = flight["cruise_speed"]
    if math.isnan(cruise):
        cruise = cruise_speed(known["approach_speed"], known["thinness"])
    if route["leg"] >= route["count"]:  # slow enough for the turns that are to come
        cruise = min(cruise, math.sqrt(G * max(to_gate / 5, route["radius"])))
    if gap > _FAR:
        cruise = min(cruise, (1.3 if escaping else 1.8) * local_speed)
    flight["airspeed"] = max(cruise, 1.15 * known["slow_speed"])
    if not (flight["leaving"] and flight["phase"] == Phase.GO_AROUND):
        rising = gap > (_NEAR if flight["phase"] == Phase.CLIMB else _FAR)
        sinking = descending or gap < -(_NEAR if flight["phase"] == Phase.DESCENT else _FAR)
        enter(flight, Phase.CLIMB if rising else Phase.DESCENT if sinking else Phase.CRUISE)


@inlined
def _find_way(route: Route, flight: Flight, known: Performance, now: Reading, dt: float) -> float:
    """Returns the metres to the gate."""
    latitude, longitude, speed = now["latitude"], now["longitude"], max(now["airspeed"], 10.0)
    track, rate, to_gate = steer(route, latitude, longitude, flight["track"], speed)
    flight["to_go"] = to_gate + route["final"]
    if now["altitude"] > flight["behind"][ELEVATION] + CLEAR_HEIGHT:
        flight["leaving"] = False
    if not math.isnan(flight["detour"]):
        limit(flight, known, now, _ESCAPE_BANK, _ESCAPE_EFFORT)
        turn(flight, now, flight["detour"], 0.0, dt)
        return to_gate
    if flight["leaving"]:
        _, right, heading = locate(flight["behind"], latitude, longitude)
        track, rate = line_up(route, heading, right, speed), 0.0
    limit(flight, known, now, MOST_BANK, USUAL_EFFORT)
    turn(flight, now, track, rate, dt)
    return to_gate


@inlined
def _choose_altitude(
    route: Route, flight: Flight, known: Performance, now: Reading, to_gate: float
) -> tuple[float, bool]:
    """Returns the metres to climb, and whether the descent has begun."""
    gate = route["runway"][ELEVATION] + gate_height(route["final"], route["least_slope"])
    descent = gate + DESCENT * max(to_gate - flight["slowing"], 0.0)
    altitude = max(min(descent, flight["cruise_altitude"]), gate, flight["floor"])
    if flight["leaving"]:
        altitude = max(altitude, flight["behind"][ELEVATION] + 2 * CLEAR_HEIGHT)
    gap, sink = altitude - now["altitude"], DESCENT * now["airspeed"]
    climb = _ALTITUDE_GAIN * gap - sink * (altitude == descent > gate)
    glide = clipped(0.8 * now["airspeed"] ** 2 / (G * known["coast"]), 1.3 * DESCENT, 0.2)
    most_sink = min(glide * now["airspeed"], MOST_CLIMB)
    flight["climb"] = min(max(climb, -most_sink), flight["most_climb"])
    flight["altitude"] = altitude
    return gap, descent < flight["cruise_altitude"]
