"""Puts a bridge together from its settings."""

import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from pydantic import Field

from kspfly.addresses import DEFAULT_BRIDGE
from kspfly.flight.backend import BackendProvider
from kspfly.ksp.settings import KspSettings
from kspfly.rpc.server import BridgeServer, Service
from kspfly.rpc.sessions import Limits
from kspfly.rpc.telemetry_service import TelemetryService
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.settings import Settings
from kspfly.sim.provider import SimProvider
from kspfly.tasks.registry import TaskRegistry
from kspfly.telemetry.logbook import Logbook
from kspfly.telemetry.recorder import RecordingSettings


class ServeSettings(Settings):
    backend: Literal["sim", "ksp"] = "sim"
    listen: str = DEFAULT_BRIDGE
    krpc: str = "127.0.0.1:50000"
    ksp: KspSettings = KspSettings()
    tasks: dict[str, str] = Field({})
    """Tasks of your own, as name: module:Class."""
    limits: Limits = Limits()
    log_dir: Path | None = Path("logs")
    """Where each session leaves its log; null records nothing."""
    recording: RecordingSettings = RecordingSettings()


def start_bridge(settings: ServeSettings, cleanup: ExitStack) -> BridgeServer:
    """A running bridge, which stops when `cleanup` closes."""
    tasks = TaskRegistry(settings.tasks)
    backends: BackendProvider = SimProvider()
    logbook = Logbook(settings.recording, settings.log_dir, watched=True)
    services: list[Service] = [TelemetryService(logbook)]
    if settings.backend == "ksp":
        from kspfly.ksp.provider import KspProvider
        from kspfly.rpc.game import GameService

        backends = game = KspProvider(settings.krpc, settings.ksp)
        cleanup.callback(game.close)
        services.append(GameService(game))
    bridge = LocalBridge(backends, tasks, logbook)
    server = cleanup.enter_context(BridgeServer(bridge, settings.listen, settings.limits, services))
    if settings.backend == "sim":
        threading.Thread(target=_warm_up, daemon=True).start()
    return server


def _warm_up() -> None:
    """Compile or load the simulator before the first client needs it."""
    with LocalBridge(SimProvider()).open(SessionRequest("flight", {})) as session:
        session.reset()
