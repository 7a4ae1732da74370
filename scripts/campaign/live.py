"""A case's world with nothing replaced: `kspfly serve` and its watchdog are real processes."""

import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from kspfly import connect
from kspfly.emulator import Emulator
from kspfly.errors import KspflyError
from kspfly.flight.kerbin import TICK
from kspfly.session.interface import Session, SessionRequest


class LiveWorld(ExitStack):
    """The game runs in real time, but hurries while the bridge waits for it."""

    def __init__(self, each_frame: Callable[[], None], **emulated: Any) -> None:
        super().__init__()
        pace = {"speed": 1000, "unattended_speed": 1, "load_seconds": 2000}
        self.game = self.enter_context(Emulator(**pace, **emulated))
        self.server = self.game._server
        self._each_frame, self._done = each_frame, threading.Event()
        self.callback(self._done.set)

    @property
    def now(self) -> float:
        return time.monotonic()

    def open(self, request: SessionRequest) -> Session:
        self._log = self.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        flags = ["--backend", "ksp", "--krpc", self.game.address, "--listen", "127.0.0.1:0"]
        command = [sys.executable, "-m", "kspfly", "serve", *flags, "--set", "log_dir=null"]
        self._bridge = self.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=self._log, text=True)
        )
        self.callback(self._bridge.kill)
        assert self._bridge.stdout
        address = next(line for line in self._bridge.stdout if "listening on" in line).split()[-1]
        game, advance = self.server.game, self.server.game.advance

        def advance_and_look() -> int:
            ticks = advance()
            self._each_frame()
            return ticks

        game.advance = advance_and_look
        threading.Thread(target=self._look_while_it_hangs, daemon=True).start()
        return connect(address).open(request)

    def wait(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        end = self.now + seconds
        while self.now < end and not until():
            time.sleep(min(TICK, seconds))

    def drop_client(self, session: Any) -> None:
        session._link.drop_stream()

    def notice(self) -> str:
        """All that the bridge has logged."""
        self._log.seek(0)
        return self._log.read()

    def stop_bridge(self) -> None:
        self._bridge.terminate()
        self._bridge.wait()

    def bridge_killed(self) -> None:
        self._bridge.kill()

    def bridge_suspended(self, seconds: float) -> None:
        self._bridge.send_signal(signal.SIGSTOP)
        threading.Timer(seconds, self._bridge.send_signal, [signal.SIGCONT]).start()

    def _look_while_it_hangs(self) -> None:
        with suppress(KspflyError):  # the game has died
            while not self._done.wait(TICK):
                self.server.call(self._each_frame)
