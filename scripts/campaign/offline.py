"""The real bridge against the real emulator, on one thread, with no sockets and no waiting.

Only the plumbing is replaced: the socket, the owner's thread, the watchdog's process and the wall
clock, which moves on by a tick whenever the game does.
"""

import math
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from krpc.decoder import Decoder

from kspfly.emulator import Emulator
from kspfly.emulator.client import Core
from kspfly.emulator.server import Server
from kspfly.emulator.wire import delimited
from kspfly.flight.kerbin import TICK
from kspfly.ksp.flying.owner import LOOK_SECONDS, Owner
from kspfly.ksp.link import transport
from kspfly.ksp.provider import KspProvider
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge, LocalSession
from kspfly.system.addresses import Address

_WATCHDOG_WAKES = 0.06  # s that it takes to connect


class Killed(BaseException):
    """Unwinds the bridge, which may do nothing more."""


class _Line:
    """A client's socket, and the server's link to it."""

    rpc = True

    def __init__(self, world: "OfflineWorld") -> None:
        self._world, self._timeout, self._answers = world, 0.0, bytearray()
        self.inbox: deque[bytes] = deque()
        self.open, self.opened_at, self._closed = True, world.now, False
        if not world.server.running:
            raise ConnectionRefusedError
        world.server.ports.connecting.append(self)

    def take(self) -> bytes:
        return self.inbox.popleft()

    def send(self, message: bytes) -> None:
        self._answers += delimited(message)

    def close(self) -> None:
        self.open = False
        self.inbox.clear()

    def sendall(self, data: bytes) -> None:
        while data and self.open:
            size, start = Decoder.decode_size_prefix(data)
            self.inbox.append(data[start : start + size])
            data = data[start + size :]

    def settimeout(self, seconds: float) -> None:
        self._timeout = seconds

    def recv(self, _: int) -> bytes:
        world, deadline = self._world, self._world.now + self._timeout
        world.server.serve()
        while self.open and not self._answers:
            if world.now >= deadline:
                raise TimeoutError
            world.bridge_waits(TICK)
        data, self._answers = bytes(self._answers), bytearray()
        return data


class _Socket:
    def __init__(self, line: _Line) -> None:
        self.sendall, self.recv, self.settimeout = line.sendall, line.recv, line.settimeout
        self._line, self._closed = line, False

    def setsockopt(self, *_: int) -> None:
        pass

    def fileno(self) -> int:
        return -1 if self._closed else 1

    def close(self) -> None:
        self._closed = True
        self._line.close()


class _Server(Server):
    def __init__(self, game: Any, address: Address) -> None:
        self.game, self.core = game, Core(game)
        self.ports: Any = SimpleNamespace(address=address, connecting=[])
        self.pauses_with_game = self.hung = False
        self._running = True

    def call(self, function: Callable[[], Any]) -> Any:
        return function()

    def stop(self) -> None:
        self._running = False
        for link in (*self.ports.connecting, *(client.link for client in self.core.clients)):
            link.close()

    def serve(self) -> None:
        """Go on with the present update."""
        core = self.core
        if self._running and not (self.hung or self.sleeps):
            self._update_connections()
            while core.holder or not (core.tick_was_held or self.game.leak):
                ready = [each for each in core.clients if each.link.inbox and not each.request]
                if not ready:
                    return
                for client in ready:
                    self._serve(client)

    def frame(self) -> None:
        if self._running and not (self.hung or self.sleeps or self.core.holder):
            self.game.advance()
            self.core.tick_was_held = False
            if self._running and not self.hung:
                self._update_connections()
                for client in [each for each in self.core.clients if each.request]:
                    self._resume(client)
        self.serve()


