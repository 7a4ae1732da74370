"""Finding out in flight that a commanded goal is out of reach, since the game has no envelope."""

import math
from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from kspfly.flight.autopilot import level_attack
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Telemetry
from kspfly.supervisor.limits import CLEARANCE, EASY, SLOW

PROGRESS_SECONDS = 30.0  # after which a goal that comes no nearer gives way
LEAST_GAIN = 2.0  # m/s of energy height, which still counts as progress
NEAR_ALTITUDE, NEAR_AIRSPEED = 50.0, 3.0  # m, m/s: as good as reached
LONGEST_DIVE = 200.0  # m that may be given away for speed, or gained against the goal
MOST_RETREATS = {"faster": 4, "slower": 4, "lower": 3}  # after one command
_STEP_DOWN = 300.0  # m, into thicker air
_STEP_UP = 1.15  # of the airspeed
_FULL_THROTTLE = 0.9
_STRAIGHT = 20.0  # degrees of bank
_LEVEL = 3.0  # m/s, up or down
_LEVEL_STICK = 0.8  # at most; a stable aircraft runs out of it before its wings stall
_STALL_SECONDS, _RECOVERY_SECONDS = 2.0, 15.0
_SPOOL_SECONDS = 8.0  # for which a jet goes on slowing, once it has been told not to
_GROUND_IN_VIEW = 1000.0  # m


class Retreat(NamedTuple):
    """A goal to hold instead."""

    name: str
    value: float
    reason: str


