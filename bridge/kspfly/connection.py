"""Where a client gets its sessions: from a bridge, or from the simulator in this process."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kspfly.errors import InputError
from kspfly.session.interface import Bridge, Session, SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.sim.definition import read_aircraft
from kspfly.sim.provider import SimProvider
from kspfly.tasks.routing.generated import NAME
from kspfly.tasks.routing.maps import read_map
from kspfly.telemetry.logbook import Logbook
from kspfly.telemetry.recorder import RecordingSettings


def connect(
    address: str | None = None,
    recording: RecordingSettings | None = None,
    credentials: Path | str | None = None,
) -> Bridge:
    """The bridge at HOST:PORT, or without an address, the simulator in this process.

    `recording` sets the sample and the caps for sessions in this process that name a `log_dir`.
    A remote bridge has its own. `credentials` is the path of its pairing file.
    """
    if address is None:
        if credentials is not None:
            raise InputError("Credentials are for a bridge. Give its address too.")
        return LocalBridge(SimProvider(), logbook=Logbook(recording))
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
    request = SessionRequest(task, with_files_read(settings), worlds, log_dir=log_dir)
    return connect(address, credentials=credentials).open(request)


def with_files_read(settings: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """`settings` with the client's files replaced by their contents: a bridge opens none."""
    read = dict(settings)
    if path := _path_in(settings.get("aircraft"), folder):
        read["aircraft"] = read_aircraft(path).model_dump(mode="json")
    name = settings.get("map")
    if isinstance(name, str) and not NAME.fullmatch(name) and (folder / name).is_dir():
        name = Path(name)
    if path := _path_in(name, folder):
        read["map"] = read_map(path).model_dump(mode="json")
    return read


def _path_in(value: Any, folder: Path) -> Path | None:
    """None unless `value` is a path, and not just a name."""
    if isinstance(value, os.PathLike) or (isinstance(value, str) and set(value) & set("./\\")):
        # A file written on Windows may be read anywhere.
        return folder / Path(str(value).replace("\\", "/")).expanduser()
    return None
