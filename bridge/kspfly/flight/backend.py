"""The contract between tasks and whatever flies the aircraft."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Annotated, Any, Protocol, runtime_checkable

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from kspfly.config.files import names_file
from kspfly.config.settings import Settings
from kspfly.flight.controls import MAX_DELAY_TICKS
from kspfly.flight.lease import Lease
from kspfly.flight.staging import Staging
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask, Seeds


def _as_range(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value, value)


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("give a range as [least, most]")
    return bounds


_Ticks = Annotated[int, Field(ge=0, le=MAX_DELAY_TICKS)]
TickRange = Annotated[tuple[_Ticks, _Ticks], BeforeValidator(_as_range), AfterValidator(_ordered)]
Range = Annotated[tuple[float, float], BeforeValidator(_as_range), AfterValidator(_ordered)]
Spread = Annotated[float, Field(ge=0, le=0.5)]


class Variation(Settings):
    """How simulated aircraft differ from their definition. Drawn evenly at each reset."""

    spread: Spread = 0.0
    """Mass, lift, thrust and roll authority each vary by up to this share, either way."""
    mass: Spread | None = None
    """Replaces `spread` for the mass and inertia."""
    lift: Spread | None = None
    """Replaces `spread` for the lift of every surface."""
    thrust: Spread | None = None
    """Replaces `spread` for the thrust."""
    roll_authority: Spread | None = None
    """Replaces `spread` for what the roll stick does."""
    stick_bias: float = Field(0.0, ge=0, le=0.1)
    """Each stick is off centre by up to this much, as on a slightly crooked aircraft."""
    delay_ticks: TickRange = (0, 0)
    """Controls act this many ticks late: a number, or [least, most]."""
    extra_ticks: TickRange = (0, 0)
    """Steps run this many ticks long: a number, or [least, most], drawn at every step."""


# A built-in name or a definition. A client may give a file's path, and sends its content.
Aircraft = Annotated[str | dict[str, Any], names_file("aircraft", content_key="name")]


class BackendSettings(Settings):
    """The settings of a flight task that its backend reads. It refuses those it cannot honour."""

    aircraft: Aircraft | None = None
    """What the simulator flies: a built-in name or a definition. The default is aeris3a."""
    variation: Variation = Variation()
    threads: int | None = Field(None, ge=1, le=256)
    """The most that the simulator uses: by default a core for each 1,024 aircraft. Same results."""
    realtime: bool = False
    """Keep to the wall clock. The game then runs on between steps, however long they take."""
    player: str | None = None
    """The aircraft that the player flies, in the game. All then runs in real time, as it is."""


SIMULATOR_ONLY = ("aircraft", "variation", "threads")  # of BackendSettings


START = np.dtype(
    [
        ("altitude", float),  # m
        ("airspeed", float),  # m/s; NaN where `mach` is given instead
        ("mach", float),
        ("heading", float),  # degrees
        ("bank", float),  # degrees
        ("climb", float),  # m/s
        ("latitude", float),  # degrees; NaN leaves the place to the backend
        ("longitude", float),
    ]
)


def make_starts(shape: tuple[int, ...], **values: Floats | float) -> Array:
    """START records; what is not given is level, due east, and anywhere."""
    starts = np.full(shape, np.nan, START)
    for name, value in {"heading": 90.0, "bank": 0.0, "climb": 0.0, **values}.items():
        starts[name] = value
    return starts


@dataclass(slots=True)
class Advance:
    telemetry: Telemetry  # (worlds, aircraft)
    dt: Floats  # (worlds,) seconds of flight that really passed
    valid: Mask  # (worlds,) false where the flight was not under the controls that were given
    # These are for the game, which has one world.
    broken_off: bool = False  # the flight is no longer ours; the telemetry is the last good one
    relieved: bool = False  # the caller fell silent, and the autopilot has flown meanwhile
    active_lost: bool = False  # the active vessel is wrecked, and the game needs one to go on


class Backend(Protocol):
    """Flies aircraft, and knows nothing of rewards. Returned arrays belong to the caller."""

    def reset(self, mask: Mask, starts: Array | None, seeds: Seeds) -> Telemetry:
        """Restart the worlds in `mask`, and return their telemetry, (chosen, aircraft).

        `starts` is (chosen, aircraft) of START and only a wish: the game never meets it
        exactly, so callers read the result. None takes the flight over as it is. A start
        that cannot be flown raises InputError.
        """

    def advance(self, controls: Floats, ticks: int) -> Advance:
        """Hold `controls`, (worlds, aircraft, 4), finite and in range, for about `ticks` ticks."""

    def authority(self) -> Floats:
        """(worlds, aircraft, 3): rough rad/s² from full pitch, roll and yaw stick, right now."""

    def heights(self) -> Floats:
        """(worlds, aircraft) m above the terrain or the sea."""

    def pause(self) -> None:
        """Nobody is flying for now. The next reset or advance carries on."""

    def close(self) -> None: ...


@runtime_checkable
class LimitedStarts(Protocol):
    """A backend that treats starts as wishes, but must not pass over what a user spelt out."""

    def check_options(self, names: Collection[str]) -> None:
        """Raise InputError for any of these fields of START that a reset would not honour."""


class BackendProvider(Protocol):
    """Makes one backend for each session."""

    name: str
    max_worlds: int

    def for_session(self, lease: Lease) -> "BackendProvider":
        """The provider whose backends answer to `lease`."""

    def open(self, worlds: int, staging: Staging, settings: BackendSettings) -> Backend:
        """A backend of `worlds` worlds, each with the aircraft that `staging` names."""
