"""Running until the user says stop."""

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def on_stop_signal(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C or SIGTERM calls `stop`. A second one interrupts, as Ctrl-C normally does."""
    asked = False

    def handle(*_: object) -> None:
        nonlocal asked
        if asked:
            raise KeyboardInterrupt
        asked = True
        stop()

    earlier = {kind: signal.signal(kind, handle) for kind in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        for kind, handler in earlier.items():
            signal.signal(kind, handler)


def serve_until_stopped(address: str) -> None:
    """Say that a server is ready, and wait for Ctrl-C or SIGTERM."""
    stops: list[bool] = []
    with on_stop_signal(lambda: stops.append(True)):
        print(f"listening on {address}", flush=True)
        while not stops:
            time.sleep(0.1)
