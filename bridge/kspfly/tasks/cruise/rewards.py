"""The terms of the cruise rewards, in the order of their weights' fields."""

from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.tasks.goals import Situation
from kspfly.tasks.scaling import closeness_of_each

_SOUND_SPEED = 320.0  # m/s, near enough at any height


@inlined
def put_shaped(
    terms: Floats, now: Reading, situation: Situation, lever: float, eager: bool
) -> None:
    """Each is 1 when perfect, and falls with the logarithm of its error.

    An increment shows in the altitude or heading only many seconds later. So the climb and
    roll terms pay at once for heading back, and the Mach term for where the speed is going.
    """
    climb = now["vertical_speed"] - clipped(-0.15 * situation["altitude_error"], -20.0, 20.0)
    bank = now["roll"] - clipped(-2.0 * situation["heading_error"], -25.0, 25.0)
    mach = clipped(situation["mach_error"], -0.07, 0.07) + 0.02 * situation["acceleration"]
    if eager:
        # Capped errors plus their rates, which a single increment moves within a step or two.
        climb = clipped(climb, -6.0, 6.0) + 1.2 * situation["vertical_acceleration"]
        bank = clipped(bank, -15.0, 15.0) + 0.5 * now["roll_rate"]
        mach += 0.08 * (lever - now["spool"])
    terms[0], terms[1], terms[2], terms[3], terms[4], terms[5] = closeness_of_each(
        (
            (situation["altitude_error"], 3.0, 1200.0),
            (climb, 0.5, 150.0),
            (mach, 0.003, 0.5),
            (situation["heading_error"], 1.0, 180.0),
            (bank, 1.0, 120.0),
            (now["sideslip"], 0.2, 30.0),
        )
    )


@inlined
def decouple(terms: Floats, now: Reading, situation: Situation, lever: float) -> None:
    """Replace three of the shaped terms with ones that each answer to a single control.

    Speed and height count together, as energy, or an aircraft with slow engines learns to hold its
    speed by diving. The scales are coarser, so that no axis drowns another that is far off.
    """
    climb = now["vertical_speed"] - clipped(-0.12 * situation["altitude_error"], -15.0, 15.0)
    climb = clipped(climb, -6.0, 6.0) + 2.0 * situation["vertical_acceleration"]
    bank = now["roll"] - clipped(-2.0 * situation["heading_error"], -20.0, 20.0)
    bank = clipped(bank, -15.0, 15.0) + 2.0 * now["roll_rate"]
    trade = STANDARD_GRAVITY / max(now["airspeed"], 30.0)  # m/s of speed for each metre of height
    height = trade * clipped(situation["altitude_error"], -250.0, 250.0) / _SOUND_SPEED
    energy = clipped(situation["mach_error"] + height, -0.05, 0.05)
    energy += 0.02 * (situation["acceleration"] + trade * now["vertical_speed"])
    energy += 0.1 * (lever - now["spool"])
    terms[1], terms[2], terms[4] = closeness_of_each(
        ((climb, 2.0, 60.0), (energy, 0.02, 0.15), (bank, 4.0, 100.0))
    )


@inlined
def put_published(
    terms: Floats, now: Reading, situation: Situation, altitude: float, mach: float
) -> None:
    """Each is 0 when perfect, and negative otherwise. `altitude` and `mach` are the targets."""
    terms[0], terms[1] = -abs(now["pitch"] / 90), -abs(now["roll"] / 180)
    terms[2] = -abs(situation["altitude_error"] / altitude)
    terms[3] = -abs(situation["mach_error"] / mach)
    terms[4] = -now["crashed"]
