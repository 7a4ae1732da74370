"""What the emulator reports, against the simulator's own right-handed telemetry."""

import math

import numpy as np
import pytest
from pytest import approx

from kspfly.emulator import unity
from kspfly.flight import frames


def test_a_known_state_in_the_games_frames():
    """20° N, 75° W, 3000 m; pitch 10°, heading 60°, roll 30°. Worked out from kRPC's source."""
    attitude = frames.compose(frames.ned_to_planet(20, -75), frames.body_to_ned(60, 10, 30))
    pose = unity.pose_from_simulator(
        frames.planet_position(20, -75, 3000),
        frames.rotate(attitude, np.array([150.0, 5, 12])),
        attitude,
        (0.2, 0.1, -0.05),
    )
    assert pose.origin == approx((146655.8, 206238.1, -547327.0), abs=0.1)
    assert pose.rotation == approx((0.011794, -0.210594, -0.488683, 0.846581), abs=1e-6)
    assert pose.velocity == approx((121.119, 76.383, 46.527), abs=1e-3)
    assert pose.spin == approx((-0.22626, -0.01189, -0.03411), abs=1e-5)
    assert unity.pitch_heading_roll(pose.over_surface().rotation_of(pose)) == approx((10, 60, 30))


def test_attitudes_agree_with_the_simulators_and_survive_the_round_trip():
    random = np.random.default_rng(0)
    for latitude, longitude, pitch, heading, roll in random.uniform(
        (-89, -180, -89, 0, -180), (89, 180, 89, 360, 180), (300, 5)
    ):
        attitude = frames.compose(
            frames.ned_to_planet(latitude, longitude), frames.body_to_ned(heading, pitch, roll)
        )
        position, rates = frames.planet_position(latitude, longitude, 0), random.normal(size=3)
        pose = unity.pose_from_simulator(position, (1, 2, 3), attitude, rates)
        local = pose.over_surface().rotation_of(pose)
        assert unity.pitch_heading_roll(local) == approx((pitch, heading, roll), abs=1e-6)
        assert abs(np.dot(local, unity.from_pitch_heading_roll(pitch, heading, roll))) == approx(1)
        back = unity.pose_to_simulator(pose)
        assert abs(np.dot(back[2], attitude)) == approx(1)
        assert back[3] == approx(rates)


@pytest.fixture
def skidding(start, version):
    game = start(krpc_version=version, heading=20)
    control = game.vessel.control
    control.pitch, control.roll, control.yaw = 0.3, 0.1, 1.0
    game.run(40)
    return game


def test_readings_match_the_truth(skidding):
    vessel, truth = skidding.vessel, skidding.state().active.telemetry
    surface, planet = vessel.flight(vessel.surface_reference_frame), vessel.flight(skidding.planet)
    reported = {
        "pitch": surface.pitch,
        "roll": surface.roll,
        "heading": surface.heading,
        "airspeed": planet.speed,
        "vertical_speed": planet.vertical_speed,
        "mach": planet.true_air_speed / planet.speed_of_sound,
        "dynamic_pressure": planet.atmosphere_density * planet.speed**2 / 2,
        "drag": math.hypot(*planet.drag),
        "thrust": vessel.max_thrust * vessel.parts.engines[0].throttle,
        "fuel": 5 * vessel.resources.amount("LiquidFuel"),
    }
    assert reported == approx({name: truth[name] for name in reported}, rel=1e-3)
    spin = skidding.centre.transform_direction(
        vessel.angular_velocity(skidding.planet), skidding.planet, vessel.reference_frame
    )
    rates = [truth["pitch_rate"], truth["roll_rate"], truth["yaw_rate"]]
    assert -np.degrees(spin) == approx(rates)


def test_frames_that_travel_with_the_vessel_show_no_motion(skidding):
    vessel = skidding.vessel
    assert vessel.flight(vessel.surface_reference_frame).velocity == approx((0, 0, 0))
    assert vessel.angular_velocity(vessel.reference_frame) == approx((0, 0, 0))
    assert vessel.direction(vessel.reference_frame) == approx((0, 1, 0))


def test_each_versions_errors_in_air_angles_and_lift(skidding, version):
    vessel, slip = skidding.vessel, math.radians(skidding.state().active.telemetry["sideslip"])
    assert slip < -0.05
    flight = vessel.flight(skidding.planet)
    reported = math.sin(slip) if version == "0.5.4" else slip
    assert flight.sideslip_angle == approx(math.degrees(reported), rel=1e-6)
    assert flight.angle_of_attack > 1
    lift = np.array(flight.lift)
    whole = np.dot(flight.aerodynamic_force, lift) / np.linalg.norm(lift)
    share = 1 if version == "0.7.0" else math.cos(slip) ** 2
    assert np.linalg.norm(lift) == approx(whole * share)


def test_the_planet_turns_eastward_under_the_stars(start):
    game = start()
    over_ground = game.vessel.flight(game.planet).speed
    in_space = game.vessel.flight(game.body.non_rotating_reference_frame).speed
    assert in_space - over_ground == approx(606_000 * game.body.rotational_speed, abs=0.01)
    assert game.body.surface_height(-0.05, -74.6) == 66  # under a runway that is not loaded
    assert game.body.surface_height(10, 10) == 0
