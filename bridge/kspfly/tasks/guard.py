"""The guard of `kspfly fly`: it takes an aircraft from a pilot who may lose it, and gives it back.

Arrays are (worlds, aircraft).
"""

from collections.abc import Mapping

import numpy as np

from kspfly.flight.autopilot import airspeed_at
from kspfly.flight.backend import Backend
from kspfly.flight.conditions import Conditions
from kspfly.flight.recovery import Danger, Recovery
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats, Mask
from kspfly.tasks.goals import GOAL_NAMES, Goals

GUARD = "guard"  # the detail that says why the guard flew a step, as an index into REASONS
REASONS = (
    "",
    "the ground is near",
    "a stall is near",
    "the aircraft is upset",
    "there is high ground ahead",
    "the pilot is losing control",
    "the flight is outside the policy's training",
    "another aircraft is too near",
)
_LOSING, _OUTSIDE, _TOO_NEAR = range(len(Danger), len(REASONS))

# A pilot is losing control beyond these.
MOST_LOAD, MOST_SIDESLIP = 8.0, 15.0  # g, degrees
MOST_SWINGING = np.array([8.0, 60.0])  # degrees/s of pitch and roll, RMS about their mean
SWING_SECONDS = 3.0

# The calm that a hand-back waits for. It doubles whenever the pilot soon fails again.
FIRST_WAIT, LONGEST_WAIT, SOON = 2.0, 120.0, 60.0  # s
DODGING_WAIT = 6.0  # s; a sluggish jet is still banked from its dodge well after it is clear


class Guard:
    def __init__(
        self,
        backend: Backend,
        shape: tuple[int, int],
        targets: Goals | Mapping[str, float],
        agile: bool,
        foresight: float,
    ) -> None:
        self.limits: dict[int, Conditions] = {}  # by aircraft; the others are left alone
        self.reasons = np.zeros(shape, np.int8)  # for the coming step
        self._backend = backend
        self._targets = targets
        self._agile = agile
        self._recovery = Recovery(backend.terrain, *shape, foresight=foresight)
        self._now = Telemetry.zeros(*shape)
        self._recovering = np.zeros(shape, bool)
        self._mean_rates, self._swings = np.zeros((2, *shape, 2))
        self._calm, self._wait, self._handed_back = np.zeros((3, *shape))  # s, for, for, and ago

    @property
    def on_the_controls(self) -> Mask:
        """The rest of what it holds, a task with no targets flies by its own scripted pilot."""
        return self.reasons > 0 if self._targets else self._recovering

    def restart(self, mask: Mask, now: Telemetry, near_ground: Mask) -> None:
        self.reasons = np.where(mask[:, None], np.int8(0), self.reasons)
        self._recovering[mask] = self._swings[mask] = 0
        self._mean_rates[mask] = _rates(now)[mask]
        self._handed_back[mask] = SOON
        self.watch(now, np.zeros(len(mask)), near_ground)

    def watch(self, now: Telemetry, dt: Floats, near_ground: Mask) -> None:
        """After each step: decide who flies the next.

        The worlds in `near_ground` mean to be there, to take off or to land. Any other trouble
        there goes to the task's scripted pilot, which knows the runway.
        """
        recovery, was_on, held = self._recovery, self.on_the_controls, self.reasons > 0
        self._now, dt = now, dt[:, None]
        recovery.look(now, self._backend.heights())
        guarded, within, amply = np.zeros((3, *held.shape), bool)
        for row, limits in self.limits.items():
            own = Telemetry(now.values[:, row])
            guarded[:, row] = own["crashed"] == 0
            within[:, row], amply[:, row] = limits.hold(own), limits.hold(own, amply=True)
        low = near_ground[:, None]
        dangers, losing = recovery.dangers(of_ground=~low), self._losing_control(now, dt)
        if low.any():  # on the wheels, the air's angles mean nothing
            rolling = low & (self._backend.ground()["contact"] > 0)
            dangers, losing, within = dangers * ~rolling, losing & ~rolling, within | rolling
        alarms = guarded * np.select([dangers > 0, losing, ~within], [dangers, _LOSING, _OUTSIDE])
        in_trouble = (dangers > 0) | losing
        unfinished = ~recovery.recovered() | recovery.diverted
        self._recovering = guarded & ~low & (in_trouble | (self._recovering & unfinished))

        longer = np.where(self._handed_back < SOON, 2 * self._wait, FIRST_WAIT)
        self._wait = np.where((alarms > 0) & ~held, np.minimum(longer, LONGEST_WAIT), self._wait)
        self._calm = np.where(amply & ~(self._recovering | in_trouble), self._calm + dt, 0.0)
        goes_on = guarded & (self._calm < self._wait)
        self.reasons = np.where(alarms > 0, alarms, self.reasons * goes_on).astype(np.int8)
        self._handed_back = np.where(self.reasons > 0, 0.0, self._handed_back + dt)
        if (taking := self.on_the_controls & ~was_on).any():
            recovery.engage(self._backend.authority(), taking)

    def separate(self, closing: Mask) -> None:
        """Before a step: give these to the task's scripted pilot, which keeps aircraft apart."""
        closing = closing & np.isin(np.arange(closing.shape[1]), list(self.limits))
        self._calm[closing] = 0.0
        self._wait[closing] = np.maximum(self._wait[closing], DODGING_WAIT)
        self.reasons = np.where(closing & (self.reasons == 0), np.int8(_TOO_NEAR), self.reasons)

    def override(self, controls: Floats) -> Floats:
        """`controls`, (worlds, aircraft, 4), with its own for the aircraft that it flies."""
        if not (mine := self.on_the_controls).any():
            return controls
        altitude, speed, heading = self._aims()
        own = self._recovery.fly(self._backend.authority(), altitude, heading, speed)
        return np.where(mine[..., None], own, controls)

    def _aims(self) -> list[Floats | float | None]:
        """In the order of GOAL_NAMES."""
        if isinstance(targets := self._targets, Goals):
            return [targets[name] for name in GOAL_NAMES]
        mach = targets.get("mach")
        speed = targets.get("airspeed") if mach is None else airspeed_at(self._now, mach)
        return [targets.get("altitude"), speed, targets.get("heading")]

    def _losing_control(self, now: Telemetry, dt: Floats) -> Mask:
        share, rates = np.minimum(dt / SWING_SECONDS, 1.0)[..., None], _rates(now)
        self._mean_rates += np.minimum(3 * share, 1.0) * (rates - self._mean_rates)
        self._swings += share * ((rates - self._mean_rates) ** 2 - self._swings)
        swinging = (self._swings > MOST_SWINGING**2).any(axis=-1) & (not self._agile)
        return swinging | (now["g_load"] > MOST_LOAD) | (np.abs(now["sideslip"]) > MOST_SIDESLIP)


def _rates(now: Telemetry) -> Floats:
    return np.stack([now["pitch_rate"], now["roll_rate"]], axis=-1)
