"""A classical cascaded autopilot, the same on every backend. It expects to run near 10 Hz.

Gains are angular accelerations, divided by the aircraft's present authority, so one set
serves a fighter and an airliner at any speed. They tolerate a step of delay.
"""

import numpy as np
from numpy.typing import ArrayLike

from kspfly.arrays import Floats, Mask
from kspfly.flight.controls import CONTROLS_HIGH, CONTROLS_LOW, PITCH
from kspfly.flight.frames import wrap_degrees
from kspfly.flight.kerbin import RADIUS
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.telemetry import Telemetry

ALTITUDE_GAIN = 0.15  # 1/s: climb rate for each metre of error
CLIMB_GAIN = 0.7  # 1/s
PITCH_RATE_GAIN = 1.8  # 1/s
PITCH_TRIM_GAIN = 4.0  # 1/s²
HEADING_GAIN = 0.15  # 1/s: turn rate for each degree of error
BANK_GAIN = 1.3  # 1/s
ROLL_RATE_GAIN = 3.0  # 1/s
ROLL_TRIM_GAIN = 1.0  # 1/s³
YAW_RATE_GAIN = 1.2  # 1/s
SPEED_GAIN = 0.12  # 1/s
SPOOL_LEAD = 4.0  # how far the lever overshoots, to hurry a slow jet

MAX_VERTICAL_ACCELERATION = 0.6 * G
MAX_ANGLE_OF_ATTACK = 18.0  # degrees; lift peaks at 30°, but drag soars well before


def climb_towards(telemetry: Telemetry, altitude: ArrayLike, limit: ArrayLike = 20.0) -> Floats:
    """The climb rate, m/s, that leads to `altitude`."""
    wanted = ALTITUDE_GAIN * np.subtract(altitude, telemetry["altitude"])
    return np.clip(wanted, np.negative(limit), limit)


def bank_towards(telemetry: Telemetry, heading: ArrayLike, limit: float = 30.0) -> Floats:
    """The bank, degrees, that leads to `heading`."""
    turn_rate = HEADING_GAIN * np.radians(wrap_degrees(np.subtract(heading, telemetry["heading"])))
    return np.clip(np.degrees(np.arctan(turn_rate * telemetry["airspeed"] / G)), -limit, limit)


def airspeed_at(telemetry: Telemetry, mach: ArrayLike) -> Floats:
    """The airspeed, m/s, of `mach` in the air around the aircraft."""
    sound = np.maximum(telemetry["airspeed"], 0.34) / np.maximum(telemetry["mach"], 0.001)
    return np.multiply(mach, sound)


def upward_acceleration(telemetry: Telemetry, climb: ArrayLike) -> Floats:
    """What the autopilot pulls, in m/s², to reach a climb rate."""
    wanted = CLIMB_GAIN * np.subtract(climb, telemetry["vertical_speed"])
    # A steep dive needs a harder pull than comfort allows.
    most = MAX_VERTICAL_ACCELERATION + np.maximum(-0.2 * telemetry["vertical_speed"], 0.0)
    return np.clip(wanted, -MAX_VERTICAL_ACCELERATION, np.minimum(most, 4 * G))


