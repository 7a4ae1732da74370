"""Making the save that resets go back to."""

import time
from collections.abc import Mapping
from typing import Any, Self, cast

import numpy as np
from pydantic import model_validator

from kspfly.arrays import Array
from kspfly.errors import InputError
from kspfly.flight.backend import Backend, BackendSettings, make_starts
from kspfly.ksp.flight import Flight
from kspfly.ksp.piloting import settle, take_off
from kspfly.tasks.airborne import AirborneTask, StartOptions
from kspfly.tasks.registry import TaskRegistry

_SAMPLES = 4096


class LevelStart(StartOptions):
    @model_validator(mode="after")
    def _complete(self) -> Self:
        if None in (self.altitude, self.heading, self.airspeed or self.mach):
            raise ValueError("a start needs an altitude, a heading, and an airspeed or Mach number")
        return self


def save_start(flight: Flight, start: LevelStart | None) -> str:
    """Save the flight at `start`, or as it is, and say what was saved. The game ends paused."""
    game = flight.game
    if start and len(flight.roles) > 1:
        raise InputError("A team is saved as it is. Fly it into place, and add --as-is.")
    game.connect()
    game.check_scene()
    game.memory.whole_parts.clear()
    try:
        flight.board()
        if start and flight.aircraft[0].on_surface:
            take_off(flight)
        flight.require_airborne()
        flight.prepare()
        if start:
            wish: dict[str, Any] = start.given()
            deadline = time.monotonic() + game.settings.reset_seconds
            settle(flight, make_starts((1,), **wish), deadline)
        name = game.settings.save_name(len(flight.roles))
        game.save(name)
        now, names = flight.telemetry, [craft.name for craft in flight.aircraft]
    finally:
        flight.hand_back(leave_running=False)
    if len(names) == 1:
        game.memory.note_start(names[0], float(now["fuel"][0]))
    return (
        f"Saved '{name}': {', '.join(names)} at {now['altitude'][0]:.0f} m, Mach "
        f"{now['mach'][0]:.2f}, heading {now['heading'][0]:.0f}, with {now['fuel'][0]:.0f} kg of "
        "fuel. The game is paused."
    )


class _Roll:
    """Stands in for a backend's provider, to learn which aircraft a task asks for."""

    name, max_worlds = "ksp", _SAMPLES

    def open(self, worlds: int, aircraft: tuple[str, ...], settings: BackendSettings) -> Backend:
        self.aircraft = aircraft
        return cast(Backend, None)


def usual_start(task: str, settings: Mapping[str, Any]) -> tuple[tuple[str, ...], dict[str, float]]:
    """A task's aircraft, and the middle of the starts that it draws for them."""
    task_type = TaskRegistry().find(task)
    if not issubclass(task_type, AirborneTask):
        raise InputError(f"'{task}' does not fly in the game. Name one that does, such as cruise.")
    chosen = task_type.settings_type.parse(settings, f"Settings of '{task}'")
    roll, everywhere = _Roll(), np.ones(_SAMPLES, bool)
    built = task_type(cast(Any, chosen), _SAMPLES, roll)
    built.random.seed(everywhere, np.arange(_SAMPLES, dtype=np.uint64))
    starts: Array = built.choose_starts(everywhere)
    middle = {name: float(starts[name].mean()) for name in ("altitude", "airspeed", "mach")}
    middle["heading"] = np.angle(np.exp(1j * np.radians(starts["heading"])).mean(), deg=True) % 360
    return roll.aircraft, {name: value for name, value in middle.items() if not np.isnan(value)}
