"""Where a client gets its sessions: from a bridge, or from the simulator in this process."""

from pathlib import Path
from typing import Any

from kspfly.config.files import with_files_read
from kspfly.config.schema import Schema
from kspfly.errors import InputError
from kspfly.session.interface import Bridge, Session, SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.session.patience import PatientSession, checked_patience, wait_out
from kspfly.sim.provider import SimProvider
from kspfly.tasks.registry import TaskReference, TaskRegistry, name_of
from kspfly.telemetry.logbook import Logbook
from kspfly.telemetry.recorder import RecordingSettings


def connect(
    address: str | None = None,
    recording: RecordingSettings | None = None,
    credentials: Path | str | None = None,
    task: TaskReference | None = None,
) -> Bridge:
    """The bridge at HOST:PORT, or without an address, the simulator in this process.

    `recording` sets the sample and the caps for sessions in this process that name a `log_dir`.
    `credentials` is the path of a bridge's pairing file. `task` may be your own, which this
    process then loads and offers too. A bridge elsewhere offers only what its owner has named.
    """
    if address is None:
        if credentials is not None:
            raise InputError("Credentials are for a bridge. Give its address too.")
        return LocalBridge(SimProvider(), TaskRegistry.with_task(task), Logbook(recording))
    if recording is not None:
        raise InputError("A bridge has its own 'recording' settings. Give them to 'kspfly serve'.")
    from kspfly.rpc.client import RemoteBridge

    return RemoteBridge(address, credentials=credentials)


def open_session(
    task: TaskReference,
    address: str | None = None,
    worlds: int = 1,
    log_dir: Path | str | None = None,
    credentials: Path | str | None = None,
    details: bool = True,
    patience_seconds: float = 0.0,
    **settings: Any,
) -> Session:
    """A running task, with `settings` as keywords. Closing it leaves its log in `log_dir`.

    Without `details` its steps have no telemetry or scores, and are quicker. With
    `patience_seconds`, opening and resetting wait that long for a bridge or a game that has gone,
    and a step that loses one ends its episode. Environments take this keyword too.
    """
    bridge, name = connect(address, credentials=credentials, task=task), name_of(task)
    patience = checked_patience(patience_seconds)
    if not all(isinstance(value, int | float) for value in settings.values()):
        offer = wait_out(bridge.describe, patience)
        settings = with_files_read(settings, Schema(offer.task(name).settings_schema))
    request = SessionRequest(name, settings, worlds, details, log_dir=log_dir)
    if patience and address:  # the simulator in this process never goes
        return PatientSession(bridge, request, patience)
    return bridge.open(request)
