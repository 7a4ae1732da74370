"""The terms of the trip's reward, in the order of their weights' fields."""

import math
from typing import Any

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.controls import PITCH, ROLL, THROTTLE, YAW
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.tasks.goals import Situation
from kspfly.tasks.tracking.rewards import idling, merit, movement, softened, speed_ahead, strain
from kspfly.tasks.trip.performance import Performance
from kspfly.tasks.trip.state import TripState

_SWERVING = 10.0  # times its weight, that is `failure` over the steps that the discount spans
_TIPPING = 2.0  # times its weight: a tall jet on a narrow track must be held upright
_BITING = 2000.0  # Pa, from which the ailerons matter as the wheels leave the ground
_GENTLE = 1.8  # m/s of sink, up to which a touchdown costs nothing


@inlined
def _holding_back(error: float, rate: float, stick: float) -> float:
    """The stick that is left unused against an error of some degrees that is not shrinking.

    A heavy jet, or one that its wheels hold, hardly answers a move, so only this says to go on.
    """
    way = -math.copysign(1.0, error)
    stuck = clipped(abs(error) / 3.0 - 1.0, 0.0, 1.0) * clipped(1.5 - way * rate / 2.0, 0.0, 1.0)
    return stuck * (1 - way * stick)


@inlined
def put(
    terms: Floats,
    now: Reading,
    situation: Situation,
    state: TripState,
    known: Performance,
    ground: Any,
    controls: Floats,
) -> None:
    """All but the last. Each is 0 at best, so that a trip gains nothing by lasting longer."""
    bank = wrapped(now["roll"] - state["bank"])
    bank_ahead = softened(bank, 20.0, 0.25) + 0.6 * now["roll_rate"]
    terms[1] = 0.4 * merit(bank, 1.0, 80.0) + 0.6 * merit(bank_ahead, 1.5, 60.0) - 1
    if state["on_wheels"]:
        # The wheels hide a stick that is far off centre, until they leave the ground.
        terms[0] = -0.3 * abs(controls[PITCH])
        if not math.isnan(state["pitch"]):
            pitch = now["pitch"] - state["pitch"]
            pitch_ahead = clipped(pitch, -3.0, 3.0) + 0.8 * now["pitch_rate"]
            terms[0] = 0.4 * merit(pitch, 0.5, 12.0) + 0.6 * merit(pitch_ahead, 0.7, 10.0) - 1
            unused = _holding_back(pitch, now["pitch_rate"], controls[PITCH])
            terms[0] -= 2.0 * unused if pitch < 0 else max(unused - 0.7, 0.0)
        biting = min(now["dynamic_pressure"] / _BITING, 1.0)
        unused = _holding_back(2.0 * now["roll"], 2.0 * now["roll_rate"], controls[ROLL])
        terms[1] -= 0.5 * abs(controls[ROLL]) * biting + unused * (1 - biting)
        terms[1] -= _TIPPING * clipped((abs(now["roll"]) - 1.5) / 6.0, 0.0, 1.5)
        heading_ahead = softened(situation["heading_error"], 4.0, 0.3) + 0.8 * now["yaw_rate"]
        # A swerve keeps the brakes off. It must cost more than putting off a bad stop gains.
        swerve = _SWERVING * clipped((abs(situation["heading_error"]) - 3.0) / 8.0, 0.0, 1.0)
        swerve += 3.0 * _holding_back(situation["heading_error"], now["yaw_rate"], controls[YAW])
        steering = 2.5 * (merit(heading_ahead, 0.3, 15.0) - 1) - swerve
        terms[2] = steering * min(now["airspeed"] / 5.0, 1.0)
        # A slow take-off puts the edge off too.
        terms[3] = -3.0 * abs(controls[THROTTLE] - (state["airspeed"] > 0))
        terms[5] = 0.0
    else:
        climb = now["vertical_speed"] - state["climb"]
        climb_ahead = softened(climb, 5.0, 0.1) + 1.0 * situation["vertical_acceleration"]
        terms[0] = 0.45 * merit(climb, 0.4, 30.0) + 0.55 * merit(climb_ahead, 0.6, 15.0) - 1
        skid = clipped((abs(now["sideslip"]) - 2.0) / 3.0, 0.0, 4.0)
        terms[2] = merit(now["sideslip"], 0.4, 12.0) - 1 - skid
        speed = speed_ahead(now, situation, controls[THROTTLE], state["climb"])
        terms[3] = merit(speed, 0.7, 20.0) - 1 - 2 * idling(speed, controls[THROTTLE])
        # Staying too fast would pay too, since a circuit's turns are then easy.
        terms[3] -= 4 * idling(2.0 - speed, 1 - controls[THROTTLE])
        terms[5] = -strain(now, situation)
    terms[4] = -movement(situation)
    tail_clearance = known["tail_strike"] + 6.0 * max(state["height"], 0.0) - now["pitch"]
    terms[5] -= clipped(1.0 - tail_clearance / 1.5, 0.0, 1.0)
    terms[6] = -max(ground["sink"] - _GENTLE, 0.0)
