"""Commands that the aircraft cannot follow, where no envelope says so beforehand."""

from contextlib import closing
from itertools import groupby, pairwise

import numpy as np
import pytest

from kspfly import connect
from kspfly.emulator import Emulator
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.provider import KspProvider
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.tasks import airborne
from kspfly.tasks.attempt import Attempt
from kspfly.tasks.goals import Goals

CRUISING = {"altitude": 3000, "airspeed": 200, "angle_of_attack": 3, "throttle": 0.5, "g_load": 1}
CRUISING |= {"mass": 1000, "lift": 9807, "spool": 1, "fuel": 100}


def retreats(seconds, altitude=3000, airspeed=200, ground=0, **readings):
    """Those that an attempt makes. A reading is a number, or a function of the time."""
    attempt, now, found = Attempt(["altitude"]), Telemetry.zeros(), []
    goals = {"altitude": altitude, "airspeed": airspeed}
    for second in range(seconds):
        for name, value in {**CRUISING, **readings}.items():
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


def test_no_goal_is_eased_for_empty_tanks_or_on_the_way_down():
    sinking = {"own_altitude": lambda t: 3000 - 10 * t, "vertical_speed": -10, "throttle": 1}
    assert not retreats(200, airspeed=500, fuel=0, **sinking)
    assert not retreats(200, altitude=500, airspeed=500, **sinking)
    assert len(retreats(200, altitude=9000, **sinking)) == 1  # the goal does not chase it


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
    soaring = {"own_altitude": lambda t: 3000 + t * t, "vertical_speed": lambda t: 2 * t, "mach": 2}
    assert retreats(20, airspeed=2000, own_airspeed=lambda t: 800 + 10 * t, **soaring) == [
        ("airspeed", 810)
    ]


def check_settling(goals):
    """Of one flight's goals, (steps, 2), from the command on."""
    altitudes, speeds = ([value for value, _ in groupby(column)] for column in np.transpose(goals))
    assert altitudes == sorted(altitudes, reverse=True) and len(altitudes) <= 4
    assert len(speeds) <= 9 and len([*groupby(np.diff(speeds) > 0)]) <= 2
    for index, (given_up, next_one) in enumerate(pairwise(speeds)):
        assert all((later - given_up) * (next_one - given_up) > 0 for later in speeds[index + 1 :])


@pytest.mark.parametrize("seed", range(20))
def test_whatever_the_aircraft_does_its_goals_settle(seed):
    chance = np.random.default_rng(seed)

    def spells(low, high):
        values = chance.uniform(low, high, 100)
        return lambda second: values[second // 50]

    goals = [{"altitude": chance.uniform(3000, 20_000), "airspeed": chance.uniform(10, 600)}]
    flight = {"own_altitude": spells(2000, 12_000), "own_airspeed": spells(50, 500)}
    flight |= {"angle_of_attack": spells(0, 14), "throttle": spells(0.8, 1.2)}
    for name, value in retreats(5000, **goals[0], **flight, vertical_speed=spells(-10, 20)):
        goals.append(goals[-1] | {name: value})
    assert len(goals) > 1
    check_settling([[*each.values()] for each in goals])


@pytest.mark.slow
@pytest.mark.parametrize("aircraft", ["aeris3a", "airliner", "ravenspear-mk1", "stearwing-a300"])
def test_rash_commands_end_in_a_flight_that_is_held(aircraft, monkeypatch):
    monkeypatch.setattr(
        airborne, "Goals", lambda *given: Goals(*given[:-1], None)
    )  # as in the game
    chance = np.random.default_rng(0)
    altitudes = [0, 0, 30_000, 30_000, *chance.uniform(0, 20_000, 8)]
    speeds = [10, 2000, 10, 2000, *10 * 200 ** chance.random(8)]
    settings = {"aircraft": aircraft, "hold": True, "episode_seconds": 1000, "step_ticks": 8}
    with connect().open(SessionRequest("tracking", settings, len(speeds))) as session:
        session.reset(seed=0)
        steps = [session.command(altitude=altitudes, airspeed=speeds)]
        while steps[-1].alive.all():
            steps.append(session.step("autopilot"))
    goals = np.array([step.details["goals"][:, :2] for step in steps])
    now = Telemetry(steps[-1].details["telemetry"][:, 0])
    assert steps[-1].truncated.all()
    for world in range(len(speeds)):
        check_settling(goals[:, world])
    assert now["altitude"] == pytest.approx(goals[-1, :, 0], abs=200)
    assert now["airspeed"] == pytest.approx(goals[-1, :, 1], rel=0.1)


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
