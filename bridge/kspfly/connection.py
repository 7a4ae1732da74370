"""Where a client gets its sessions: from a bridge, or from the simulator in this process."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kspfly.session.interface import Bridge, Session, SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.sim.definition import read_aircraft
from kspfly.sim.provider import SimProvider


def connect(address: str | None = None) -> Bridge:
    """The bridge at HOST:PORT, or without an address, the simulator in this process."""
    if address is None:
        return LocalBridge(SimProvider())
    from kspfly.rpc.client import RemoteBridge

    return RemoteBridge(address)


def open_session(
    task: str, address: str | None = None, worlds: int = 1, **settings: Any
) -> Session:
    """A running task, with `settings` as keywords."""
    return connect(address).open(SessionRequest(task, with_files_read(settings), worlds))


def with_files_read(settings: Mapping[str, Any], folder: Path = Path()) -> dict[str, Any]:
    """`settings` with the client's files replaced by their contents: a bridge opens none."""
    aircraft = settings.get("aircraft")
    named_file = isinstance(aircraft, str) and any(mark in aircraft for mark in "./\\")
    if aircraft is not None and (named_file or isinstance(aircraft, os.PathLike)):
        definition = read_aircraft(folder / Path(aircraft).expanduser())
        return {**settings, "aircraft": definition.model_dump(mode="json")}
    return dict(settings)
