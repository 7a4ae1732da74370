"""Watching a bridge's sessions, and fetching their logs."""

import logging
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

from kspfly.errors import KspflyError
from kspfly.rpc import codec
from kspfly.rpc.channel import BridgeChannel
from kspfly.telemetry.feed import Frames, RunningSession
from kspfly.telemetry.files import whole_file
from kspfly.telemetry.metadata import Metadata
from kspfly.v1 import telemetry_pb2 as pb
from kspfly.v1 import telemetry_pb2_grpc

log = logging.getLogger(__name__)


class Observer:
    """Sees a bridge's sessions, and can change none."""

    def __init__(self, bridge: BridgeChannel) -> None:
        self._bridge = bridge
        self._stub = telemetry_pb2_grpc.TelemetryStub(bridge.channel)

    def sessions(self, ended: bool = False) -> list[RunningSession]:
        """Those that are open, oldest first. With `ended`, also the latest few that have closed."""
        answer = self._bridge.call(self._stub.ListSessions, pb.ListSessionsRequest(ended=ended))
        return [
            RunningSession(
                Metadata.model_validate_json(one.metadata_json),
                one.steps,
                one.recording_problem,
                one.ended,
            )
            for one in answer.sessions
        ]

    def watch(self, session_id: str, world: int = 0) -> Iterator[Frames]:
        """One world's recent steps and then its new ones, until the session closes."""
        call = self._stub.Watch(pb.WatchRequest(session_id=session_id, world=world))
        for message in self._messages(call, self._bridge.deadlines.connect):
            arrays = {name: codec.unpack(array) for name, array in message.arrays.items()}
            yield Frames(arrays, message.missed, message.steps)

    def fetch_log(self, session_id: str, folder: Path) -> Path | None:
        """Copy a closed session's log into `folder`. A failure is a warning."""
        try:
            return self._fetch(session_id, folder.expanduser().absolute())
        except KspflyError as error:
            log.warning("warning: the log of session %s was not fetched. %s", session_id, error)
            return None

    def _fetch(self, session_id: str, folder: Path) -> Path | None:
        self.sessions()  # so that a bridge which is gone fails on the short deadline
        deadlines = self._bridge.deadlines
        call = self._stub.FetchLog(pb.FetchLogRequest(session_id=session_id), deadlines.reset)
        chunks = self._messages(call, deadlines.step)
        first = next(chunks, pb.LogChunk())
        if first.problem:
            log.warning("warning: the bridge says of session %s: %s", session_id, first.problem)
        if not first.name:
            return None
        if not re.fullmatch(r"[A-Za-z0-9-]{1,200}\.(parquet|journal)", first.name):
            raise KspflyError(f"The bridge gave it the name {first.name!r:.60}, unlike any log's.")
        path = folder / first.name
        if not path.exists():  # it does where the bridge records into this very folder
            with whole_file(path) as file:
                for chunk in chunks:
                    file.write(chunk.data)
        return path

    def _messages(self, call: Any, timeout: float) -> Iterator[Any]:
        """The messages of a stream, each within `timeout` seconds."""
        try:
            while True:
                watchdog = threading.Timer(timeout, call.cancel)
                watchdog.daemon = True
                watchdog.start()
                try:
                    message = next(call, None)
                finally:
                    watchdog.cancel()
                if message is None:
                    return
                yield message
        except grpc.RpcError as error:
            if call.cancelled():
                raise self._bridge.silent_for(timeout) from None
            raise self._bridge.explain(error, timeout) from None
        finally:
            call.cancel()
