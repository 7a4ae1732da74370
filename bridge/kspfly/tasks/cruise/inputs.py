"""What a cruise policy sees. Everything here is something that the game reports too."""

from kspfly.flight.controls import PITCH, ROLL, THROTTLE, YAW
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.tasks.goals import Situation
from kspfly.tasks.scaling import ANY, squash_each

# Larger errors look like these, so that a policy far from its target is on known ground.
FARTHEST_ALTITUDE, FARTHEST_MACH, FARTHEST_HEADING = 250.0, 0.1, 20.0

FULL = (
    *("altitude_error", "vertical_speed", "vertical_acceleration", "mach_error", "acceleration"),
    *("heading_error", "roll", "roll_rate", "pitch_rate", "yaw_rate"),
    *("angle_of_attack", "sideslip", "throttle", "spool_lag"),
    *("stick_pitch", "stick_roll", "stick_yaw", "last_pitch_move", "last_roll_move"),
)
PUBLISHED = ("altitude/12000", "pitch/90", "roll/180", "mach")
FORCES = ("lift/weight", "drag/weight", "thrust/weight")
INPUTS = {"full": FULL, "published": PUBLISHED, "published+forces": PUBLISHED + FORCES}


@inlined
def full(
    now: Reading, situation: Situation, controls: Floats, last_move: Floats
) -> tuple[float, ...]:
    """`controls` are as commanded, which a delay may not have let through yet."""
    squashed = squash_each(
        (
            (situation["altitude_error"], 4.0, FARTHEST_ALTITUDE),
            (now["vertical_speed"], 1.0, ANY),
            (situation["vertical_acceleration"], 0.5, ANY),
            (situation["mach_error"], 0.003, FARTHEST_MACH),
            (situation["acceleration"], 0.15, ANY),
            (situation["heading_error"], 0.7, FARTHEST_HEADING),
            (now["roll"], 1.5, ANY),
            (now["roll_rate"], 2.0, ANY),
            (now["pitch_rate"], 0.5, ANY),
            (now["yaw_rate"], 0.3, ANY),
            (now["sideslip"], 0.2, ANY),
            (controls[THROTTLE] - now["spool"], 0.02, ANY),
            (controls[ROLL], 0.007, ANY),
            (controls[YAW], 0.015, ANY),
        )
    )
    sideslip, spool_lag, roll, yaw = squashed[10:]
    air = now["angle_of_attack"] / 4, sideslip
    levers = 2 * controls[THROTTLE] - 1, spool_lag, controls[PITCH] * 5, roll, yaw
    return squashed[:10] + air + levers + (last_move[PITCH], last_move[ROLL])


@inlined
def published(now: Reading) -> tuple[float, ...]:
    """With the forces after them."""
    weight = STANDARD_GRAVITY * max(now["mass"], 1.0)
    return (
        now["altitude"] / 12_000,
        now["pitch"] / 90,
        now["roll"] / 180,
        now["mach"],
        now["lift"] / weight,
        now["drag"] / weight,
        now["thrust"] / weight,
    )
