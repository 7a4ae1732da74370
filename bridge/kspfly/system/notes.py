"""Things that the user should hear once, however many sessions a command opens."""

import logging
from functools import lru_cache

log = logging.getLogger(__name__)


@lru_cache(256)
def note_once(text: str) -> None:
    log.warning("note: %s", text)
