"""Lines from the keyboard or a pipe, without ever waiting for them."""

import os
import queue
import re
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Self

_LONGEST_LINE = 1000  # characters
_ESCAPES = re.compile(r"\x1b(\[[0-9;]*.|O.)?")  # arrow keys and the like
_ERASE, _ERASE_LINE = "\x08\x7f", "\x15"


class Keyboard:
    """With `echoed`, the caller shows `typed` itself, since a live display would wipe it out."""

    def __init__(self, echoed: bool) -> None:
        self.typed = ""  # the line so far
        self.open = sys.stdin is not None  # more may come
        self.touched = False
        self.interactive = self.open and sys.stdin.isatty()
        self._echoed = echoed
        self._cleanup = ExitStack()
        self._read: Callable[[], str | None] = str

    def __enter__(self) -> Self:
        if self.interactive:
            self._read = self._cleanup.enter_context(_terminal(self._echoed))
        elif self.open:
            self._read = _pipe()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def lines(self) -> Iterator[str]:
        """Those that have been finished since the last call."""
        if not self.open:
            return
        if (text := self._read()) is None:
            self.open, text = False, "\n"
        for key in _ESCAPES.sub("", text):
            if key in "\r\n":
                line, self.typed = self.typed.strip(), ""
                if line:
                    yield line
            elif key in _ERASE:
                self.typed = self.typed[:-1]
            elif key == _ERASE_LINE:
                self.typed = ""
            elif (key.isprintable() or key.isspace()) and len(self.typed) < _LONGEST_LINE:
                self.typed += key if key.isprintable() else " "
                self.touched = True


def _pipe() -> Callable[[], str | None]:
    """Returns the call that gives what has come, or None at the end."""
    chunks: queue.Queue[bytes] = queue.Queue(4)

    def carry() -> None:
        with suppress(OSError, ValueError):
            # Unbuffered: a thread that holds the lock of sys.stdin would spoil Python's exit.
            while chunk := os.read(sys.stdin.fileno(), 4096):
                chunks.put(chunk)
        chunks.put(b"")

    def read() -> str | None:
        if chunks.empty():
            return ""
        # A byte-order mark, and the zeros of UTF-16, are then dropped as unprintable.
        return chunk.decode(errors="ignore") if (chunk := chunks.get()) else None

    threading.Thread(target=carry, name="kspfly-input", daemon=True).start()
    return read


def console_keys(console: Any, echoed: bool) -> str:
    """What is waiting in a Windows `console`, which is `msvcrt`."""
    text = ""
    while console.kbhit():
        key = console.getwch() if echoed else console.getwche()
        # An arrow or function key gives one of these and then its code, but the second is also à.
        if key in "\x00\xe0":
            with suppress(OSError):  # only one key can wait to be read, so this fails for a code
                console.ungetwch(" ")
                text += key
            console.getwch()
        else:
            text += key
    return text


if sys.platform == "win32":
    import msvcrt

    @contextmanager
    def _terminal(echoed: bool) -> Iterator[Callable[[], str | None]]:
        yield lambda: console_keys(msvcrt, echoed)

else:
    import select
    import termios
    import tty

    @contextmanager
    def _terminal(echoed: bool) -> Iterator[Callable[[], str | None]]:
        terminal = sys.stdin.fileno()
        usual = None  # its modes, once they have been changed

        def in_front() -> bool:
            """A background job that touches its terminal is stopped, in mid-flight."""
            with suppress(OSError):
                return os.tcgetpgrp(terminal) == os.getpgrp()
            return False

        def read() -> str:
            nonlocal usual
            if not in_front():
                return ""
            with suppress(OSError, termios.error):  # the terminal can close at any moment
                if echoed and (modes := termios.tcgetattr(terminal))[tty.LFLAG] & termios.ICANON:
                    usual = modes
                    tty.setcbreak(terminal, termios.TCSANOW)  # at first, and again after Ctrl-Z
                if select.select([terminal], [], [], 0)[0]:
                    return os.read(terminal, 4096).decode(errors="ignore")
            return ""

        try:
            yield read
        finally:
            if usual and in_front():
                with suppress(termios.error):
                    termios.tcsetattr(terminal, termios.TCSAFLUSH, usual)
