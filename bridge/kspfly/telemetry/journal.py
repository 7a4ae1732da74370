"""The file that a session appends to while it flies, and that survives its being killed.

Three lines (a signature, the metadata and the records' NumPy type, both as JSON) are followed by
records of one size, so whatever prefix reached the disk can be read. The metadata's line is
padded, so that why steps are missing can be written over it when the disk has no room left.
"""

import json
import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import SEEK_END, FileIO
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
_REASON_LETTERS = 300
_NOT_CLOSED = "The log has no end: its session is still flying, was killed, or could write no more."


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
        self.stopped = ""  # why no more is appended, if the session goes on
        self._metadata, self._reason = metadata, _NOT_CLOSED
        self._line_bytes = len(metadata.model_dump_json().encode()) + 6 * _REASON_LETTERS + 1
        lines = self._metadata_line(self._reason), json.dumps(dtype.descr).encode()
        self._backlog = deque([JOURNAL_SIGNATURE + b"\n".join([*lines, b""])])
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

    def close(self) -> str:
        """Why records did not reach the disk; empty if all did."""
        self._closing = True
        self._hurry.set()
        self._thread.join(_CLOSE_SECONDS)
        return self._loss(self.written < self._accepted)

    def _loss(self, behind: bool) -> str:
        reason = self.problem or "the disk fell behind"
        lost = behind or self.dropped
        return f"Steps are missing, because they could not be written: {reason}." if lost else ""

    def _metadata_line(self, reason: str) -> bytes:
        metadata = self._metadata.model_copy(update={"incomplete": reason[:_REASON_LETTERS]})
        return metadata.model_dump_json().encode().ljust(self._line_bytes)

    def _say_why_incomplete(self, closing: bool) -> None:
        reasons = self._loss(bool(self.problem)), self.stopped, "" if closing else _NOT_CLOSED
        reason = " ".join(filter(None, reasons))
        if self._file and reason != self._reason and self.written >= self.header_bytes:
            self._file.seek(len(JOURNAL_SIGNATURE))
            with suppress(OSError):  # a disk that copies on writing needs room even for this
                self._file.write(self._metadata_line(reason))
                self._reason = reason
            self._file.seek(0, SEEK_END)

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
            self._say_why_incomplete(closing)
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
            self.metadata = Metadata.parse(line := file.readline(), path)
            if not line.endswith(b" \n"):  # from before journals said how they ended
                self.metadata = self.metadata.model_copy(update={"incomplete": _NOT_CLOSED})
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
