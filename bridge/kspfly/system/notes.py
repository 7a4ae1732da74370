"""Things that the user should hear."""

import logging
from functools import lru_cache

log = logging.getLogger(__name__)


def note(text: str) -> None:
    log.warning("note: %s", text)


@lru_cache(256)
def note_once(text: str) -> None:
    """However many sessions a command opens."""
    note(text)
