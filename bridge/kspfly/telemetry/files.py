"""Telling logs from other files, so that no export overwrites a log or a policy."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kspfly.errors import InputError, KspflyError
from kspfly.system.atomic_write import replacing

LOG_SUFFIXES = (".parquet", ".journal")
PARQUET_SIGNATURE = b"PAR1"
JOURNAL_SIGNATURE = b"kspfly journal\n"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Takes its name only once it is complete. It may replace a file, but no log or policy."""
    try:
        if path.is_file():
            with path.open("rb") as existing:
                start = existing.read(len(JOURNAL_SIGNATURE))
                is_log = start.startswith((PARQUET_SIGNATURE, JOURNAL_SIGNATURE))
                if is_log or path.suffix == ".safetensors":
                    raise InputError(f"{path} would be overwritten. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            yield file
    except KspflyError:
        raise  # a lost bridge is an OSError too, and no fault of the disk
    except OSError as error:
        raise unwritable(path, error) from None


def unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror or error}. Check the folder and its free space."
    )


def claim_room(file: BinaryIO, count: int) -> None:
    """Make sure that the next `count` bytes are on the disk, as zeros to write over."""
    file.flush()
    descriptor, position = file.fileno(), file.tell()
    try:
        while (missing := position + count - os.lseek(descriptor, 0, os.SEEK_END)) > 0:
            os.write(descriptor, bytes(missing))
    finally:
        os.lseek(descriptor, position, os.SEEK_SET)
