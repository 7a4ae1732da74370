"""How the bridge deals with the game."""

from typing import Literal

from pydantic import Field

from kspfly.config.settings import Settings
from kspfly.flight.staging import Staging

DEFAULT_KRPC = "127.0.0.1:50000"


class Tolerance(Settings):
    """A reset ends once the flight is this near its start. Closer costs game time."""

    altitude: float = Field(50.0, gt=0)
    """Metres."""
    speed: float = Field(0.04, gt=0)
    """As a share of the airspeed."""
    heading: float = Field(3.0, gt=0)
    """Degrees."""
    climb: float = Field(5.0, gt=0)
    """Metres a second."""


class KspSettings(Settings):
    start_save: str = Field("kspfly-start", pattern=r"^kspfly-[A-Za-z0-9_-]{1,40}$")
    """Every save that we write begins with this name, and so is never one of the player's."""
    vessels: dict[str, str] = Field({})
    """What a team's aircraft are called in the game, where that differs: {lead: My jet}."""
    reset: Literal["auto", "recover", "load"] = "auto"
    """`auto` teleports, else flies back, else loads. `recover` never teleports."""
    reload_below_fuel: float = Field(0.5, ge=0, lt=1)
    """A reset that cannot refuel loads the start save below this share of the save's fuel."""
    tolerance: Tolerance = Tolerance()
    settle_seconds: float = Field(300.0, gt=0, le=3600)
    """Game time that the autopilot has to reach a start."""
    physics_range: float = Field(30_000.0, ge=2500, le=200_000)
    """Metres from the active vessel within which a team keeps flying. From kRPC 0.6.0."""
    silence_seconds: float = Field(1.0, ge=0.2, le=3600)
    """Game time for which an agent may leave a running flight alone. Then the autopilot flies.
    Under a guard, it does so after about a third of this."""

    connect_seconds: float = Field(8.0, gt=0, le=600)
    """How long the game has to accept a connection. This and what follows are wall time."""
    answer_seconds: float = Field(10.0, gt=0, le=50)
    """A game that is silent for this long has hung."""
    player_pause_seconds: float = Field(45.0, gt=0, le=50)
    """In real time, how long the player may pause before the flight is broken off."""
    stall_seconds: float = Field(1.5, ge=0.5, le=3600)
    """If the bridge stands still for this long, its watchdog pauses the game."""
    load_seconds: float = Field(180.0, gt=0, le=800)
    """How long a load or a save may take."""
    reset_seconds: float = Field(800.0, gt=0, le=3600)
    """How long a reset's flying may take."""
    hold_seconds: float = Field(0.4, gt=0, le=60)
    """An idle hold becomes a pause after this long. Keep it under kRPC's tick hold timeout."""

    restart_command: list[str] = Field([])
    """A program and its arguments, which bring the game back into flight. No shell runs it."""
    restart_after_seconds: float = Field(120.0, ge=0)
    """How long sessions must have wanted the game in vain before that is run."""
    restart_wait_seconds: float = Field(600.0, gt=0)
    """How long the game has to come up before it is run again."""

    @property
    def steering_save(self) -> str:
        """Made and loaded at once, to give the player their steering keys back."""
        return f"{self.start_save}-steering"

    @property
    def boarding_save(self) -> str:
        """The player's flight as we found it."""
        return f"{self.start_save}-before"

    def save_name(self, staging: Staging) -> str:
        return self.start_save + staging.save_suffix
