"""Seeing that an aircraft is in danger, and flying it out: of a stall, a dive or an upset."""

from enum import IntEnum

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.autopilot import Autopilot, bank_towards, climb_towards, stick_per_g
from kspfly.flight.controls import THROTTLE
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask

CLEARANCE = 100.0  # m above the surface, which the autopilot keeps
LEAST_HEIGHT = 50.0  # m; it is a danger to be below this within LOOKAHEAD
LOOKAHEAD = 8.0  # s
UPSET_BANK, UPSET_PITCH = 95.0, 45.0  # degrees
STALL_ATTACK = 21.0  # degrees; the autopilot pulls up to 18
# Of the angle of attack that level flight would take: roomy, just enough, and too much.
EASY, SLOW, TOO_SLOW = 6.0, 10.0, 15.0
ROLL_RATE = 150.0  # degrees/s, in an upset


class Danger(IntEnum):
    """The gravest first."""

    NONE = 0
    GROUND = 1
    STALL = 2
    UPSET = 3


def level_attack(now: Telemetry) -> Floats:
    """Degrees. Lift grows in step with the angle, so no stall speed needs to be known."""
    load = now["lift"] / (STANDARD_GRAVITY * np.maximum(now["mass"], 1.0))
    return np.divide(np.abs(now["angle_of_attack"]), np.maximum(load, 0.4))


class Recovery:
    """An autopilot that puts the aircraft's safety before its goal, for a batch of any shape."""

    def __init__(self, *shape: int) -> None:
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

    def dangers(self) -> Array:
        """Of `Danger`."""
        now = self._now
        sink = np.minimum(now["vertical_speed"] - self._ground_rise, 0.0)
        found = {
            Danger.GROUND: self._heights + LOOKAHEAD * sink < LEAST_HEIGHT,
            Danger.STALL: (np.abs(now["angle_of_attack"]) > STALL_ATTACK)
            | (self._level_attack > TOO_SLOW),
            Danger.UPSET: (np.abs(now["roll"]) > UPSET_BANK) | (np.abs(now["pitch"]) > UPSET_PITCH),
        }
        return np.select(list(found.values()), list(found), Danger.NONE)

    def recovered(self, bank: float = 30.0) -> Mask:
        """Well clear of every danger, so that none returns at once."""
        now = self._now
        upright = (np.abs(now["roll"]) < bank + 5) & (np.abs(now["pitch"]) < 25)
        turning = 1 / np.cos(np.radians(np.clip(now["roll"], -bank, bank)))  # g
        level = (now["vertical_speed"] > -25) & (np.abs(now["g_load"] - turning) < 0.6)
        roomy = (self._level_attack < SLOW + 1) & (self._heights > 0.8 * CLEARANCE)
        return upright & level & roomy & (self.dangers() == Danger.NONE)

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
        # Speed comes before height, and the ground before both.
        climb = np.minimum(
            climb,
            np.interp(attack, [EASY, SLOW, TOO_SLOW - 2, TOO_SLOW + 1], [0.15, 0, 0, -0.2]) * speed,
        )
        floor = self._ground_rise + 0.15 * (CLEARANCE - self._heights)
        climb = np.maximum(climb, np.minimum(floor, speed / 8))
        easy = self.recovered(most_bank) & (attack < SLOW - 1)
        bank = 0.0 if heading is None else easy * bank_towards(now, heading, most_bank)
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
