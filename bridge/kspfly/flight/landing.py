"""What a runway asks of an aircraft, and the backends that can say so before it flies."""

from typing import Protocol, runtime_checkable

import numpy as np

from kspfly.flight.envelope import Point
from kspfly.numerics.arrays import Array, Floats, Mask, Numbers

# Of pitch stick on the approach, which leaves enough for the flare. An aircraft that needs nearly
# that much at any speed may use STICK_ROOM more than its least, up to the second figure.
MOST_STICK, UTMOST_STICK, STICK_ROOM = 0.7, 0.9, 0.17
ROTATE_SHARE = 0.85  # of the approach speed

# Near sea level, with full tanks. The worst is the heaviest and weakest that `variation` can draw.
FIELD = np.dtype(
    [
        ("approach_speed", float),  # m/s; infinite if it cannot fly level with the gear down
        ("attack", float),  # degrees, at that speed
        ("worst_approach_speed", float),
        ("worst_take_off", float),  # m until the wheels are clear; infinite if they never are
    ]
)


def approach_attack(tail_strike: Numbers) -> Numbers:
    """The angle of attack of the approach, in degrees. The flare adds to it."""
    return np.clip(0.75 * tail_strike - 1.0, 2.5, 10.0)


@runtime_checkable
class Trials(Protocol):
    """A backend that can try its aircraft out. The game cannot."""

    def field_performance(self, mask: Mask) -> Array:
        """(chosen, aircraft) of FIELD, for the aircraft that were last drawn."""

    def range_at(self, world: int, point: Point) -> float:
        """Metres that full tanks last in level flight there, at worst; 0 if it cannot be held."""


@runtime_checkable
class WindTunnel(Protocol):
    """A backend that has no model of its aircraft, but can ask what the air would do to it."""

    def lift_and_drag(self, mach: Floats, attack: Floats) -> Floats | None:
        """(flows, 2) m², over the dynamic pressure, with surfaces and gear as they are; or None."""
