"""Where a flight stands and what its pilot is asked for, with the rules that all phases share."""

import math
from typing import Any

import numpy as np

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.systems import SYSTEMS
from kspfly.flight.telemetry import Reading
from kspfly.numerics.compiler import inlined
from kspfly.tasks.trip import values
from kspfly.tasks.trip.performance import Performance

# Why it gave up a take-off or an approach.
REASONS = (
    "",
    "it is not lined up",
    "it could not stop on the runway",
    "it is too low",
    "it is sinking too fast",
    "it is too slow to lift off before the runway ends",
    "its nose does not rise",
    "its gear is up",
)
ASKEW, LONG, LOW, SINKING, SLUGGISH, NOSE_HEAVY, GEAR_UP = range(1, 8)

TripState = Any  # one world's, in compiled code
TRIP_STATE = np.dtype(
    [
        # What the pilot is asked for. On the wheels, the pitch and heading replace climb and bank.
        ("on_wheels", "?"),
        ("climb", "f8"),  # m/s
        ("bank", "f8"),  # degrees
        ("airspeed", "f8"),  # m/s; on the wheels, 0 for idle and else full power
        ("pitch", "f8"),  # degrees; NaN leaves the nose on its wheel
        ("heading", "f8"),  # degrees
        ("altitude", "f8"),  # m, which the climb leads to
        ("most_bank", "f8"),
        ("most_climb", "f8"),
        # What the navigator works itself.
        ("gear", "f8"),
        ("brakes", "f8"),
        ("wishes", "f8", len(SYSTEMS)),  # for their levers; NaN leaves one to the player
        ("throttle", "f8"),  # while the engines push backwards; else 0, and it is the pilot's
        # Where the trip stands.
        ("phase", "i8"),
        ("phase_seconds", "f8"),
        ("track", "f8"),  # degrees, of the flight path
        ("height", "f8"),  # m beneath the wheels; on the final approach, above the runway
        ("flown", "f8"),  # m
        ("to_go", "f8"),
        ("departure", "f8", 6),  # a runway
        ("cruise_altitude", "f8"),
        ("cruise_speed", "f8"),  # NaN leaves it to the navigator
        ("settles", "?"),  # the altitude is its own choice too
        ("pace", "f8"),  # m/s that it has chosen, or 0
        ("kept_fuel", "f8"),  # kg
        ("too_fast", "?"),  # for idle alone to mend
        ("effort", "f8"),  # of a stop: 0 for the usual brakes, up to 1 for all that it has
        ("reversing", "f8"),  # s; negative once that has been given up
        ("braked", "f8"),  # m/s² by which it slowed before they pushed
        ("speed_before", "f8"),  # m/s, a step ago
        ("unpowered", "f8"),  # s
        ("gliding", "?"),
        ("climb_rate", "f8"),  # m/s up or down, as commanded; 0 leaves it to the navigator
        ("course", "f8"),  # degrees, of a hold; in a circle, the heading that leads round it
        ("floor", "f8"),  # m of altitude that the terrain ahead calls for
        ("detour", "f8"),  # a heading that avoids it, or NaN
        ("gradient", "f8"),  # that it could climb at
        ("drag", "f8"),  # over its weight, of late; 0 until it has flown
        ("slowing", "f8"),  # m that it needs to slow down in
        ("slow_from", "f8"),  # m from the gate, when it began to
        ("excess", "f8"),  # the logarithm of its speed then, over that of the circuit
        ("slow_share", "f8"),  # of that, which it may still have
        ("laps", "f8"),  # of the circle, at the height of the gate
        ("circuits", "i8"),  # that have been too tight to make the gate
        ("least_to_go", "f8"),  # m, since it last set out for the gate
        ("flown_then", "f8"),
        ("altitude_then", "f8"),
        ("astray", "?"),  # it has flown too far since then
        ("extra_speed", "f8"),  # m/s that a slow one may have, until it is near the runway
        ("slope", "f8"),  # of the glide path
        ("level", "f8"),  # m above the runway, at which it flies to meet that
        ("bank_trim", "f8"),  # degrees that it takes to fly straight
        ("lagging", "f8"),  # s for which its bank has been well short of that asked for
        ("roll_rate", "f8"),  # degrees/s that it has then reached
        ("rotating", "f8"),  # s
        ("committed", "?"),  # to the take-off
        ("behind", "f8", 6),  # the runway of its take-off or its last go-around
        ("leaving", "?"),  # that one, and still low over it
        ("reason", "i8"),  # an index into REASONS, in the step that gives up
        ("go_arounds", "i8"),
        ("touchdown", "f8", 6),  # as the detail
    ]
)


