"""The terms of the tracking reward, in the order of their weights' fields."""

import math

from kspfly.flight.angles import angle, clipped, wrapped
from kspfly.flight.kerbin import STANDARD_GRAVITY
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.tasks.scaling import closeness
from kspfly.tasks.tracking.inputs import FARTHEST_AIRSPEED, FARTHEST_ALTITUDE, FARTHEST_HEADING
from kspfly.tasks.tracking.situation import Situation

_GAIN = 0.4  # 1/s: the climb for each metre of error, and the turn for each degree
_LEVELLING = 4.0  # m/s² with which a climb or a descent ends
_MOST_BANK_PER_DEGREE = 12.0  # of heading error, which is reached at high speed
MOST_ATTACK, MOST_LOAD = 16.0, 4.0  # degrees, g


@inlined
def _wanted_climb(situation: Situation) -> float:
    gap = abs(situation["altitude_error"])
    climb = math.copysign(
        min(_GAIN * gap, math.sqrt(2 * _LEVELLING * gap)), -situation["altitude_error"]
    )
    return clipped(climb, -situation["most_descent"], situation["most_climb"])


@inlined
def _wanted_bank(now: Reading, situation: Situation) -> float:
    per_degree = min(_GAIN * now["airspeed"] / STANDARD_GRAVITY, _MOST_BANK_PER_DEGREE)
    bank = angle(-per_degree * math.radians(situation["heading_error"]), 1.0)
    return clipped(bank, -situation["most_bank"], situation["most_bank"])


@inlined
def _softened(error: float, knee: float, slope: float) -> float:
    return slope * error + (1 - slope) * clipped(error, -knee, knee)


@inlined
def put(terms: Floats, now: Reading, situation: Situation, lever: float) -> None:
    """The first seven are 1 when perfect, and the last two are 0 at best and negative otherwise.

    A stick's move shows in the altitude or heading only many seconds later. So three terms pay at
    once for a climb, an acceleration and a bank that lead to the goal. Each looks a little ahead.
    """
    wanted_climb = _wanted_climb(situation)
    climb = now["vertical_speed"] - wanted_climb
    climb_ahead = _softened(climb, 6.0, 0.08) + 1.0 * situation["vertical_acceleration"]
    bank = wrapped(now["roll"] - _wanted_bank(now, situation))
    bank_ahead = _softened(bank, 20.0, 0.25) + 0.6 * now["roll_rate"]
    # A climb counts as the acceleration that it costs, or it would pay to hold speed by diving.
    trade = STANDARD_GRAVITY / max(now["airspeed"], 10.0)
    speed_ahead = clipped(situation["airspeed_error"] - 2.5 * trade * wanted_climb, -18.0, 18.0)
    speed_ahead += 2.5 * (situation["acceleration"] + trade * now["vertical_speed"])
    speed_ahead += 2.0 * (lever - now["spool"])
    terms[0] = closeness(situation["altitude_error"], 2.0, FARTHEST_ALTITUDE)
    terms[1] = closeness(situation["airspeed_error"], 0.4, FARTHEST_AIRSPEED)
    terms[2] = closeness(situation["heading_error"], 0.6, FARTHEST_HEADING)
    terms[3] = 0.4 * closeness(climb, 2.0, 500.0) + 0.6 * closeness(climb_ahead, 1.5, 120.0)
    terms[4] = closeness(speed_ahead, 1.0, 60.0)
    terms[5] = 0.4 * closeness(bank, 3.0, 180.0) + 0.6 * closeness(bank_ahead, 3.0, 250.0)
    terms[6] = closeness(now["sideslip"], 0.5, 40.0)
    movement = 0.0
    for axis in range(4):
        action, change = situation["action"][axis], -situation["earlier_action"][axis]
        movement += (action + change) ** 2 + (axis > 0) * action**2
    terms[7] = -movement / 4
    stalling = max(abs(now["angle_of_attack"]) - MOST_ATTACK, 0.0) / 15
    terms[8] = -min(stalling + max(now["g_load"] - MOST_LOAD, 0.0) / 6, 1.0)
