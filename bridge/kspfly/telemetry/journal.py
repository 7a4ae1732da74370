"""The file that a session appends to while it flies, and that survives its being killed.

Three lines (a signature, the metadata and the records' NumPy type, both as JSON) are followed by
records of one size, so whatever prefix reached the disk can be read.
"""

import json
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from io import FileIO
from pathlib import Path
from typing import Any

import numpy as np

from kspfly.numerics.arrays import Array
from kspfly.telemetry.files import JOURNAL_SIGNATURE
from kspfly.telemetry.metadata import Metadata, damaged

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.4  # a kill may lose at most a second, even on a busy machine
MAX_BACKLOG_BYTES = 64 * 2**20  # kept for a disk that is full or slow; hours of a live flight
_CHUNK_BYTES = 4 * 2**20  # read at a time, and written without waiting for the clock
_CLOSE_SECONDS = 30.0


class JournalWriter:
    """Writes in a thread of its own, so that no disk can hold a flight up.

    That thread calls `gather` before each write, for whoever has records still to append.
    """

    def __init__(
        self, path: Path, metadata: Metadata, dtype: np.dtype[Any], gather: Callable[[], None]
    ) -> None:
        self._gather = gather
        self.path = path
        self.problem = ""  # why the disk takes nothing at present
        self.dropped = False  # whether the backlog has ever had no room
        self.written = 0  # bytes
        header = f"{metadata.model_dump_json()}\n{json.dumps(dtype.descr)}\n"
        self._backlog = deque([JOURNAL_SIGNATURE + header.encode()])
        self.header_bytes = self._accepted = len(self._backlog[0])
        self._file: FileIO | None = None
        self._closing = False
        self._hurry = threading.Event()
        self._thread = threading.Thread(target=self._run, name="kspfly-journal", daemon=True)
        self._thread.start()

    @property
    def created(self) -> bool:
        return self._file is not None

    def append(self, records: bytes) -> None:
        if self._accepted - self.written < MAX_BACKLOG_BYTES:
            self._accepted += len(records)
            self._backlog.append(records)
            if self._accepted - self.written > _CHUNK_BYTES and not self.problem:
                self._hurry.set()
            return
        if not self.dropped:
            log.warning("warning: the disk is too far behind, so %s will have a gap.", self.path)
        self.dropped = True

    def close(self) -> bool:
        """Whether every record reached the disk."""
        self._closing = True
        self._hurry.set()
        self._thread.join(_CLOSE_SECONDS)
        return self.written == self._accepted and not self.dropped

    def _run(self) -> None:
        closing = False
        while not closing:
            self._hurry.wait(FLUSH_SECONDS)
            self._hurry.clear()
            closing = self._closing
            self._gather()
            try:
                self._flush()
            except OSError as error:
                if not self.problem:
                    log.warning(
                        "warning: cannot record to %s: %s. The flight goes on, and recording will "
                        "catch up if it can. Free some space, or choose another log folder.",
                        *(self.path.parent, error.strerror),
                    )
                self.problem = error.strerror or type(error).__name__
            else:
                if self.problem:
                    log.warning("recording to %s works again.", self.path.parent)
                self.problem = ""
        if self._file:
            self._file.close()

    def _flush(self) -> None:
        if self._file is None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._file = FileIO(self.path, "x")
        # Each write lets go of the interpreter and must queue for it again, so few are made.
        while pieces := [self._backlog.popleft() for _ in range(len(self._backlog))]:
            data, count = b"".join(pieces), 0
            try:
                count = self._file.write(data)
            finally:
                self.written += count
                if count < len(data):
                    self._backlog.appendleft(data[count:])
            if count == len(data):
                return


class Journal:
    """A journal on disk, which its session may still be writing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            file.readline()
            self.metadata = Metadata.parse(file.readline(), path)
            try:
                self.dtype = _record_type(json.loads(file.readline()))
            except (ValueError, TypeError, RecursionError):
                raise damaged(path) from None
            self._start = file.tell()
        if self.dtype.hasobject or not self.dtype.itemsize:
            raise damaged(path)
        self._count = (path.stat().st_size - self._start) // self.dtype.itemsize

    def chunks(self) -> Iterator[Array]:
        """Its whole records, some thousands at a time. Each chunk overwrites the last."""
        most = _CHUNK_BYTES // self.dtype.itemsize + 1
        buffer = np.empty(min(most, self._count), self.dtype)
        with self._path.open("rb") as file:
            file.seek(self._start)
            for first in range(0, self._count, most):
                records = buffer[: self._count - first]
                yield records[: file.readinto(records.view(np.uint8).data) // self.dtype.itemsize]


def _record_type(fields: Any) -> np.dtype[Any]:
    return np.dtype(
        [
            (name, kind if isinstance(kind, str) else _record_type(kind), *map(tuple, shape))
            for name, kind, *shape in fields
        ]
    )
