"""Starting the game again when it stays down."""

import logging
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kspfly.errors import UnavailableError
from kspfly.ksp.settings import KspSettings

log = logging.getLogger(__name__)


class Restarter:
    """Acts only while someone wants the game, so a player who quits it is left in peace."""

    def __init__(self, settings: KspSettings) -> None:
        self._settings = settings
        self._due: float | None = None  # when to run the command; None while the game is up
        self._last_tried = 0.0
        self._process: subprocess.Popen[bytes] | None = None
        self._news = ""

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Around an attempt to reach the game. A failure's message gains what is being done."""
        try:
            yield
        except UnavailableError as error:
            if not self._settings.restart_command:
                raise
            raise UnavailableError(f"{error} {self._game_is_down()}") from None
        self._due = None

    def _game_is_down(self) -> str:
        settings, now = self._settings, time.monotonic()
        # After a long time with no attempt, nobody knows how long the game has been down.
        if self._due is None or now - self._last_tried > settings.restart_wait_seconds:
            self._due, self._process = now + settings.restart_after_seconds, None
            self._news = f"The bridge restarts it after {settings.restart_after_seconds:g} s."
        self._last_tried = now
        if now >= self._due:
            self._due = now + settings.restart_wait_seconds
            self._run()
        if self._process and (status := self._process.poll()):
            return f"The bridge's restart command failed with status {status}."
        return self._news

    def _run(self) -> None:
        command = self._settings.restart_command
        log.warning("the game stays down; running %s", command[0])
        try:
            # Apart from the bridge, so that Ctrl-C there does not close the game.
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            self._news = "The bridge has run its restart command."
        except OSError as error:
            self._news = f"The bridge cannot run ksp.restart_command: {error.strerror}."
