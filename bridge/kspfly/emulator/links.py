"""Sockets: the two listening ports, and connections that carry length-prefixed messages."""

import contextlib
import selectors
import socket
import time
from collections import deque
from collections.abc import Callable

from kspfly.emulator.wire import delimited
from kspfly.errors import InputError
from kspfly.system.addresses import Address, listen_on_loopback

MAX_MESSAGE_BYTES = 1 << 20
MAX_BACKLOG_BYTES = 32 << 20  # either way; a peer that runs further ahead or behind is dropped
MAX_LINKS = 128
_MAX_PREFIX_BYTES = 5
_PAIR_ATTEMPTS = 50


class Link:
    """Never blocks. After a failure it is simply no longer `open`."""

    def __init__(self, peer: socket.socket, selector: selectors.BaseSelector, rpc: bool) -> None:
        peer.setblocking(False)
        peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket, self._selector = peer, selector
        self.rpc = rpc  # which port it came in by
        self.opened_at = time.perf_counter()
        self.open = True
        self.inbox: deque[bytes] = deque()
        self._inbox_bytes = 0
        self._partial, self._unsent = bytearray(), bytearray()
        selector.register(peer, selectors.EVENT_READ, self._on_ready)

    def take(self) -> bytes:
        message = self.inbox.popleft()
        self._inbox_bytes -= len(message) + 64
        return message

    def send(self, message: bytes) -> None:
        if not self.open:
            return
        backed_up = bool(self._unsent)
        self._unsent += delimited(message)
        if len(self._unsent) > MAX_BACKLOG_BYTES:
            self.close()
        elif not backed_up:
            self._flush(watching=False)

    def close(self) -> None:
        if self.open:
            self.open = False
            self.inbox.clear()
            self._selector.unregister(self._socket)
            self._socket.close()

    def _on_ready(self, events: int) -> None:
        if events & selectors.EVENT_WRITE:
            self._flush(watching=True)
        if events & selectors.EVENT_READ and self.open:
            try:
                data = self._socket.recv(1 << 16)
            except BlockingIOError:
                return
            except OSError:
                data = b""
            self._partial += data
            if not data or not self._split() or self._inbox_bytes > MAX_BACKLOG_BYTES:
                self.close()

    def _flush(self, watching: bool) -> None:
        try:
            del self._unsent[: self._socket.send(self._unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.close()
        if self.open and watching != bool(self._unsent):
            events = selectors.EVENT_READ | (selectors.EVENT_WRITE if self._unsent else 0)
            self._selector.modify(self._socket, events, self._on_ready)

    def _split(self) -> bool:
        """Move whole messages to the inbox. False if a length is out of bounds."""
        data = self._partial
        while data:
            size = 0
            for start, byte in enumerate(data[:_MAX_PREFIX_BYTES], 1):
                size |= (byte & 0x7F) << 7 * (start - 1)
                if byte < 0x80:
                    break
            else:
                return len(data) < _MAX_PREFIX_BYTES
            if len(data) < start + size or size > MAX_MESSAGE_BYTES:
                return size <= MAX_MESSAGE_BYTES
            self.inbox.append(bytes(data[start : start + size]))
            self._inbox_bytes += size + 64  # an empty message takes memory too
            del data[: start + size]
        return True


class Ports:
    """Listens for calls on one port, and for streams on the next."""

    def __init__(self, address: Address) -> None:
        self._listeners = _listen_on_pair(address)
        self.address = address._replace(port=self._listeners[0].getsockname()[1])
        self.connecting: list[Link] = []  # those that have not finished the handshake
        self._selector = selectors.DefaultSelector()
        self._wake_reader, self._wake_writer = socket.socketpair()
        self._wake_writer.setblocking(False)  # nobody reads it during a hang, so it can fill
        self._watch(self._wake_reader, lambda: self._wake_reader.recv(4096))
        self._watch(self._listeners[0], lambda: self._accept(self._listeners[0]))
        self._watch(self._listeners[1], lambda: self._accept(self._listeners[1]))

    def poll(self, timeout: float) -> None:
        for key, events in self._selector.select(timeout):
            key.data(events)

    def wake(self) -> None:
        """End a `poll` early. Any thread may call this."""
        with contextlib.suppress(OSError):  # the game's thread may have closed it meanwhile
            self._wake_writer.send(b"!")

    def close(self) -> None:
        for key in list(self._selector.get_map().values()):
            assert isinstance(key.fileobj, socket.socket)
            key.fileobj.close()
        self._wake_writer.close()
        self._selector.close()

    def _watch(self, source: socket.socket, react: Callable[[], object]) -> None:
        source.setblocking(False)
        self._selector.register(source, selectors.EVENT_READ, lambda _: react())

    def _accept(self, listener: socket.socket) -> None:
        try:
            peer, _ = listener.accept()
            if len(self._selector.get_map()) > MAX_LINKS:
                peer.close()
            else:
                self.connecting.append(Link(peer, self._selector, listener is self._listeners[0]))
        except OSError:
            pass  # it hung up before we got to it


def _listen_on_pair(address: Address) -> tuple[socket.socket, socket.socket]:
    attempts_left = _PAIR_ATTEMPTS if address.port == 0 else 1
    while True:
        rpc = listen_on_loopback(address)
        try:
            if (port := rpc.getsockname()[1]) == 65_535:
                raise InputError("Streams need the next port up. Pick one below 65535.")
            return rpc, listen_on_loopback(address._replace(port=port + 1))
        except InputError as error:
            rpc.close()
            if (attempts_left := attempts_left - 1) == 0:
                raise InputError(f"The emulator takes two ports in a row. {error}") from None
