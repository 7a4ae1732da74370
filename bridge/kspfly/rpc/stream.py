"""The client's end of a Control stream: paired messages, with a deadline on each answer."""

import math
import queue
import threading
import time

import grpc

from kspfly.v1 import bridge_pb2 as pb
from kspfly.v1 import bridge_pb2_grpc


class StreamBroken(Exception):
    """The stream is over. What became of the last request is unknown."""


class ControlStream:
    def __init__(self, stub: bridge_pb2_grpc.BridgeStub) -> None:
        self._requests: queue.SimpleQueue[pb.ControlRequest | None] = queue.SimpleQueue()
        self._call = stub.Control(iter(self._requests.get, None))
        self._deadline = math.inf
        self._closed = threading.Event()
        self.awaiting = False
        # gRPC has deadlines only for a whole stream. A watchdog costs a step nothing, whereas
        # a thread that read the answers into a queue would add a hand-over to each.
        threading.Thread(target=self._watch, name="kspfly-deadline", daemon=True).start()

    def send(self, request: pb.ControlRequest) -> None:
        self.awaiting = True
        self._requests.put(request)

    def receive(self, timeout: float) -> pb.ControlResponse:
        """Raises TimeoutError or StreamBroken, and either ends the stream."""
        self._deadline = time.monotonic() + timeout
        try:
            response = next(self._call)
        except (grpc.RpcError, StopIteration):
            self.close()
            if time.monotonic() > self._deadline:
                raise TimeoutError from None
            raise StreamBroken(self._call.details()) from None
        self._deadline, self.awaiting = math.inf, False
        return response

    def close(self) -> None:
        self._closed.set()
        self._requests.put(None)
        self._call.cancel()

    def _watch(self) -> None:
        while not self._closed.wait(0.2):
            if time.monotonic() > self._deadline:
                self.close()
