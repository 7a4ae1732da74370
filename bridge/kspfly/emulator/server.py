"""The game's main loop: a server update, then physics, at the game's pace. One thread."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from time import perf_counter
from typing import Any, TypeVar

from kspfly.emulator.calls import Executor
from kspfly.emulator.client import Client, greet
from kspfly.emulator.game import Game
from kspfly.emulator.links import Ports
from kspfly.errors import StateError, UnavailableError
from kspfly.flight.kerbin import TICK
from kspfly.system.addresses import Address

# The server's defaults, in real seconds.
RECEIVE_WAIT = 0.001  # for a client's next request, before the game moves on
UPDATE_BUDGET = 0.005
FRAME = 1 / 60  # between updates while paused

MAX_ROUNDS = 200  # of pipelined requests in one update, so that a flood cannot stop the game
_CATCH_UP = 0.002  # s; sleeps overshoot, so the game makes up this much delay, or one update
_IDLE_WAIT = 0.05
_COMMAND_SECONDS = 30.0

Result = TypeVar("Result")


class Server:
    def __init__(self, game: Game, address: Address) -> None:
        self.game = game
        self.executor = Executor(game)
        self.ports = Ports(address)
        self.clients: list[Client] = []
        self.requests = self.hold_timeouts = self.streams_made = 0
        self.auto_accept, self.pauses_with_game, self.hung = True, False, False

        self._holder: Client | None = None
        self._hold_ends = 0.0
        self.tick_was_held = False  # in this update
        self._due = perf_counter()
        self._running = True
        self._commands: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]]
        self._commands = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, name="kspfly-emulator", daemon=True)
        self._thread.start()

    def call(self, function: Callable[[], Result]) -> Result:
        """Run `function` on the game's thread, from any other. It works during a hang."""
        if not self._running:
            raise StateError("The emulated game is not running. Restart it first.")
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

    def stop(self) -> None:
        if self._running:
            self.call(lambda: setattr(self, "_running", False))
        self._thread.join(_COMMAND_SECONDS)

    @property
    def holder(self) -> Client | None:
        """Who holds the tick. Nobody is told when a hold runs out."""
        if self._holder and (not self._holder.link.open or perf_counter() >= self._hold_ends):
            self.hold_timeouts += self._holder.link.open
            self._holder = None
        return self._holder

    def hold(self, client: Client) -> None:
        self._holder, self.tick_was_held = client, True
        self._hold_ends = perf_counter() + self.game.settings.hold_timeout

    def release(self, client: Client) -> None:
        if self._holder is client:
            self._holder = None

    def _run(self) -> None:
        try:
            while self._running:
                game = self.game
                if self.pauses_with_game and game.paused and not (game.leak or game.loading):
                    self._wait(_IDLE_WAIT)
                    continue
                self._update()
                for client in self.clients:
                    if client.streams:
                        client.update_streams()
                self._keep_pace(game.advance())
        finally:
            self._running = False
            self.ports.close()

    def _update(self) -> None:
        self.tick_was_held = False
        self._mind_connections()
        waiting = [client for client in self.clients if client.request]
        answered = sum(map(self._resume, waiting))
        budget_ends, rounds = perf_counter() + UPDATE_BUDGET, 0
        while self._running:
            if self.holder is None and (
                self.tick_was_held or self.game.leak or rounds > MAX_ROUNDS
            ):
                return
            ready = [each for each in self.clients if each.link.inbox and not each.request]
            if ready:
                answered, rounds = sum(map(self._serve, ready)), rounds + 1
            elif self._holder:
                self._wait(min(self._hold_ends - perf_counter(), _IDLE_WAIT))
            elif answered and perf_counter() < budget_ends:
                answered = 0
                self._wait(RECEIVE_WAIT)
            else:
                return

    def _serve(self, client: Client) -> bool:
        self.requests += 1
        client.request = self.executor.serve(client, client.link.take())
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
        self.release(client)
        return False

    def _mind_connections(self) -> None:
        if self.ports.arrivals:
            self.ports.arrivals = [link for link in self.ports.arrivals if not greet(self, link)]
        for client in [client for client in self.clients if not client.link.open]:
            client.close()
            self.clients.remove(client)
            self.game.forget_client(client.id)

    def _keep_pace(self, ticks: int) -> None:
        game, speed = self.game, self.game.settings.speed
        awaited = any(client.request for client in self.clients)
        if ticks and not (awaited or game.paused):
            speed = min(speed, game.settings.unattended_speed)
        period = (ticks * TICK or FRAME) / speed
        self._due = max(self._due, perf_counter() - max(_CATCH_UP, period)) + period
        pause = self._due - perf_counter()
        if not ticks and not any(c.link.inbox and not c.request for c in self.clients):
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
