"""The one thread that talks to the game. All others hand it jobs."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

from kspfly.errors import UnavailableError
from kspfly.ksp.flying.game import Game
from kspfly.ksp.flying.supervision import Supervision
from kspfly.system import postponed_log

Result = TypeVar("Result")

log = postponed_log.postponed_logger(__name__)

LOOK_SECONDS = 0.09  # by the wall clock, between two looks at a flight that nobody is stepping
_WAKE_SECONDS = 0.2  # Windows delivers no Ctrl-C to a wait with no end


class Owner:
    """Between jobs, it looks after the flight that was boarded last, whatever its agent does."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._current: Supervision | None = None
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._closed = False
        self._start()

    def run(self, job: Callable[[], Result], of: Supervision | None = None) -> Result:
        """Wait for `job`. If it leaves the flight `of` boarded, that is the one to look after."""
        future = self._submit(job, of)
        try:
            while not wait([future], _WAKE_SECONDS).done:
                pass
        except KeyboardInterrupt:
            if of:  # the job stops at its next step, and undoes what it must
                of.flight.lease.ending.set()
                wait([future])
            raise
        postponed_log.flush()
        return future.result()

    def end_flight(self) -> None:
        """In a job: give back whatever we still have."""
        if self._current:
            self._current.end()

    def close(self) -> None:
        """If a job does not end in time, it is for the watchdog to pause the game."""

        def finish() -> None:
            self._closed = True
            self.end_flight()

        if not self._closed:
            wait([self._submit(finish, None)], 2 * self._game.settings.answer_seconds)
            postponed_log.flush()

    def look_after(self, wanted: Callable[[], bool]) -> None:
        """Until the flight needs nothing more for now, or this thread is `wanted`."""
        try:
            with suppress(UnavailableError):  # the next look finds out
                if self._game.connected:
                    self._game.clock.mind_hold()
            if self._current and self._current.flight.boarded:
                self._current.look_after(wanted)
        except Exception:  # not even giving the aircraft back has worked
            log.exception("the bridge failed, so its watchdog pauses the game")
            self._current = None
            self._game.abandon()

    def _submit(self, job: Callable[[], Any], of: Supervision | None) -> Future[Any]:
        future: Future[Any] = Future()

        def work() -> None:
            try:
                future.set_result(job())
            except BaseException as error:
                future.set_exception(error)
            if of and of.flight.boarded:
                if self._current and self._current is not of:
                    self._current.flight.boarded = False
                self._current = of

        if self._closed:
            raise UnavailableError("The bridge is stopping. Start it again.")
        self._hand_in(work)
        return future

    def _start(self) -> None:
        threading.Thread(target=self._serve, name="kspfly-supervisor", daemon=True).start()

    def _hand_in(self, work: Callable[[], None]) -> None:
        self._jobs.put(work)

    def _serve(self) -> None:
        while not (self._closed and self._jobs.empty()):
            try:
                work = self._jobs.get(timeout=LOOK_SECONDS)
            except queue.Empty:
                pass
            else:
                work()
                if not (self._current and self._current.urgent):
                    continue
            self.look_after(lambda: not self._jobs.empty())
