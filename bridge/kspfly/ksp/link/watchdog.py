"""A process that pauses the game if the bridge is killed, or stands still.

It runs this file alone, so it imports nothing of kspfly's, and holds its requests ready encoded.
"""

import contextlib
import math
import os
import queue
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Sequence

_PATIENCE = 180.0  # s; without auto-accept kRPC waits for a click, and a load is slow
_BEAT_SECONDS = 0.05  # between two heartbeats, at the least
_BEAT, _REST, _IF_DEAD = "beat", "rest", "|"
_ACTED = 3  # its exit status


class Watchdog:
    def __init__(self, host: str, port: int, stall_seconds: float) -> None:
        self._command = [sys.executable, "-I", "-S", __file__, host, str(port), str(stall_seconds)]
        self._process: subprocess.Popen[bytes] | None = None
        self._armed = False
        self._beat_due = 0.0

    @property
    def has_acted(self) -> bool:
        """It missed the heartbeat, and has paused the game. Disarm it to begin again."""
        return self._armed and self._process is not None and self._process.poll() == _ACTED

    def arm(self, messages: Sequence[bytes], if_dead: Sequence[bytes] = ()) -> None:
        """What it sends to the game once the heartbeat stops. With none, it does nothing.

        The others follow only if this process is gone for good.
        """
        if messages and self.has_acted:
            return
        if messages and (self._process is None or self._process.poll() is not None):
            self.close()
            self._process = subprocess.Popen(
                self._command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # So that closing the terminal, or Ctrl-Z in it, does not reach it too.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        self._armed, self._beat_due = bool(messages), 0.0
        self._say(" ".join([*map(bytes.hex, messages), _IF_DEAD, *map(bytes.hex, if_dead)]))

    def beat(self) -> None:
        if self._armed and (now := time.monotonic()) >= self._beat_due:
            self._beat_due = now + _BEAT_SECONDS
            self._say(_BEAT)

    def rest(self) -> None:
        """It expects no heartbeat until `wake`, or until it is armed anew."""
        self._beat_due = math.inf
        self._say(_REST)

    def wake(self) -> None:
        if self._beat_due == math.inf:
            self._beat_due = 0.0

    def close(self) -> None:
        """If it is still armed, it acts now."""
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            if not self._armed:
                process.kill()  # it may still be waiting to be let in
                process.wait()

    def _say(self, line: str) -> None:
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.write(f"{line}\n".encode())


def _listen(lines: queue.SimpleQueue[str | None]) -> None:
    """On a thread, since Windows cannot wait for a pipe with a deadline."""
    for line in sys.stdin:
        if line.endswith("\n"):
            lines.put(line.strip())
    lines.put(None)


def _await_trouble(stall_seconds: float) -> list[str]:
    """The messages to send."""
    lines: queue.SimpleQueue[str | None] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(lines,), daemon=True).start()
    messages = if_dead = ""
    line: str | None = _REST
    while line is not None:
        if line not in (_BEAT, _REST):
            messages, _, if_dead = line.partition(_IF_DEAD)
        try:
            line = lines.get(timeout=stall_seconds if messages and line != _REST else None)
        except queue.Empty:
            return messages.split()
    return f"{messages} {if_dead}".split()


def _outlive(host: str, port: str, stall_seconds: str) -> None:
    if messages := _await_trouble(float(stall_seconds)):
        with socket.create_connection((host, int(port)), _PATIENCE) as game:
            for message in messages:
                game.sendall(bytes.fromhex(message))
                game.recv(2**16)
        os._exit(_ACTED)  # an orderly exit would wait for the thread that reads


if __name__ == "__main__":
    _outlive(*sys.argv[1:])
