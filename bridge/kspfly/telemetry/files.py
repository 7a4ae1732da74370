"""Writing a file so that it is either whole or absent."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from kspfly.errors import InputError, KspflyError

LOG_SUFFIXES = (".parquet", ".journal")
PARQUET_SIGNATURE = b"PAR1"
JOURNAL_SIGNATURE = b"kspfly journal\n"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Takes its name only once it is complete. It may replace a file, but never a log."""
    draft = path.parent / f".{secrets.token_hex(8)}.part"
    try:
        if path.is_file():
            with path.open("rb") as existing:
                start = existing.read(len(JOURNAL_SIGNATURE))
                if start.startswith((PARQUET_SIGNATURE, JOURNAL_SIGNATURE)):
                    raise InputError(f"{path} would be overwritten. Choose another name.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except KspflyError:
        raise  # a lost bridge is an OSError too, and no fault of the disk
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Check the folder and its free space."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()
