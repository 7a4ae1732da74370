"""The protocol as a client in another language meets it: stubs alone, and a real server."""

import json
import queue
import subprocess
import sys

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from kspfly.v1 import bridge_pb2 as pb
from kspfly.v1 import bridge_pb2_grpc
from support import PATIENCE, ROOT

INVALID_ARGUMENT, FAILED_PRECONDITION = 3, 9


@pytest.fixture
def channel(address):
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        yield channel


@pytest.fixture
def stub(channel):
    return bridge_pb2_grpc.BridgeStub(channel)


@pytest.fixture
def session_id(stub):
    session = stub.OpenSession(pb.OpenSessionRequest(task="cruise"), timeout=PATIENCE)
    yield session.id
    stub.CloseSession(pb.CloseSessionRequest(session_id=session.id), timeout=PATIENCE)


def stream_to(stub):
    requests = queue.SimpleQueue()
    responses = stub.Control(iter(requests.get, None), timeout=PATIENCE)

    def ask(**request):
        requests.put(pb.ControlRequest(**request))
        return next(responses)

    return ask


def action(value, **changes):
    data = np.int32(value).tobytes()
    return {"actions": {"type": pb.Array.INT32, "shape": [1, 1], "data": data, **changes}}


def clock(response):
    return np.frombuffer(response.step.details["telemetry"].data, "<f8")[0]


def test_the_stubs_match_the_proto_files():
    subprocess.run([sys.executable, ROOT / "scripts" / "generate_stubs.py", "--check"], check=True)


def test_health_and_reflection(channel):
    for service in ("", "kspfly.v1.Bridge"):
        check = health_pb2_grpc.HealthStub(channel).Check
        answer = check(health_pb2.HealthCheckRequest(service=service), timeout=PATIENCE)
        assert answer.status == health_pb2.HealthCheckResponse.SERVING
    described = ProtoReflectionDescriptorDatabase(channel).FindFileContainingSymbol(
        "kspfly.v1.Bridge"
    )
    assert "Control" in [method.name for method in described.service[0].method]


def test_tasks_come_with_their_specification_and_schema(stub):
    offer = stub.ListTasks(pb.ListTasksRequest(), timeout=PATIENCE)
    cruise = next(task for task in offer.tasks if task.name == "cruise")
    assert (offer.backend, offer.max_worlds) == ("sim", 65_536)
    assert "Termination:" in cruise.description
    assert json.loads(cruise.settings_schema_json)["properties"]["target_mach"]["default"] == 0.85


def test_a_repeated_step_is_not_applied_twice(stub, session_id):
    ask = stream_to(stub)
    ask(attach={"session_id": session_id, "client_id": "me"})
    ask(sequence=1, reset={})
    first = ask(sequence=2, step=action(8))

    again = stream_to(stub)  # as after a lost connection
    assert again(attach={"session_id": session_id, "client_id": "me"}).attached.latest == first.step
    assert again(sequence=2, step=action(8)) == first
    assert clock(again(sequence=3, step=action(8))) == pytest.approx(0.2)
    assert "the next is 4" in again(sequence=9, step=action(8)).error.message


def test_mistakes_are_answered_in_band_and_the_stream_goes_on(stub, session_id):
    ask = stream_to(stub)
    assert ask(reset={}).error.code == FAILED_PRECONDITION
    assert "no session" in ask(attach={"session_id": "gone"}).error.message
    ask(attach={"session_id": session_id})
    assert ask(step=action(8)).error.code == FAILED_PRECONDITION
    ask(reset={})
    mistakes = [
        {},
        {"step": {}},
        {"step": action(9)},
        {"step": action(8, shape=[1])},
        {"step": action(8, data=b"\0")},
        {"step": action(8, type=99)},
        {"step": action(8, shape=[2**32 - 1] * 7 + [0], data=b"")},
        {"step": action(0, type=pb.Array.FLOAT32, data=np.float32("nan").tobytes())},
        {"reset": {"options_json": "[" * 100_000}},
        {"reset": {"mask": action(1)["actions"]}},
    ]
    assert [ask(**mistake).error.code for mistake in mistakes] == [INVALID_ARGUMENT] * len(mistakes)
    assert clock(ask(step=action(8))) == pytest.approx(0.1)


def test_a_client_cannot_make_the_bridge_open_a_file(stub):
    path = ROOT / "bridge" / "kspfly" / "sim" / "aircraft" / "aeris3a.yaml"
    request = pb.OpenSessionRequest(
        task="flight", settings_json=json.dumps({"aircraft": str(path)})
    )
    with pytest.raises(grpc.RpcError) as refusal:
        stub.OpenSession(request, timeout=PATIENCE)
    assert refusal.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert "no built-in aircraft" in refusal.value.details()
