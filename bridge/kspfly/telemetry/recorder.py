"""Records a session. Whatever goes wrong here is a warning, and the flight goes on."""

import logging
import re
import threading
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from kspfly.arrays import Array, Floats, Mask, Seeds
from kspfly.session.interface import SessionInfo, Step
from kspfly.settings import Settings
from kspfly.telemetry.files import LOG_SUFFIXES
from kspfly.telemetry.journal import JournalWriter
from kspfly.telemetry.sampler import Sampler

log = logging.getLogger(__name__)

_MEGABYTE = 10**6
_MAX_RESETS_HELD = 1000  # before the first step


class RecordingSettings(Settings):
    """The caps are for the simulator: a flight in the game is always recorded whole."""

    worlds: int = Field(4, ge=1, le=65_536)
    """Of a larger batch, the first so many worlds are recorded and can be watched."""
    max_log_megabytes: float = Field(250.0, gt=0)
    """A session stops recording at this size."""
    max_folder_megabytes: float = Field(5000.0, gt=0)
    """Sessions stop recording when the folder's logs reach this size. None is ever deleted."""


class LogFolder:
    """Where logs go, and how much they hold. It is measured once, and then kept count of."""

    def __init__(self, path: Path) -> None:
        self.path = path.expanduser().absolute()
        self.bytes = 0
        with suppress(OSError):  # the first write will say what is wrong
            logs = (file for file in self.path.iterdir() if file.suffix in LOG_SUFFIXES)
            self.bytes = sum(file.stat().st_size for file in logs)


class Recorder:
    """Without a folder it only samples, for observers."""

    def __init__(
        self,
        info: SessionInfo,
        labels: Mapping[str, str],
        settings: RecordingSettings,
        folder: LogFolder | None,
    ) -> None:
        self.info = info
        self.sampler = Sampler(info, labels, settings.worlds)
        self.outcome = LogOutcome()
        self._settings = settings
        self._folder = folder
        self._capped = info.backend == "sim"
        self._held: list[bytes] = []
        self._journal: JournalWriter | None = None
        self._bytes = 0
        self._sampling = True
        self._finish: Callable[[], object] = self.outcome.settled.set
        if folder is None:
            self.outcome.problem = "Recording is turned off."

    @property
    def problem(self) -> str:
        """Why steps are not reaching the log at present; empty if they are."""
        if self._journal and self._journal.problem:
            return f"The log cannot be written: {self._journal.problem}."
        return self.outcome.problem

    def restart(
        self,
        step: Step,
        details: Mapping[str, Array],
        chosen: Mask,
        seeds: Seeds | None,
        options: Mapping[str, Any],
    ) -> None:
        try:
            if self._sampling and (
                record := self.sampler.restart(step, details, chosen, seeds, options)
            ):
                if self.sampler.steps:
                    self._write(record)
                else:
                    self._held = [*self._held[-_MAX_RESETS_HELD:], record]
        except Exception as error:
            self._give_up(error)

    def advance(
        self, step: Step, details: Mapping[str, Array], scores: Callable[[], Floats]
    ) -> None:
        try:
            if self._sampling and (record := self.sampler.advance(step, details, scores)):
                while self._held:
                    self._write(self._held.pop(0))
                self._write(record)
        except Exception as error:
            self._give_up(error)

    def close(self) -> Path | None:
        """Finish the log, and return where it is."""
        self._finish()
        return self.outcome.path

    def _write(self, record: bytes) -> None:
        folder, limits = self._folder, self._settings
        if folder is None:
            return
        size = len(record)
        if self._capped and self._bytes + size > limits.max_log_megabytes * _MEGABYTE:
            self._stop_at("the log", "max_log_megabytes")
        elif self._capped and folder.bytes + size > limits.max_folder_megabytes * _MEGABYTE:
            self._stop_at("the log folder", "max_folder_megabytes")
        else:
            (self._journal or self._begin(folder)).append(record)
            self._bytes += size
            folder.bytes += size

    def _begin(self, folder: LogFolder) -> JournalWriter:
        metadata = self.sampler.metadata
        words = re.findall(r"[A-Za-z0-9]+", f"{metadata.task:.40} {metadata.purpose:.20}")
        name = "-".join([f"{metadata.started:%Y%m%d-%H%M%S}", *words, metadata.session])
        self._journal = JournalWriter(folder.path / f"{name}.journal", metadata, self.sampler.dtype)
        # A session that is forgotten, or still open at exit, gets its log finished too.
        self._finish = weakref.finalize(self, self.outcome.settle, self._journal, folder)
        return self._journal

    def _stop_at(self, what: str, key: str) -> None:
        self._stop(
            f"Recording stopped when {what} reached its cap of {getattr(self._settings, key):g} MB "
            f"(the setting recording.{key})."
        )

    def _give_up(self, error: Exception) -> None:
        self._sampling = False
        self._stop(f"Recording failed: {error!r:.200}.")

    def _stop(self, problem: str) -> None:
        self._folder, self.outcome.problem = None, problem
        log.warning("warning: session %s: %s The flight goes on.", self.info.id, problem)


class LogOutcome:
    """What became of a session's log. It outlives the session, for clients that fetch it."""

    def __init__(self) -> None:
        self.path: Path | None = None
        self.problem = ""  # why steps are missing, or the whole log
        self.settled = threading.Event()

    def settle(self, journal: JournalWriter, folder: LogFolder) -> None:
        try:
            if not journal.close():
                reason = journal.problem or "the disk fell behind"
                self.problem = f"Steps are missing, because they could not be written: {reason}."
                log.warning("warning: %s: %s", journal.path, self.problem)
            if journal.written > journal.header_bytes:
                self.path = journal.path
                self._convert(journal.path, folder)
            elif journal.created:
                journal.path.unlink()  # it holds no step
        except Exception as error:
            log.warning(
                "warning: %s stays a journal, which 'kspfly report' and 'kspfly export' read. %s",
                *(journal.path, error),
            )
        finally:
            self.settled.set()

    def _convert(self, journal: Path, folder: LogFolder) -> None:
        from kspfly.telemetry.log import FlightLog  # Arrow is slow to import

        finished = journal.with_suffix(".parquet")
        FlightLog(journal).write_parquet(finished, incomplete=self.problem)
        self.path = finished
        folder.bytes += finished.stat().st_size - journal.stat().st_size
        with suppress(PermissionError):  # on Windows, while somebody reads it
            journal.unlink()
