import math

import numpy as np
import pytest
from krpc.schema import KRPC_pb2 as schema
from pytest import approx


@pytest.mark.parametrize(
    ("stick", "rate"), [(name, f"{name}_rate") for name in ("pitch", "roll", "yaw")]
)
def test_positive_is_nose_up_right_wing_down_and_nose_right(start, stick, rate):
    game = start()
    setattr(game.vessel.control, stick, 0.5)
    game.run(10)
    assert game.state().active.telemetry[rate] > 2


def test_getters_give_the_last_ticks_input_on_top_of_the_trim(start, version):
    game = start(krpc_version=version)
    control = game.vessel.control
    trim = control.pitch
    control.pitch, control.throttle = 0.25, 7
    assert control.pitch == trim > 0.05
    game.run(3)
    assert (control.pitch, control.throttle) == approx((trim + 0.25, 1))


def test_a_wingmans_sticks_return_to_trim_and_a_tiny_override_is_ignored(start, version):
    game = start(krpc_version=version, aircraft_count=2)
    control = game.wingmen[0].control
    trim, control.pitch = control.pitch, 0.1
    game.run(12)
    assert control.pitch == approx(trim + 0.1)
    control.input_mode, control.pitch = game.centre.ControlInputMode.override, 0.0009
    game.run(1)
    assert control.pitch == trim > 0.05
    control.pitch = 0.002
    game.run(1)
    assert control.pitch == approx(0.002)


def test_nan_is_full_deflection(start, version):
    game = start(krpc_version=version)
    assert not game.state().nan_arrived
    game.vessel.control.roll = math.nan
    assert game.state().nan_arrived and game.state().active.inputs["stick_roll"] == -1


def test_sticks_are_zeroed_when_the_last_client_to_set_one_leaves(start):
    game = start()
    first, second = game.connect(), game.connect()
    first.space_center.active_vessel.control.roll = 0.5
    second.space_center.active_vessel.control.throttle = 0.9
    first.close()
    game.until(lambda: len(game.state().clients) == 2)
    game.run(1)
    assert game.vessel.control.roll == approx(0.5, abs=0.001)
    second.close()
    game.until(lambda: game.state().active.inputs["stick_roll"] == 0)
    game.run(1)
    assert game.vessel.control.throttle == approx(0.9)


def test_sas_fights_the_stick(start):
    def roll_reached(sas):
        game = start(sas=sas)
        game.vessel.control.roll = 0.1
        game.run(75)
        return game.state().active.telemetry["roll"]

    assert 0 < roll_reached(True) < 0.6 * roll_reached(False)


def test_sas_replaces_the_trim_and_gives_way_to_an_override_or_the_player(start):
    game = start(sas=True)
    control = game.vessel.control
    control.pitch_trim, control.roll = 0.5, 0.25
    game.run(1)
    assert (control.pitch, control.roll) == approx((0, 0.25), abs=0.01)
    control.input_mode = game.centre.ControlInputMode.override
    game.faults.player_flies(yaw=0.5)
    game.run(20)
    assert (control.roll, control.yaw) == approx((0.25, 0.5), abs=0.01)


def test_sas_droops_and_holds_a_direction_that_is_fixed_to_the_planet(start):
    game = start(sas=True)
    first = game.state().active.telemetry
    game.run(500)
    settled, nose = game.state().active.telemetry, game.vessel.direction(game.planet)
    assert 0.5 < first["pitch"] - settled["pitch"] < 5
    game.run(3000)
    assert game.vessel.direction(game.planet) == approx(nose, abs=0.005)
    assert game.state().active.telemetry["pitch"] - settled["pitch"] == approx(1.5, abs=0.3)


def test_sas_settles_after_a_kick(start):
    game = start(sas=True)
    game.client.debug.set_angular_velocity((0.3, 0.8, 0.1), game.vessel.reference_frame)
    game.run(500)
    now = game.state().active.telemetry
    assert [now[name] for name in ("roll", "roll_rate", "pitch_rate")] == approx([0] * 3, abs=1)


def test_only_the_active_vessel_can_be_staged_or_trimmed(start):
    game = start(aircraft_count=2, start="runway", paused=False)
    wingman = game.wingmen[0]
    for call in (wingman.control.activate_next_stage, lambda: wingman.control.pitch_trim):
        with pytest.raises(RuntimeError, match="Not the active vessel"):
            call()
    assert game.vessel.control.current_stage == 1
    game.vessel.control.activate_next_stage()
    assert [vessel.engines_lit for vessel in game.state().vessels] == [(True,), (False,)]
    wingman.parts.engines[0].active = True
    game.centre.active_vessel = wingman
    assert game.state().active.name == "Aeris 3A 2" and game.state().active.engines_lit == (True,)


