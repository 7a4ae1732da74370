"""A process that outlives the bridge by a moment, to pause the game if the bridge is killed.

It runs this file alone, so it imports nothing of kspfly's, and holds its requests ready encoded.
"""

import contextlib
import socket
import subprocess
import sys
from collections.abc import Sequence

_PATIENCE = 180.0  # s; without auto-accept kRPC waits for a click, and a load is slow


class Watchdog:
    def __init__(self, host: str, port: int) -> None:
        self._command = [sys.executable, "-I", "-S", __file__, host, str(port)]
        self._process: subprocess.Popen[bytes] | None = None
        self._armed = False

    def arm(self, messages: Sequence[bytes]) -> None:
        """What it sends to the game once this process is gone. With none, it does nothing."""
        if messages and (self._process is None or self._process.poll() is not None):
            self._process = subprocess.Popen(
                self._command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                # So that closing the terminal does not end it too.
                start_new_session=True,
                creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
            )
        self._armed = bool(messages)
        if self._process and self._process.stdin:
            with contextlib.suppress(OSError):
                self._process.stdin.write(" ".join(map(bytes.hex, messages)).encode() + b"\n")

    def close(self) -> None:
        """If it is still armed, it acts now."""
        process, self._process = self._process, None
        if process and process.stdin:
            process.stdin.close()
            if not self._armed:
                process.wait()


def _outlive(host: str, port: str) -> None:
    messages: list[str] = []
    for line in sys.stdin:
        if line.endswith("\n"):
            messages = line.split()
    if messages:
        with socket.create_connection((host, int(port)), _PATIENCE) as game:
            for message in messages:
                game.sendall(bytes.fromhex(message))
                game.recv(2**16)


if __name__ == "__main__":
    _outlive(*sys.argv[1:])
