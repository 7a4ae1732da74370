"""Saves, loads, teleports, packing and crashes."""

import shutil

import pytest
from krpc.error import RPCError
from pytest import approx

from support import FIXTURES


def test_a_load_goes_back_in_time_and_forgets_the_inputs(start, version):
    game = start(krpc_version=version)
    saved = game.state()
    game.centre.save("start")
    control = game.vessel.control
    control.input_mode, control.pitch = game.centre.ControlInputMode.override, 0.5
    game.run(200)
    game.load("start")
    state = game.state()
    assert state.ut - saved.ut == approx(1.0)  # 25 ticks packed, and 25 unattended
    assert (state.loads, state.active.override, state.active.inputs["stick_pitch"]) == (1, False, 0)
    assert state.active.telemetry["vertical_speed"] < -1  # it fell while packed
    assert game.vessel.flight(game.planet).mean_altitude == approx(6000, abs=10)
    with pytest.raises(ValueError, match="Failed to load nothing"):
        game.centre.load("nothing")


def test_a_revert_is_awaited_only_by_0_7(start, version):
    game = start(krpc_version=version, load_seconds=0)
    game.run(200)
    revert, ut = ("SpaceCenter", "RevertToLaunch"), ("SpaceCenter", "get_UT")
    before, _, after = game.exchange([ut], [revert], [ut])
    assert (before == after) == (version != "0.7.0")
    game.until(lambda: game.state().loads == 1)


def test_loading_a_launched_vessel_ends_revert(start, version):
    game = start(krpc_version=version, load_seconds=0)
    revert = ("SpaceCenter", "RevertToLaunch")
    game.through(revert)
    game.until(lambda: game.state().loads == 1)
    assert game.centre.can_revert_to_launch() and game.state().can_revert
    game.centre.save("flying")
    game.load("flying")
    assert not (game.centre.can_revert_to_launch() or game.state().can_revert)
    game.through(revert)
    state = game.state()
    assert (state.loading, state.loads, state.saves) == (False, 2, ("flying",))


def test_a_load_at_rest_overwrites_persistent_and_before_launch_keeps_revert(start):
    game = start(start="runway")
    game.centre.save("persistent")
    game.vessel.name = "Renamed"
    game.centre.save("parked")
    game.load("parked")
    assert game.state().can_revert
    game.load("persistent")
    assert game.vessel.name == "Renamed"


def test_infinite_propellant(start):
    game = start()
    game.client.debug.infinite_propellant = True
    game.run(100)
    assert game.vessel.mass == approx(5555, abs=0.01) and game.vessel.thrust > 0


def test_engine_handles_go_stale_before_0_7(start, version):
    game = start(krpc_version=version)
    engine = game.vessel.parts.engines[0]
    game.centre.quicksave()
    game.vessel.control.throttle = 1
    game.run(250)
    spooled = engine.throttle
    game.load("quicksave")
    fresh = game.vessel.parts.engines[0].throttle
    assert fresh < spooled - 0.1
    assert engine.throttle == (fresh if version == "0.7.0" else spooled)


def test_an_unknown_object_spoils_the_connection_before_0_7(start, version):
    game = start(krpc_version=version)
    game.exchange([("SpaceCenter", "Vessel_get_Name", b"\x7f")])
    (later,) = game.exchange([("SpaceCenter", "get_UT")])
    assert later.HasField("error") == (version != "0.7.0")
    assert game.connect().space_center.ut > 0


def test_a_load_does_not_wait_for_wingmen(start):
    game = start(aircraft_count=8, straggle_ticks=100)
    game.centre.quicksave()
    game.load("quicksave")
    assert not game.vessel.packed and any(wingman.packed for wingman in game.wingmen)
    game.run(100)
    assert not any(wingman.packed for wingman in game.wingmen)


def test_a_distant_wingman_stays_packed_until_its_range_is_raised(start):
    game = start(aircraft_count=2, spacing=2100)
    wingman = game.wingmen[0]
    wingman.control.roll = 1
    game.run(50)
    assert wingman.packed and wingman.loaded and wingman.physics_range == 22_500
    assert game.state().vessels[1].telemetry["vertical_speed"] == approx(-9.3, abs=0.5)
    assert game.state().vessels[1].telemetry["roll"] == approx(0, abs=0.1)
    wingman.physics_range = 10_000
    game.centre.quicksave()
    game.load("quicksave")
    game.run(30)
    assert not wingman.packed


