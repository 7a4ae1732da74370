"""The one runway sequence: the roll, the rotation, the flare and the roll-out.

The navigator of `trip` turns its laws into goals for a pilot. `RunwaySequence` flies them itself.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.angles import clipped, wrapped
from kspfly.flight.controls import THROTTLE, YAW, Controls
from kspfly.flight.great_circle import ahead, beside
from kspfly.flight.runway_pilot import RunwayPilot, steering, take_off_pitch, way_to_line
from kspfly.flight.telemetry import Reading, Telemetry, reading
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel

ROTATE_SPEED = 45.0  # m/s, where the aircraft's own is not known
CLIMB_OUT = 15.0  # m under the wheels, up to which a take-off holds its pitch
SETTLING = 1.5  # degrees by which the nose comes down at the touch
STRAYING = 1.5  # degrees off its way, at which an aircraft needs its wheels steered
STILL_FAST = 0.6  # of the approach speed
REARING = 4.0  # degrees above its stance, at which a chute that pulls it over is cut away
_ROTATION_RATE = _LOWERING_RATE = 3.0  # degrees/s
_TAIL_SITTING, _LEANING = 3.5, 1.0  # degrees of stance, and below it
_TAIL_DOWN = 25.0  # m/s, below which only the brakes would hold a tail up
_TOUCH, _FLARE_SECONDS, _FLARE_LEAD = 1.0, 3.8, 1.0  # m/s of sink at the ground; s; s


@inlined
def rotated(pitch: float, now: Reading, stance: float, tail_strike: float, dt: float) -> float:
    """The pitch to hold next in a take-off. `pitch` is the last, or NaN at the first."""
    pitch = now["pitch"] if math.isnan(pitch) else pitch
    return min(pitch + _ROTATION_RATE * dt, take_off_pitch(stance, tail_strike))


@inlined
def flare_sink(height: float, vertical_speed: float, firmer: float) -> float:
    """The most m/s at which to sink, with `height` m under the wheels."""
    return _TOUCH + firmer + max(height + _FLARE_LEAD * vertical_speed, 0.0) / _FLARE_SECONDS


@inlined
def lowered(
    pitch: float, now: Reading, stance: float, contact: bool, fast: bool, dt: float
) -> float:
    """The pitch to hold next in a roll-out, or NaN to leave the nose on its wheel.

    While it is `fast` enough to fly, one that sits on its tail holds that up. One that leans on its
    nose wheel pulls back, or its main wheels would have too little weight on them to brake.
    """
    leans = now["pitch"] < stance - (_LEANING if math.isnan(pitch) else 0.0)
    if contact and fast and leans and stance < _TAIL_SITTING:
        return stance - _LEANING / 2
    if contact and now["pitch"] < stance + 0.5 and (stance < _TAIL_SITTING or not fast):
        return math.nan
    if math.isnan(pitch) and now["pitch"] > stance + _LEANING:  # as when a chute pulls it up
        return stance
    return pitch if math.isnan(pitch) else max(pitch - _LOWERING_RATE * dt, min(stance, 1.0) - 1.0)


@inlined
def braked(brakes: float, now: Reading, stance: float, way: float, most: float, dt: float) -> float:
    """The brakes come on as far as `most`, unless they would spin, tip, rock or slam it."""
    speed = now["airspeed"]
    lowest = stance if speed < _TAIL_DOWN else min(stance, 1.0)
    swerve = abs(wrapped(now["heading"] - way)) * (speed > 10.0)
    tipping = lowest - now["pitch"] - 0.2 * now["pitch_rate"] * (now["pitch"] < lowest)
    slamming = -now["pitch_rate"] * (now["pitch"] > stance)
    allowed = clipped(min(2.0 - swerve / 3.0, 3.0 - tipping / 2.5, 2.0 - slamming / 4.5), 0.0, 1.0)
    rocking = abs(now["roll_rate"]) * (now["pitch"] < stance - _LEANING)  # on its nose wheel
    allowed = min(allowed, clipped(2.0 - rocking / 4.0, 0.3, 1.0))
    return min(brakes + 1.5 * dt, allowed * most if speed > 2.0 else 1.0)


_ROLL = np.dtype(
    [
        ("line", "f8", 3),  # a latitude, a longitude and a heading
        ("stopping", "?"),
        ("steered", "?"),
        *(
            (name, "f8")
            for name in ("stance", "tail_strike", "rotate_speed", "most_brakes", "time")
        ),
        *((name, "f8") for name in ("pitch", "way", "brakes", "along")),
        ("fast", "f8"),  # m/s, above which it could still fly; infinite where that is not known
        ("speed", "f8"),  # half a second ago, roughly
    ]
)


class RunwaySequence:
    """Rolls a flat batch of aircraft, each along its line: to a stop, or into a steady climb."""

    def __init__(self, count: int) -> None:
        self._rolls, self._pilot = np.zeros(count, _ROLL), RunwayPilot(count)

    @classmethod
    def taking_off(
        cls, now: Telemetry, wheels: Array, heading: ArrayLike, speed: ArrayLike = ROTATE_SPEED
    ) -> "RunwaySequence":
        """From where each stands, to rotate at `speed`."""
        sequence = cls(len(wheels))
        sequence.begin(np.ones(len(wheels), bool), now, wheels, heading, 0.0, False)
        sequence._rolls["rotate_speed"] = speed
        return sequence

    @classmethod
    def stopping_on(
        cls, now: Telemetry, wheels: Array, heading: ArrayLike, most_brakes: ArrayLike
    ) -> "RunwaySequence":
        """From where each has just touched down."""
        sequence = cls(len(wheels))
        sequence.begin(np.ones(len(wheels), bool), now, wheels, heading, 0.0, True)
        sequence._rolls["most_brakes"] = most_brakes
        sequence._rolls["fast"] = STILL_FAST * now["airspeed"]
        return sequence

    @property
    def stopping(self) -> Mask:
        return self._rolls["stopping"]

    @property
    def travelled(self) -> Floats:
        """Metres along each one's line, as of the last `controls`."""
        return self._rolls["along"]

    def begin(
        self,
        mask: Mask,
        now: Telemetry,
        wheels: Array,
        heading: ArrayLike,
        right: ArrayLike,
        stopping: ArrayLike,
    ) -> None:
        """Each is `right` m beside its line. `wheels` is of UNDERCARRIAGE."""
        rolls = np.zeros_like(self._rolls)
        rolls["line"][:, 2], rolls["stopping"] = heading, stopping
        across = rolls["line"][:, 2] - 90.0, np.asarray(right, float)
        rolls["line"][:, :2] = np.transpose(ahead(now["latitude"], now["longitude"], *across)[:2])
        rolls["stance"], rolls["tail_strike"] = wheels["stance"], wheels["tail_strike"]
        rolls["time"], rolls["speed"] = now["time"], now["airspeed"]
        rolls["most_brakes"], rolls["fast"] = np.maximum(wheels["most_brakes"], 1.0), np.inf
        rolls["rotate_speed"], rolls["brakes"] = ROTATE_SPEED, now["airspeed"] < 2.0
        rolls["pitch"] = np.where(rolls["stopping"], now["pitch"] - SETTLING, np.nan)
        self._rolls[mask] = rolls[mask]
        self._pilot.engage(now, mask)

    def controls(
        self, now: Telemetry, ground: Array, authority: Floats, together: bool = False
    ) -> Controls:
        """With the wheels' levers. `together` keeps the whole batch at the pace of its slowest."""
        rolls, speed = self._rolls, now["airspeed"]
        _roll_all(rolls, now.values, ground)
        controls = self._pilot.fly(now, authority, rolls["pitch"], rolls["way"])
        controls[:, THROTTLE] = ~rolls["stopping"]
        if together:
            # Engines are slow, so the pace is set by where each will be in some seconds. Without
            # the acceleration, each would in turn wait for the last to have waited, for ever.
            soon = rolls["along"] + 8.0 * speed + 48.0 * (speed - rolls["speed"])
            controls[:, THROTTLE] = np.clip(1.0 - 0.03 * (soon - soon.min() - 2.0), 0.0, 1.0)
        yaw = controls[:, YAW], authority[:, 2]
        levers = {
            "gear": np.ones(len(rolls)),
            "brakes": rolls["brakes"] * rolls["stopping"],
            "steering": rolls["steered"] * steering(*yaw, speed, now["mass"]),
        }
        return Controls(controls, levers)