class Autopilot:
    """Holds a bank and a climb rate, for a batch of aircraft of any shape."""

    def __init__(self, *shape: int) -> None:
        self._pitch_trim = np.zeros(shape)
        self._roll_trim = np.zeros(shape)
        self._time = np.zeros(shape)
        self._airspeed = np.zeros(shape)
        self._acceleration = np.zeros(shape)

    def engage(self, telemetry: Telemetry, mask: Mask | slice = slice(None)) -> None:
        """Take over the chosen rows smoothly, from the stick as it stands."""
        self._pitch_trim[mask] = telemetry.controls[mask][..., PITCH]
        self._roll_trim[mask] = 0.0
        self._time[mask] = telemetry["time"][mask]
        self._airspeed[mask] = telemetry["airspeed"][mask]
        self._acceleration[mask] = 0.0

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
        dt = np.clip(telemetry["time"] - self._time, 0.0, 1.0)
        gained = telemetry["airspeed"] - self._airspeed
        np.divide(gained, dt, out=self._acceleration, where=dt > 0)
        self._time[...] = telemetry["time"]
        self._airspeed[...] = telemetry["airspeed"]

        authority = np.maximum(authority, 0.05)
        controls = np.broadcast_arrays(
            throttle if airspeed is None else self._throttle(telemetry, airspeed),
            self._pitch_stick(telemetry, authority[..., 0], climb, dt),
            self._roll_stick(telemetry, authority[..., 1], bank, np.radians(max_roll_rate), dt),
            self._yaw_stick(telemetry, authority[..., 2]),
        )
        return np.clip(np.stack(controls, axis=-1), CONTROLS_LOW, CONTROLS_HIGH)

    def _pitch_stick(
        self, telemetry: Telemetry, authority: Floats, climb: ArrayLike, dt: Floats
    ) -> Floats:
        speed = np.maximum(telemetry["airspeed"], 30.0)
        upright = np.cos(np.radians(telemetry["roll"]))
        level = np.cos(np.radians(telemetry["pitch"]))
        upward = upward_acceleration(telemetry, climb)
        # Past 78° of bank, pulling turns or dives: ease off until the wings come level.
        load = (level + upward / G) * np.maximum(upright, 0.0) / np.maximum(upright**2, 0.043)
        rate = G * (load - upright * level) / speed - speed / RADIUS  # the planet curves away
        margin = np.radians(MAX_ANGLE_OF_ATTACK - telemetry["angle_of_attack"])
        error = np.minimum(rate, margin) - np.radians(telemetry["pitch_rate"])
        self._pitch_trim += PITCH_TRIM_GAIN * error * dt / authority
        np.clip(self._pitch_trim, -1.0, 1.0, out=self._pitch_trim)
        # KSP's wings have no camber, so each extra g takes about the stick that the first did.
        per_g = np.clip(self._pitch_trim, 0.03, 0.4)
        return self._pitch_trim + per_g * (load - 1) + PITCH_RATE_GAIN * error / authority

    def _roll_stick(
        self, telemetry: Telemetry, authority: Floats, bank: ArrayLike, fastest: Floats, dt: Floats
    ) -> Floats:
        error = np.radians(wrap_degrees(np.subtract(bank, telemetry["roll"])))
        rate = np.clip(BANK_GAIN * error, -fastest, fastest)
        # Only small errors feed the trim, or it would wind up in every roll.
        self._roll_trim += ROLL_TRIM_GAIN * np.clip(error, -0.02, 0.02) * dt / authority
        np.clip(self._roll_trim, -0.3, 0.3, out=self._roll_trim)
        rate_error = rate - np.radians(telemetry["roll_rate"])
        return self._roll_trim + ROLL_RATE_GAIN * rate_error / authority

    def _yaw_stick(self, telemetry: Telemetry, authority: Floats) -> Floats:
        speed = np.maximum(telemetry["airspeed"], 30.0)
        coordinated = G * np.sin(np.radians(telemetry["roll"])) / speed
        return YAW_RATE_GAIN * (coordinated - np.radians(telemetry["yaw_rate"])) / authority

    def _throttle(self, telemetry: Telemetry, airspeed: ArrayLike) -> Floats:
        spool = telemetry["spool"]
        # m/s² at full thrust; an idle engine tells nothing, so assume a typical one.
        full = telemetry["thrust"] / (np.maximum(spool, 0.01) * np.maximum(telemetry["mass"], 1.0))
        full = np.where(spool > 0.01, np.maximum(full, 1.0), 6.0)
        wanted = SPEED_GAIN * np.subtract(airspeed, telemetry["airspeed"])
        return spool + SPOOL_LEAD * (wanted - self._acceleration) / full
