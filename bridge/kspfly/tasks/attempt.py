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
_STEP_DOWN = 300.0  # m, into thicker air
_FULL_THROTTLE = 0.9
_STRAIGHT = 20.0  # degrees of bank
_MOST_STICK = 0.8  # for level flight; a stable aircraft runs out of it before its wings stall
_STALL_SECONDS, _RECOVERY_SECONDS = 2.0, 15.0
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
        self._speed_moved = 0.0  # m/s, by the last retreat from an airspeed
        self._resting = 0.0  # s left, for that or any other retreat to take effect
        self._highest = -math.inf  # m, but never above the goal
        self._slow_for = 0.0  # s near the stall
        self._seconds, self._energy = 0.0, math.nan  # since progress was last made, and m then

    def watch(
        self, now: Telemetry, height: float, dt: float, altitude: float, airspeed: float
    ) -> Retreat | None:
        """After each step. `height` is above the surface, and the last two are the goals."""
        ground = float(now["altitude"]) - height
        if height < _GROUND_IN_VIEW and altitude < ground + 0.9 * CLEARANCE:
            return Retreat(
                "altitude", round(ground + 1.5 * CLEARANCE, -1), "the ground is too near"
            )
        self._resting -= dt
        if self._resting > 0 or not (found := self._trouble(now, dt, altitude, airspeed)):
            return None
        if found.name == "airspeed":
            move = found.value - airspeed
            if move * self._speed_moved < 0:  # neither faster nor slower will do
                found = _lower(min(float(now["altitude"]), altitude) - _STEP_DOWN)
            else:
                self._speed_moved = move
        self._resting, self._highest = _RECOVERY_SECONDS, -math.inf
        self._slow_for, self._seconds, self._energy = 0.0, 0.0, math.nan
        if found.name == "altitude":
            found = found._replace(value=max(found.value, round(ground + 1.5 * CLEARANCE, -1)))
            return found if found.value < altitude else None
        return found

    def _trouble(
        self, now: Telemetry, dt: float, altitude: float, airspeed: float
    ) -> Retreat | None:
        own_altitude, own_speed = float(now["altitude"]), float(now["airspeed"])
        # A turn takes power and stick, and jets are slow to give theirs. Neither shows a limit.
        attack, straight = float(level_attack(now)), abs(now["roll"]) < _STRAIGHT
        flat_out = straight and min(float(now["throttle"]), float(now["spool"])) > _FULL_THROTTLE
        stick = straight * now["stick_pitch"] / max(float(now["g_load"]), 1.0)
        too_low = own_altitude < altitude - NEAR_ALTITUDE
        too_slow = own_speed < airspeed - NEAR_AIRSPEED
        slower = Retreat("airspeed", math.floor(0.98 * own_speed), "it can fly no faster here")
        faster = Retreat("airspeed", math.ceil(1.15 * own_speed), "it is too slow to stay level")

        self._slow_for = self._slow_for + dt if attack > SLOW or stick > _MOST_STICK else 0.0
        if self._slow_for > _STALL_SECONDS:
            if not too_slow:
                return faster
            # One that was found slow, or has just been told to speed up, is left to do that.
            climbing = own_altitude >= self._highest - LONGEST_DIVE and too_low
            if flat_out and climbing and (self._speed_moved <= 0 or now["vertical_speed"] > 5):
                return _lower(own_altitude - _STEP_DOWN)

        self._highest = min(max(self._highest, own_altitude), altitude)
        diving = own_altitude < self._highest - LONGEST_DIVE and attack < EASY
        if diving and too_slow and flat_out and not self._slow_for:
            return slower._replace(reason="it would have to dive to fly faster")

        # Short of energy at full throttle, or kept from slowing by the nearness of the stall.
        short = flat_out and (too_low or too_slow)
        held_up = attack > EASY + 1 and own_speed > airspeed + NEAR_AIRSPEED and not too_low
        energy = own_altitude + own_speed**2 / (2 * STANDARD_GRAVITY)
        gained = energy - self._energy if short else self._energy - energy
        self._seconds += dt
        if not ((short or held_up) and gained < LEAST_GAIN * PATIENCE):
            self._seconds, self._energy = 0.0, energy
        if self._seconds < PATIENCE:
            return None
        if not short:
            return faster._replace(value=math.ceil(own_speed))
        if too_slow and not self._slow_for and (self._speed_gives_way or not too_low):
            return slower
        return _lower(own_altitude - (_STEP_DOWN if self._slow_for else NEAR_ALTITUDE))


def _lower(altitude: float) -> Retreat:
    return Retreat("altitude", round(altitude, -1), "the air is too thin for it at this speed")
