import numpy as np
import pytest

from kspfly.flight import frames, kerbin
from kspfly.flight.controls import CONTROLS_HIGH, CONTROLS_LOW, PITCH, ROLL, THROTTLE, YAW, Controls
from kspfly.sim.fleet import place
from simulated import airborne, trimmed_fleet

CRUISE = {"altitude": 6000.0, "mach": 0.85}


@pytest.mark.parametrize("aircraft", ["aeris3a", "airliner"])
def test_trim_holds_hands_off(aircraft):
    backend, start = airborne(aircraft=aircraft, heading=37.0, latitude=20.0, **CRUISE)
    end = backend.advance(Controls(start.controls), 500).telemetry
    assert end["altitude"].item() == pytest.approx(6000, abs=0.5)
    assert end["mach"].item() == pytest.approx(0.85, abs=0.001)
    assert abs(end["roll"].item()) < 1


def test_a_climb_of_five_centimetres_a_second_shows_in_every_tick():
    backend, start = airborne(climb=0.05, **CRUISE)
    altitudes = [
        backend.advance(Controls(start.controls), 1).telemetry["altitude"].item() for _ in range(50)
    ]
    assert np.diff(altitudes) / kerbin.TICK == pytest.approx(0.05, rel=0.02)


@pytest.mark.parametrize(
    ("stick", "rate", "angle"),
    [(PITCH, "pitch_rate", "pitch"), (ROLL, "roll_rate", "roll"), (YAW, "yaw_rate", "heading")],
)
def test_positive_is_nose_up_right_wing_down_and_nose_right(stick, rate, angle):
    backend, start = airborne(**CRUISE)
    controls = start.controls.copy()
    controls[..., stick] += 0.1
    end = backend.advance(Controls(controls), 15).telemetry
    assert end[rate] > 1
    assert end[angle] - start[angle] > 0.1
    assert stick != YAW or end["sideslip"] < -0.1  # the nose is right of the path


def test_angles_read_back_as_they_were_set_everywhere():
    random = np.random.default_rng(1)
    limits = {"latitude": 89, "longitude": 179, "heading": 179, "pitch": 89, "roll": 179}
    given = {name: random.uniform(-limit, limit, 500) for name, limit in limits.items()}
    given["heading"] += 180
    fleet = trimmed_fleet(500, **CRUISE)
    place(fleet.states, given["latitude"], given["longitude"], 6000.0)
    fleet.states["attitude"] = frames.compose(
        frames.ned_to_planet(given["latitude"], given["longitude"]),
        frames.body_to_ned(given["heading"], given["pitch"], given["roll"]),
    )
    telemetry = fleet.observe()
    for name, angles in given.items():
        assert telemetry[name] == pytest.approx(angles, abs=1e-8), name


def test_an_orbit_above_the_air_keeps_its_height_and_period():
    radius = kerbin.RADIUS + 100_000
    speed = np.sqrt(kerbin.GRAVITY_PARAMETER / radius)
    fleet = trimmed_fleet(**CRUISE)
    place(fleet.states, 0.0, 0.0, 100_000.0)
    fleet.states["velocity"] = (0, speed - kerbin.SPIN_RATE * radius, 0)
    end = fleet.advance(np.zeros((1, 4)), 10_000)
    assert end["altitude"].item() == pytest.approx(100_000, abs=5)
    assert end["longitude"].item() == pytest.approx(
        np.degrees((speed / radius - kerbin.SPIN_RATE) * 200), rel=1e-4
    )
    assert end["g_load"].item() < 1e-12


@pytest.mark.parametrize("latitude", [89.99, 90.0])
def test_a_flight_goes_over_the_pole(latitude):
    backend, start = airborne(latitude=latitude, longitude=30.0, heading=0.0, **CRUISE)
    end = backend.advance(Controls(start.controls), 250).telemetry
    assert end["longitude"].item() == pytest.approx(-150, abs=1)
    assert end["heading"].item() == pytest.approx(180, abs=1)
    assert end["altitude"].item() == pytest.approx(6000, abs=1)


def test_surfaces_move_at_their_own_rates():
    fleet = trimmed_fleet(**CRUISE)
    before = fleet.actuators.copy()
    fleet.advance(np.ones((1, 4)), 5)
    moved = np.degrees(np.abs(fleet.actuators - before))[0]
    assert moved == pytest.approx(np.repeat([2.5, 3, 3, 2.5], 2), abs=1e-4)


def test_reaction_wheels_turn_an_aircraft_where_there_is_no_air():
    fleet = trimmed_fleet(**CRUISE)
    place(fleet.states, 0.0, 0.0, 90_000.0)
    fleet.states["rates"] = 0
    end = fleet.advance(np.array([[0, 1.0, 0, 0]]), 50)
    assert end["pitch_rate"].item() == pytest.approx(np.degrees(10_000 / 21_316), rel=1e-3)


