"""Every field against the kinematics, in a flight that moves all four controls."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from kspfly.flight.controls import CONTROL_NAMES
from kspfly.flight.kerbin import STANDARD_GRAVITY, TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.jsbsim.backend import EARTH
from kspfly.jsbsim.flight import Pose
from kspfly.jsbsim.models import air_at
from kspfly.jsbsim.starts import launch

TIMES = np.arange(1, 501) * TICK
POSES = {  # southwards and westwards, where the Earth's spin lightens it least
    "f16": Pose(3000, 170, heading=200, latitude=30),
    "737": Pose(3000, 170, heading=200, latitude=30),
    "c172p": Pose(1000, 48, heading=200, latitude=30),
}


@pytest.fixture(scope="module", params=POSES)
def flown(request):
    flight = launch(request.param, POSES[request.param])
    moves = np.sin(TIMES[:, None] * [0.3, 1.3, 0.9, 1.7]) * [0.15, 0.08, 0.05, 0.15]
    controls, rows = Telemetry(flight.read()).controls + moves, []
    for each in controls.tolist():
        flight.advance(each, 1)
        rows.append(flight.read())
    return Telemetry(np.array(rows)), controls


def slope(values):
    return np.gradient(values, TICK, axis=0, edge_order=2)


def attitude(now):
    angles = np.column_stack([now["heading"], now["pitch"], now["roll"]])
    return Rotation.from_euler("ZYX", angles, degrees=True)


def path(now):
    """In the body's frame."""
    attack, slip = np.radians([now["angle_of_attack"], now["sideslip"]])
    return np.column_stack(
        [np.cos(attack) * np.cos(slip), np.sin(slip), np.sin(attack) * np.cos(slip)]
    )


def velocity(now):
    """North, east and down."""
    return attitude(now).apply(path(now)) * now["airspeed"][:, None]


def test_the_clock_and_the_controls_are_as_given(flown):
    now, controls = flown
    assert now["time"] == pytest.approx(TIMES) and not now["crashed"].any()
    assert (np.column_stack([now[name] for name in CONTROL_NAMES]) == controls).all()


def test_the_rates_turn_the_attitude(flown):
    now, _ = flown
    turned = (attitude(now)[:-1].inv() * attitude(now)[1:]).as_rotvec(degrees=True) / TICK
    rates = np.column_stack([now["roll_rate"], now["pitch_rate"], now["yaw_rate"]])
    assert (np.ptp(rates, axis=0) > 1).all()
    assert turned == pytest.approx((rates[1:] + rates[:-1]) / 2, abs=0.1)


def test_the_air_angles_and_the_speed_move_the_position(flown):
    now, _ = flown
    north, east, down = velocity(now).T
    latitude, longitude = np.radians([now["latitude"], now["longitude"]])
    assert np.ptp(now["sideslip"]) > 0.3
    assert now["vertical_speed"] == pytest.approx(-down, abs=0.05)
    assert slope(now["altitude"]) == pytest.approx(now["vertical_speed"], abs=0.05)
    assert slope(latitude) * EARTH.radius == pytest.approx(north, rel=0.005)
    assert slope(longitude) * EARTH.radius * np.cos(latitude) == pytest.approx(east, abs=0.3)


def test_the_forces_accelerate_the_mass(flown):
    now, _ = flown
    felt = attitude(now).inv().apply(slope(velocity(now)) - [0, 0, 9.785])
    air = felt - np.outer(now["thrust"] / now["mass"], [1, 0, 0])
    drag = -(air * path(now)).sum(axis=1)
    lift = np.linalg.norm(air + drag[:, None] * path(now), axis=1)
    assert now["drag"] / now["mass"] == pytest.approx(drag, abs=0.02)
    assert now["lift"] / now["mass"] == pytest.approx(lift, abs=0.06)
    assert now["g_load"] == pytest.approx(np.linalg.norm(felt, axis=1) / STANDARD_GRAVITY, abs=0.01)


def test_the_air_is_that_of_the_backend(flown):
    now, _ = flown
    air = air_at(now["altitude"])
    assert now["mach"] == pytest.approx(now["airspeed"] / air.sound_speed, rel=1e-4)
    assert now["dynamic_pressure"] == pytest.approx(air.density * now["airspeed"] ** 2 / 2, 1e-4)
    assert air_at(0).pressure == pytest.approx(101_325, abs=1)
    assert air_at(0).temperature == pytest.approx(288.15)


def test_the_thrust_follows_a_spool_that_follows_the_lever(flown):
    now, _ = flown
    assert slope(now["spool"]) == pytest.approx((now["throttle"] - now["spool"]) / 1.5, abs=0.002)
    assert np.corrcoef(now["spool"], now["thrust"])[0, 1] > 0.8  # a piston engine lags further
    assert (np.diff(now["fuel"]) < 0).all() and np.ptp(now["mass"] - now["fuel"]) < 1e-6


def test_the_mass_is_in_kilograms():
    now = Telemetry(launch("c172p", POSES["c172p"]).read())
    assert now["mass"] == pytest.approx(1880 * 0.4536, abs=1)  # its file's pounds, with the pilot
    assert now["fuel"] == pytest.approx(200 * 0.4536, abs=0.1)
