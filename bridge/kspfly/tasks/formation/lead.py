"""Who flies the lead: a script of turns, climbs and, on a keyboard, worse; or a client."""

from typing import get_args

import numpy as np

from kspfly.flight.autopilot import Autopilot, airspeed_at, level_attack
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.station_keeping.picture import Picture
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.supervisor.limits import SLOW
from kspfly.tasks.cruise.cockpit import Cockpit
from kspfly.tasks.cruise.increments import NINE_ACTIONS
from kspfly.tasks.cruise.settings import CruiseSettings
from kspfly.tasks.draws import between
from kspfly.tasks.formation.settings import FormationSettings, Style
from kspfly.tasks.formation.slots import draw_one
from kspfly.tasks.goals import Goals
from kspfly.tasks.spec import Guest

# The scripted lead's tuned numbers. Results of `formation` depend on them.
LEAD_ROLL_RATE = 45.0  # degrees/s at most, kept by the autopilot
# Long steep turns alternate with short gentle ones, so every flight has its share. Each pair is
# the least and the most.
STEEP_TURN_BANK, STEEP_TURN_SECONDS = (22.0, 30.0), (25.0, 40.0)  # degrees, s
GENTLE_TURN_BANK, GENTLE_TURN_SECONDS = (0.0, 15.0), (10.0, 20.0)
SMOOTH_CLIMB = 10.0  # m/s at most, up or down
SMOOTH_ROLL_RATE, SMOOTH_PULL = 6.0, 1.5  # degrees/s and m/s², at which its commands change
SMOOTH_BAND = 500.0  # m from its cruise, beyond which it heads back
# On a keyboard it alternates between wild and smooth, starting wild.
WILD_SECONDS, CALM_SECONDS = 45.0, 105.0
KEYBOARD_SECONDS = (3.0, 10.0)  # for which it holds the keys
KEYBOARD_BANKS = (-70.0, -70.0, -45.0, 0.0, 45.0, 70.0, 70.0)  # degrees; it draws one of each
KEYBOARD_CLIMBS = (-50.0, -50.0, 0.0, 0.0, 30.0)  # m/s
KEYBOARD_SPEEDS = (-100.0, -100.0, 0.0, 0.0, 25.0)  # m/s off the cruise; -100 is a chop
KEYBOARD_CRUISE = 250.0  # m/s; at a slower cruise, those climbs and speeds shrink with it
KEYBOARD_DEPTH = 1000.0  # m below its cruise, from which it dives no further
WILD_ROLL_RATE = 1000.0  # degrees/s of the command, which so snaps over
WILD_PULL = 10.0  # m/s² at most
WILD_LOAD = 4.0  # g, about which a pull-up in a steep bank is held
SPRINT = 0.3  # of the cruise, beyond it, for as long as a keyboard pilot is wild
# A considerate lead.
WAITING, WAITING_BANK = 0.94, 10.0  # of a straggler's speed, and degrees
RESUMING = 0.02  # m/s², at which it tries a higher speed again
LOWEST = 700.0  # m above the surface, from which it sinks no further

