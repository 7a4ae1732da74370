"""Lets long work notice that whoever asked for it has gone.

Tasks stand between a server and its backend and need not know, so it travels beside the call.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_WANTED: ContextVar[Callable[[], bool]] = ContextVar("wanted")


@contextmanager
def only_while(wanted: Callable[[], bool]) -> Iterator[None]:
    token = _WANTED.set(wanted)
    try:
        yield
    finally:
        _WANTED.reset(token)


def cancelled() -> bool:
    wanted = _WANTED.get(None)
    return wanted is not None and not wanted()
