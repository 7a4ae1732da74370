"""The game's main loop: a server update, then physics, at the game's pace. One thread."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter
from typing import Any, TypeVar

from kspfly.emulator import services  # noqa: F401 - importing them declares them
from kspfly.emulator.client import RECEIVE_WAIT, UPDATE_BUDGET, Client, Core, answer_handshake
from kspfly.emulator.game import Game
from kspfly.emulator.links import Ports
from kspfly.errors import StateError, UnavailableError
from kspfly.flight.kerbin import TICK
from kspfly.system.addresses import Address

FRAME = 1 / 60  # s between updates while paused
MAX_ROUNDS = 200  # of pipelined requests in one update, so that a flood cannot stop the game
_CATCH_UP = 0.002  # s; sleeps overshoot, so the game makes up this much delay, or one update
_IDLE_WAIT = 0.05
_COMMAND_SECONDS = 30.0

Result = TypeVar("Result")


class Server:
    def __init__(self, game: Game, address: Address) -> None:
        self.game = game
        self.core = Core(game)
        self.ports = Ports(address)
        self.pauses_with_game = self.hung = False

        self._due = perf_counter()
        self._running = True
        self._commands: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]]
        self._commands = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="kspfly-emulator", daemon=True)
        self._thread.start()

    def call(self, function: Callable[[], Result]) -> Result:
        """Run `function` on the game's thread, from any. It works during a hang."""
        if not self._running:
            raise StateError("The emulated game is not running. Restart it first.")
        if threading.current_thread() is self._thread:
            return function()
        future: Future[Result] = Future()
        self._commands.put((function, future))
        self.ports.wake()
        try:
            return future.result(_COMMAND_SECONDS)
        except TimeoutError:
            raise UnavailableError("The emulator's thread does not answer. Restart it.") from None

    @property
    def running(self) -> bool:
        return self._running

    @property
    def sleeps(self) -> bool:
        """As kRPC can be set to, while the game is paused."""
        game = self.game
        return self.pauses_with_game and game.paused and not (game.leak or game.loading)

    def stop(self) -> None:
        if self._running:
            self.call(lambda: setattr(self, "_running", False))
        if threading.current_thread() is not self._thread:
            self._thread.join(_COMMAND_SECONDS)

    def _run(self) -> None:
        try:
            while self._running:
                if self.sleeps:
                    self._wait(_IDLE_WAIT)
                    continue
                self._update()
                for client in self.core.clients:
                    if client.streams:
                        client.update_streams()
                self._keep_pace(self.game.advance())
        finally:
            self._running = False
            self.ports.close()

    def _update(self) -> None:
        self.core.tick_was_held = False
        self._update_connections()
        waiting = [client for client in self.core.clients if client.request]
        answered = sum(map(self._resume, waiting))
        budget_ends, rounds = perf_counter() + UPDATE_BUDGET, 0
        while self._running:
            holder = self.core.holder
            if holder is None and (
                self.core.tick_was_held or self.game.leak or rounds > MAX_ROUNDS
            ):
                return
            ready = [each for each in self.core.clients if each.link.inbox and not each.request]
            if ready:
                answered, rounds = sum(map(self._serve, ready)), rounds + 1
            elif holder:
                self._wait(min(self.core.hold_ends - perf_counter(), _IDLE_WAIT))
            elif answered and perf_counter() < budget_ends:
                answered = 0
                self._wait(RECEIVE_WAIT)
            else:
                return

    def _serve(self, client: Client) -> bool:
        self.core.requests += 1
        client.request = self.core.executor.serve(client, client.link.take())
        return self._resume(client)

    def _resume(self, client: Client) -> bool:
        """Whether the client's request is answered."""
        assert client.request
        try:
            next(client.request)
        except StopIteration as done:
            client.request = None
            client.link.send(done.value)
            return True
        self.core.release(client)
        return False

    def _update_connections(self) -> None:
        if self.ports.connecting:
            self.ports.connecting = [
                link for link in self.ports.connecting if not answer_handshake(self.core, link)
            ]
        for client in [client for client in self.core.clients if not client.link.open]:
            client.close()
            self.core.clients.remove(client)
            self.game.forget_client(client.id)

    def _keep_pace(self, ticks: int) -> None:
        game, speed = self.game, self.game.settings.speed
        awaited = any(client.request for client in self.core.clients)
        if ticks and not (awaited or game.paused):
            speed = min(speed, game.settings.unattended_speed)
        period = (ticks * TICK or FRAME) / speed
        self._due = max(self._due, perf_counter() - max(_CATCH_UP, period)) + period
        pause = self._due - perf_counter()
        if not ticks and not any(c.link.inbox and not c.request for c in self.core.clients):
            # Nothing moves, so spare the processor until something happens.
            idle = (game.loaded_at - perf_counter()) if game.loaded_at else _IDLE_WAIT
            pause = max(pause, min(idle, FRAME if awaited else _IDLE_WAIT))
        self._wait(pause)
        while self._running and (pause := self._due - perf_counter()) > 0:
            self._wait(pause)

    def _wait(self, seconds: float) -> None:
        """Read the sockets, for at most this long, and obey other threads."""
        self.ports.poll(max(seconds, 0.0) if self._running else 0.0)
        while self._running and (self.hung or not self._commands.empty()):
            function, future = self._commands.get()
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)