class _Watchdog:
    def __init__(self, world: "OfflineWorld", stall_seconds: float) -> None:
        self._world, self._stall = world, stall_seconds
        self._messages: Sequence[bytes] = ()
        self._if_dead: Sequence[bytes] = ()
        self._due, self._line, self.has_acted = math.inf, None, False

    def arm(self, messages: Sequence[bytes], if_dead: Sequence[bytes] = ()) -> None:
        if not (messages and self.has_acted):
            self._messages, self._if_dead, self.has_acted = messages, if_dead, False
            self._due = self._world.now + self._stall

    def beat(self) -> None:
        if self._due < math.inf:
            self.wake()

    def rest(self) -> None:
        self._due = math.inf

    def wake(self) -> None:
        self._due = self._world.now + self._stall

    def close(self) -> None:
        self._messages = [*self._messages, *self._if_dead]
        self._due = self._world.now

    def mind(self) -> None:
        if self._line and not self._line.inbox and not self._world.is_serving(self._line):
            self._line.close()
            self._line, self.has_acted = None, True
        if self._messages and self._world.now > self._due + _WATCHDOG_WAKES:
            with suppress(ConnectionRefusedError):
                self._line = _Line(self._world)
                self._line.sendall(b"".join(self._messages))
            self._messages = ()


class _Owner(Owner):
    def _start(self) -> None:
        pass

    def _hand_in(self, work: Callable[[], None]) -> None:
        work()
        if self._current and self._current.urgent:
            self.look_after(lambda: True)


class OfflineWorld(ExitStack):
    """A game and a bridge. `each_frame` is called whenever the wall clock has moved."""

    def __init__(self, each_frame: Callable[[], None], **emulated: Any) -> None:
        super().__init__()
        self.now, self._each_frame = 0.0, each_frame
        self._suspended_until, self._dead = 0.0, False
        self._lines: list[_Line] = []
        clock = SimpleNamespace(monotonic=lambda: self.now, sleep=self._sleep)
        clock.perf_counter = clock.monotonic
        for name, module in list(sys.modules.items()):
            ours = name.startswith(("kspfly.ksp.", "kspfly.emulator."))
            if ours and getattr(module, "time", None) is time:
                self.enter_context(patch.object(module, "time", clock))
        sockets = SimpleNamespace(create_connection=self._connect, IPPROTO_TCP=0, TCP_NODELAY=0)
        self.enter_context(patch.object(transport, "socket", sockets))
        self.enter_context(patch("kspfly.emulator.emulator.Server", _Server))
        self.enter_context(patch("kspfly.ksp.provider.Owner", _Owner))
        self.enter_context(patch("kspfly.ksp.flying.game.Watchdog", self._make_watchdog))
        try:
            self.game = Emulator("127.0.0.1:1", load_seconds=2, **emulated)
        except BaseException:
            self.close()
            raise
        self.server: _Server = self.game._server
        self._provider = KspProvider(self.game.address, greet=False)

    def wait(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        """The agent does nothing for this long."""
        end = self.now + seconds
        while self.now < end - TICK / 2 and not until():
            if self._dead:
                self._frame()
                continue
            self.bridge_waits(min(end - self.now, LOOK_SECONDS + TICK / 2))
            if self.now < end - TICK / 2:
                self._provider._owner.look_after(lambda: self.now >= end)

    def bridge_waits(self, seconds: float) -> None:
        end = self.now + seconds
        while not self._dead and self.now < max(end, self._suspended_until) - TICK / 4:
            self._frame()
        if self._dead:
            raise Killed

    def drop_client(self, session: Any) -> None:
        session.pause()

    def notice(self) -> str:
        """How the bridge says that it has left the game."""
        current = self._provider._owner._current
        return current.flight.notice if current else ""

    def open(self, request: SessionRequest) -> LocalSession:
        self._session = LocalBridge(self._provider).open(request)
        return self._session

    def stop_bridge(self) -> None:
        self._session.close()
        self._provider.close()

    def bridge_killed(self) -> None:
        self._dead = True
        self._watchdog.close()
        for line in self._lines:
            line.close()

    def bridge_suspended(self, seconds: float) -> None:
        self._suspended_until = self.now + seconds

    def is_serving(self, line: _Line) -> bool:
        return any(each.link is line and each.request for each in self.server.core.clients)

    def _sleep(self, seconds: float) -> None:
        self.bridge_waits(max(seconds, TICK))

    def _frame(self) -> None:
        self.now += TICK
        self.server.frame()
        self._each_frame()
        self._watchdog.mind()

    def _connect(self, *_: Any) -> _Socket:
        if self._dead:
            raise Killed
        self._lines.append(_Line(self))
        return _Socket(self._lines[-1])

    def _make_watchdog(self, host: str, port: int, stall_seconds: float) -> _Watchdog:
        self._watchdog = _Watchdog(self, stall_seconds)
        return self._watchdog
