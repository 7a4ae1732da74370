import copy
import gc
import queue
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import grpc
import pytest

import kspfly
from kspfly import InputError, KspflyError, StateError, UnavailableError
from kspfly.rpc.channel import Deadlines
from kspfly.rpc.client import RemoteBridge
from kspfly.rpc.telemetry_client import Observer
from kspfly.session.interface import SessionRequest
from kspfly.telemetry.recorder import RecordingSettings
from support import PATIENCE, running

RELAY = SessionRequest("relay", {})


@pytest.fixture
def mute_port():
    """The address of a socket of ours that is bound, and answers nobody."""
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        yield sock, f"127.0.0.1:{sock.getsockname()[1]}"


def test_no_bridge_at_the_address(mute_port):
    with pytest.raises(UnavailableError, match=f"{mute_port[1]}. Start one with 'kspfly serve'"):
        kspfly.open_session("cruise", mute_port[1])


@pytest.mark.slow
def test_a_port_that_never_answers_meets_the_deadline(mute_port):
    mute_port[0].listen()
    with pytest.raises(UnavailableError, match=r"no answer within 0\.2 s"):
        RemoteBridge(mute_port[1], Deadlines(connect=0.2)).open(RELAY)


@pytest.mark.parametrize("text", ["", "50051", "localhost", "127.0.0.1:70000", "unix:/tmp/x"])
def test_a_malformed_address(text):
    with pytest.raises(InputError, match="Write HOST:PORT"):
        kspfly.connect(text)


@pytest.mark.slow
def test_a_slow_answer_meets_the_deadline_and_the_session_goes_on(relay_bridge):
    with relay_bridge(Deadlines(reset=2.0)).open(RELAY) as session:
        with pytest.raises(UnavailableError, match="no answer within 2 s"):
            session.reset(options={"sleep": 3.5})
        assert session.step([[1, 2]]).sequence == 2


def test_an_answer_that_was_never_read_is_not_taken_for_the_next(relay_bridge):
    with relay_bridge().open(RELAY) as session:
        session.reset()
        session.begin_step([[1, 1]])
        step = session.step([[5, 5]])
    assert step.details["action"].tolist() == [[5, 5]]


def test_a_fault_in_a_task_harms_no_other_session(relay_bridge):
    bridge = relay_bridge()
    with bridge.open(RELAY) as broken, bridge.open(RELAY) as other:
        other.reset()
        with pytest.raises(KspflyError, match="ZeroDivisionError"):
            broken.reset(options={"fail": True})
        assert other.step([[1, 2]]).reward.tolist() == [[1, 2]]


def test_an_abandoned_session_is_closed_and_frees_its_place(relay_bridge):
    bridge = relay_bridge(max_sessions=1, linger_seconds=1)
    first = bridge.open(RELAY)
    with pytest.raises(StateError, match="its limit"):
        bridge.open(RELAY)
    first._link.drop_stream()  # as when a client dies
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        try:
            bridge.open(RELAY).close()
            break
        except StateError:
            time.sleep(0.1)
    with pytest.raises(UnavailableError, match="Open a new one"):
        first.reset()


@pytest.mark.slow
def test_a_client_that_only_thinks_for_long_keeps_its_session(relay_bridge):
    with relay_bridge(ping_seconds=0.5, linger_seconds=1).open(RELAY) as session:
        session.reset()
        time.sleep(4)
        assert session.step([[1, 2]]).sequence == 2


def test_a_stream_that_never_attaches_is_hung_up_on(relay_bridge):
    silence = queue.SimpleQueue()
    bridge = relay_bridge(attach_seconds=0.1)
    stream = bridge.stub.Control(iter(silence.get, None), timeout=PATIENCE)
    with pytest.raises(grpc.RpcError) as ending:
        next(stream)
    silence.put(None)
    assert ending.value.code() is grpc.StatusCode.CANCELLED


@pytest.mark.slow
def test_a_killed_bridge_gives_an_error_not_a_hang(tmp_path):
    with running("serve", "--listen", "127.0.0.1:0", cwd=tmp_path) as serve:
        session = kspfly.open_session("flight", serve.address())
    with pytest.raises(UnavailableError, match="Lost the bridge"):
        session.reset()
    session.close()


def test_recording_settings_are_not_dropped_on_the_way_to_a_bridge(address):
    with pytest.raises(InputError, match="its own 'recording'"):
        kspfly.connect(address, recording=RecordingSettings(worlds=16))


def sockets_to(address):
    """How many this process holds."""
    port, held = int(address.rpartition(":")[2]), set()
    for descriptor in list(Path("/proc/self/fd").iterdir()):
        with suppress(OSError):
            held.add(str(descriptor.readlink()))
    tables = "".join(table.read_text() for table in Path("/proc/net").glob("tcp*"))
    rows = (line.split() for line in tables.splitlines())
    return sum(row[2].endswith(f":{port:04X}") and f"socket:[{row[9]}]" in held for row in rows)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_whatever_is_closed_refused_or_forgotten_leaves_no_socket(address):
    def settles_at(most):
        deadline = time.monotonic() + PATIENCE
        while sockets_to(address) > most and time.monotonic() < deadline:
            time.sleep(0.01)  # gRPC closes a socket in a thread of its own
        return sockets_to(address) <= most

    gc.collect()
    before = sockets_to(address)
    envs = [
        kspfly.make("cruise", address=address, target_altitude=5000),
        kspfly.make_vec("cruise", 2, address=address),
        kspfly.parallel_env("formation", address=address, shape=["trail"]),
    ]
    envs.append(copy.deepcopy(envs[0]))
    for env in envs:
        env.reset()
    assert sockets_to(address) >= len(envs)
    for env in envs:
        env.close()
    with pytest.raises(InputError) as refusal:  # which is kept, with its frames
        kspfly.make("cruise", address=address, target_altitude=-1)
    assert settles_at(before), refusal

    Observer(RemoteBridge(address)).sessions()
    kspfly.open_session("cruise", address).reset()
    gc.collect()
    assert settles_at(before)