def test_fuel_burns_by_the_specific_impulse_until_the_engine_stops():
    fleet = trimmed_fleet(**CRUISE)
    controls, start = fleet.states["controls"].copy(), fleet.observe()
    end = fleet.advance(controls, 50)
    burnt = start["thrust"] / (9.80665 * 10_500)
    assert start["fuel"] - end["fuel"] == pytest.approx(burnt, rel=1e-3)
    assert start["mass"] - end["mass"] == pytest.approx(burnt, rel=1e-3)
    fleet.states["fuel"] = 0.05
    dry = fleet.advance(controls, 50)
    assert (dry["fuel"].item(), dry["thrust"].item(), dry["mass"].item()) == (0, 0, 4355)


def test_a_crash_stops_the_aircraft_at_the_sea():
    backend, start = airborne(altitude=100.0, airspeed=200.0)
    controls = start.controls.copy()
    controls[..., PITCH] -= 0.1
    wreck = backend.advance(Controls(controls), 500).telemetry
    assert wreck["crashed"].item() == 1
    assert -3 < wreck["altitude"].item() < 1
    assert backend.advance(Controls(controls), 50).telemetry["longitude"] == wreck["longitude"]


@pytest.mark.parametrize("aircraft", ["aeris3a", "airliner"])
def test_every_attitude_speed_and_stick_stays_finite(aircraft):
    random, count = np.random.default_rng(2), 256
    fleet = trimmed_fleet(count, aircraft, **CRUISE)
    place(fleet.states, random.uniform(-90, 90, count), 0.0, 10 ** random.uniform(1, 5, count))
    attitude = random.normal(size=(count, 4))
    fleet.states["attitude"] = attitude / np.linalg.norm(attitude, axis=1, keepdims=True)
    fleet.states["velocity"] = random.normal(size=(count, 3)) * 10 ** random.uniform(
        -3, 3.3, (count, 1)
    )
    fleet.states["velocity"][:8] = 0
    fleet.states["rates"] = random.normal(size=(count, 3)) * 5
    for _ in range(60):
        controls = np.where(random.random((count, 4)) < 0.5, CONTROLS_LOW, CONTROLS_HIGH)
        telemetry = fleet.advance(controls, 50)
        assert np.isfinite(telemetry.values).all()
        assert telemetry["airspeed"].max() < 10_000
    assert 0 < telemetry["crashed"].sum() < count


def test_a_world_flies_the_same_alone_as_in_a_batch():
    variation = {"spread": 0.15, "delay_ticks": [0, 5], "extra_ticks": [0, 3], "stick_bias": 0.01}
    ends = []
    for worlds, seed in ((70, 0), (1, 41)):
        backend, start = airborne(worlds, variation=variation, seed=seed, **CRUISE)
        for _ in range(20):
            end = backend.advance(Controls(start.controls + 0.01), 5).telemetry
        ends.append(end.values[41 - seed])
    np.testing.assert_allclose(*ends, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize(
    ("setting", "changed", "unchanged"),
    [
        ("mass", "mass", "airspeed"),
        ("lift", "angle_of_attack", "mass"),
        ("thrust", "throttle", "mass"),
    ],
)
def test_variation_spreads_what_it_names(setting, changed, unchanged):
    start = airborne(200, variation={setting: 0.15}, **CRUISE)[1]
    assert start[changed].max() / start[changed].min() == pytest.approx(1.15 / 0.85, rel=0.05)
    assert np.ptp(start[unchanged]) < 1e-9


def test_roll_authority_varies():
    backend, start = airborne(200, variation={"roll_authority": 0.15}, **CRUISE)
    rates = backend.advance(Controls(np.add(start.controls, [0, 0, 0.02, 0])), 25).telemetry[
        "roll_rate"
    ]
    assert rates.max() / rates.min() == pytest.approx(1.15 / 0.85, rel=0.03)


def test_a_delay_holds_controls_back_by_that_many_ticks():
    backend, start = airborne(variation={"delay_ticks": 7}, **CRUISE)
    controls = start.controls.copy()
    controls[..., THROTTLE] = 1
    levers = [backend.advance(Controls(controls), 1).telemetry["throttle"].item() for _ in range(9)]
    assert levers == [start["throttle"].item()] * 7 + [1, 1]


def test_long_steps_are_reported_as_measured():
    backend, start = airborne(100, variation={"extra_ticks": [0, 2]}, **CRUISE)
    flown = backend.advance(Controls(start.controls), 5)
    assert set(flown.dt.round(6)) == {0.1, 0.12, 0.14}
    assert flown.telemetry["time"][:, 0] == pytest.approx(flown.dt)


@pytest.mark.parametrize(("axis", "rate"), [(0, "pitch_rate"), (1, "roll_rate"), (2, "yaw_rate")])
def test_authority_predicts_the_first_response(axis, rate):
    fleet = trimmed_fleet(**CRUISE)
    start = fleet.observe()
    controls = start.controls + 0.05 * np.eye(4)[1 + axis]
    fleet.set_controls(controls)
    response = np.radians(fleet.advance(controls, 1)[rate] - start[rate]) / kerbin.TICK / 0.05
    predicted = fleet.authority()[:, axis]
    assert response == pytest.approx(predicted, rel=0.1)
