import json
import socket
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from krpc.error import RPCError
from pytest import approx

from kspfly.cli.emulate import run_fault
from kspfly.emulator import Emulator
from kspfly.errors import InputError, StateError
from support import kspfly, running


def answered_only_after(call, cure):
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(call)
        waiting = not wait([answer], 0.1).done
        cure()
        return answer.result() is not None and waiting


def test_death_closes_everything_and_a_restart_keeps_only_saves(start):
    game = start()
    game.centre.save("kept")
    game.run(5)
    game.faults.die()
    with pytest.raises(OSError):
        _ = game.centre.ut
    with pytest.raises(ConnectionRefusedError):
        game.connect()
    with pytest.raises(StateError, match="Restart"):
        game.faults.hang()
    game.emulator.restart()
    assert game.connect().space_center.active_vessel.name == "Aeris 3A"
    assert (game.state().saves, game.state().ticks) == (("kept",), 0)


def test_a_hang_ends_however_often_it_is_watched():
    with Emulator() as game:
        game.faults.hang()
        ticks = {game.state().ticks for _ in range(2000)}
        game.faults.resume()
    assert len(ticks) == 1


def test_a_hang_stops_answers_and_physics(start):
    game = start(paused=False)
    game.faults.hang()
    ticks = game.state().ticks

    def resume():
        assert game.state().ticks == ticks
        game.faults.resume()

    assert answered_only_after(lambda: game.centre.ut, resume)


def test_dropped_clients_can_come_back(start):
    game = start()
    game.faults.drop_connections()
    with pytest.raises(OSError):
        _ = game.centre.ut
    assert game.connect().krpc.paused


def test_without_auto_accept_the_handshake_waits(start):
    game = start()
    game.faults.auto_accept(False)
    assert answered_only_after(game.connect, lambda: game.faults.auto_accept(True))


def test_a_server_that_pauses_with_the_game_cannot_be_unpaused(start):
    game = start(paused=False, leak_ticks=1)
    game.faults.pause_server_with_game()
    game.krpc.paused = True
    assert answered_only_after(lambda: game.centre.ut, lambda: game.faults.player_pauses(False))


def test_the_players_quickload_breaks_a_hold_and_turns_time_back(start):
    game = start()
    game.faults.quicksave()
    game.run(3000)
    game.krpc.hold_tick()
    loads, ut = game.krpc.game_state_loads, game.centre.ut
    game.faults.quickload()
    game.until(lambda: game.krpc.game_state_loads == loads + 1)
    assert game.centre.ut < ut


def test_vessels_cannot_be_reached_during_a_slow_load(start):
    game = start()
    game.faults.slow_loads(600)
    game.faults.quickload()
    game.until(lambda: not game.centre.vessels)
    with pytest.raises(game.krpc.ObjectNotLoadedException):
        _ = game.vessel.name
    assert game.state().loading


def test_the_player_flies(start):
    game = start()
    game.faults.player_flies(roll=0.1, throttle=0.2)
    game.run(50)
    assert game.vessel.control.throttle == approx(0.2)
    assert game.state().active.telemetry["roll"] > 10
    game.faults.player_flies_level()
    game.run(1000)
    truth = game.state().active.telemetry
    assert (truth["roll"], truth["altitude"]) == approx((0, 6000), abs=3)


@pytest.mark.parametrize("hidden", [False, True])
def test_another_mod_beats_an_override(start, hidden):
    game = start()
    control = game.vessel.control
    control.input_mode, control.roll = game.centre.ControlInputMode.override, 0.5
    game.faults.other_mod(roll=-0.25, hidden=hidden)
    game.run(1)
    assert game.state().active.telemetry["stick_roll"] == -0.25
    assert control.roll == (0.5 if hidden else -0.25)


def test_outside_the_flight_scene(start):
    game = start()
    game.faults.leave_flight()
    assert game.krpc.game_scene.name == "space_center" and game.centre.active_vessel is None
    with pytest.raises(RPCError, match="not available in game scene"):
        _ = game.vessel.control
    game.faults.leave_flight(False)
    game.until(lambda: game.centre.active_vessel == game.vessel)


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        ("player_flies 0.1 throttle=1", "ok player_flies"),
        ("destroy 'Aeris 3A'", "ok destroy"),
        ("hnag", "Did you mean 'hang'?"),
        ("player_flies pitch=2", "pitch: Input should be less than or equal to 1"),
        ("player_flies ptich=1", "ptich: Unexpected keyword"),
        ("auto_accept", "on: Missing required argument"),
        ("destroy vessel=7", "There is no vessel 7"),
        ("destroy 'open", "close every quote"),
        ("die now", "takes no arguments"),
        ("hang self=1", "error: hang"),
    ],
)
def test_faults_as_text(line, answer):
    with Emulator() as emulator:
        assert answer in run_fault(emulator, line)


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"listen": "0.0.0.0:0"}, "only loopback"),
        ({"krpc_version": "0.4"}, "'0.5.4', '0.6.0' or '0.7.0'"),
        ({"names": ["a", "b"]}, "one for each"),
        ({"mach": 3}, "cannot fly steadily"),
        ({"start": "runway", "aircraft_count": 2, "spacing": 40_000}, "cannot be parked"),
    ],
)
def test_bad_settings_name_their_cure(settings, cure):
    with pytest.raises(InputError, match=cure):
        Emulator(**settings)


@pytest.mark.slow
def test_the_command_serves_obeys_and_stops(tmp_path):
    options = ["--krpc-version", "0.6.0", "--aircraft-count", 2, "--set", "start=runway"]
    with running("emulate", "--listen", "127.0.0.1:0", "--faults", *options, cwd=tmp_path) as game:
        address = game.address()
        for line in ("die", "restart", "state"):
            print(line, file=game.process.stdin, flush=True)
        state = json.loads(game.wait_for("ok state").removeprefix("ok state"))
        assert [vessel["situation"] for vessel in state["vessels"]] == ["PreLaunch"] * 2
        socket.create_connection(("127.0.0.1", int(address.split(":")[1]) + 1), 60).close()
        second = kspfly("emulate", "--listen", address, cwd=tmp_path, check=False)
        assert "the port is in use" in second.stderr
        game.process.terminate()
        assert "Error" not in game.finish()[1]


def test_a_placed_aircraft_flies_level_on_its_trims(start):
    game = start(start="runway")
    game.faults.place(altitude=800, airspeed=120, heading=200)
    game.run(250)
    flown = game.state().active.telemetry
    assert [flown[name] for name in ("altitude", "airspeed", "heading")] == pytest.approx(
        [800, 120, 200], abs=2
    )


def test_it_can_be_placed_in_any_attitude_and_below_its_stalling_speed(start):
    game = start()
    wanted = {"altitude": 9000, "airspeed": 25, "pitch": -30}
    game.faults.place(**wanted, bank=140, trimmed=False)
    game.run(1)
    flown = game.state().active.telemetry
    assert {name: flown[name] for name in wanted} == pytest.approx(wanted, abs=0.5)
    assert (flown["roll"], flown["stick_pitch"]) == pytest.approx((140, 0), abs=0.1)
