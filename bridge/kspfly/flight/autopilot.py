"""A classical cascaded autopilot, the same on every backend. It expects to run near 10 Hz.

Gains are angular accelerations, divided by the aircraft's present authority, so one set
serves a fighter and an airliner at any speed. They tolerate a step of delay.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.capabilities import KERBIN, Planet
from kspfly.flight.controls import PITCH, ROLL, THROTTLE, YAW
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.pilot_batch import PilotBatch
from kspfly.flight.pitch_response import RESPONSE, note_response
from kspfly.flight.telemetry import Reading, Telemetry, reading
from kspfly.numerics.arrays import Array, Floats, Mask, Numbers
from kspfly.numerics.compiler import inlined, kernel

ALTITUDE_GAIN = 0.15  # 1/s: climb rate for each metre of error
CLIMB_GAIN = 0.7  # 1/s
PITCH_RATE_GAIN = 1.8  # 1/s
PITCH_TRIM_GAIN, MOST_TRIM_GAIN = 4.0, 14.0  # 1/s²
LOAD_TRIM_GAIN, FAST = 0.3, 60_000.0  # 1/s, which fades in from these Pa
LEAST_PITCH_PER_G = 0.4  # rad/s² that hold an extra g; stable jets need from 0.2 to 1.2
HEADING_GAIN = 0.15  # 1/s: turn rate for each degree of error
BANK_GAIN = 1.3  # 1/s
ROLL_RATE_GAIN = 3.0  # 1/s
ROLL_TRIM_GAIN = 1.0  # 1/s³
YAW_RATE_GAIN = 1.2  # 1/s
YAW_TRIM_GAIN = 2.0  # 1/s²
LOPSIDED = 0.1  # of yaw stick, in trim
SPEED_GAIN = 0.12  # 1/s
SPOOL_LEAD = 4.0  # how far the lever overshoots, to hurry a slow jet

MAX_VERTICAL_ACCELERATION = 0.6 * G
MAX_ANGLE_OF_ATTACK = 18.0  # degrees; lift peaks at 30°, but drag soars well before
ROLL_RATE = 150.0  # degrees/s, in an upset


@inlined
def level_attack(now: Reading) -> Any:
    """Roughly the angle of attack that level flight would take, as lift grows in step with it."""
    load = now["lift"] / (G * np.maximum(now["mass"], 1.0))
    return np.abs(now["angle_of_attack"]) / np.maximum(load, 0.5)


@inlined
def climb_towards(telemetry: Reading, altitude: Any, limit: Any = 20.0) -> Any:
    """The climb rate, m/s, that leads to `altitude`."""
    wanted = ALTITUDE_GAIN * (altitude - telemetry["altitude"])
    return np.minimum(np.maximum(wanted, -limit), limit)


@inlined
def bank_towards(telemetry: Reading, heading: Any, limit: Any = 30.0) -> Any:
    """The bank, degrees, that leads to `heading`."""
    turn_rate = HEADING_GAIN * np.radians(wrapped(heading - telemetry["heading"]))
    wanted = np.degrees(np.arctan(turn_rate * telemetry["airspeed"] / G))
    return np.minimum(np.maximum(wanted, -limit), limit)


def airspeed_at(telemetry: Telemetry, mach: ArrayLike) -> Floats:
    """The airspeed, m/s, of `mach` in the air around the aircraft."""
    sound = np.maximum(telemetry["airspeed"], 0.34) / np.maximum(telemetry["mach"], 0.001)
    return np.multiply(mach, sound)


@inlined
def pull_towards(vertical_speed: Numbers, climb: Numbers) -> Numbers:
    """What the autopilot pulls, in m/s², to reach a climb rate."""
    # A steep dive needs a harder pull than comfort allows.
    most = np.minimum(MAX_VERTICAL_ACCELERATION + np.maximum(-0.2 * vertical_speed, 0.0), 4 * G)
    wanted = CLIMB_GAIN * (climb - vertical_speed)
    return np.minimum(np.maximum(wanted, -MAX_VERTICAL_ACCELERATION), most)


@inlined
def stick_per_g(trim: Any, authority: Any) -> Any:
    """Roughly the pitch stick that each extra g takes, from the stick of level flight.

    KSP's wings have no camber, so that is about what the first g took. But wings set at an angle,
    or thrust off the centre, need less trim than that, and so the authority sets a floor.
    """
    return np.maximum(np.minimum(np.maximum(trim, 0.03), 0.4), LEAST_PITCH_PER_G / authority)


_MEMORY = np.dtype(
    [
        (name, "f8")
        for name in ("pitch_trim", "roll_trim", "yaw_trim", "time", "airspeed", "acceleration")
    ]
    + [("radius", "f8"), ("when_fast", "?"), ("always", "?"), ("measures", "?"), *RESPONSE]
)
_BANK, _CLIMB, _AIRSPEED, _THROTTLE, _ROLL_RATE = range(5)  # setpoints


class Autopilot:
    """Holds a bank and a climb rate, for a batch of aircraft of any shape."""

    def __init__(self, *shape: int, planet: Planet = KERBIN) -> None:
        self._batch = PilotBatch(shape, _MEMORY, setpoints=5, least_authority=0.05)
        self._batch.memories["radius"] = planet.radius

    def follow_load(self, at_any_speed: bool) -> None:
        """Trim by the load too, when fast and low or always. That is safer, but settles less well.

        The baselines do without, and then climb away if they gather great speed.
        """
        self._batch.memories["when_fast"], self._batch.memories["always"] = True, at_any_speed

    def measure_pitch(self, mask: Mask) -> None:
        """Have these learn the stick that each g takes, where it is more than the trim suggests.

        With wings set at an angle it can be six times more, and a climb then lags its command by
        so much that a wingman sways.
        """
        self._batch.memories["measures"][self._batch.chosen(mask)] = True

    def engage(
        self, telemetry: Telemetry, mask: Mask | slice = slice(None), in_trim: bool = False
    ) -> None:
        """Take over the chosen rows smoothly, from the pitch stick as it stands.

        `in_trim` says that the other sticks hold a lopsided aircraft steady, and are no manoeuvre.
        """
        batch = self._batch
        _engage(batch.memories, batch.rows_of(telemetry), batch.chosen(mask), bool(in_trim))

    def fly(
        self,
        telemetry: Telemetry,
        authority: Floats,
        *,
        bank: ArrayLike,
        climb: ArrayLike,
        airspeed: ArrayLike | None = None,
        throttle: ArrayLike = 0.0,
        max_roll_rate: ArrayLike = 45.0,  # degrees/s
    ) -> Floats:
        """Controls, (..., 4), for `bank` in degrees and `climb` in m/s. Call it once a step.

        The engines hold `airspeed` if it is given, and otherwise stay at `throttle`.
        """
        speed = np.nan if airspeed is None else airspeed
        setpoints = bank, climb, speed, throttle, max_roll_rate
        return self._batch.fly(_fly, telemetry, authority, setpoints)


@kernel
def _engage(memories: Array, telemetry: Floats, chosen: Array, in_trim: bool) -> None:
    for index in chosen:
        memory, now = memories[index], reading(telemetry[index])
        memory["acceleration"], memory["pitch_trim"] = 0.0, now["stick_pitch"]
        memory["roll_trim"] = in_trim * now["stick_roll"]
        memory["yaw_trim"] = in_trim * now["stick_yaw"]
        memory["time"], memory["airspeed"] = now["time"], now["airspeed"]
        if memory["measures"]:
            memory["moments"][0] = memory["moments"][1] = 0.0
            note_response(memory, now, 0.0)


@kernel
def _fly(
    memories: Array, telemetry: Floats, authority: Floats, setpoints: Floats, controls: Floats
) -> None:
    for index in range(len(memories)):
        memory, now, setpoint = memories[index], reading(telemetry[index]), setpoints[:, index]
        dt = clipped(now["time"] - memory["time"], 0.0, 1.0)
        if dt > 0:
            memory["acceleration"] = (now["airspeed"] - memory["airspeed"]) / dt
            if memory["measures"]:
                note_response(memory, now, dt)
        memory["time"], memory["airspeed"] = now["time"], now["airspeed"]
        lever = setpoint[_THROTTLE]
        if not math.isnan(setpoint[_AIRSPEED]):
            lever = _throttle(memory, now, setpoint[_AIRSPEED])
        pitch = _pitch_stick(memory, now, authority[index, 0], setpoint[_CLIMB], dt)
        roll = _roll_stick(
            memory, now, authority[index, 1], setpoint[_BANK], setpoint[_ROLL_RATE], dt
        )
        controls[index, THROTTLE] = clipped(lever, 0.0, 1.0)
        controls[index, PITCH] = clipped(pitch, -1.0, 1.0)
        controls[index, ROLL] = clipped(roll, -1.0, 1.0)
        yaw = _yaw_stick(memory, now, authority[index, 2], dt)
        controls[index, YAW] = clipped(yaw, -1.0, 1.0)


@inlined
def _pitch_stick(memory: Any, now: Reading, authority: float, climb: float, dt: float) -> float:
    speed = max(now["airspeed"], 30.0)
    upright, level = math.cos(math.radians(now["roll"])), math.cos(math.radians(now["pitch"]))
    upward = pull_towards(now["vertical_speed"], climb)
    # Past 78° of bank, pulling turns or dives: ease off until the wings come level.
    load = (level + upward / G) * max(upright, 0.0) / max(upright**2, 0.043)
    rate = G * (load - upright * level) / speed - speed / memory["radius"]  # the planet curves away
    margin = math.radians(MAX_ANGLE_OF_ATTACK - now["angle_of_attack"])
    error = min(rate, margin) - math.radians(now["pitch_rate"])
    # Fast and low, a g takes next to no stick or pitch rate, so there the trim follows the load.
    # In thin air the load lags too far behind the nose for that.
    fast = memory["when_fast"] * clipped(now["dynamic_pressure"] / FAST - 1, 0.0, 1.0)
    least = max(abs(memory["pitch_trim"]), LEAST_PITCH_PER_G / authority)
    follows = max(fast * speed, memory["always"] * min(speed, now["dynamic_pressure"] / 100, 200.0))
    gain = PITCH_TRIM_GAIN / authority + LOAD_TRIM_GAIN * least * follows / G
    # A late answer to the pitch rate would rock a stiff aircraft, so the rest goes by its lift.
    by_lift = max(gain - MOST_TRIM_GAIN / authority, 0.0)
    lacking = load - now["lift"] / (G * max(now["mass"], 1.0))
    change = (gain - by_lift) * error + by_lift * min(G * lacking / speed, margin)
    memory["pitch_trim"] = trim = clipped(memory["pitch_trim"] + change * dt, -1.0, 1.0)
    per_g = max(stick_per_g(trim, authority), memory["stick_per_g"])
    pull = ((1 - fast) * per_g + fast * min(least, 0.4)) * (load - 1)
    return trim + pull + PITCH_RATE_GAIN * error / authority


@inlined
def _roll_stick(
    memory: Any, now: Reading, authority: float, bank: float, fastest: float, dt: float
) -> float:
    error = math.radians(wrapped(bank - now["roll"]))
    rate = clipped(BANK_GAIN * error, -math.radians(fastest), math.radians(fastest))
    # Only small errors feed the trim, or it would wind up in every roll.
    trim = memory["roll_trim"] + ROLL_TRIM_GAIN * clipped(error, -0.02, 0.02) * dt / authority
    memory["roll_trim"] = trim = clipped(trim, -0.6, 0.6)
    return trim + ROLL_RATE_GAIN * (rate - math.radians(now["roll_rate"])) / authority


@inlined
def _yaw_stick(memory: Any, now: Reading, authority: float, dt: float) -> float:
    coordinated = G * math.sin(math.radians(now["roll"])) / max(now["airspeed"], 30.0)
    error, trim = coordinated - math.radians(now["yaw_rate"]), memory["yaw_trim"]
    if abs(trim) > LOPSIDED:  # it would otherwise fly straight only with a wing down
        trim += YAW_TRIM_GAIN * clipped(error, -0.003, 0.003) * dt / authority
        memory["yaw_trim"] = trim = clipped(trim, -1.0, 1.0)
    return trim + YAW_RATE_GAIN * error / authority


@inlined
def _throttle(memory: Any, now: Reading, airspeed: float) -> float:
    spool, full = now["spool"], 6.0  # m/s² at full thrust; an idle engine tells nothing
    if spool > 0.01:
        full = max(now["thrust"] / (spool * max(now["mass"], 1.0)), 1.0)
    wanted = SPEED_GAIN * (airspeed - now["airspeed"])
    return spool + SPOOL_LEAD * (wanted - memory["acceleration"]) / full
