"""Writing a file so that it is either whole or as it was, whenever the process dies."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_IN_USE = 5, 32  # Windows's errors for replacing a file that another program has open
_TRIES, _PAUSE_SECONDS = 100, 0.1


@contextmanager
def replacing(
    path: Path, *, private: bool = False, sole_writer: bool = False
) -> Iterator[BinaryIO]:
    """A temporary file that takes the name `path` once it is complete.

    Only its owner can read a `private` file. A `sole_writer` reuses the one that a killed
    process left, so that those do not pile up.
    """
    temporary = path.parent / f".{path.name if sole_writer else secrets.token_hex(8)}.part"

    def create(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600 if private else 0o666)

    try:
        with open(temporary, "wb" if sole_writer else "xb", opener=create) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def _replace(temporary: Path, path: Path) -> None:
    """A reader, or a virus scanner, soon lets go."""
    for left in reversed(range(_TRIES)):
        try:
            temporary.replace(path)
        except PermissionError as error:
            if not left or getattr(error, "winerror", None) not in _IN_USE:
                raise
            time.sleep(_PAUSE_SECONDS)
        else:
            return
