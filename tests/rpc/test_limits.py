import json
import queue
import random
import socket
import sys

import grpc
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

import kspfly
from kspfly import InputError, KspflyError, StateError
from kspfly.rpc.client import RemoteBridge
from kspfly.rpc.codec import MAX_REQUEST_BYTES
from kspfly.system.addresses import Address
from kspfly.v1 import bridge_pb2 as pb
from support import PATIENCE, mangled, running, settings_flags


def serve_with(tmp_path, prefix=(), **limits):
    flags = settings_flags({f"limits.{key}": value for key, value in limits.items()})
    return running("serve", "--listen", "127.0.0.1:0", *flags, cwd=tmp_path, prefix=prefix)


def flies(address):
    with kspfly.open_session("flight", address) as session:
        session.reset()
        return session.step("autopilot").valid.all()


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.slow
def test_under_a_memory_cap_greed_is_refused_and_the_rest_fly_on(tmp_path):
    cap = ["prlimit", f"--data={1500 * 2**20}"]
    with serve_with(tmp_path, cap, max_megabytes=300) as serve:
        address, sessions = serve.address(), []
        with pytest.raises(
            StateError, match=r"may need 3,\d\d\d MB, but the bridge has 300 MB left"
        ):
            kspfly.open_session("formation", address, 65_536, wingmen=4)
        with pytest.raises(StateError, match="Use fewer worlds"):
            for _ in range(10):
                sessions.append(kspfly.open_session("cruise", address, 8000))
                sessions[-1].reset()
        assert len(sessions) == 3
        sessions.pop().close()
        assert flies(address)


@pytest.mark.parametrize(
    "settings",
    [
        {"shape": ["wedge"] * 100_000},
        {"aircraft": {"name": "x" * 2_000_000}},
        {"aircraft": json.loads('{"a":' * 100 + "1" + "}" * 100)},
    ],
)
def test_oversized_settings_are_refused_at_either_end(address, settings):
    with pytest.raises(InputError, match="larger or deeper"):
        kspfly.open_session("formation", **settings)
    bridge = RemoteBridge(address)
    request = pb.OpenSessionRequest(task="formation", settings_json=json.dumps(settings))
    with pytest.raises(InputError, match=r"larger or deeper|over 1 MB"):
        bridge.call(bridge.stub.OpenSession, request)


def test_an_oversized_message_is_refused(address):
    bridge = RemoteBridge(address)
    request = pb.OpenSessionRequest(task="x" * (MAX_REQUEST_BYTES + 1))
    with pytest.raises(grpc.RpcError) as refusal:
        bridge.stub.OpenSession(request, timeout=PATIENCE)
    assert refusal.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    assert flies(address)


def test_health_checks_answer_at_full_capacity(tmp_path):
    with serve_with(tmp_path, max_sessions=1, attach_seconds=600) as serve:
        bridge = RemoteBridge(serve.address())
        silence = queue.SimpleQueue()
        never_sent = bridge.channel.stream_stream("/kspfly.v1.Bridge/ListTasks")
        calls = [never_sent(iter(silence.get, None), timeout=PATIENCE) for _ in range(80)]
        check = health_pb2_grpc.HealthStub(bridge.channel).Check
        assert check(health_pb2.HealthCheckRequest(), timeout=PATIENCE).status == 1
        with pytest.raises(KspflyError, match="as many calls as it can"):
            bridge.describe()
        for call in calls:
            call.cancel()
            silence.put(None)


@pytest.mark.slow
def test_mangled_messages_never_harm_the_bridge(tmp_path):
    chance = random.Random(0)
    with serve_with(tmp_path, max_sessions=500) as serve:
        address = serve.address()
        bridge = RemoteBridge(address)
        opening = pb.OpenSessionRequest(
            task="cruise", settings_json='{"start": {"bank": [1, 2]}}', worlds=2
        )
        session = bridge.call(bridge.stub.OpenSession, opening, PATIENCE)
        actions = pb.Array(type=pb.Array.FLOAT32, shape=[2, 1], data=bytes(8))
        seeds = pb.Array(type=pb.Array.UINT64, shape=[2], data=bytes(16))
        attach = pb.ControlRequest(attach={"session_id": session.id, "client_id": "me"})
        reset = pb.ControlRequest(reset={"seeds": seeds, "options_json": '{"altitude": 3000}'})
        codes = set()
        for _ in range(150):
            victim = chance.choice(
                [reset, pb.ControlRequest(sequence=0, step={"actions": actions})]
            )
            prelude = [attach.SerializeToString(), reset.SerializeToString()]
            for method, messages in [
                ("OpenSession", [mangled(opening.SerializeToString(), chance)]),
                ("Control", [*prelude, mangled(victim.SerializeToString(), chance)]),
            ]:
                call = bridge.channel.stream_stream(f"/kspfly.v1.Bridge/{method}")
                answers = call(iter(messages), timeout=PATIENCE)
                try:
                    list(answers)
                except grpc.RpcError:
                    codes.add(answers.code())
        for size in (1, 100, 100_000):
            with socket.create_connection(Address.parse(address)) as raw:
                raw.send(chance.randbytes(size))
        assert grpc.StatusCode.INVALID_ARGUMENT in codes
        assert grpc.StatusCode.DEADLINE_EXCEEDED not in codes
        assert flies(address)
        assert "Traceback" not in "".join(serve.lines)
