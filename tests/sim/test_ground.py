import numpy as np
import pytest

from kspfly.flight import frames, kerbin
from kspfly.sim.airframe import Airframe
from kspfly.sim.catalogue import BUILT_IN, read_aircraft, resolve_aircraft
from kspfly.sim.fleet import Fleet, place
from support import FIXTURES

RUNWAY_LENGTH = 2461.0  # m
SECOND = 50  # ticks


@pytest.fixture(scope="module", params=sorted(BUILT_IN))
def airframe(request):
    return Airframe.build(resolve_aircraft(request.param))


def parked(airframe, latitude=kerbin.RUNWAY_LATITUDE, drop=0.0, gear=True):
    fleet = Fleet(airframe, 1)
    legs = airframe.tyres["position"][:, 2].max()
    longitude = kerbin.RUNWAY_LONGITUDE
    place(fleet.states, latitude, longitude, kerbin.RUNWAY_ELEVATION + legs + drop)
    fleet.states["attitude"] = frames.compose(
        frames.ned_to_planet(latitude, longitude), frames.body_to_ned(kerbin.RUNWAY_HEADING, 0, 0)
    )
    fleet.states["gear_down"] = gear
    fly(fleet, 10)
    return fleet


def fly(fleet, seconds, throttle=0.0, pitch=0.0, yaw=0.0):
    return fleet.advance(np.array([[throttle, pitch, 0.0, yaw]]), round(seconds * SECOND))


def roll_to(fleet, speed):
    for _ in range(600):
        if (telemetry := fly(fleet, 0.1, throttle=1.0))["airspeed"][0] >= speed:
            return telemetry
    raise AssertionError(f"only reached {telemetry['airspeed'][0]} m/s")


def test_it_parks_quietly(airframe):
    fleet = parked(airframe)
    start = fleet.states["position"].copy()
    telemetry = fly(fleet, 300)
    assert np.linalg.norm(fleet.states["position"] - start) < 0.1
    assert telemetry["g_load"][0] == pytest.approx(1, abs=0.01)
    assert abs(telemetry["pitch"][0]) < 3 and abs(telemetry["roll"][0]) < 0.01
    assert fleet.states["on_ground"][0] and not telemetry["crashed"][0]


def test_it_rolls_straight_and_lifts_off_within_the_runway(airframe):
    fleet = parked(airframe)
    start = fleet.states["position"].copy()
    rolling = roll_to(fleet, 60)
    assert fleet.states["on_ground"][0]
    assert rolling["heading"][0] == pytest.approx(kerbin.RUNWAY_HEADING, abs=0.5)

    telemetry = rolling
    while np.linalg.norm(fleet.states["position"] - start) < RUNWAY_LENGTH:
        stick = 0.3 + 0.08 * (10 - telemetry["pitch"][0]) - 0.05 * telemetry["pitch_rate"][0]
        telemetry = fly(fleet, 0.1, throttle=1.0, pitch=np.clip(stick, -1, 1))
        assert not telemetry["crashed"][0]
    assert telemetry["altitude"][0] > kerbin.RUNWAY_ELEVATION + 30


def test_the_yaw_stick_steers_to_the_right(airframe):
    fleet = parked(airframe)
    roll_to(fleet, 5)
    assert fly(fleet, 3, yaw=0.5)["heading"][0] > kerbin.RUNWAY_HEADING + 5


def test_brakes_stop_it(airframe):
    fleet = parked(airframe)
    roll_to(fleet, 30)
    fleet.states["brakes"] = True
    telemetry = fly(fleet, 25)
    assert telemetry["airspeed"][0] < 0.05 and not telemetry["crashed"][0]


@pytest.mark.parametrize(
    ("brake_force", "expected"), [(0, 0.2), (12_000, 2 * 12_000 / 9000), (1e6, 0.8 * 0.7 * 9.8)]
)
def test_brakes_act_with_their_own_force_up_to_the_grip_of_their_tyres(brake_force, expected):
    """Only the main wheels have any, and braking hard leaves them about 70 % of the weight."""
    aircraft = read_aircraft(FIXTURES / "aircraft-format-2.yaml").as_data()
    aircraft["gear"]["wheels"][1]["brake_force"] = brake_force
    fleet = parked(Airframe.build(resolve_aircraft(aircraft)))
    roll_to(fleet, 15)
    fleet.states["engine_on"], fleet.states["brakes"] = False, True
    first, second = (fly(fleet, 0.8)["airspeed"][0] for _ in range(2))
    assert (first - second) / 0.8 == pytest.approx(expected, rel=0.15, abs=0.2)


@pytest.mark.parametrize(
    "mishap", [{"gear": False}, {"drop": 10.0}, {"latitude": 2.0}], ids=["belly", "hard", "sea"]
)
def test_it_crashes_unless_it_settles_on_its_tyres_on_the_field(airframe, mishap):
    assert parked(airframe, **mishap).states["crashed"][0]
