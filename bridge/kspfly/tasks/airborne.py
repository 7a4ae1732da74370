"""What every task with real aircraft shares: a backend, a clock, starts and time limits."""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from kspfly.config.settings import Settings
from kspfly.errors import InputError, suggest
from kspfly.flight.autopilot import Autopilot
from kspfly.flight.backend import BackendProvider, BackendSettings, LimitedStarts
from kspfly.flight.kerbin import ATMOSPHERE_DEPTH, TICK
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import kernel
from kspfly.tasks.base import Outcome, Task


class AirborneSettings(BackendSettings):
    episode_seconds: float = Field(600.0, gt=0, le=1e7)
    """Flight time after which an episode is truncated."""
    step_ticks: int = Field(5, ge=1, le=50)
    """Physics ticks of 0.02 s in each step."""
    fuel_reserve: float = Field(0.0, ge=0, lt=1)
    """An episode is truncated once less than this share of its fuel is left."""

    @property
    def step_seconds(self) -> float:
        return self.step_ticks * TICK


class StartOptions(Settings):
    """The options of `reset`. What is left out is the task's to choose."""

    altitude: float | None = Field(None, ge=1, lt=ATMOSPHERE_DEPTH)
    airspeed: float | None = Field(None, ge=1, le=3000)
    mach: float | None = Field(None, ge=0.01, le=10)
    heading: float | None = Field(None, ge=-360, le=360)
    bank: float | None = Field(None, ge=-180, le=180)
    latitude: float | None = Field(None, ge=-90, le=90)
    longitude: float | None = Field(None, ge=-360, le=360)
    engage: bool = False
    """Take over the game's flight as it is."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.airspeed is not None and self.mach is not None:
            raise ValueError("give 'airspeed' or 'mach', not both")
        if self.engage and self.given():
            raise ValueError("'engage' takes the flight as it is, so give no start with it")
        return self

    def given(self) -> dict[str, float]:
        return self.model_dump(exclude={"engage"}, exclude_none=True)


class AirborneTask(Task):
    """Subclasses choose starts, turn actions into controls, and judge the flight."""

    def __init__(
        self,
        settings: AirborneSettings,
        worlds: int,
        backends: BackendProvider,
        aircraft: tuple[str, ...] = ("aircraft",),
    ) -> None:
        super().__init__(settings, worlds, backends)
        if (player := settings.player) is not None:
            if backends.name == "sim":
                raise InputError("'player' needs the game. Leave it out on the simulator.")
            if player not in aircraft:
                raise InputError(f"'player' cannot be '{player:.60}'. {suggest(player, aircraft)}")
        self._limits = settings
        self.telemetry = Telemetry.zeros(worlds, len(aircraft))
        self.autopilot = Autopilot(worlds, len(aircraft))
        self.elapsed = np.zeros(worlds)  # s since each world's reset
        self._reserve = np.zeros((worlds, len(aircraft)))  # kg
        self.backend = backends.open(worlds, aircraft, settings)

    @classmethod
    def bytes_per_world(cls, settings: Any) -> int:
        surfaces = settings.aircraft.get("surfaces") if isinstance(settings.aircraft, dict) else ()
        return 12_000 + 500 * len(surfaces if isinstance(surfaces, list) else ())

    @abstractmethod
    def choose_starts(self, mask: Mask) -> Array:
        """(chosen, aircraft) START records."""

    def begin(self, mask: Mask) -> None:
        """The chosen worlds have restarted, and `telemetry` shows where they really are."""

    @abstractmethod
    def controls(self, actions: Array) -> Floats:
        """(worlds, aircraft, 4) for the coming step."""

    @abstractmethod
    def judge(self, before: Telemetry, dt: Floats) -> tuple[Floats, Mask]:
        """The reward terms, (worlds, agents, terms), and terminations, (worlds, agents)."""

    def apply_options(self, starts: Array, given: Mapping[str, float]) -> None:
        if "airspeed" in given or "mach" in given:
            starts["airspeed"] = starts["mach"] = np.nan
        for name, value in given.items():
            starts[name] = value

    def reset(self, mask: Mask, options: Mapping[str, Any]) -> None:
        wishes = StartOptions.parse(options, "The reset options")
        given = wishes.given()
        if given and isinstance(self.backend, LimitedStarts):
            self.backend.check_options(given)
        starts = None
        if not wishes.engage:
            starts = self.choose_starts(mask)
            self.apply_options(starts, given)
        fresh = self.backend.reset(mask, starts, self.random.seeds(mask))
        self.telemetry = Telemetry(self.telemetry.values.copy())
        self.telemetry.values[mask] = fresh.values
        self.elapsed[mask] = 0.0
        self._reserve[mask] = self._limits.fuel_reserve * fresh["fuel"]
        self.autopilot.engage(self.telemetry, mask)
        self.begin(mask)

    def step(self, actions: Array) -> Outcome:
        before = self.telemetry
        flown = self.backend.advance(self.controls(actions), self._limits.step_ticks)
        self.telemetry = flown.telemetry
        spent, limit = np.empty(self.worlds, bool), self._limits.episode_seconds
        _pass_time(self.elapsed, flown.dt, limit, self.telemetry.values, self._reserve, spent)
        if flown.active_lost:
            spent[:] = True
        terms, terminated = self.judge(before, flown.dt)
        return Outcome(terms, terminated, spent, flown.dt, flown.valid)

    def details(self) -> dict[str, Array]:
        return {"telemetry": self.telemetry.values}

    def pause(self) -> None:
        self.backend.pause()

    def close(self) -> None:
        self.backend.close()


@kernel
def _pass_time(
    elapsed: Floats, dt: Floats, limit: float, telemetry: Floats, reserve: Floats, spent: Mask
) -> None:
    for world in range(len(elapsed)):
        elapsed[world] += dt[world]
        spent[world] = elapsed[world] > limit - TICK / 2
        for aircraft in range(reserve.shape[1]):
            spent[world] |= reading(telemetry[world, aircraft])["fuel"] < reserve[world, aircraft]