def test_a_teleport_closes_the_throttle_keeps_the_fuel_and_loses_a_wingman_left_far_behind(start):
    game = start(aircraft_count=2)
    game.vessel.control.throttle = 1
    game.run(500)
    before = game.state().active.telemetry
    game.teleport(20, -75, 3000, 200, 60, 5, 0, 2)
    after = game.state().active.telemetry
    wanted = {"latitude": 20, "longitude": -75, "heading": 60, "pitch": 5, "airspeed": 200}
    assert {name: after[name] for name in wanted} == approx(wanted, abs=2)
    assert after["altitude"] == approx(3000, abs=10)
    assert after["throttle"] == 0 and 0.8 < after["spool"] / before["spool"] < 1
    assert after["fuel"] < before["fuel"]
    assert (game.state().teleports, len(game.centre.vessels)) == (1, 1)
    game.client.debug.fill_all_resources()
    assert game.vessel.resources.amount("LiquidFuel") == game.vessel.resources.max("LiquidFuel")


def test_debug_calls_set_what_the_getters_read(start):
    game = start(paused=False, unattended_speed=1)
    debug, vessel, planet = game.client.debug, game.vessel, game.planet
    debug.set_position((0, 0, 609_000))
    debug.set_velocity((0, 250, 0))
    game.krpc.paused = True
    truth = game.state().active.telemetry
    assert (truth["longitude"], truth["altitude"]) == approx((90, 9000), rel=0.1)
    assert vessel.velocity(planet)[1] > 100
    debug.set_pitch_heading_roll(-20, 300, 110)
    debug.set_angular_velocity((0.1, 0.2, 0.3), planet)
    truth = game.state().active.telemetry
    assert (truth["pitch"], truth["heading"], truth["roll"]) == approx((-20, 300, 110))
    assert vessel.angular_velocity(planet) == approx((0.1, 0.2, 0.3))


def test_a_crashed_active_vessel_goes_on_answering(start, version):
    game = start(krpc_version=version, altitude=100, mach=0.5)
    flight, engine = game.vessel.flight(game.planet), game.vessel.parts.engines[0]
    game.vessel.control.pitch = -0.3
    game.run(250)
    frozen = flight.speed
    game.run(5)
    assert flight.speed == frozen > 100
    assert flight.surface_altitude < 7  # its nose struck first
    assert (game.vessel.parts.all, game.vessel.mass) == ([], 0)
    gone = game.krpc.ObjectDestroyedException if version == "0.7.0" else RPCError
    with pytest.raises(gone):
        _ = engine.throttle


def test_a_destroyed_wingman_is_gone_until_a_load(start, version):
    game = start(krpc_version=version, aircraft_count=2, names=["Twin", "Twin"])
    game.centre.quicksave()
    game.faults.destroy(1)
    with pytest.raises(game.krpc.ObjectDestroyedException if version == "0.7.0" else ValueError):
        _ = game.wingmen[0].name
    game.load("quicksave")
    assert game.wingmen[0].name == game.vessel.name == "Twin"


def test_saves_outlast_the_process_and_stay_in_their_folder(start, tmp_path):
    folder = tmp_path / "saves"
    game = start(saves=folder, altitude=3000)
    game.centre.save("../up")
    assert list(tmp_path.iterdir()) == [folder]
    again = start(saves=folder, start="runway")
    assert again.state().saves == ("../up",)
    again.load("../up")
    assert again.state().active.telemetry["altitude"] == approx(3000, abs=10)
    with pytest.raises(ValueError, match="another aircraft"):
        start(saves=folder, aircraft="airliner", start="runway").centre.load("../up")


def test_a_save_that_is_cut_short_is_named(start, tmp_path):
    whole = (FIXTURES / "emulator-format-1.save.json").read_bytes()
    (tmp_path / "half.save.json").write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ValueError, match=r"half\.save\.json is cut short"):
        start(saves=tmp_path).centre.load("half")


def test_the_first_save_format_still_loads(start, tmp_path):
    shutil.copy(FIXTURES / "emulator-format-1.save.json", tmp_path)
    game = start(saves=tmp_path, start="runway")
    game.load("emulator-format-1")
    assert [vessel.name for vessel in game.centre.vessels] == ["Aeris 3A", "Aeris 3A 2"]
    assert game.state().active.telemetry["mach"] == approx(0.85, abs=0.01)