class Attempt:
    """One aircraft's flight towards its goals, from a command on.

    It settles. A goal never goes back to one that was given up, nor beyond it, and each kind of
    retreat is made only a few times. Only the ground can raise the altitude, and it always may.
    """

    def __init__(self, commanded: Collection[str]) -> None:
        self._speed_gives_way = "airspeed" in commanded
        self._too_slow, self._too_fast = 0.0, math.inf  # m/s: the nearest goals given up
        self._kinds: list[str] = []  # of its retreats so far, as in MOST_RETREATS
        self._steady_for = 0.0  # s since it last sank
        self._floor = -math.inf  # m, that the ground has called for
        self._speed, self._climb, self._slowing = math.nan, math.nan, 0.0  # a step ago; m/s²
        self._start_afresh(0.0)

    def _start_afresh(self, rest: float) -> None:
        self._resting = rest  # s left, for a retreat to take effect
        self._highest = -math.inf  # m, but never above the goal
        self._lowest, self._speed_there = math.inf, math.nan  # m, but never below the goal; m/s
        self._slow_for = 0.0  # s near the stall
        self._seconds, self._energy = 0.0, math.nan  # since progress was last made, and m then

    def watch(
        self, now: Telemetry, height: float, dt: float, altitude: float, airspeed: float
    ) -> Retreat | None:
        """After each step. `height` is above the surface, and the last two are the goals."""
        ground, low = float(now["altitude"]) - height, height < _GROUND_IN_VIEW
        floor = round(ground + 1.5 * CLEARANCE, -1)
        if low and altitude < ground + 0.9 * CLEARANCE:
            self._floor = floor
            return Retreat("altitude", floor, "the ground is too near")
        self._resting -= dt
        gliding = now["fuel"] < 1.0 and now["thrust"] <= 0  # which no other goal would cure
        cures = (
            [] if self._resting > 0 or gliding else self._cures(now, low, dt, altitude, airspeed)
        )
        if dt > 0 and not math.isnan(self._speed):
            slowing = (self._speed - float(now["airspeed"])) / dt
            self._slowing += min(dt, 1.0) * (slowing - self._slowing)
        self._speed, self._climb = float(now["airspeed"]), float(now["vertical_speed"])
        self._steady_for = 0.0 if self._climb < -_LEVEL else self._steady_for + dt
        for cure in cures:
            if cure.name == "altitude":
                cure = cure._replace(value=max(cure.value, floor, self._floor))
            if kind := self._allowed(cure, altitude, airspeed):
                self._kinds.append(kind)
                self._too_slow = airspeed if kind == "faster" else self._too_slow
                self._too_fast = airspeed if kind == "slower" else self._too_fast
                self._steady_for = 0.0
                self._start_afresh(_RECOVERY_SECONDS)
                return cure
        return None

    def _allowed(self, cure: Retreat, altitude: float, airspeed: float) -> str:
        """Its kind, or nothing if it would undo an earlier retreat or be one too many."""
        kinds = self._kinds
        if cure.name == "altitude":
            # One that is sinking has yet to show what it can hold. A goal would only chase it.
            chasing = "lower" in kinds and self._steady_for < PROGRESS_SECONDS
            kind, fits = "lower", cure.value < altitude and not chasing
        else:
            kind = "faster" if cure.value > airspeed else "slower"
            fits = self._too_slow < cure.value < self._too_fast and cure.value != airspeed
            # It turns back once at most, and what can fly no faster must first go lower.
            fits &= len([*groupby(each for each in [*kinds, kind] if each != "lower")]) <= 2
            fits &= [*kinds[-1:], kind] != ["slower", "faster"]
        return kind if fits and kinds.count(kind) < MOST_RETREATS[kind] else ""

    def _cures(
        self, now: Telemetry, low: bool, dt: float, altitude: float, airspeed: float
    ) -> list[Retreat]:
        """For the trouble that it is in, if any. The best comes first."""
        own_altitude, own_speed = float(now["altitude"]), float(now["airspeed"])
        climb = float(now["vertical_speed"])
        # A turn takes power and stick, and jets are slow to give theirs. Neither shows a limit.
        attack, straight = float(level_attack(now)), abs(float(now["roll"])) < _STRAIGHT
        flat_out = straight and min(float(now["throttle"]), float(now["spool"])) > _FULL_THROTTLE
        stick = straight * float(now["stick_pitch"]) / max(float(now["g_load"]), 1.0)
        strain = max(attack / SLOW, stick / _LEVEL_STICK)  # it falls with the square of the speed
        too_low = own_altitude < altitude - NEAR_ALTITUDE
        too_slow = own_speed < airspeed - NEAR_AIRSPEED
        slower = Retreat("airspeed", math.floor(0.98 * own_speed), "it can fly no faster here")
        # The air thins as it climbs, so there each step is longer than the last.
        step = _STEP_UP ** (1 + too_low * self._kinds.count("faster"))
        faster = Retreat("airspeed", math.ceil(step * own_speed), "it is too slow to stay level")
        lower = _lower(min(own_altitude, altitude) - _STEP_DOWN)

        # Near the ground it cannot dive for speed, and so must stop slowing in good time.
        soon = max(own_speed - low * _SPOOL_SECONDS * self._slowing, airspeed, 1.0)
        stalling = strain * max(own_speed / soon, 1.0) ** 2 > 1
        self._slow_for = self._slow_for + dt if stalling else 0.0
        if self._slow_for > _STALL_SECONDS:
            if not too_slow:
                return [faster, lower]
            # One that was found slow, or has just been told to speed up, is left to do that.
            climbing = own_altitude >= self._highest - LONGEST_DIVE and too_low
            if flat_out and climbing and ("faster" not in self._kinds or climb > 5):
                return [lower]

        self._highest = min(max(self._highest, own_altitude), altitude)
        diving = own_altitude < self._highest - LONGEST_DIVE and climb <= 0 and attack < EASY
        if diving and too_slow and flat_out and not self._slow_for:
            dive = slower._replace(reason="it would have to dive to fly faster")
            if self._allowed(dive, altitude, airspeed):
                return [dive]

        # Far beyond the speed of sound, lift can grow faster than a pilot trims it away.
        self._lowest = max(min(self._lowest, own_altitude), altitude)
        if own_altitude <= self._lowest + 1.0:
            self._speed_there = own_speed
        soaring = own_altitude > self._lowest + LONGEST_DIVE and climb > max(self._climb, _LEVEL)
        if soaring and too_slow and now["mach"] > 1 and own_speed > self._speed_there:
            reason = "it climbs away as it gathers speed"
            return [Retreat("airspeed", math.floor(self._speed_there), reason)]

        # Short of energy at full throttle, or kept from slowing by the nearness of the stall.
        # A descent says nothing of the speed that it can hold at its end.
        descending = own_altitude > altitude + NEAR_ALTITUDE and climb < -_LEVEL
        short = flat_out and (too_low or too_slow) and not descending
        held_up = attack > EASY + 1 and own_speed > airspeed + NEAR_AIRSPEED and not too_low
        energy = own_altitude + own_speed**2 / (2 * STANDARD_GRAVITY)
        gained = energy - self._energy if short else self._energy - energy
        self._seconds += dt
        if not ((short or held_up) and gained < LEAST_GAIN * PROGRESS_SECONDS):
            self._seconds, self._energy = 0.0, energy
        if self._seconds < PROGRESS_SECONDS:
            return []
        if not short:
            return [faster._replace(value=math.ceil(own_speed))]
        if self._slow_for:
            return [lower]
        if not too_low:
            return [slower]
        lower = _lower(own_altitude - NEAR_ALTITUDE)
        if not (too_slow and self._speed_gives_way and self._kinds.count("slower") < 2):
            return [lower]
        # It trades speed for the missing height at one go, but keeps well clear of the stall.
        traded = own_speed**2 - 2 * STANDARD_GRAVITY * (altitude - own_altitude)
        speed = math.sqrt(max(traded, own_speed**2 * max(strain * SLOW / EASY, 0.5)))
        return [slower._replace(value=min(slower.value, math.floor(speed))), lower]


def _lower(altitude: float) -> Retreat:
    return Retreat("altitude", round(altitude, -1), "the air is too thin for it at this speed")
