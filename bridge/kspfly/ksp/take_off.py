"""Off the runway. A team rolls together, each aircraft in its own lane and at one pace."""

import contextlib

import numpy as np

from kspfly.errors import KspflyError
from kspfly.flight import relative
from kspfly.flight.angles import wrapped
from kspfly.flight.runways import KSC
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp import procedures as krpc
from kspfly.ksp.flight import Flight, NotFlyable
from kspfly.ksp.piloting import STEP_TICKS, check_whole
from kspfly.ksp.team import check_apart
from kspfly.numerics.arrays import Floats

ROTATE_SPEED = 45.0  # m/s
TAKE_OFF_PITCH = 9.0  # degrees; more would scrape many a tail
CLEAR_HEIGHT = 15.0  # m above the runway, from which the sticks' true authority can be found
SAFE_HEIGHT = 120.0  # by which it has been, so that the stick that is handed on is near its trim
TAKE_OFF_SECONDS = 120.0
STRAYING = 1.5  # degrees off the way to its lane, at which an aircraft needs its wheels steered
LOADING_HEIGHT = 300.0  # m above the runway, with room to fall during a load
TRIMMING_SECONDS = 3.0  # after that load

PARKING_GAP = 20.0  # m between any two, at the least
PARKING_RANGE = 200.0  # m from the active vessel; on the ground the game packs them at 350
MOST_ASKEW = 10.0  # degrees from the team's course
MOST_LAG = 100.0  # m lost to the others during the roll


def check_line_up(flight: Flight) -> None:
    """Whether a team, of which some are on the ground, can take off together."""
    now = flight.telemetry
    askew = np.abs(wrapped(now["heading"] - _course(now)))
    for craft, angle in zip(flight.aircraft, askew, strict=True):
        if not craft.on_surface:
            raise NotFlyable(
                f"'{craft.name}' is in the air, but others are not. Park them all together."
            )
        if (distance := flight.distance(craft)) > PARKING_RANGE:
            raise NotFlyable(
                f"'{craft.name}' is parked {distance:.0f} m from the active vessel. Taxi it to "
                f"within {PARKING_RANGE:.0f} m."
            )
        if angle > MOST_ASKEW:
            raise NotFlyable(
                f"'{craft.name}' points {angle:.0f} degrees away from the others. Line it up."
            )
    check_apart(flight, f"Park them at least {PARKING_GAP:.0f} m apart.", PARKING_GAP)


def undo_save(flight: Flight) -> str:
    """The name of the save that holds the player's flight while we put it at risk."""
    return f"{flight.game.settings.start_save}-undo"


def take_off(flight: Flight) -> None:
    """From boarded aircraft on the runway to a safe height, straight ahead.

    Once kRPC has steered an aircraft's wheels, the player's keys no longer do, until a load.
    So they are steered only if it strays, and the flight is then saved and loaded in the air.
    A take-off that fails is undone, by loading the aircraft as they were parked.
    """
    game = flight.game
    undo = undo_save(flight)
    check_line_up(flight)
    for craft in flight.aircraft:
        if not craft.engines:
            raise NotFlyable(f"'{craft.name}' has no engine. Launch an aircraft that has one.")
    game.save(undo)
    try:
        _start_engines(flight)
        roll, runway = _Roll(flight.telemetry), flight.telemetry["altitude"]
        steered = _lift_off(flight, roll, runway + CLEAR_HEIGHT)
        flight.prepare()
        _climb(
            flight, roll, TAKE_OFF_SECONDS, runway + (LOADING_HEIGHT if steered else SAFE_HEIGHT)
        )
    except BaseException:
        with contextlib.suppress(KspflyError):
            game.connect()  # an interrupt closes the connection
            game.load(undo)
        raise
    if steered:
        game.save(undo)
        game.load(undo)
        flight.board()
        flight.prepare()
        _climb(flight, roll, TRIMMING_SECONDS)


def _lift_off(flight: Flight, roll: "_Roll", clear: Floats) -> bool:
    """Returns whether any wheels were steered."""
    give_up, steered = flight.time + TAKE_OFF_SECONDS, np.zeros(len(clear), bool)
    flight.may_touch_ground = True
    try:
        while ((now := flight.telemetry)["altitude"] < clear).any():
            lag = roll.lag(now)
            if flight.time > give_up or lag.max() > MOST_LAG:
                last = int(lag.argmax())
                raise NotFlyable(
                    f"'{flight.aircraft[last].name}' did not leave the ground, at "
                    f"{now['airspeed'][last]:.0f} m/s. Check its fuel and air intakes, or take "
                    "off by hand and run this again."
                )
            controls = roll.controls(now, flight.authority)
            rolling = np.array([craft.on_surface for craft in flight.aircraft])
            steered |= rolling & (np.abs(wrapped(roll.way(now) - now["heading"])) > STRAYING)
            # The rudder is weak at first, and the nose wheel dangerous later.
            left = -controls[:, 3] * np.minimum(1, (15.0 / np.maximum(now["airspeed"], 1)) ** 2)
            wheels = [
                krpc.steer_left(flight.aircraft[row].control, float(left[row]))
                for row in np.flatnonzero(steered)
            ]
            flight.step(controls, STEP_TICKS, also=wheels)
            _check_flying(flight)
    finally:
        flight.may_touch_ground = False
    return bool(steered.any())


