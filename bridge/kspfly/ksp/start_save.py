"""Making the save that resets go back to."""

import time
from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np
from pydantic import model_validator

from kspfly.errors import InputError
from kspfly.flight.backend import Backend, BackendSettings, make_starts
from kspfly.ksp.flight import Flight, NotFlyable
from kspfly.ksp.piloting import settle
from kspfly.ksp.roster import LONE
from kspfly.ksp.take_off import take_off
from kspfly.ksp.team import Escort, check_apart, slots_of, usual_slots
from kspfly.numerics.arrays import Array, Floats
from kspfly.tasks.airborne import AirborneTask, StartOptions
from kspfly.tasks.formation.settings import FormationSettings
from kspfly.tasks.registry import TaskRegistry

_SAMPLES = 4096


class LevelStart(StartOptions):
    @model_validator(mode="after")
    def _complete(self) -> Self:
        if None in (self.altitude, self.heading, self.airspeed or self.mach):
            raise ValueError("a start needs an altitude, a heading, and an airspeed or Mach number")
        return self


def save_start(flight: Flight, start: LevelStart | None, slots: Floats | None = None) -> str:
    """Save the flight at `start`, or as it is, and say what was saved. The game ends paused.

    A team joins up on its last aircraft: in `slots`, or else in the formation task's usual ones.
    """
    game, count = flight.game, len(flight.roles)
    if start and count > 1 and slots is None:
        slots = usual_slots(count)
    game.connect()
    game.check_scene()
    game.memory.whole_parts.clear()
    try:
        flight.board()
        if not flight.active:
            raise NotFlyable(
                "The active vessel is not one of the team, which would fly out of its range. "
                f"Switch to '{flight.aircraft[-1].name}'."
            )
        if start and any(craft.on_surface for craft in flight.aircraft):
            take_off(flight)
        flight.require_airborne()
        flight.prepare()
        if start:
            wish: dict[str, Any] = start.given()
            deadline = time.monotonic() + game.settings.reset_seconds
            escort = None if slots is None else Escort(flight, slots)
            settle(flight, make_starts((count,), **wish), deadline, escort=escort)
        check_apart(flight, "Spread them out, and run this again.")
        name = game.settings.save_name(flight.roles)
        game.save(name)
        now, names = flight.telemetry, [craft.name for craft in flight.aircraft]
    finally:
        flight.hand_back(leave_running=False)
    if len(names) == 1:
        game.memory.note_start(names[0], float(now["fuel"][0]))
    return (
        f"Saved '{name}': {', '.join(names)} at {now['altitude'][-1]:.0f} m, Mach "
        f"{now['mach'][-1]:.2f}, heading {now['heading'][-1]:.0f}, with {now['fuel'].min():.0f} kg "
        f"of fuel{' or more each' if count > 1 else ''}. The game is paused."
    )


class _Roll:
    """Stands in for a backend's provider, to learn which aircraft a task asks for."""

    name, max_worlds = "ksp", _SAMPLES

    def open(self, worlds: int, aircraft: tuple[str, ...], settings: BackendSettings) -> Backend:
        self.aircraft = aircraft
        return cast(Backend, None)


def usual_start(task: str, settings: Mapping[str, Any]) -> tuple[tuple[str, ...], dict[str, float]]:
    """A task's aircraft, and the middle of the starts that it draws for them."""
    task_type, chosen = _task_and_settings(task, settings)
    roll, everywhere = _Roll(), np.ones(_SAMPLES, bool)
    built = task_type(chosen, _SAMPLES, roll)
    built.random.seed(everywhere, np.arange(_SAMPLES, dtype=np.uint64))
    starts: Array = built.choose_starts(everywhere)
    middle = {name: float(starts[name].mean()) for name in ("altitude", "airspeed", "mach")}
    middle["heading"] = np.angle(np.exp(1j * np.radians(starts["heading"])).mean(), deg=True) % 360
    # The player's is the active vessel, whatever it is called.
    aircraft = tuple(LONE if role == chosen.player else role for role in roll.aircraft)
    return aircraft, {name: value for name, value in middle.items() if not np.isnan(value)}


def chosen_slots(task: str, settings: Mapping[str, Any]) -> Floats | None:
    """A formation's slots; None for any other task."""
    chosen = _task_and_settings(task, settings)[1]
    return slots_of(chosen) if isinstance(chosen, FormationSettings) else None


def _task_and_settings(task: str, settings: Mapping[str, Any]) -> tuple[type[AirborneTask], Any]:
    task_type = TaskRegistry().find(task)
    if not issubclass(task_type, AirborneTask):
        raise InputError(f"'{task}' does not fly in the game. Name one that does, such as cruise.")
    return task_type, task_type.settings_type.parse(settings, f"Settings of '{task}'")
