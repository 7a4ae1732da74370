"""The limits on and near a runway, and whether an aircraft there should stop or fly away.

These take one aircraft's WATCH, its reading, its GROUND and its UNDERCARRIAGE.
"""

import math
from typing import Any

from kspfly.flight.angles import wrapped
from kspfly.flight.runways import ELEVATION, LENGTH, OVERRUN, WIDTH, locate
from kspfly.flight.telemetry import Reading
from kspfly.numerics.arrays import Floats
from kspfly.numerics.compiler import inlined
from kspfly.supervisor import limits
from kspfly.supervisor.limits import Loss, Reason

# Of the nearest runway, from the end that the aircraft would use.
STRIP = [
    ("left", "f8"),  # m of pavement ahead
    ("right", "f8"),  # m beside the centre line
    ("way", "f8"),  # degrees: its heading here
    ("half_width", "f8"),
    ("elevation", "f8"),
    ("outside", "f8"),  # m from its pavement
    ("lined_up", "?"),  # the aircraft is running along it
]
_FLARE_SINK = 1.5  # m/s on average
_SLOWEST_FLIGHT = 30.0  # m/s
_MOST_ASKEW = 15.0  # degrees
_BESIDE = 30.0  # m off a runway's edge, from which a roll can still be steered back
# To be on the safe side: the seconds for which a jet goes on pushing, and the brakes' share.
_SPOOL_SECONDS, _BRAKING = 4.0, 0.75
_STEP_AHEAD = 0.35  # s: the next step, and the ticks that leak past a pause
_NOSE_STRIKE = 8.0  # degrees below its stance
_SCRAPING = 4.0  # m/s, at which a part still bears being dragged along
_WING_SHARE = 0.7  # of the bank at which a wing strikes, which is only an estimate


@inlined
def find_strip(watch: Any, now: Reading, runways: Floats) -> None:
    best = math.inf
    for index in range(len(runways)):
        runway = runways[index]
        along, right, way = locate(runway, now["latitude"], now["longitude"])
        beyond = max(abs(along - runway[LENGTH] / 2) - runway[LENGTH] / 2 - OVERRUN, 0.0)
        outside = math.hypot(beyond, max(abs(right) - runway[WIDTH] / 2, 0.0))
        askew = abs(wrapped(now["heading"] - way))
        if outside + askew < best:
            best = outside + askew
            watch["left"], watch["right"] = runway[LENGTH] + OVERRUN - along, right
            watch["way"], watch["outside"] = way, outside
            watch["half_width"], watch["elevation"] = runway[WIDTH] / 2, runway[ELEVATION]
            watch["lined_up"] = beyond == 0 and outside < _BESIDE and askew < _MOST_ASKEW


@inlined
def should_stop(watch: Any, now: Reading, ground: Any, wheels: Any) -> bool:
    clearance, speed = ground["height"] - wheels["legs"], now["airspeed"]
    if not ground["contact"] and (clearance > limits.FLARE_HEIGHT or ground["gear"] < 1):
        return False
    under_power = max(now["throttle"], now["spool"]) > 0.9 and now["thrust"] > 0
    fastest = speed + _SPOOL_SECONDS * now["thrust"] / max(now["mass"], 1.0)
    run = speed + fastest**2 / (2 * _BRAKING * max(wheels["braking"], 0.3))
    if ground["contact"] or clearance < limits.BOUNCE:
        # It goes on only with a take-off that is too late to give up.
        room = not watch["lined_up"] or run < watch["left"]
        return not (speed > _SLOWEST_FLIGHT and under_power) or (ground["contact"] > 0 and room)
    if not watch["lined_up"] or under_power or watch["outside"] > 0:
        return False
    room = run + speed * clearance / _FLARE_SINK < watch["left"]
    return room and -now["vertical_speed"] < limits.MOST_SINK


