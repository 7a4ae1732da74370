"""Telling logs from other files, so that no export overwrites a log or a policy."""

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
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Check the folder and its free space."
        ) from None
