"""What a runway asks of an aircraft, and the backends that can say so before it flies."""

from typing import Any, Protocol, runtime_checkable

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined

# An aircraft that needs nearly the approach's pitch stick at any speed may use STICK_ROOM more than
# its least, up to the first figure.
UTMOST_STICK, STICK_ROOM = 0.9, 0.17
ROTATE_SHARE = 0.85  # of the approach speed
FLYING_SHARE = 1.15  # likewise: at this it flies, once its wheels no longer hold its nose down
_SLOW, _FAST = 60.0, 90.0  # m/s of approach speed
_GRIP = 8.8  # m/s² of braking, with the whole weight on the wheels

# Near sea level, with full tanks. The worst is the heaviest and weakest that `variation` can draw.
FIELD = np.dtype(
    [
        ("approach_speed", float),  # m/s; infinite if it cannot fly level with the gear down
        ("attack", float),  # degrees, at that speed
        ("least_stick", float),  # that it takes at any speed, with some room
        ("flaps", float),  # 1 if that speed is with its flaps down, or else 0
        ("worst_approach_speed", float),
        ("worst_take_off", float),  # m until the wheels are clear; infinite if they never are
        ("worst_run_up", float),  # m until it has FLYING_SHARE of that speed, likewise
        ("worst_braking", float),  # m/s² over the roll-out, with all that it has but reversers
        ("most_brakes", float),  # the lever in that roll-out; more might tip it over
        ("chutes", float),  # 1 if they helped in it, or else 0
        ("sideslip", float),  # degrees that full rudder can hold; infinite if it is stable in yaw
        ("roll", float),  # rad/s² from full aileron, in its climb
        ("yaw", float),  # the same from full rudder
    ]
)
UNTRIED = np.full((), np.nan, FIELD)


@inlined
def approach_limits(tail_strike: Any, speed: Any) -> tuple[Any, Any]:
    """The most attack, in degrees, and pitch stick of an approach at `speed`. The flare adds more.

    A fast aircraft needs less for its flare, and has no runway to spare, so it may use more.
    """
    fast = np.minimum(np.maximum((speed - _SLOW) / (_FAST - _SLOW), 0.0), 1.0)
    attack = np.minimum((0.75 + 0.1 * fast) * tail_strike - 1.0, 10.0 + 3.0 * fast)
    return np.maximum(attack, 2.5), 0.7 + 0.1 * fast


@inlined
def mean_braking(braking: Any, stance: Any, attack: Any) -> Any:
    """m/s² over a roll-out. If it stands at the `attack` of its approach, it has no grip yet."""
    lifted = np.minimum(np.maximum(stance / attack, 0.0), 1.0)
    return np.minimum(braking, _GRIP * (1 - 0.7 * lifted))


@inlined
def stopping_distance(speed: Any, braking: Any) -> Any:
    """Metres. The nose comes down first, and the engines are slow to die."""
    return 1.5 * speed + speed * speed / (2 * 0.9 * np.maximum(braking, 0.2))


@inlined
def aim_for(approach_speed: Any) -> Any:
    """Metres past the threshold, where the glide path meets the runway."""
    return np.minimum(60.0 + approach_speed, 120.0)


@inlined
def landing_distance(approach_speed: Any, braking: Any) -> Any:
    """Metres from the threshold, by way of the flare, to a stop."""
    flare = approach_speed * np.minimum(1.0 + approach_speed / 55.0, 2.5)
    return aim_for(approach_speed) + flare + stopping_distance(approach_speed, braking)


@runtime_checkable
class Trials(Protocol):
    """A backend that can try its aircraft out. The game cannot."""

    def field_performance(self, mask: Mask) -> Array:
        """(chosen, aircraft) of FIELD, for the aircraft that were last drawn."""

    def ranges_at(self, world: int, altitude: float, speeds: Floats) -> Floats:
        """Metres that full tanks last in level flight there, at worst; 0 if it cannot be held."""


@runtime_checkable
class WindTunnel(Protocol):
    """A backend that has no model of its aircraft, but can ask what the air would do to it."""

    def lift_and_drag(self, mach: Floats, attack: Floats) -> Floats | None:
        """(flows, 2) m², over the dynamic pressure, with surfaces and gear as they are; or None."""
