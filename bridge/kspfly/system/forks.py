"""A forked process inherits objects whose threads, files and connections are its parent's."""

import os
from typing import Protocol
from weakref import WeakSet


class Heirloom(Protocol):
    def forked(self) -> None:
        """Let go of what is the parent's, without closing it."""


_heirlooms: WeakSet[Heirloom] = WeakSet()
tell_after_fork = _heirlooms.add


def _tell() -> None:
    for heirloom in list(_heirlooms):
        heirloom.forked()


if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(after_in_child=_tell)
