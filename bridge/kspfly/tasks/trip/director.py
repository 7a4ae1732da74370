"""The navigator's rules: from where an aircraft is on its route to what its pilot is asked for."""

import math

from kspfly.flight.angles import clipped
from kspfly.flight.great_circle import course
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.runways import ELEVATION, locate
from kspfly.flight.telemetry import Reading, reading
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.journey import Phase
from kspfly.tasks.trip import cruising, gliding, values
from kspfly.tasks.trip.performance import Performance, measure, note_limits
from kspfly.tasks.trip.route import Route, gate_height, join, line_up, steer, turn_radius
from kspfly.tasks.trip.runway_phases import begin_final, land, take_off
from kspfly.tasks.trip.state import TripState, enter, limit, turn
from kspfly.tasks.trip.systems import wish


@kernel
def direct_all(
    chosen: Mask,
    routes: Array,
    states: Array,
    performances: Array,
    telemetry: Floats,
    grounds: Array,
    dt: Floats,
) -> None:
    for world in range(len(chosen)):
        state, now, ground = states[world], reading(telemetry[world, 0]), grounds[world, 0]
        state["reason"] = 0
        if not chosen[world] or now["crashed"] or state["phase"] == Phase.STOPPED:
            continue
        route, known, phase = routes[world], performances[world], state["phase"]
        state["phase_seconds"] += dt[world]
        state["flown"] += now["airspeed"] * dt[world]
        state["height"], state["track"] = ground["height"] - known["legs"], now["heading"]
        if known["seconds"] == 0:
            note_limits(known)
        if not ground["contact"]:
            gliding.note_power(state, now, dt[world])
            roll = math.radians(now["roll"])
            drift = now["sideslip"] * math.cos(roll) - now["angle_of_attack"] * math.sin(roll)
            state["track"] += drift
            if state["height"] > values.GEAR_HEIGHT or state["phase"] == Phase.CLIMB:
                measure(known, now, dt[world])
        if phase == Phase.TAKE_OFF or phase == Phase.REJECTED_TAKE_OFF:
            take_off(route, state, known, now, ground, dt[world])
        elif Phase.FINAL <= phase <= Phase.ROLL_OUT:
            land(route, state, known, now, ground, dt[world])
        elif phase >= Phase.HOLD:
            _hold(route, state, known, now, dt[world])
        if Phase.CLIMB <= state["phase"] <= Phase.APPROACH or state["phase"] == Phase.GO_AROUND:
            if state["gliding"]:
                gliding.glide_on(route, state, known, now, dt[world])
            else:
                _fly_on(route, state, known, now, dt[world])
                begin_final(route, state, known, now, dt[world] == 0)
        wish(state, known, now)
        state["speed_before"] = now["airspeed"]


@inlined
def _hold(route: Route, state: TripState, known: Performance, now: Reading, dt: float) -> None:
    """On a course, or round the route's circle, at the commanded altitude and speed."""
    track, rate, state["to_go"] = state["course"], 0.0, 0.0
    if state["phase"] == Phase.CIRCLE:
        latitude, longitude, speed = now["latitude"], now["longitude"], max(now["airspeed"], 10.0)
        route["radius"] = turn_radius(state["cruise_speed"], values.CIRCLING_BANK)
        track, rate, _ = join(route, latitude, longitude, speed)
        state["course"] = track + math.degrees(rate / values.TRACK_GAIN)
        metres = course(latitude, longitude, route["centre"][0], route["centre"][1])[0]
        state["to_go"] = metres * (metres > 1.5 * route["radius"])
    limit(state, known, now, values.EN_ROUTE_BANK, values.CLIMB_EFFORT, dt)
    turn(state, now, track, rate, dt)
    state["altitude"], state["airspeed"] = state["cruise_altitude"], state["cruise_speed"]
    state["gear"] = state["gear"] > 0 and state["height"] < values.GEAR_HEIGHT
    _climb(state, known, now, values.ALTITUDE_GAIN * (state["altitude"] - now["altitude"]))


@inlined
def _climb(state: TripState, known: Performance, now: Reading, wanted: float) -> None:
    glide = 0.8 * now["airspeed"] ** 2 / (G * known["drag_length"])
    glide = clipped(glide, 1.3 * values.DESCENT, 0.2)
    most_sink = min(glide * now["airspeed"], values.EN_ROUTE_CLIMB)
    # Neither the descent for a landing nor the climb over high ground waits for a commanded rate.
    if state["climb_rate"] > 0 and state["altitude"] == state["cruise_altitude"]:
        wanted, most_sink = min(wanted, state["climb_rate"]), state["climb_rate"]
    if state["leaving"]:  # a jet that is fast and barely stable would rear at a sudden pull
        wanted = min(wanted, max(now["vertical_speed"] + values.CLIMB_LEAD, 0.0))
    state["climb"] = min(max(wanted, -most_sink), state["most_climb"])