def _climb(flight: Flight, roll: "_Roll", seconds: float, enough: Floats | float = np.inf) -> None:
    end = flight.time + seconds
    while flight.time < end and ((now := flight.telemetry)["altitude"] < enough).any():
        flight.step(roll.controls(now, flight.authority), STEP_TICKS)
        _check_flying(flight)


def _check_flying(flight: Flight) -> None:
    check_whole(flight, "on take-off, which is undone. Take off by hand, and run this again")
    check_apart(flight, "The take-off is undone. Park them further apart.")


def _start_engines(flight: Flight) -> None:
    """Only the active vessel can be staged. `prepare` lights the others' engines directly."""
    game = flight.game
    active = flight.active
    if active and not any(game.connection.call(*map(krpc.engine_lit, active.engines))):
        game.clock.run_through(krpc.stage(active.control), game.settings.answer_seconds)
        game.memory.whole_parts.clear()  # staging may have shed clamps
        flight.board()
    flight.prepare(airborne=False)


def _course(start: Telemetry) -> float:
    """The middle heading; for a team, which is lined up by hand, the runway's if that is near."""
    headings = start["heading"]
    course = float(headings[-1] + np.median(wrapped(headings - headings[-1])))
    off = (course - KSC.heading + 90) % 180 - 90
    return course - off if len(headings) > 1 and abs(off) < MOST_ASKEW / 2 else course


class _Roll:
    """Arrays are (aircraft,) unless said."""

    def __init__(self, start: Telemetry) -> None:
        self._course = _course(start)
        self._pitch = np.maximum(TAKE_OFF_PITCH, start["pitch"])
        self._trim = np.zeros_like(self._pitch)
        self._parked = relative.positions(start)
        along = Telemetry.zeros(len(self._pitch))
        along["latitude"], along["longitude"] = start["latitude"], start["longitude"]
        along["heading"], along["airspeed"] = self._course, 1.0
        self._axes = relative.track_axes(self._parked, relative.velocities(along))

    def lag(self, now: Telemetry) -> Floats:
        """Metres lost to the one that has come furthest."""
        ahead = self._travelled(now)[0]
        return ahead.max() - ahead

    def way(self, now: Telemetry) -> Floats:
        """The heading that leads into its lane."""
        into_lane = np.degrees(-0.2 * self._travelled(now)[1] / np.maximum(now["airspeed"], 10.0))
        return self._course + np.clip(into_lane, -3.0, 3.0)

    def controls(self, now: Telemetry, authority: Floats) -> Floats:
        """(aircraft, 4)."""
        ahead, speed = self._travelled(now)[0], now["airspeed"]
        wanted = np.column_stack([self._pitch, np.zeros_like(speed), self.way(now)])
        attitude = np.column_stack([now[axis] for axis in ("pitch", "roll", "heading")])
        rates = np.column_stack([now[f"{axis}_rate"] for axis in ("pitch", "roll", "yaw")])
        errors = np.radians(np.clip(wrapped(wanted - attitude), -4.0, 4.0) - rates)
        sticks = 3.0 * errors / np.maximum(authority, 0.5)
        # The wheels hold the nose down, so it takes a growing pull to raise it.
        rotating = speed >= ROTATE_SPEED
        pull = 0.8 * errors[:, 0] / np.maximum(authority[:, 0], 2.0)
        self._trim = np.clip(self._trim + rotating * pull, -0.3, 1.0)
        sticks[:, 0] = rotating * (sticks[:, 0] + self._trim)
        # Engines are slow, so the pace is set by where each will be in a few seconds.
        soon = ahead + 4.0 * speed
        throttle = np.clip(1.0 - 0.04 * (soon - soon.min() - 2.0), 0.0, 1.0)
        return np.column_stack([throttle, np.clip(sticks, -1.0, 1.0)])

    def _travelled(self, now: Telemetry) -> Floats:
        """(3, aircraft) m ahead of, right of and above where each was parked."""
        return np.einsum("aij,aj->ia", self._axes, relative.positions(now) - self._parked)
