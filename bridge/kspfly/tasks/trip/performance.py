"""What the navigator knows of an aircraft, and how it measures that in flight."""

import math
from typing import Any

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.landing import STICK_ROOM, UTMOST_STICK
from kspfly.flight.telemetry import Reading
from kspfly.numerics.compiler import inlined
from kspfly.tasks.trip.route import aim_for

UNKNOWN_APPROACH_SPEED = 70.0  # m/s, until it has been measured
_LIFT_POWER = 1.35  # the game's wings lift as about this power of the speed, below Mach 0.5
_SLOW_ATTACK = 11.0  # degrees, at the slowest speed for climbing
_STICK_SPARE = 0.2  # of stick, beyond that of the approach, likewise
_NEAR, _FAST = 1.15, 150.0  # times the approach speed; m/s
_STALLED = 22.0  # degrees, beyond which nothing is learned
_TELLING = 0.4  # of the approach's angle of attack; less gives only a bound on its speed
_SECONDS, _FUEL_SECONDS = 4.0, 15.0  # over which measurements are averaged
_CRUISE_SPEED, _FASTEST_CRUISE = 2.5, 250.0  # times the approach speed, and m/s

Performance = Any  # one world's, in compiled code
PERFORMANCE = np.dtype(
    [
        ("legs", "f8"),  # these four are the undercarriage's
        ("stance", "f8"),
        ("tail_strike", "f8"),
        ("braking", "f8"),
        ("approach_attack", "f8"),  # degrees
        ("most_stick", "f8"),  # on the approach
        ("stick", "f8"),  # that level flight takes now
        ("field_density", "f8"),  # kg/m³, at the runway
        ("rotate_speed", "f8"),  # m/s
        ("approach_speed", "f8"),
        ("trusted", "?"),  # that speed is from a model, or was measured near it
        ("slow_speed", "f8"),  # in the air around it
        ("thinness", "f8"),  # of that air: the square root of the runway's density over its own
        ("coast", "f8"),  # m in which drag alone would slow it by a factor of e
        ("full_thrust", "f8"),  # over its weight
        ("thirst", "f8"),  # kg of fuel that a metre of level flight would take
        ("fuel", "f8"),  # kg, a step ago
        ("seconds", "f8"),  # for which it has been measured
    ]
)


@inlined
def measure(known: Performance, now: Reading, dt: float) -> None:
    """After a step in the air. The speeds become exact as the aircraft comes near them."""
    speed, mass = max(now["airspeed"], 10.0), max(now["mass"], 1.0)
    load = now["lift"] / (STANDARD_GRAVITY * mass)
    density = max(2 * now["dynamic_pressure"] / speed**2, 1e-4)
    known["thinness"] = math.sqrt(known["field_density"] / density)
    share = min(dt / _SECONDS, 1.0) if known["seconds"] > 0 else 1.0
    if now["spool"] > 0.02:
        full = now["thrust"] / (now["spool"] * STANDARD_GRAVITY * mass)
        known["full_thrust"] += share * (full - known["full_thrust"])
    burnt, known["fuel"] = known["fuel"] - now["fuel"], now["fuel"]
    if not 0.6 < load < 1.8 or max(abs(now["angle_of_attack"]), abs(now["sideslip"])) > _STALLED:
        return
    known["seconds"] += max(dt, 1e-9)
    coast = clipped(speed**2 * mass / max(now["drag"], 1.0), 300.0, 30_000.0)
    known["coast"] += share * (coast - known["coast"])
    if dt > 0 and burnt > 0 and now["thrust"] > 0.3 * now["drag"]:
        thirst = burnt / (speed * dt) * now["drag"] / now["thrust"]
        known["thirst"] += min(dt / _FUEL_SECONDS, 1.0) * (thirst - known["thirst"])
    _measure_speeds(known, now, load, share)


@inlined
def _measure_speeds(known: Performance, now: Reading, load: float, share: float) -> None:
    """Wings set at an angle, and the trim that they take, spoil what is inferred from afar."""
    speed, attack = max(now["airspeed"], 10.0), now["angle_of_attack"] / load
    faster = speed / (known["approach_speed"] * known["thinness"])
    known["stick"] += share * (now["stick_pitch"] / load - known["stick"])
    steady = abs(load - 1) < 0.1 and abs(now["stick_pitch"] - known["stick"]) < 0.03
    if steady and (faster > 1.5 or speed > _FAST):  # where speed is no cure for it
        needed = min(known["stick"] + STICK_ROOM, UTMOST_STICK)
        known["most_stick"] = max(known["most_stick"], needed)
    # The stick counts as it is, since a turn can take much more than its load would suggest.
    slowness = max(attack / _SLOW_ATTACK, now["stick_pitch"] / (known["most_stick"] + _STICK_SPARE))
    slowness = max(slowness, 1.3 * (now["stick_pitch"] > 0.99))
    slow = speed * max(slowness, 0.1) ** (1 / _LIFT_POWER)
    known["slow_speed"] += min(2 * share, 1.0) * (slow - known["slow_speed"])

    usage = max(attack / known["approach_attack"], known["stick"] / known["most_stick"])
    found = speed * (max(usage, _TELLING) / known["thinness"] ** 2) ** (1 / _LIFT_POWER)
    known["trusted"] |= faster < _NEAR and abs(usage - 1) < 0.15
    afar = not known["trusted"] and (usage > _TELLING or found < known["approach_speed"])
    if now["mach"] < 0.6 and (faster < _NEAR or afar or (usage > 1 and faster < 1.5)):
        known["approach_speed"] += share / 2 * (found - known["approach_speed"])


@inlined
def cruise_speed(approach_speed: Any, thinness: Any) -> Any:
    return np.minimum(_CRUISE_SPEED * approach_speed * thinness, _FASTEST_CRUISE)


@inlined
def stopping_distance(speed: Any, braking: Any) -> Any:
    """Metres. The nose comes down first, and the engines are slow to die."""
    return 1.5 * speed + speed * speed / (2 * 0.9 * np.maximum(braking, 0.2))


@inlined
def landing_distance(approach_speed: Any, braking: Any) -> Any:
    """Metres from the threshold, by way of the flare, to a stop."""
    flare = approach_speed * (1.0 + approach_speed / 55.0)
    return aim_for(approach_speed) + flare + stopping_distance(approach_speed, braking)
