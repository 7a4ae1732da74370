"""A connected client, its handshake and its streams."""

import secrets
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from google.protobuf.message import DecodeError
from krpc.schema import KRPC_pb2 as schema

from kspfly.emulator.calls import FIELD_1, FIELD_2, Call
from kspfly.emulator.catalogue import OLD
from kspfly.emulator.errors import CallError
from kspfly.emulator.links import Link
from kspfly.emulator.wire import delimited, varint

if TYPE_CHECKING:
    from kspfly.emulator.server import Server

HANDSHAKE_SECONDS = 3.0
PROTOCOL_VERSION = 1

_Hello, _Reply = schema.ConnectionRequest, schema.ConnectionResponse


@dataclass
class Stream:
    call: Call
    started: bool
    interval: float = 0.0  # real seconds between evaluations
    due: float = 0.0
    sent: bytes | None = None


class Client:
    def __init__(self, server: "Server", link: Link, name: str) -> None:
        self.server, self.game, self.link, self.name = server, server.game, link, name
        self.id = secrets.token_bytes(16)
        self.request: Generator[None, None, bytes] | None = None  # one that waits for an update
        self.stuck_on: CallError | None = None
        self.stream_link: Link | None = None
        self.streams: dict[int, Stream] = {}

    def update_streams(self) -> None:
        """Send the values that changed. An error is sent once, and ends its stream."""
        now, update = time.perf_counter(), []
        for stream_id, stream in list(self.streams.items()):
            if not stream.started or now < stream.due:
                continue
            stream.due = now + stream.interval
            result = self.server.executor.run(self, stream.call)
            if isinstance(result, bytes) and result != stream.sent:
                stream.sent = result
                entry = b"\x08" + varint(stream_id) + FIELD_2 + delimited(result)
                update.append(FIELD_1 + delimited(entry))
                if result.startswith(FIELD_1):
                    del self.streams[stream_id]
        if update and self.stream_link:
            self.stream_link.send(b"".join(update))

    def close(self) -> None:
        self.link.close()
        if self.stream_link:
            self.stream_link.close()


def greet(server: "Server", link: Link) -> bool:
    """Answer a new connection's handshake if it is time to. True once it is dealt with."""
    if not link.inbox:
        if link.open and time.perf_counter() > link.opened_at + HANDSHAKE_SECONDS:
            _refuse(link, _Reply.TIMEOUT, "Connection request message not received in 3 seconds")
        return not link.open
    try:
        hello = _Hello.FromString(link.inbox[0])
    except DecodeError as error:
        return _refuse(link, _Reply.MALFORMED_MESSAGE, str(error))
    version = 0 if server.game.version in OLD else PROTOCOL_VERSION
    if hello.type != (_Hello.RPC if link.rpc else _Hello.STREAM):
        port = "rpc" if link.rpc else "stream"
        return _refuse(link, _Reply.WRONG_TYPE, f"This is the {port} server. Is the port wrong?")
    if version and hello.protocol_version != version:
        message = f"The server uses protocol version {version}. Use a client of its release."
        return _refuse(link, _Reply.WRONG_PROTOCOL_VERSION, message)

    reply = _Reply(protocol_version=version)
    if link.rpc:
        if not server.auto_accept:
            return False
        server.clients.append(client := Client(server, link, hello.client_name))
        reply.client_identifier = client.id
    else:
        owner = next((c for c in server.clients if c.id == hello.client_identifier), None)
        if owner is None or owner.stream_link:
            return _refuse(link, _Reply.MALFORMED_MESSAGE, "No client awaits this stream")
        owner.stream_link = link
    link.take()
    link.send(reply.SerializeToString())
    return True


def _refuse(link: Link, status: schema.ConnectionResponse.Status, message: str) -> bool:
    link.send(_Reply(status=status, message=message).SerializeToString())
    link.close()
    return True
