"""Commands that the aircraft cannot follow, where no envelope says so beforehand."""

from contextlib import closing

import pytest

from kspfly.emulator import Emulator
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.provider import KspProvider
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.tasks.attempt import Attempt

CRUISING = {"altitude": 3000, "airspeed": 200, "angle_of_attack": 3, "throttle": 0.5, "g_load": 1}


def retreats(seconds, altitude=3000, airspeed=200, ground=0, **readings):
    """Those that an attempt makes. A reading is a number, or a function of the time."""
    attempt, now, found = Attempt(["altitude"]), Telemetry.zeros(), []
    goals = {"altitude": altitude, "airspeed": airspeed}
    for second in range(seconds):
        for name, value in {**CRUISING, "mass": 1000, "lift": 9807, "spool": 1, **readings}.items():
            now[name.removeprefix("own_")] = value(second) if callable(value) else value
        if retreat := attempt.watch(now, now["altitude"] - ground, 1.0, *goals.values()):
            goals[retreat.name] = retreat.value
            found.append(retreat[:2])
    return found


def test_a_goal_stands_while_there_is_progress_or_power_to_spare():
    assert not retreats(300, altitude=9000, throttle=1, own_altitude=lambda t: 3000 + 5 * t)
    assert not retreats(300, altitude=9000, airspeed=500)
    assert not retreats(300, airspeed=500, throttle=1, roll=60, stick_pitch=1)
    assert not retreats(300, airspeed=500, throttle=1, spool=0.5)
    assert not retreats(300, airspeed=100, throttle=0)


def test_each_dead_end_has_its_retreat():
    assert retreats(90, altitude=9000, throttle=1) == [("altitude", 2950)]
    assert retreats(90, airspeed=500, throttle=1) == [("airspeed", 196)]
    assert retreats(10, airspeed=20, angle_of_attack=11) == [("airspeed", 230)]
    assert retreats(10, airspeed=20, stick_pitch=0.9) == [("airspeed", 230)]
    assert retreats(10, altitude=9000, airspeed=250, angle_of_attack=11, throttle=1) == [
        ("altitude", 2700)
    ]
    dive = {"own_altitude": lambda t: 3000 - 30 * t, "throttle": 1}
    assert retreats(10, airspeed=500, **dive) == [("airspeed", 196)]
    assert retreats(10, altitude=1000, ground=2500) == [("altitude", 2650)]


@pytest.mark.slow
def test_in_the_game_a_speed_that_is_too_low_is_given_up_in_time():
    with (
        Emulator(aircraft="airliner", altitude=3000, mach=0.4, speed=1000, paused=True) as game,
        closing(KspProvider(game.address)) as provider,
        LocalBridge(provider).open(SessionRequest("tracking", {})) as session,
    ):
        session.reset(options={"engage": True})
        assert session.command(airspeed=20).notes == ()
        steps = [session.step("autopilot") for _ in range(1200)]
    notes = [note for step in steps for note in step.notes]
    assert "cannot hold 20 m/s" in notes[0]
    now = Telemetry(steps[-1].details["telemetry"][0, 0])
    assert now["altitude"] == pytest.approx(3000, abs=50)
    assert now["airspeed"] == pytest.approx(steps[-1].details["goals"][0, 1], abs=5)
