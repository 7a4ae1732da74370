import struct
import time

import pytest
from krpc.client import Client
from krpc.connection import Connection
from krpc.encoder import Encoder
from krpc.schema import KRPC_pb2 as schema

from kspfly.emulator import VERSIONS, Emulator
from kspfly.sim.catalogue import resolve_aircraft

PATIENCE = 60.0
AERIS = resolve_aircraft("aeris3a").model_dump()  # reading its file is most of a start


def shake_hands(port, **hello):
    connection = Connection("127.0.0.1", port)
    connection.connect()
    connection._socket.settimeout(PATIENCE)
    connection.send_message(schema.ConnectionRequest(protocol_version=1, **hello))
    return connection, connection.receive_message(schema.ConnectionResponse)


class Flight:
    """An emulator, and kRPC's newest client on it, whose handshake we do so that any will do."""

    def __init__(self, **settings):
        defaults = {"speed": 1e4, "paused": True, "leak_ticks": 0, "hold_timeout": PATIENCE}
        self.emulator = Emulator(**defaults | {"aircraft": AERIS} | settings)
        self.faults, self.state = self.emulator.faults, self.emulator.state
        self.clients = []
        self.client = self.connect()
        self.krpc, self.centre = self.client.krpc, self.client.space_center
        self.vessel, *self.wingmen = self.centre.vessels
        self.body = self.vessel.orbit.body
        self.planet = self.body.reference_frame

    def connect(self):
        rpc, reply = shake_hands(self.emulator.rpc_port, client_name="test")
        identity = {"type": "STREAM", "client_identifier": reply.client_identifier}
        streams, _ = shake_hands(self.emulator.stream_port, **identity)
        streams._socket.settimeout(None)
        self.clients.append(Client(rpc, streams))
        return self.clients[-1]

    def send(self, *batches):
        """Pipeline requests, each a list of (service, procedure, *encoded arguments)."""
        requests = b""
        for batch in batches:
            request = schema.Request()
            for service, procedure, *values in batch:
                arguments = [schema.Argument(position=at, value=v) for at, v in enumerate(values)]
                request.calls.add(service=service, procedure=procedure, arguments=arguments)
            requests += Encoder.encode_message_with_size(request)
        self.client._rpc_connection.send(requests)

    def exchange(self, *batches):
        self.send(*batches)
        return [self.client._rpc_connection.receive_message(schema.Response) for _ in batches]

    def through(self, *calls):
        """Unpause, make the calls, and pause in the update in which they end."""
        first, _ = self.exchange(
            [("KRPC", "set_Paused", b"\0"), *calls], [("KRPC", "set_Paused", b"\1")]
        )
        assert not any(each.HasField("error") for each in (first, *first.results)), first

    def run(self, ticks):
        until = struct.pack("<d", self.centre.ut + (ticks - 0.5) * 0.02)
        self.through(("SpaceCenter", "WarpTo", until, *[struct.pack("<f", 1)] * 2))

    def load(self, name):
        self.through(("SpaceCenter", "Load", bytes([len(name)]) + name.encode()))

    def teleport(self, *numbers):
        body = bytes([self.body._object_id])
        self.through(("Debug", "SetFlight", body, *[struct.pack("<d", each) for each in numbers]))

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.002)

    def close(self):
        self.emulator.stop()
        for client in self.clients:
            client.close()
        assert self.state().internal_errors == 0


@pytest.fixture(params=VERSIONS)
def version(request):
    return request.param


@pytest.fixture
def start():
    """Starts a Flight: fast, paused, and with no leaks unless the settings say otherwise."""
    flights = []

    def start(**settings):
        flights.append(Flight(**settings))
        return flights[-1]

    yield start
    for flight in flights:
        flight.close()
