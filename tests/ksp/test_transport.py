"""The connection, against the emulator and against servers that misbehave."""

import random
import socket
import threading
from contextlib import closing, contextmanager, suppress

import pytest
from krpc.encoder import Encoder
from krpc.schema import KRPC_pb2 as schema

from kspfly.errors import UnavailableError
from kspfly.ksp.link import procedures as krpc
from kspfly.ksp.link.transport import CallFailed, Connection, ConnectionLost, Failure, Silence
from kspfly.system.addresses import Address
from support import PATIENCE, mangled

ACCEPTED = Encoder.encode_message_with_size(schema.ConnectionResponse(client_identifier=b"x" * 16))


def connect(address, seconds=PATIENCE):
    return closing(Connection(Address.parse(address), seconds, PATIENCE))


@contextmanager
def answering(*replies):
    """A server that gives each thing that it receives the next of `replies`."""

    def serve():
        with suppress(OSError), listener.accept()[0] as client:
            for reply in replies:
                client.recv(4096)
                client.sendall(reply)
            client.recv(4096)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def test_features_come_from_the_server(rig, version):
    with connect(rig(version).game.address) as connection:
        assert connection.offers(krpc.next_tick) == (version == "0.7.0")
        assert connection.offers(krpc.packed) == (version != "0.5.4")


def test_a_batch_is_one_request_in_which_a_failure_stops_nothing(rig, version):
    game = rig(version)
    with connect(game.game.address) as connection:
        before = game.state().requests
        ((first, refusal, last),) = connection.exchange(
            [[krpc.time(), krpc.load("kspfly-none"), krpc.time()]]
        )
        assert game.state().requests == before + 1
        assert first == last
        assert isinstance(refusal, Failure)
        with pytest.raises(CallFailed, match="Load"):
            connection.call(krpc.load("kspfly-none"))


def test_pipelined_answers_stay_paired_with_their_requests(rig, version):
    with connect(rig(version).game.address) as connection:
        for _ in range(5):
            target = connection.ask(krpc.time()) + 0.2
            waited, (then,) = connection.exchange([[krpc.warp_to(target, 1, 1)], [krpc.time()]])
            assert waited == [None]
            assert then >= target


def test_a_silent_game_costs_the_deadline_and_the_connection(rig):
    game = rig("0.7.0")
    with connect(game.game.address) as connection:
        game.faults.hang()
        with pytest.raises(Silence, match=r"within 0\.1 s"):
            connection.call(krpc.time(), seconds=0.1)
        game.faults.resume()
        with pytest.raises(ConnectionLost):
            connection.call(krpc.time())


def test_the_stream_port_is_named_as_the_wrong_one(rig):
    game = rig("0.6.0").game
    with pytest.raises(ConnectionLost, match="RPC port"):
        connect(f"{game.host}:{game.stream_port}")


@pytest.mark.parametrize(
    "replies",
    [
        [b"\xff" * 20],
        [b"\xff\xff\xff\xff\x7f"],
        [b"\x03\xff\xff\xff"],
        [ACCEPTED, b"\x00"],
        [ACCEPTED, b"\x0a" + b"\x12\x03\x12\x01\xff" * 2],
    ],
    ids=["endless length", "huge", "not protobuf", "too few results", "bad values"],
)
def test_nonsense_is_an_error_that_names_the_cure(replies):
    with answering(*replies) as address, pytest.raises(ConnectionLost, match="does not speak kRPC"):
        connect(address)


def test_mangled_answers_give_values_or_an_error_and_never_hang():
    def answer(*values):
        response = schema.Response(results=[{"value": value} for value in values])
        return Encoder.encode_message_with_size(response)

    services = schema.Services(services=[{"name": "KRPC", "procedures": [{"name": "NextTick"}]}])
    vector = schema.Tuple(items=[bytes(8)] * 3).SerializeToString()
    sound = [
        ACCEPTED,
        answer(services.SerializeToString(), schema.Status(version="0.7.0").SerializeToString()),
        answer(bytes(8), b"\x01", schema.List(items=[b"\x07"]).SerializeToString(), vector),
    ]
    calls = krpc.time(), krpc.paused(), krpc.vessels(), krpc.position(1, 2)
    chance, outcomes = random.Random(0), set()
    for _ in range(100):
        replies, victim = list(sound), chance.randrange(3)
        replies[victim] = mangled(sound[victim], chance) or b"\0"
        try:
            with answering(*replies) as address:
                connection = Connection(Address.parse(address), 0.05, 0.05)
                with closing(connection):
                    outcomes.add(len(connection.call(*calls)))
        except UnavailableError as error:
            outcomes.add(type(error))
    assert {len(calls), ConnectionLost} <= outcomes
