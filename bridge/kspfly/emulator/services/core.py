"""The KRPC service: status, pausing, streams and holding the tick."""

from krpc.schema import KRPC_pb2 as schema

from kspfly.emulator.calls import Waiting
from kspfly.emulator.catalogue import BEFORE_0_7, SINCE_0_6, SINCE_0_7, Declarations, describe
from kspfly.emulator.client import RECEIVE_WAIT, UPDATE_BUDGET, Client, Stream
from kspfly.emulator.errors import ARGUMENT, INVALID_OPERATION, CallError
from kspfly.emulator.game import Scene
from kspfly.emulator.wire import (
    BOOL,
    BYTES,
    CALL,
    FLOAT,
    SERVICES,
    STATUS,
    STREAM,
    STRING,
    UINT32,
    UINT64,
    enumeration,
)

SCENE = enumeration("KRPC", "GameScene", Scene)
MAX_STREAMS = 4096  # for each client


def _status(client: Client) -> schema.Status:
    return schema.Status(
        version=client.game.version,
        rpcs_executed=client.core.requests,
        max_time_per_update=round(UPDATE_BUDGET * 1e6),
        adaptive_rate_control=True,
        blocking_recv=True,
        recv_timeout=round(RECEIVE_WAIT * 1e6),
        stream_rpcs=sum(len(each.streams) for each in client.core.clients),
    )


def _add_stream(client: Client, call: bytes, start: bool = True) -> schema.Stream:
    if client.stream_link is None:
        raise CallError("No stream client is connected for this RPC client", INVALID_OPERATION)
    decoded = client.core.executor.decode(call)
    if decoded.procedure.waits or decoded.procedure.returns in (None, STREAM):
        raise CallError("Cannot create a stream for this procedure", INVALID_OPERATION)
    for stream_id, stream in client.streams.items():
        if stream.call == decoded:
            stream.started |= start
            return schema.Stream(id=stream_id)
    if len(client.streams) >= MAX_STREAMS:
        raise CallError(f"The emulator allows {MAX_STREAMS} streams", INVALID_OPERATION)
    client.core.streams_made += 1
    client.streams[client.core.streams_made] = Stream(decoded, start)
    return schema.Stream(id=client.core.streams_made)


def _stream(client: Client, stream_id: int) -> Stream:
    if stream_id not in client.streams:
        raise CallError("Stream does not exist with this id", INVALID_OPERATION)
    return client.streams[stream_id]


def _start_stream(client: Client, id: int) -> None:
    _stream(client, id).started = True


def _set_stream_rate(client: Client, id: int, rate: float) -> None:
    stream = _stream(client, id)
    stream.interval, stream.due = 1 / rate if rate > 0 else 0.0, 0.0


def _remove_stream(client: Client, id: int) -> None:
    if client.game.version in SINCE_0_7 and id > client.core.streams_made:
        raise CallError("No stream was ever issued this id", ARGUMENT)
    client.streams.pop(id, None)


def _hold_tick(client: Client) -> Waiting:
    if holder := client.core.holder:
        who = "This client is already" if holder is client else "Another client is"
        raise CallError(f"{who} holding the tick", INVALID_OPERATION)
    if client.core.tick_was_held:  # each tick is held once
        yield
        yield from _hold_tick(client)
    else:
        client.core.hold(client)


def _next_tick(client: Client) -> Waiting:
    client.core.release(client)
    yield from _hold_tick(client)


krpc = Declarations("KRPC")
krpc.method("GetStatus", [], STATUS, _status)
krpc.method("GetServices", [], SERVICES, lambda client: describe(client.game.version))
krpc.method("GetClientID", [], BYTES, lambda client: client.id)
krpc.method("GetClientName", [], STRING, lambda client: client.name)
krpc.attribute("Paused", BOOL, lambda c: c.game.paused, lambda c, value: c.game.pause(value))
krpc.attribute("CurrentGameScene", SCENE, lambda client: client.game.scene, versions=BEFORE_0_7)
krpc.attribute("GameScene", SCENE, lambda client: client.game.scene, versions=SINCE_0_6)
# Opening the save was the first.
krpc.attribute("GameStateLoads", UINT32, lambda client: client.game.loads + 1, versions=SINCE_0_7)

krpc.method("AddStream", [CALL, BOOL], STREAM, _add_stream, BEFORE_0_7)
krpc.method("AddStream", [CALL], STREAM, lambda client, call: _add_stream(client, call), SINCE_0_7)
krpc.method("StartStream", [UINT64], None, _start_stream, BEFORE_0_7)
krpc.method("SetStreamRate", [UINT64, FLOAT], None, _set_stream_rate)
krpc.method("RemoveStream", [UINT64], None, _remove_stream)

krpc.method("HoldTick", [], None, _hold_tick, SINCE_0_7)
krpc.method("NextTick", [], None, _next_tick, SINCE_0_7)
krpc.method("ReleaseTick", [], None, lambda client: client.core.release(client), SINCE_0_7)
