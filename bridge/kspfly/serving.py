"""Puts a bridge together from its settings."""

import threading
from contextlib import ExitStack
from typing import Literal

from pydantic import Field

from kspfly.addresses import DEFAULT_BRIDGE
from kspfly.flight.backend import BackendProvider
from kspfly.rpc.server import BridgeServer, Service
from kspfly.rpc.sessions import Limits
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.settings import Settings
from kspfly.sim.provider import SimProvider
from kspfly.tasks.registry import TaskRegistry


class ServeSettings(Settings):
    backend: Literal["sim", "ksp"] = "sim"
    listen: str = DEFAULT_BRIDGE
    krpc: str = "127.0.0.1:50000"
    tasks: dict[str, str] = Field({})
    """Tasks of your own, as name: module:Class."""
    limits: Limits = Limits()


def start_bridge(settings: ServeSettings, cleanup: ExitStack) -> BridgeServer:
    """A running bridge, which stops when `cleanup` closes."""
    tasks = TaskRegistry(settings.tasks)
    backends: BackendProvider = SimProvider()
    services: list[Service] = []
    if settings.backend == "ksp":
        from kspfly.ksp.provider import KspProvider
        from kspfly.rpc.game import GameService

        backends = game = KspProvider(settings.krpc)
        cleanup.callback(game.close)
        services.append(GameService(game))
    bridge = LocalBridge(backends, tasks)
    server = cleanup.enter_context(BridgeServer(bridge, settings.listen, settings.limits, services))
    if settings.backend == "sim":
        threading.Thread(target=_warm_up, daemon=True).start()
    return server


def _warm_up() -> None:
    """Compile or load the simulator before the first client needs it."""
    with LocalBridge(SimProvider()).open(SessionRequest("flight", {})) as session:
        session.reset()