@inlined
def _fly_on(route: Route, state: TripState, known: Performance, now: Reading, dt: float) -> None:
    """From lift-off or a go-around to the gate.

    It descends at speed, where drag is high, and then slows in level flight with the gear down.
    """
    to_gate = _find_way(route, state, known, now, dt)
    local_speed = known["approach_speed"] * known["density_factor"]
    slowest = values.SLOW_SPEED_MARGIN * known["slow_speed"]
    circuit = max(values.CIRCUIT_SPEED_RATIO * local_speed, slowest)
    # A slow aircraft need not crawl, if its drag can slow it on the final approach.
    unhurried = min(local_speed * math.exp(1000.0 / known["drag_length"]), values.UNHURRIED_SPEED)
    state["extra_speed"] = max(unhurried - circuit, 0.0)
    circuit += state["extra_speed"]
    excess = math.log(max(now["airspeed"] / circuit, 1.0))
    share = min(dt / 15.0, 1.0) if dt > 0 else 1.0
    state["slowing"] += share * (1500.0 + 0.7 * known["drag_length"] * excess - state["slowing"])
    escaping, began = not math.isnan(state["detour"]), state["phase"] == Phase.APPROACH
    approaching = (began or to_gate < state["slowing"]) and not (state["leaving"] or escaping)
    gap, descending = _choose_altitude(route, state, known, now, 0.0 if approaching else to_gate)
    state["gear"] = approaching or (state["gear"] > 0 and state["height"] < values.GEAR_HEIGHT)
    if approaching:  # it sheds its excess speed evenly, and has done so well before the gate
        if not began:
            state["slow_from"], state["excess"], state["slow_share"] = to_gate + 1.0, excess, 1.0
        left = clipped(1.6 * to_gate / state["slow_from"] - 0.6, 0.0, state["slow_share"])
        state["airspeed"], state["slow_share"] = circuit * math.exp(state["excess"] * left), left
        lap, level = 2 * math.pi * route["radius"], abs(gap) < 2 * values.AT_ALTITUDE
        state["laps"] += (level and to_gate < lap) * now["airspeed"] * dt / lap
        enter(state, Phase.APPROACH)
        return
    state["laps"] = 0.0
    cruise = state["cruise_speed"]
    if math.isnan(cruise):
        cruise = cruising.pace(state, known, now, dt)
    cruising.settle(state, known, now)
    if route["leg"] >= route["count"]:  # slow enough for the turns that are to come
        cruise = min(cruise, math.sqrt(G * max(to_gate / 5, route["radius"])))
    if escaping or state["leaving"] or state["floor"] > now["altitude"] + values.OFF_ALTITUDE:
        ratio = values.ESCAPE_SPEED_RATIO if escaping else values.CLIMB_SPEED_RATIO
        cruise = min(cruise, ratio * local_speed)
    state["airspeed"] = max(cruise, slowest)
    if not (state["leaving"] and state["phase"] == Phase.GO_AROUND):
        near, far = values.AT_ALTITUDE, values.OFF_ALTITUDE
        rising = gap > (near if state["phase"] == Phase.CLIMB else far)
        sinking = descending or gap < -(near if state["phase"] == Phase.DESCENT else far)
        enter(state, Phase.CLIMB if rising else Phase.DESCENT if sinking else Phase.CRUISE)


@inlined
def _find_way(route: Route, state: TripState, known: Performance, now: Reading, dt: float) -> float:
    """Returns the metres to the gate."""
    latitude, longitude, speed = now["latitude"], now["longitude"], max(now["airspeed"], 10.0)
    track, rate, to_gate = steer(route, latitude, longitude, state["track"], speed)
    state["to_go"] = to_gate + route["final"]
    if now["altitude"] > state["behind"][ELEVATION] + values.CLEAR_HEIGHT:
        state["leaving"] = False
    if not math.isnan(state["detour"]):
        limit(state, known, now, values.ESCAPE_BANK, values.ESCAPE_EFFORT, dt)
        turn(state, now, state["detour"], 0.0, dt)
        return to_gate
    if state["leaving"]:
        _, right, heading = locate(state["behind"], latitude, longitude)
        track, rate = line_up(route, heading, right, speed), 0.0
    limit(state, known, now, values.EN_ROUTE_BANK, values.CLIMB_EFFORT, dt)
    turn(state, now, track, rate, dt)
    return to_gate


@inlined
def _choose_altitude(
    route: Route, state: TripState, known: Performance, now: Reading, to_gate: float
) -> tuple[float, bool]:
    """Returns the metres to climb, and whether the descent has begun."""
    gate = route["runway"][ELEVATION] + gate_height(route["final"], route["least_slope"])
    descent = gate + values.DESCENT * max(to_gate - state["slowing"], 0.0)
    altitude = max(min(descent, state["cruise_altitude"]), gate, state["floor"])
    if state["leaving"]:
        altitude = max(altitude, state["behind"][ELEVATION] + 2 * values.CLEAR_HEIGHT)
    gap, sink = altitude - now["altitude"], values.DESCENT * now["airspeed"]
    state["altitude"] = altitude
    _climb(state, known, now, values.ALTITUDE_GAIN * gap - sink * (altitude == descent > gate))
    return gap, descent < state["cruise_altitude"]
