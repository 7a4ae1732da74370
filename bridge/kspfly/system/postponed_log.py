"""Logging for a thread that must never wait. A click in a Windows console blocks its output."""

import logging
import queue
import threading

_records: queue.Queue[logging.LogRecord] = queue.Queue()
_starting = threading.Lock()


def _write() -> None:
    while True:
        record = _records.get()
        try:
            logging.getLogger(record.name).callHandlers(record)
        finally:
            _records.task_done()


_writer = threading.Thread(target=_write, name="kspfly-log", daemon=True)


def _postpone(record: logging.LogRecord) -> bool:
    with _starting:
        if _writer.ident is None:
            _writer.start()
    _records.put(record)
    return False


def postponed_logger(name: str) -> logging.Logger:
    """One whose records another thread writes."""
    logger = logging.getLogger(name)
    logger.addFilter(_postpone)
    return logger


def flush() -> None:
    """Wait until all is written."""
    if _writer.is_alive():
        _records.join()
