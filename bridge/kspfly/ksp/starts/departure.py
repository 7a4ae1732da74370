"""The take-off of `save-start`. A team rolls together, each in its own lane and at one pace."""

import contextlib

import numpy as np

from kspfly.errors import KspflyError
from kspfly.flight.angles import wrapped
from kspfly.flight.runway_sequence import RunwaySequence
from kspfly.ksp.errors import NotFlyable
from kspfly.ksp.flying.flight import LiveFlight
from kspfly.ksp.flying.parking import free_steering, hold_still, start_engines
from kspfly.ksp.flying.team import check_apart
from kspfly.ksp.starts.positioning import check_whole
from kspfly.supervisor.supervisor import STEP_TICKS

CLEAR_HEIGHT = 15.0  # m above the runway, at which the gear goes up
SAFE_HEIGHT = 120.0  # by which the sticks' authority is known, so that they are handed on near trim
TAKE_OFF_SECONDS = 120.0
LOADING_HEIGHT = 300.0  # m above the runway, with room to fall during a load
TRIMMING_SECONDS = 3.0  # after that load

PARKING_GAP = 20.0  # m between any two, at the least
PARKING_RANGE = 200.0  # m from the active vessel; on the ground the game packs them at 350
MOST_ASKEW = 10.0  # degrees from the team's course
MOST_LAG = 100.0  # m lost to the others during the roll


def check_line_up(flight: LiveFlight) -> None:
    """Whether a team, of which some are on the ground, can take off together."""
    now = flight.telemetry
    askew = np.abs(wrapped(now["heading"] - _course(flight)))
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


def undo_save(flight: LiveFlight) -> str:
    """The name of the save that holds the player's flight while we put it at risk."""
    return f"{flight.game.settings.start_save}-undo"


def take_off(flight: LiveFlight) -> None:
    """From boarded aircraft on the runway to a safe height, straight ahead.

    Wheels are steered only if an aircraft strays, since it then takes a load to free them.
    A take-off that fails is undone, by loading the aircraft as they were parked.
    """
    game, undo = flight.game, undo_save(flight)
    check_line_up(flight)
    flight.wheeled = True
    try:
        flight.board()
        hold_still(flight)
        game.save(undo)
        try:
            _depart(flight)
        except BaseException:
            with contextlib.suppress(KspflyError):
                game.connect()  # an interrupt closes the connection
                game.load(undo)
            raise
    finally:
        flight.wheeled = False
    flight.board()


def _depart(flight: LiveFlight) -> None:
    start_engines(flight)
    start = flight.telemetry
    wheels = np.array([craft.undercarriage for craft in flight.aircraft])
    pilot, runway = RunwaySequence.taking_off(start, wheels, _course(flight)), start["altitude"]

    def step() -> None:
        now = flight.telemetry
        clear = now["altitude"] > runway + CLEAR_HEIGHT
        controls = pilot.controls(now, flight.ground, flight.authority, together=True)
        controls.levers["gear"][clear] = 0.0
        flight.step(controls, STEP_TICKS)
        _check_flying(flight)

    give_up = flight.time + TAKE_OFF_SECONDS
    while ((now := flight.telemetry)["altitude"] < runway + CLEAR_HEIGHT).any():
        ahead = pilot.travelled
        if flight.time > give_up or np.ptp(ahead) > MOST_LAG:
            last = int(ahead.argmin())
            raise NotFlyable(
                f"'{flight.aircraft[last].name}' did not leave the ground, at "
                f"{now['airspeed'][last]:.0f} m/s. Check its fuel and air intakes, or take "
                "off by hand and run this again."
            )
        step()
    enough = runway + (LOADING_HEIGHT if flight.steered else SAFE_HEIGHT)
    give_up = flight.time + TAKE_OFF_SECONDS
    while flight.time < give_up and (flight.telemetry["altitude"] < enough).any():
        step()
    if flight.steered and free_steering(flight):
        trimmed = flight.time + TRIMMING_SECONDS
        while flight.time < trimmed:
            step()


def _check_flying(flight: LiveFlight) -> None:
    check_whole(flight, "on take-off, which is undone. Take off by hand, and run this again")
    check_apart(flight, "The take-off is undone. Park them further apart.")


def _course(flight: LiveFlight) -> float:
    """The middle heading; for a team, which is lined up by hand, its runway's if that is near."""
    start = flight.telemetry
    headings, place = start["heading"], (start["latitude"][-1], start["longitude"][-1])
    course = float(headings[-1] + np.median(wrapped(headings - headings[-1])))
    under = [runway for runway in flight.runways if len(headings) > 1 and runway.holds(*place)]
    ways = [end.heading for runway in under for end in (runway, runway.reversed())]
    return next((way for way in ways if abs(wrapped(course - way)) < MOST_ASKEW / 2), course)
