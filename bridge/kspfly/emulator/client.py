"""The connected clients: their handshakes, their streams, and who holds the tick."""

import secrets
import time
from collections.abc import Generator
from dataclasses import dataclass

from google.protobuf.message import DecodeError
from krpc.schema import KRPC_pb2 as schema

from kspfly.emulator.calls import FIELD_1, FIELD_2, Call, Executor
from kspfly.emulator.catalogue import BEFORE_0_7
from kspfly.emulator.errors import CallError
from kspfly.emulator.game import Game
from kspfly.emulator.links import Link
from kspfly.emulator.wire import delimited, varint

# The server's defaults, in real seconds.
RECEIVE_WAIT = 0.001  # for a client's next request, before the game moves on
UPDATE_BUDGET = 0.005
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


class Core:
    """What all clients share."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self.executor = Executor(game)
        self.clients: list[Client] = []
        self.requests = self.hold_timeouts = self.streams_made = 0
        self.auto_accept = True
        self.tick_was_held = False  # in this update
        self.hold_ends = 0.0  # by the wall clock
        self._holder: Client | None = None

    @property
    def holder(self) -> "Client | None":
        """Who holds the tick. Nobody is told when a hold runs out."""
        if self._holder and (not self._holder.link.open or time.perf_counter() >= self.hold_ends):
            self.hold_timeouts += self._holder.link.open
            self._holder = None
        return self._holder

    def hold(self, client: "Client") -> None:
        self._holder, self.tick_was_held = client, True
        self.hold_ends = time.perf_counter() + self.game.settings.hold_timeout

    def release(self, client: "Client") -> None:
        if self._holder is client:
            self._holder = None


class Client:
    def __init__(self, core: Core, link: Link, name: str) -> None:
        self.core, self.game, self.link, self.name = core, core.game, link, name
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
            result = self.core.executor.run(self, stream.call)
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


def answer_handshake(core: Core, link: Link) -> bool:
    """Answer a new connection's handshake if it is time to. True once it is dealt with."""
    if not link.inbox:
        if link.open and time.perf_counter() > link.opened_at + HANDSHAKE_SECONDS:
            _refuse(link, _Reply.TIMEOUT, "Connection request message not received in 3 seconds")
        return not link.open
    try:
        hello = _Hello.FromString(link.inbox[0])
    except DecodeError as error:
        return _refuse(link, _Reply.MALFORMED_MESSAGE, str(error))
    version = 0 if core.game.version in BEFORE_0_7 else PROTOCOL_VERSION
    if hello.type != (_Hello.RPC if link.rpc else _Hello.STREAM):
        port = "rpc" if link.rpc else "stream"
        return _refuse(link, _Reply.WRONG_TYPE, f"This is the {port} server. Is the port wrong?")
    if version and hello.protocol_version != version:
        message = f"The server uses protocol version {version}. Use a client of its release."
        return _refuse(link, _Reply.WRONG_PROTOCOL_VERSION, message)

    reply = _Reply(protocol_version=version)
    if link.rpc:
        if not core.auto_accept:
            return False
        core.clients.append(client := Client(core, link, hello.client_name))
        reply.client_identifier = client.id
    else:
        owner = next((c for c in core.clients if c.id == hello.client_identifier), None)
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
