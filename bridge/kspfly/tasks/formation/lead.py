"""The scripted lead: a random run of turns, climbs and, on a keyboard, worse."""

import numpy as np

from kspfly.flight.autopilot import airspeed_at
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.formation.settings import FormationSettings
from kspfly.tasks.formation.slots import draw_one

SMOOTH_ROLL_RATE = 6.0  # degrees/s
SMOOTH_PULL = 1.5  # m/s²
MAX_ROLL_RATE = 45.0  # degrees/s, kept by the autopilot
WILD_ROLL_RATE = 1000.0  # of the command, which so snaps over
WILD_PULL = 10.0
WILD_LOAD = 4.0  # g, about which a pull-up in a steep bank is held
WILD_SECONDS, CALM_SECONDS = 45.0, 105.0  # a keyboard pilot alternates, starting wild
_KEYBOARD_BANKS = np.array([-70.0, -70, -45, 0, 45, 70, 70])
_KEYBOARD_CLIMBS = np.array([-50.0, -50, 0, 0, 30])
_KEYBOARD_SPEEDS = np.array([-100.0, -100, 0, 0, 25])  # m/s off the cruise; -100 is a chop


class ScriptedLead:
    """Arrays are (worlds,)."""

    def __init__(self, settings: FormationSettings, worlds: int) -> None:
        self._settings = settings
        self._random = WorldRandom(worlds)
        self._style = np.zeros(worlds, "U8")
        self._until = np.zeros(worlds)  # when the present manoeuvre ends
        self._steep = np.zeros(worlds, bool)
        self._goal = np.zeros((3, worlds))  # bank, climb, and speed off the cruise
        self._command = np.zeros((2, worlds))  # bank and climb, on their way to the goal
        self._commanded_at = np.zeros(worlds)

    def restart(self, mask: Mask, random: WorldRandom) -> None:
        self._random.seed(mask, random.seeds(mask))
        self._style[mask] = draw_one(random, mask, self._settings.manoeuvres)
        self._until[mask] = self._commanded_at[mask] = self._command[:, mask] = 0.0
        self._steep[mask] = False

    def commands(self, lead: Telemetry, elapsed: Floats) -> tuple[Floats, Floats, Floats]:
        """The bank, climb rate and airspeed for the autopilot."""
        wild = (self._style == "keyboard") & (
            elapsed % (WILD_SECONDS + CALM_SECONDS) < WILD_SECONDS
        )
        if (due := elapsed >= self._until).any():
            self._choose(due, wild[due], lead["altitude"][due], elapsed[due])
        spare = STANDARD_GRAVITY * (WILD_LOAD * np.cos(np.radians(lead["roll"])) - 1)
        roll_rate = np.where(wild, WILD_ROLL_RATE, SMOOTH_ROLL_RATE)
        pull = np.where(wild, np.clip(spare, SMOOTH_PULL, WILD_PULL), SMOOTH_PULL)
        reach = np.array([roll_rate, pull]) * (elapsed - self._commanded_at)
        self._command += np.clip(self._goal[:2] - self._command, -reach, reach)
        self._commanded_at[:] = elapsed
        return *self._command, airspeed_at(lead, self._settings.mach) + self._goal[2]

    def _choose(self, due: Mask, wild: Mask, altitude: Floats, elapsed: Floats) -> None:
        length, side, size, slope = self._random.uniform(due, 0, 1, (4,)).T
        height = altitude - self._settings.altitude
        # Long steep turns alternate with short gentle ones, so every flight has its share.
        self._steep[due] = steep = ~self._steep[due]
        bank = np.where(side < 0.5, -1, 1) * np.where(steep, 22 + 8 * size, 15 * size)
        climb = np.where(np.abs(height) > 500, -np.sign(height) * slope, 2 * slope - 1) * 10
        smooth = np.array([bank, climb, 0 * bank]) * (self._style[due] != "straight")
        seconds = np.where(steep, 25 + 15 * length, 10 + 10 * length)

        keys = (_KEYBOARD_BANKS, side), (_KEYBOARD_CLIMBS, slope), (_KEYBOARD_SPEEDS, size)
        keyboard = np.array(
            [choices[(share * len(choices)).astype(int)] for choices, share in keys]
        )
        keyboard[1] = np.where(height < -1000, np.abs(keyboard[1]), keyboard[1])
        self._goal[:, due] = np.where(wild, keyboard, smooth)

        cycle = WILD_SECONDS + CALM_SECONDS
        mood_ends = elapsed - elapsed % cycle + np.where(wild, WILD_SECONDS, cycle)
        until = elapsed + np.where(wild, 3 + 7 * length, seconds)
        self._until[due] = np.where(
            self._style[due] == "keyboard", np.minimum(until, mood_ends), until
        )