@inlined
def enter(state: TripState, phase: int) -> None:
    if state["phase"] != phase:
        state["phase"], state["phase_seconds"] = phase, 0.0


@inlined
def turn(state: TripState, now: Reading, track: float, rate: float, dt: float) -> None:
    """Ask for the bank that leads to `track`, which itself turns at `rate` rad/s."""
    error, speed = math.radians(wrapped(track - state["track"])), now["airspeed"]
    gain = min(values.TRACK_GAIN, 50.0 / max(speed, 1.0))
    _note_rolling(state, now, dt)
    # It turns on while it levels its wings, which takes a sluggish aircraft many seconds.
    stoppable = math.sqrt(math.radians(state["roll_rate"]) * abs(error) * G / max(speed, 1.0))
    turning = clipped(gain * error, -stoppable, stoppable) + rate
    bank = math.degrees(math.atan(turning * speed / G))
    if abs(bank) < 6.0 and abs(now["roll_rate"]) < 2.0:
        state["bank_trim"] = clipped(state["bank_trim"] + 0.04 * bank * dt, -4.0, 4.0)
    state["on_wheels"], state["pitch"], state["brakes"] = False, math.nan, 0.0
    state["heading"] = track
    state["bank"] = clipped(bank + state["bank_trim"], -state["most_bank"], state["most_bank"])


@inlined
def _note_rolling(state: TripState, now: Reading, dt: float) -> None:
    short = wrapped(state["bank"] - now["roll"])
    state["lagging"] = (state["lagging"] + dt) * (abs(short) > values.LAGGING_BANK)
    reached = max(now["roll_rate"] * math.copysign(1.0, short), values.LEAST_ROLL_RATE)
    if state["lagging"] > values.LAGGING_SECONDS or reached > state["roll_rate"]:
        state["roll_rate"] += min(dt / values.LAGGING_SECONDS, 1.0) * (reached - state["roll_rate"])


@inlined
def limit(
    state: TripState, known: Performance, now: Reading, bank: float, effort: float, dt: float
) -> None:
    """How steeply it may bank and climb. It climbs on `effort` of its spare thrust."""
    speed, weight, height = now["airspeed"], G * max(now["mass"], 1.0), max(state["height"], 0.0)
    slow = clipped(known["slow_speed"] / max(speed, 1.0), 0.0, 2.0)
    diving = clipped((-now["vertical_speed"] - values.EN_ROUTE_CLIMB - 15.0) / 30.0, 0.0, 1.0)
    state["most_bank"] = min(bank, 2.0 + 0.4 * height, max(140.0 - 120.0 * slow, 20.0))
    state["most_bank"] *= 1 - diving
    # The drag of a pull must not cut the climb at once, or an unstable jet rocks with its goal.
    share = min(dt / values.DRAG_SECONDS, 1.0) if state["drag"] > 0 else 1.0
    state["drag"] += share * (now["drag"] / weight - state["drag"])
    spare = known["full_thrust"] - state["drag"]
    climb_speed = values.CLIMB_SPEED_RATIO * known["approach_speed"] * known["density_factor"]
    surplus = max(speed - climb_speed, 0.0) / (15.0 * G)
    state["gradient"] = clipped(effort * spare + surplus, 0.0, values.STEEPEST_CLIMB)
    # The engines are slow, so what counts at once is the thrust that they give, and the speed.
    present = now["thrust"] / weight - state["drag"] + (speed - 1.1 * known["slow_speed"]) / (8 * G)
    least = clipped(0.03 - 0.0004 * height, -0.15, 0.03)
    if speed > state["airspeed"]:  # its pilot idles on purpose
        least = max(least, 0.0)
    gradient = max(min(state["gradient"], present), least)
    state["most_climb"] = min(speed * gradient, values.EN_ROUTE_CLIMB)