CRUISE = "altitude", "mach"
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
        self._most_speed = np.full(worlds, np.inf)  # m/s, for the sake of its wingmen
        self._waits, self._low = np.zeros((2, worlds), bool)

    def restart(self, mask: Mask, random: WorldRandom, cruise: Floats) -> None:
        """`cruise` is (CRUISE, chosen)."""
        settings, self._cruise[:, mask] = self._settings, cruise
        self._most_speed[mask], self._waits[mask], self._low[mask] = np.inf, False, False
        self._random.seed(mask, random.seeds(mask))
        self._style[mask] = draw_one(random, mask, [*map(_STYLES.index, settings.manoeuvres)])
        self._until[mask] = self._commanded_at[mask] = self._command[:, mask] = 0.0
        self._steep[mask] = False

    def consider(self, picture: Picture, behind: Mask, height: Floats, dt: Floats) -> None:
        """Of the wingmen, (worlds, wingmen), those `behind` cannot keep up. `height` is its own."""
        lead, wingmen = Telemetry(picture.now.values[:, -1]), picture.wingmen
        flat_out = behind & (wingmen["throttle"] > 0.9)
        slowest = np.where(flat_out, wingmen["airspeed"], np.inf).min(axis=1)
        self._waits, self._low = np.asarray(behind.any(axis=1)), height < LOWEST
        most = np.minimum(self._most_speed + RESUMING * dt * ~self._waits, WAITING * slowest)
        self._most_speed = np.maximum(most, lead["airspeed"] * np.sqrt(level_attack(lead) / SLOW))

    def commands(self, lead: Telemetry, elapsed: Floats) -> tuple[Floats, Floats, Floats]:
        """The bank, climb rate and airspeed for the autopilot."""
        wild_spell = elapsed % (WILD_SECONDS + CALM_SECONDS) < WILD_SECONDS
        wild, cruise = wild_spell & (self._style == _KEYBOARD), airspeed_at(lead, self._cruise[1])
        if (due := elapsed >= self._until).any():
            height = lead["altitude"][due] - self._cruise[0, due]
            self._choose(due, wild[due], height, cruise[due], elapsed[due])
        spare = STANDARD_GRAVITY * (WILD_LOAD * np.cos(np.radians(lead["roll"])) - 1)
        roll_rate = np.where(wild, WILD_ROLL_RATE, SMOOTH_ROLL_RATE)
        pull = np.where(wild, np.clip(spare, SMOOTH_PULL, WILD_PULL), SMOOTH_PULL)
        reach = np.array([roll_rate, pull]) * (elapsed - self._commanded_at)
        bank, climb = self._goal[:2]
        bank = np.where(self._waits, np.clip(bank, -WAITING_BANK, WAITING_BANK), bank)
        climb = np.where((self._waits & (climb > 0)) | (self._low & (climb < 0)), 0.0, climb)
        self._command += np.clip([bank, climb] - self._command, -reach, reach)
        self._commanded_at[:] = elapsed
        sprint = SPRINT * (wild_spell & (self._style == _SPRINTING))
        return *self._command, np.minimum(cruise * (1 + sprint) + self._goal[2], self._most_speed)

    def _choose(
        self, due: Mask, wild: Mask, height: Floats, cruise: Floats, elapsed: Floats
    ) -> None:
        length, side, size, slope = self._random.uniform(due, 0, 1, (4,)).T
        self._steep[due] = steep = ~self._steep[due]
        bank = np.where(steep, between(*STEEP_TURN_BANK, size), between(*GENTLE_TURN_BANK, size))
        bank *= np.where(side < 0.5, -1, 1)
        climb = np.where(np.abs(height) > SMOOTH_BAND, -np.sign(height) * slope, 2 * slope - 1)
        smooth = np.array([bank, SMOOTH_CLIMB * climb, 0 * bank]) * (self._style[due] <= _KEYBOARD)
        seconds = np.where(
            steep, between(*STEEP_TURN_SECONDS, length), between(*GENTLE_TURN_SECONDS, length)
        )

        keys = (KEYBOARD_BANKS, side), (KEYBOARD_CLIMBS, slope), (KEYBOARD_SPEEDS, size)
        keyboard = np.array([np.take(key, (share * len(key)).astype(int)) for key, share in keys])
        keyboard[1] = np.where(height < -KEYBOARD_DEPTH, np.abs(keyboard[1]), keyboard[1])
        keyboard[1:] *= np.minimum(cruise / KEYBOARD_CRUISE, 1.0)
        self._goal[:, due] = np.where(wild, keyboard, smooth)

        cycle = WILD_SECONDS + CALM_SECONDS
        spell_ends = elapsed - elapsed % cycle + np.where(wild, WILD_SECONDS, cycle)
        until = elapsed + np.where(wild, between(*KEYBOARD_SECONDS, length), seconds)
        self._until[due] = np.where(
            self._style[due] == _KEYBOARD, np.minimum(until, spell_ends), until
        )


class LeadSeat:
    """A guest that plays `cruise`. It takes the whole telemetry, in which the lead is last."""

    def __init__(self, settings: FormationSettings, goals: Goals) -> None:
        cruise = CruiseSettings(target_altitude=settings.altitude, target_mach=settings.mach)
        self._cockpit, self._heading = Cockpit(cruise, goals), cruise.target_heading
        self._autopilot = Autopilot(len(goals.values), 1)
        self.guest = Guest("cruise", self._cockpit.observation_space, NINE_ACTIONS)

    def aim(self, mask: Mask, cruise: Floats) -> None:
        self._cockpit.aim(mask, cruise[0], cruise[1], self._heading)

    def restart(self, mask: Mask, telemetry: Telemetry) -> None:
        self._cockpit.restart(mask, Telemetry(telemetry.values[:, -1:].copy()))
        self._autopilot.engage(self._cockpit.telemetry, mask)

    def update(self, telemetry: Telemetry, dt: Floats) -> None:
        self._cockpit.update(Telemetry(telemetry.values[:, -1:].copy()), dt)

    def controls(self, rows: Array) -> Floats:
        return self._cockpit.increments.apply(self.guest.choices(rows))

    def observe(self, width: int) -> Array:
        observation = self._cockpit.observation
        return np.pad(observation, [(0, 0), (0, 0), (0, width - observation.shape[-1])])

    def scripted_row(self, authority: Floats, width: int) -> Floats:
        choices = self._cockpit.autopilot_actions(self._autopilot, authority[:, -1:])
        return self.guest.as_row(choices, width)
