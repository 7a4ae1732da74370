"""One game and many clients, through a real bridge."""

import threading
import time
from contextlib import suppress

import pytest

from kspfly import connect, open_session
from kspfly.errors import InputError, KspflyError, StateError, UnavailableError
from kspfly.session.interface import SessionRequest
from kspfly.v1.bridge_pb2 import ControlRequest
from support import PATIENCE, kspfly, settings_flags

ENGAGE = {"engage": True}


def begin(server, owner="", **settings):
    session = connect(server.address).open(SessionRequest("cruise", settings, owner=owner))
    session.reset(options=ENGAGE)
    assert session.step("autopilot").valid.all()
    return session


def vanish(session):
    """As a killed client does: its stream ends, and it never closes the session."""
    session._finalizer.detach()
    session._link.drop_stream()


def test_a_second_session_is_told_and_the_first_flies_on(rig):
    server = rig("0.7.0").serve()
    with begin(server, owner="one") as first:
        for owner in ("", "two"):
            with pytest.raises(StateError, match="Another session controls the game"):
                begin(server, owner)
        assert first.step("autopilot").valid.all()
    begin(server, owner="two").close()


def test_a_learner_that_comes_back_replaces_its_own_session(rig):
    server = rig("0.6.0").serve()
    with begin(server, owner="run") as old, begin(server, owner="run") as new:
        with pytest.raises(UnavailableError):
            old.step("autopilot")
        assert new.step("autopilot").valid.all()


@pytest.mark.slow
def test_a_vanished_client_leaves_the_game_paused_and_locks_nobody_out(rig, version):
    game = rig(version)
    server = game.serve(yield_seconds=0.05)
    vanish(begin(server, realtime=True))
    game.wait_until(lambda state: state.paused and not state.held)
    with begin(server, owner="another", realtime=True) as session:
        session.step("autopilot")
        assert not game.state().paused


@pytest.mark.parametrize(
    ("version", "ending"), [("0.6.0", "reaped"), ("0.5.4", "stopped"), ("0.7.0", "stopped")]
)
def test_a_flight_that_its_client_did_not_end_stays_paused(rig, version, ending):
    game = rig(version, sas=True)
    server = game.serve(linger_seconds=2 if ending == "reaped" else 600)
    session = begin(server, realtime=True)
    if ending == "reaped":
        vanish(session)
    else:
        server.stop()
        vanish(session)
    game.wait_until(lambda state: state.active.sas)
    game.provider.close()  # which waits for the session's end
    assert (game.state().paused, game.state().held) == (True, False)


def test_stopping_the_bridge_cuts_a_long_reset_short(rig):
    game = rig("0.6.0", speed=1)
    server = game.serve()
    session = connect(server.address).open(SessionRequest("cruise", {}))

    def climb():
        with pytest.raises(KspflyError):
            session.reset(options={"altitude": 9000})

    climbing = threading.Thread(target=climb)
    climbing.start()
    game.wait_until(lambda state: state.active.override)
    server.stop()
    climbing.join()
    state = game.state()
    assert state.paused
    assert state.active.telemetry["altitude"] < 7000


@pytest.mark.parametrize(("version", "ending"), [("0.5.4", "killed"), ("0.7.0", "closed")])
def test_a_client_that_goes_during_a_long_reset_leaves_the_game_paused(rig, version, ending):
    game = rig(version, ksp={"reset": "recover"}, speed=1)
    server = game.serve(yield_seconds=0.05)
    session = connect(server.address).open(SessionRequest("cruise", {}))
    climb = ControlRequest(reset={"options_json": '{"altitude": 9000}'})
    session._send(climb, timeout=1)  # and never wait for the answer
    game.wait_until(lambda state: state.active.override)
    if ending == "killed":
        vanish(session)
    else:
        session.close()
        assert not game.state().active.override
    # Another gets the game only once that reset is over.
    deadline = time.monotonic() + PATIENCE
    while not (successor := try_to_open(server)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    with successor:
        state = game.state()
    assert (state.paused, state.held) == (True, False)
    assert state.active.telemetry["altitude"] < 7000


def try_to_open(server):
    with suppress(StateError):
        return connect(server.address).open(SessionRequest("cruise", {}))


def test_a_broken_flight_is_truncated_and_the_bridge_says_why_until_the_game_is_back(rig):
    game = rig("0.7.0")
    server = game.serve()
    with begin(server) as session:
        game.faults.die()
        step = session.step("autopilot")
        assert (step.truncated.all(), step.terminated.any(), step.valid.any()) == (
            True,
            False,
            False,
        )
    with pytest.raises(UnavailableError, match="No kRPC server answers"):
        begin(server)
    game.game.restart()
    begin(server).close()


def test_the_simulator_has_no_player():
    with pytest.raises(InputError, match="'player' needs the game"):
        open_session("flight", player="aircraft")


@pytest.mark.slow
def test_two_games_feed_one_run(rig, tmp_path):
    games = [rig("0.7.0"), rig("0.7.0")]
    flags = [part for game in games for part in ("--address", game.serve().address)]
    settings = {"training.steps": 300, "episode_seconds": 2, "training.validations": 1}
    kspfly("train", "cruise", *flags, "--out", "run", *settings_flags(settings), cwd=tmp_path)
    assert (tmp_path / "run" / "evaluation.json").exists()
    assert min(game.state().teleports for game in games) > 3
