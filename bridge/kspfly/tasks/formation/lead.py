"""The scripted lead: a random run of turns, climbs and, on a keyboard, worse."""

from typing import get_args

import numpy as np

from kspfly.flight.autopilot import airspeed_at
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.formation.settings import FormationSettings, Style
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
_FULL_SIZE = 250.0  # m/s; at a slower cruise, those climbs and speeds shrink with it
_SPRINT = 0.3  # of the cruise, beyond it
_STYLES: tuple[str, ...] = get_args(Style)
_SMOOTH, _KEYBOARD, _STRAIGHT, _SPRINTING = range(len(_STYLES))


class ScriptedLead:
    """Arrays are (worlds,)."""

    def __init__(self, settings: FormationSettings, worlds: int) -> None:
        self._settings = settings
        self._random = WorldRandom(worlds)
        self._style = np.zeros(worlds, int)
        self._cruise = np.zeros((2, worlds))  # altitude and Mach number
        self._until = np.zeros(worlds)  # when the present manoeuvre ends
        self._steep = np.zeros(worlds, bool)
        self._goal = np.zeros((3, worlds))  # bank, climb, and speed off the cruise
        self._command = np.zeros((2, worlds))  # bank and climb, on their way to the goal
        self._commanded_at = np.zeros(worlds)

    def restart(self, mask: Mask, random: WorldRandom, lead: Telemetry) -> None:
        settings = self._settings
        for row, name in enumerate(("altitude", "mach")):
            self._cruise[row, mask] = (
                lead[name][mask] if settings.anywhere else getattr(settings, name)
            )
        self._random.seed(mask, random.seeds(mask))
        self._style[mask] = draw_one(random, mask, [*map(_STYLES.index, settings.manoeuvres)])
        self._until[mask] = self._commanded_at[mask] = self._command[:, mask] = 0.0
        self._steep[mask] = False

    def commands(self, lead: Telemetry, elapsed: Floats) -> tuple[Floats, Floats, Floats]:
        """The bank, climb rate and airspeed for the autopilot."""
        restless = elapsed % (WILD_SECONDS + CALM_SECONDS) < WILD_SECONDS
        wild, cruise = restless & (self._style == _KEYBOARD), airspeed_at(lead, self._cruise[1])
        if (due := elapsed >= self._until).any():
            height = lead["altitude"][due] - self._cruise[0, due]
            self._choose(due, wild[due], height, cruise[due], elapsed[due])
        spare = STANDARD_GRAVITY * (WILD_LOAD * np.cos(np.radians(lead["roll"])) - 1)
        roll_rate = np.where(wild, WILD_ROLL_RATE, SMOOTH_ROLL_RATE)
        pull = np.where(wild, np.clip(spare, SMOOTH_PULL, WILD_PULL), SMOOTH_PULL)
        reach = np.array([roll_rate, pull]) * (elapsed - self._commanded_at)
        self._command += np.clip(self._goal[:2] - self._command, -reach, reach)
        self._commanded_at[:] = elapsed
        sprint = _SPRINT * (restless & (self._style == _SPRINTING))
        return *self._command, cruise * (1 + sprint) + self._goal[2]

    def _choose(
        self, due: Mask, wild: Mask, height: Floats, cruise: Floats, elapsed: Floats
    ) -> None:
        length, side, size, slope = self._random.uniform(due, 0, 1, (4,)).T
        # Long steep turns alternate with short gentle ones, so every flight has its share.
        self._steep[due] = steep = ~self._steep[due]
        bank = np.where(side < 0.5, -1, 1) * np.where(steep, 22 + 8 * size, 15 * size)
        climb = np.where(np.abs(height) > 500, -np.sign(height) * slope, 2 * slope - 1) * 10
        smooth = np.array([bank, climb, 0 * bank]) * (self._style[due] <= _KEYBOARD)
        seconds = np.where(steep, 25 + 15 * length, 10 + 10 * length)

        keys = (_KEYBOARD_BANKS, side), (_KEYBOARD_CLIMBS, slope), (_KEYBOARD_SPEEDS, size)
        keyboard = np.array(
            [choices[(share * len(choices)).astype(int)] for choices, share in keys]
        )
        keyboard[1] = np.where(height < -1000, np.abs(keyboard[1]), keyboard[1])
        keyboard[1:] *= np.minimum(cruise / _FULL_SIZE, 1.0)
        self._goal[:, due] = np.where(wild, keyboard, smooth)

        cycle = WILD_SECONDS + CALM_SECONDS
        mood_ends = elapsed - elapsed % cycle + np.where(wild, WILD_SECONDS, cycle)
        until = elapsed + np.where(wild, 3 + 7 * length, seconds)
        self._until[due] = np.where(
            self._style[due] == _KEYBOARD, np.minimum(until, mood_ends), until
        )
