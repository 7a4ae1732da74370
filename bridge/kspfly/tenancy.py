"""The tie between a session and a backend that only one session can have at a time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from kspfly.errors import StateError


class BusyError(StateError):
    """Another session has the backend."""


@dataclass(eq=False)
class Tenancy:
    """Tasks stand between the two and need not know, so it travels beside the call to `open`."""

    exclusive: bool = False  # set by the backend
    deserted: bool = False  # the session is ending, but not because its client said so
    ending: threading.Event = field(default_factory=threading.Event)  # cuts long waits short

    @contextmanager
    def offered(self) -> Iterator[None]:
        """To a backend that is opened within."""
        token = _OFFERED.set(self)
        try:
            yield
        finally:
            _OFFERED.reset(token)

    @staticmethod
    def take() -> "Tenancy":
        """The one on offer, or a new one where no bridge stands in between."""
        tenancy = _OFFERED.get(None) or Tenancy()
        tenancy.exclusive = True
        return tenancy


_OFFERED: ContextVar[Tenancy] = ContextVar("tenancy")