def test_positive_wheel_steering_turns_left(start):
    game = start(start="runway", aircraft="airliner")
    game.vessel.control.throttle, game.vessel.control.wheel_steering = 1, 0.5
    for engine in game.vessel.parts.engines:
        engine.active = True
    game.run(300)
    assert game.state().active.telemetry["heading"] < 85


def test_the_rudder_does_not_steer_the_wheels_and_steering_outlasts_its_client(start):
    game = start(start="runway", aircraft="airliner")
    game.vessel.parts.engines[0].active = game.vessel.parts.engines[1].active = True
    other = game.connect()
    control = other.space_center.active_vessel.control
    control.throttle, control.yaw = 1, 1
    game.run(300)
    assert game.state().active.telemetry["heading"] == approx(90, abs=10)
    assert game.state().active.telemetry["stick_yaw"] == 1
    control.wheel_steering = 0
    other.close()
    game.until(lambda: len(game.state().clients) == 1)
    game.run(1)
    assert game.state().active.steering_held
    game.centre.quicksave()
    game.load("quicksave")
    assert not game.state().active.steering_held


def test_only_the_active_vessels_throttle_acts_a_tick_late_and_a_teleport_closes_it(start):
    game = start(aircraft_count=2)
    controls = [vessel.control for vessel in (game.vessel, *game.wingmen)]
    before = controls[0].throttle
    for control in controls:
        control.throttle = 1
    game.run(1)
    assert [control.throttle for control in controls] == [before, 1]
    game.run(1)
    assert controls[0].throttle == 1
    game.teleport(0, -74.7, 6000, 250, 90)
    assert controls[0].throttle == 0


def test_a_save_holds_the_trims_of_the_last_tick(start):
    game = start()
    trim = game.vessel.control.pitch_trim
    game.vessel.control.pitch_trim = 0.5
    game.centre.quicksave()
    game.load("quicksave")
    assert game.vessel.control.pitch_trim == trim


def test_the_surfaces_torque_has_a_lever_arm_too_many_and_cancels_on_the_oldest(start, version):
    def torque(**settings):
        game = start(krpc_version=version, **settings)
        vessel = bytes([game.vessel._object_id])
        (answer,) = game.exchange(
            [("SpaceCenter", "Vessel_get_AvailableControlSurfaceTorque", vessel)]
        )
        positive = schema.Tuple.FromString(answer.results[0].value).items[0]
        return np.abs(np.frombuffer(b"".join(schema.Tuple.FromString(positive).items)))

    expected = (0.3 if version == "0.5.4" else 1.15, 2.35, 0.65)
    assert torque() / torque(true_torque=True) == approx(expected, abs=0.1)


def test_attitude_and_sticks_are_the_control_parts(start):
    game = start(control_part=(90, 0, 0))
    assert game.vessel.flight().pitch > 85
    game.vessel.control.roll = 0.5  # about what is now its nose, which points up
    game.run(10)
    assert game.state().active.telemetry["yaw_rate"] < -2


def test_rate_noise_has_its_size_and_changes_only_with_the_tick(start):
    game, rates = start(rate_noise=2), []
    for _ in range(30):
        game.run(1)
        rates.append(game.vessel.angular_velocity(game.planet))
    assert game.vessel.angular_velocity(game.planet) == rates[-1]
    assert np.degrees(np.std(rates)) == approx(2, rel=0.25)


def test_the_brakes_take_a_second_to_come_on_and_let_go_at_once(start):
    game = start(start="runway")
    control = game.vessel.control
    game.vessel.parts.engines[0].active, control.throttle = True, 1
    game.run(200)
    game.faults.run_dry()
    for wheel in game.vessel.parts.wheels:
        wheel.brakes = 25

    def pull(ticks):
        """N, in the last of these ticks."""
        game.run(ticks)
        now = game.state().active.telemetry
        game.run(1)
        slowing = (now["airspeed"] - game.state().active.telemetry["airspeed"]) / 0.02
        return slowing * now["mass"] - now["drag"]

    control.brakes = True
    assert [pull(24), pull(24), pull(10)] == approx([8_300, 16_700, 16_700], rel=0.05)
    control.brakes = False
    assert pull(1) < 1_500