@inlined
def runway_danger(watch: Any, now: Reading, ground: Any, wheels: Any) -> int:
    """For an aircraft that means to be this low."""
    if ground["contact"]:
        swerve = abs(wrapped(now["heading"] - watch["way"])) * (watch["outside"] < _BESIDE)
        astray = now["airspeed"] > _SLOWEST_FLIGHT and swerve > limits.MOST_SWERVE
        astray = astray or abs(now["yaw_rate"]) > limits.LOOPING
        return Reason.LOSING_CONTROL.value * (astray or abs(now["roll"]) > 8.0)
    clearance, sink = ground["height"] - wheels["legs"], -now["vertical_speed"]
    if sink > limits.MOST_SINK and clearance < min(sink / 2, 4.0) * sink:  # the flare is overdue
        return Reason.GROUND.value
    if sink > limits.MOST_SINK and watch["slowness"] > limits.SLOW - 1:  # nothing left for it
        return Reason.STALL.value
    # Away from the pavement it must stay over a slope far flatter than any approach.
    least = min(0.012 * (watch["outside"] - 3.0 * now["airspeed"]), limits.CLEARANCE / 3)
    closing = max(sink + watch["ground_rise"] * (watch["outside"] > 2000.0), 0.0)
    if least > 0 and closing > 0 and clearance - 3.0 * closing < least:
        return Reason.GROUND.value
    return Reason.UPSET.value * (abs(now["roll"]) > 15.0 + 1.5 * clearance)


@inlined
def runway_loss(watch: Any, now: Reading, ground: Any, wheels: Any) -> int:
    speed, sink = now["airspeed"], -now["vertical_speed"]
    clearance = max(ground["height"] - wheels["legs"], 0.0)
    if not ground["contact"]:
        hard = sink + _STEP_AHEAD * max(-watch["pull"], 0.0) > limits.MOST_SINK
        rough = watch["outside"] > limits.OPEN_GROUND
        soon = now["altitude"] - 1.5 * sink - wheels["legs"] - 1.0
        if hard and _sinks_through(clearance, sink, watch["pull"]):
            return Loss.STRIKE.value
        spent = watch["trying"] > limits.TRYING_SECONDS and now["throttle"] > 0.95
        if spent and watch["slowness"] > limits.TOO_SLOW and clearance < 1.5 * sink:
            return Loss.SINKING.value  # with its nose so high that the tail would strike
        if (ground["gear"] < 1 or rough) and sink > 0 and soon < watch["surface"]:
            return Loss.IMPACT.value
        if rough and soon < watch["wall"]:
            return Loss.IMPACT.value
    elif ground["gear"] < 1:  # it is folding beneath it
        return Loss.STRIKE.value
    elif abs(now["yaw_rate"]) > limits.SPINNING:  # as on one engine, with the brakes too weak
        return Loss.TUMBLING.value
    elif speed > 3.0 and watch["outside"] < 1.5 * limits.OPEN_GROUND:
        askew = math.radians(now["heading"] - watch["way"])
        beyond = speed * math.cos(askew) - watch["left"]  # in a second
        aside = abs(watch["right"] + speed * math.sin(askew)) - watch["half_width"]
        if max(beyond, aside) > limits.OPEN_GROUND - OVERRUN:
            return Loss.OFF_THE_RUNWAY.value
    if speed < _SCRAPING:
        return Loss.NONE.value
    if not wheels["stands"]:  # so something else is on the ground
        return Loss.STRIKE.value
    # The room under a tail or a wing tip, as an angle. They are about this far from the wheels.
    room = math.degrees(max(clearance - _STEP_AHEAD * sink, 0.0) / (0.3 * now["mass"] ** (1 / 3)))
    room *= not ground["contact"]  # one that leans stands higher, and has no more room for that
    pitch = now["pitch"] + _STEP_AHEAD * now["pitch_rate"] * 0.7
    roll = now["roll"] + _STEP_AHEAD * now["roll_rate"] * 0.7
    most_roll = _WING_SHARE * wheels["wing_strike"]
    tips = pitch > wheels["tail_strike"] + room or abs(roll) > most_roll + room
    return Loss.STRIKE.value * (tips or pitch < min(wheels["stance"], 0.0) - _NOSE_STRIKE - room)


@inlined
def _sinks_through(clearance: float, sink: float, pull: float) -> bool:
    """Whether it is about to touch down, and too hard for all its pull."""
    soon = clearance < 0.3 + max(_STEP_AHEAD, sink / 12.0) * sink
    return soon and sink**2 - 2 * pull * clearance > (0.9 * limits.MOST_SINK) ** 2
