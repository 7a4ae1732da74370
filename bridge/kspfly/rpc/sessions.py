"""The sessions that a bridge has open."""

import logging
import threading
import time

from pydantic import Field

from kspfly.errors import StateError, UnavailableError
from kspfly.rpc.seats import SharedSession
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.settings import Settings

log = logging.getLogger(__name__)


class Limits(Settings):
    max_sessions: int = Field(128, ge=1, le=4096)
    linger_seconds: float = Field(60.0, gt=0, le=1e6)
    """How long a session with no client is kept, for one to come back."""
    seat_seconds: float = Field(5.0, gt=0, le=1e6)
    """How long the other seats wait for a late one."""
    attach_seconds: float = Field(10.0, gt=0, le=1e6)
    """How long a new stream has to say which session it wants."""


class SessionTable:
    def __init__(self, bridge: LocalBridge, limits: Limits) -> None:
        self._bridge = bridge
        self._limits = limits
        self._open: dict[str, SharedSession] = {}
        self._places = threading.Semaphore(limits.max_sessions)

    def open(self, request: SessionRequest) -> SharedSession:
        if not self._places.acquire(blocking=False):
            raise StateError(
                f"The bridge has {self._limits.max_sessions} sessions open, which is its limit. "
                "Close some, or restart it with --set limits.max_sessions=N."
            )
        try:
            shared = SharedSession(self._bridge.open(request), self._limits.seat_seconds)
        except BaseException:
            self._places.release()
            raise
        info = shared.session.info
        self._open[info.id] = shared
        log.info("session %s opened: %s, %d world(s)", info.id, info.task, info.worlds)
        return shared

    def find(self, session_id: str) -> SharedSession:
        if shared := self._open.get(session_id):
            return shared
        raise UnavailableError(
            f"The bridge has no session '{session_id:.60}': it was closed or left too long, or "
            "the bridge has restarted. Open a new one."
        )

    def close(self, session_id: str) -> None:
        if shared := self._open.pop(session_id, None):
            try:
                shared.close()
            except Exception:
                log.exception("session %s did not close cleanly", session_id)
            self._places.release()
            log.info("session %s closed", session_id)

    def close_abandoned(self) -> None:
        cutoff = time.monotonic() - self._limits.linger_seconds
        for session_id, shared in list(self._open.items()):
            since = shared.unattended_since
            if since is not None and since < cutoff:
                self.close(session_id)

    def close_all(self) -> None:
        for session_id in list(self._open):
            self.close(session_id)