@kernel
def _roll_all(rolls: Array, telemetry: Floats, grounds: Array) -> None:
    for index in range(len(rolls)):
        roll, now, line = rolls[index], reading(telemetry[index]), rolls[index]["line"]
        speed, dt = now["airspeed"], clipped(now["time"] - roll["time"], 0.0, 1.0)
        roll["time"], stance = now["time"], roll["stance"]
        roll["speed"] += 2.0 * min(dt, 0.5) * (speed - roll["speed"])
        roll["along"], right = beside(line[0], line[1], line[2], now["latitude"], now["longitude"])
        roll["way"] = way_to_line(line[2], right, speed)
        if roll["stopping"]:
            roll["way"] = now["heading"] if speed < 10.0 else roll["way"]
            contact = grounds[index]["contact"] > 0
            roll["pitch"] = lowered(roll["pitch"], now, stance, contact, speed > roll["fast"], dt)
            roll["brakes"] = braked(
                roll["brakes"], now, stance, roll["way"], roll["most_brakes"], dt
            )
        elif speed >= roll["rotate_speed"] or not math.isnan(roll["pitch"]):
            roll["pitch"] = rotated(roll["pitch"], now, stance, roll["tail_strike"], dt)
        # In the game, steering takes the player's keys until a load, so the rudder goes first.
        roll["steered"] |= abs(wrapped(roll["way"] - now["heading"])) > STRAYING
