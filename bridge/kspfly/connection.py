"""Where a client gets its sessions: from a bridge, or from the simulator in this process."""

from pathlib import Path
from typing import Any

from kspfly.config.files import with_files_read
from kspfly.config.schema import Schema
from kspfly.errors import InputError
from kspfly.session.interface import Bridge, Session, SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.sim.provider import SimProvider
from kspfly.telemetry.logbook import Logbook
from kspfly.telemetry.recorder import RecordingSettings


def connect(
    address: str | None = None,
    recording: RecordingSettings | None = None,
    credentials: Path | str | None = None,
) -> Bridge:
    """The bridge at HOST:PORT, or without an address, the simulator in this process.

    `recording` sets the sample and the caps for sessions in this process that name a `log_dir`.
    `credentials` is the path of a bridge's pairing file.
    """
    if address is None:
        if credentials is not None:
            raise InputError("Credentials are for a bridge. Give its address too.")
        return LocalBridge(SimProvider(), logbook=Logbook(recording))
    if recording is not None:
        raise InputError("A bridge has its own 'recording' settings. Give them to 'kspfly serve'.")
    from kspfly.rpc.client import RemoteBridge

    return RemoteBridge(address, credentials=credentials)


def open_session(
    task: str,
    address: str | None = None,
    worlds: int = 1,
    log_dir: Path | str | None = None,
    credentials: Path | str | None = None,
    **settings: Any,
) -> Session:
    """A running task, with `settings` as keywords. Closing it leaves its log in `log_dir`."""
    bridge = connect(address, credentials=credentials)
    if not all(isinstance(value, int | float) for value in settings.values()):
        settings = with_files_read(settings, Schema(bridge.describe().task(task).settings_schema))
    return bridge.open(SessionRequest(task, settings, worlds, log_dir=log_dir))
