"""Seeing that an aircraft is near a stall, an upset or the ground, and flying it out."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.angles import wrapped
from kspfly.flight.autopilot import Autopilot, bank_towards, climb_towards, stick_per_g
from kspfly.flight.controls import THROTTLE
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Telemetry
from kspfly.flight.terrain_ahead import FORESIGHT, TURNING_BANK, Lookout, Outlook, Terrain
from kspfly.numerics.arrays import Array, Floats, Mask

CLEARANCE = 100.0  # m above the surface, which the autopilot keeps
LEAST_HEIGHT = 50.0  # m; it is a danger to be below this within LOOKAHEAD
LOOKAHEAD = 8.0  # s
UPSET_BANK, UPSET_PITCH = 95.0, 45.0  # degrees
STALL_ATTACK = 21.0  # degrees; the autopilot pulls up to 18
# Of the angle of attack that level flight would take: roomy, just enough, and too much.
EASY, SLOW, TOO_SLOW = 6.0, 10.0, 15.0
ROLL_RATE = 150.0  # degrees/s, in an upset
# Of the climb that clears the ground ahead: none to speak of, a danger, and too much to count on.
CLEAR, RISING, STEEP = 0.005, 0.02, 0.06
_DETOURS = np.array([0.0, 25, -25, 55, -55, 100, -100, 170, -170])  # degrees of turn


class Danger(IntEnum):
    """The gravest first."""

    NONE = 0
    GROUND = 1
    STALL = 2
    UPSET = 3
    HIGH_GROUND = 4


_NO_HINDRANCE = (Danger.NONE, Danger.HIGH_GROUND)  # to a turn


def level_attack(now: Telemetry) -> Floats:
    """Degrees. Lift grows in step with the angle, so no stall speed needs to be known."""
    load = now["lift"] / (STANDARD_GRAVITY * np.maximum(now["mass"], 1.0))
    return np.divide(np.abs(now["angle_of_attack"]), np.maximum(load, 0.4))


class Recovery:
    """An autopilot that puts the aircraft's safety before its goal, for a batch of any shape."""

    def __init__(self, terrain: Terrain, *shape: int, foresight: float = FORESIGHT) -> None:
        self.diverted = np.zeros(shape, bool)  # by high ground, from the last goals that it had
        self._ahead, self._towards_goal, self._around = (
            Lookout(terrain, CLEARANCE, foresight) for _ in range(3)
        )
        self._outlook = Outlook(np.zeros(shape), np.zeros(shape))
        self._autopilot = Autopilot(*shape)
        self._now = Telemetry.zeros(*shape)
        self._heights: Floats = np.zeros(shape)  # m above the surface
        self._ground_rise = np.zeros(shape)  # m/s, of the surface beneath
        self._level_attack: Floats = np.zeros(shape)
        self._airspeed = np.zeros(shape)  # to keep, for want of a goal

    def look(self, now: Telemetry, heights: Floats) -> None:
        """Call it after every step, whoever flies."""
        before, dt = self._now, now["time"] - self._now["time"]
        rise = (now["altitude"] - heights) - (before["altitude"] - self._heights)
        # Smoothed over a second, and capped, so that a tree is no mountain.
        rate = np.clip(rise / np.maximum(dt, 1e-3), -0.3 * now["airspeed"], 0.3 * now["airspeed"])
        self._ground_rise += np.clip(dt, 0, 1) * (rate - self._ground_rise)
        self._ground_rise *= (dt >= 0) & (dt < 1)
        self._now, self._heights = now, heights
        self._level_attack = level_attack(now)
        # Straight on, and where about 30 s of the present bank lead.
        turn = 300 * np.clip(now["roll"], -60, 60) / np.maximum(now["airspeed"], 150)
        self._outlook = self._ahead.look(now, turn[..., None] * [0, 1]).worst()

    def dangers(self, of_ground: Mask | bool = True) -> Array:
        """Of `Danger`."""
        now = self._now
        sink = np.minimum(now["vertical_speed"] - self._ground_rise, 0.0)
        found = {
            Danger.GROUND: of_ground & (self._heights + LOOKAHEAD * sink < LEAST_HEIGHT),
            Danger.STALL: (np.abs(now["angle_of_attack"]) > STALL_ATTACK)
            | (self._level_attack > TOO_SLOW),
            Danger.UPSET: (np.abs(now["roll"]) > UPSET_BANK) | (np.abs(now["pitch"]) > UPSET_PITCH),
            Danger.HIGH_GROUND: of_ground & (self._outlook.gradient > RISING),
        }
        return np.select(list(found.values()), list(found), Danger.NONE)

    def recovered(self, bank: float = 30.0) -> Mask:
        """Well clear of every danger, so that none returns at once."""
        return self._steady(bank) & (self._outlook.gradient < CLEAR)

    def _steady(self, bank: float) -> Mask:
        now = self._now
        upright = (np.abs(now["roll"]) < bank + 5) & (np.abs(now["pitch"]) < 25)
        turning = 1 / np.cos(np.radians(np.clip(now["roll"], -bank, bank)))  # g
        level = (now["vertical_speed"] > -25) & (np.abs(now["g_load"] - turning) < 0.6)
        roomy = (self._level_attack < SLOW + 1) & (self._heights > 0.8 * CLEARANCE)
        return upright & level & roomy & np.isin(self.dangers(), _NO_HINDRANCE)

    def engage(self, authority: Floats, mask: Mask | slice = slice(None)) -> None:
        # The stick of a pilot in trouble is no trim to start from.
        now = Telemetry(self._now.values.copy())
        for_one_g = now["stick_pitch"] / np.maximum(now["g_load"], 1.0)
        usual = stick_per_g(for_one_g, np.maximum(authority[..., 0], 0.05))
        pushing = (now["angle_of_attack"] < 0) | (
            now["lift"] < 0.6 * STANDARD_GRAVITY * now["mass"]
        )
        now["stick_pitch"] = np.clip(np.where(pushing, usual, for_one_g), -0.1, 0.5)
        self._autopilot.engage(now, mask)
        self._airspeed[mask] = now["airspeed"][mask]

    def fly(
        self,
        authority: Floats,
        altitude: ArrayLike | None = None,
        heading: ArrayLike | None = None,
        airspeed: ArrayLike | None = None,
        most_bank: float = 30.0,
    ) -> Floats:
        """Controls, (..., 4). It flies straight, level and at its speed where it has no goal."""
        now, attack = self._now, self._level_attack
        speed = now["airspeed"]
        climb = np.zeros_like(speed) if altitude is None else climb_towards(now, altitude)
        turn = (
            np.zeros_like(speed)
            if heading is None
            else wrapped(np.subtract(heading, now["heading"]))
        )
        detour, summit = self._way_ahead(turn, heading is not None)
        turning_away = ~np.isnan(detour)
        wanted = now["altitude"] if altitude is None else np.asarray(altitude)
        self.diverted = turning_away | (summit - 0.2 * CLEARANCE > wanted)
        climb = np.maximum(climb, climb_towards(now, summit, 0.15 * speed))
        # Speed comes before height, and the ground before both.
        climb = np.minimum(
            climb,
            np.interp(attack, [EASY, SLOW, TOO_SLOW - 2, TOO_SLOW + 1], [0.15, 0, 0, -0.2]) * speed,
        )
        floor = self._ground_rise + 0.15 * (CLEARANCE - self._heights)
        climb = np.maximum(climb, np.minimum(floor, speed / 8))
        easy = self._steady(TURNING_BANK if self.diverted.any() else most_bank) & (
            attack < SLOW - 1
        )
        bank = easy * np.where(
            turning_away,
            bank_towards(now, now["heading"] + detour, TURNING_BANK),
            bank_towards(now, now["heading"] + turn, most_bank),
        )
        self._airspeed = np.where(
            attack > EASY + 1, np.maximum(self._airspeed, speed), self._airspeed
        )
        controls = self._autopilot.fly(
            now,
            authority,
            bank=bank,
            climb=climb,
            airspeed=self._airspeed if airspeed is None else airspeed,
            max_roll_rate=np.where(easy, 45.0, ROLL_RATE),
        )
        least_throttle = np.interp(attack, [EASY + 1, SLOW], [0.0, 1.0])
        controls[..., THROTTLE] = np.maximum(controls[..., THROTTLE], least_throttle)
        return controls

    def _way_ahead(self, turn: Floats, has_goal: bool) -> tuple[Floats, Floats]:
        """The turn to make instead of `turn`, or NaN, and the least altitude to fly at.

        It climbs over what it can, and turns from what is too steep until it has the height.
        """
        now, detour = self._now, np.full(turn.shape, np.nan)
        wanted = self._outlook
        if has_goal:
            wanted = self._towards_goal.look(now, turn[..., None]).worst()
        if (blocked := wanted.gradient > STEEP).any():
            turns = np.broadcast_to(_DETOURS, (*turn.shape, len(_DETOURS)))
            too_steep = np.maximum(self._around.look(now, turns).gradient - STEEP, 0)
            # Of equally good ways, the one that it is already banked for.
            against = now["roll"][..., None] * np.sign(turns) < -5
            aside = np.abs(wrapped(turns - turn[..., None])) + np.abs(turns) / 2 + 60 * against
            detour = np.where(blocked, _DETOURS[np.argmin(aside + 1e4 * too_steep, -1)], np.nan)
        top = np.maximum(self._outlook.top, wanted.top)
        rise = top - (now["altitude"] - self._heights)
        return detour, top + CLEARANCE + np.clip(rise, 0.0, CLEARANCE / 2)
