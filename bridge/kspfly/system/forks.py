"""What sessions must hear in a worker process.

A fork inherits threads, files and connections that are its parent's, and ends with no `atexit`.
"""

import multiprocessing.util
import os
from typing import Protocol
from weakref import WeakSet


class ForkListener(Protocol):
    def forked(self) -> None:
        """Let go of what is the parent's, without closing it."""

    def abandoned(self) -> None:
        """The worker is ending: save what is its own."""


_listeners: WeakSet[ForkListener] = WeakSet()
tell_after_fork = _listeners.add


def _tell_of_fork() -> None:
    for listener in list(_listeners):
        listener.forked()


def _tell_of_end() -> None:
    for listener in list(_listeners) if multiprocessing.parent_process() else ():
        listener.abandoned()


def _await_end(_: object = None) -> None:
    multiprocessing.util.Finalize(None, _tell_of_end, exitpriority=0)


if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(after_in_child=_tell_of_fork)
_await_end()
multiprocessing.util.register_after_fork(_listeners, _await_end)  # a fork forgets the first
