"""Finding out in flight that a commanded goal is out of reach, since the game has no envelope."""

import math
from collections.abc import Collection
from typing import NamedTuple

from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.recovery import CLEARANCE, EASY, SLOW, level_attack
from kspfly.flight.telemetry import Telemetry

PATIENCE = 30.0  # s without progress
LEAST_GAIN = 2.0  # m/s of energy height, which still counts as progress
NEAR_ALTITUDE, NEAR_AIRSPEED = 50.0, 3.0  # m, m/s: as good as reached
LONGEST_DIVE = 200.0  # m that may be given away for speed
_FULL_THROTTLE = 0.9
_STALL_SECONDS, _RECOVERY_SECONDS = 1.5, 15.0
_GROUND_IN_VIEW = 1000.0  # m


class Retreat(NamedTuple):
    """A goal to hold instead."""

    name: str
    value: float
    reason: str


class Attempt:
    """One aircraft's flight towards its goals, from a command on."""

    def __init__(self, commanded: Collection[str]) -> None:
        self._speed_gives_way = "airspeed" in commanded
        self._highest = -math.inf  # m, but never above the goal
        self._slow_for = 0.0  # s near the stall
        self._seconds, self._energy = 0.0, math.nan  # since progress was last made, and m then

    def watch(
        self, now: Telemetry, height: float, dt: float, altitude: float, airspeed: float
    ) -> Retreat | None:
        """After each step. `height` is above the surface, and the last two are the goals."""
        own_altitude, own_speed = float(now["altitude"]), float(now["airspeed"])
        attack, flat_out = float(level_attack(now)), now["throttle"] > _FULL_THROTTLE
        too_low = own_altitude < altitude - NEAR_ALTITUDE
        too_slow = own_speed < airspeed - NEAR_AIRSPEED
        lower = Retreat("altitude", _tens(own_altitude - NEAR_ALTITUDE), "it can climb no higher")
        slower = Retreat("airspeed", math.floor(0.98 * own_speed), "it can fly no faster here")
        faster = Retreat("airspeed", math.ceil(1.12 * own_speed), "it would stall if it slowed")

        ground = own_altitude - height
        if height < _GROUND_IN_VIEW and altitude < ground + 0.9 * CLEARANCE:
            return Retreat("altitude", _tens(ground + 1.5 * CLEARANCE), "the ground is too near")

        self._slow_for += dt if attack > SLOW else min(dt, -self._slow_for)
        if self._slow_for > _STALL_SECONDS and (too_low or not too_slow or flat_out):
            self._slow_for = -_RECOVERY_SECONDS
            if not too_slow:
                return faster
            if height > 5 * CLEARANCE and own_altitude < altitude + NEAR_ALTITUDE:
                return lower._replace(value=_tens(own_altitude - 3 * CLEARANCE))

        self._highest = min(max(self._highest, own_altitude), altitude)
        if too_slow and flat_out and attack < EASY and own_altitude < self._highest - LONGEST_DIVE:
            self._highest = own_altitude
            return slower._replace(reason="it would have to dive to fly faster")

        # Short of energy at full throttle, or kept from slowing by the nearness of the stall.
        short = flat_out and (too_low or too_slow)
        held_up = attack > EASY + 1 and own_speed > airspeed + NEAR_AIRSPEED and not too_low
        energy = own_altitude + own_speed**2 / (2 * STANDARD_GRAVITY)
        gained = energy - self._energy if short else self._energy - energy
        self._seconds += dt
        if not (short or held_up) or not gained < LEAST_GAIN * PATIENCE:
            self._seconds, self._energy = 0.0, energy
        if self._seconds < PATIENCE:
            return None
        self._seconds, self._energy = 0.0, energy
        if not short:
            return faster._replace(value=math.ceil(own_speed))
        return slower if too_slow and (self._speed_gives_way or not too_low) else lower


def _tens(altitude: float) -> float:
    return round(altitude, -1)
