"""Puts a bridge together from its settings."""

import logging
import socket
import threading
from contextlib import ExitStack
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from kspfly.config.settings import Settings
from kspfly.errors import InputError
from kspfly.flight.backend import BackendProvider
from kspfly.jsbsim.settings import JsbsimSettings
from kspfly.ksp.settings import DEFAULT_KRPC, KspSettings
from kspfly.rpc.pairing import Identity
from kspfly.rpc.server import BridgeServer, Service
from kspfly.rpc.sessions import Limits
from kspfly.rpc.telemetry_service import TelemetryService
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.sim.provider import SimProvider
from kspfly.system.addresses import DEFAULT_BRIDGE, Address
from kspfly.tasks.registry import TaskRegistry
from kspfly.telemetry.logbook import Logbook
from kspfly.telemetry.recorder import RecordingSettings

log = logging.getLogger(__name__)

_OWN_SETTINGS = {  # of one backend only
    "krpc": ("ksp", "the game"),
    "ksp": ("ksp", "the game"),
    "jsbsim": ("jsbsim", "JSBSim"),
}


class ServeSettings(Settings):
    backend: Literal["sim", "ksp", "jsbsim"] = "sim"
    """The simulator or the game."""
    listen: str = DEFAULT_BRIDGE
    """HOST:PORT; port 0 picks a free one."""
    secure: bool = False
    """Use TLS and tokens on loopback too. Beyond loopback they are always used."""
    keys_dir: Path = Path("~/.kspfly")
    """Where the bridge keeps its keys and writes its pairing files."""
    krpc: str = DEFAULT_KRPC
    """HOST:PORT of the game's kRPC server."""
    ksp: KspSettings = KspSettings()
    jsbsim: JsbsimSettings = JsbsimSettings()
    tasks: dict[str, str] = Field({})
    """Tasks of your own, as name: module:Class, or the name that a package registers."""
    limits: Limits = Limits()
    log_dir: Path | None = Path("logs")
    """Where each session leaves its log; null records nothing."""
    recording: RecordingSettings = RecordingSettings()

    @model_validator(mode="after")
    def _settings_suit_the_backend(self) -> Self:
        for name, (backend, title) in _OWN_SETTINGS.items():
            if name in self.model_fields_set and self.backend != backend:
                cure = f"add --backend {backend}, or leave it out"
                raise ValueError(f"'{name}' is for {title}: {cure}")
        return self

    def identity(self) -> Identity | None:
        needed = self.secure or not Address.parse(self.listen).is_loopback
        return Identity.kept_in(self.keys_dir) if needed else None


def start_bridge(settings: ServeSettings, cleanup: ExitStack) -> BridgeServer:
    """A running bridge, which stops when `cleanup` closes."""
    tasks, identity = TaskRegistry(settings.tasks), settings.identity()
    backends, services = _BACKENDS[settings.backend](settings, cleanup)
    logbook = Logbook(settings.recording, settings.log_dir, watched=True)
    services.append(TelemetryService(logbook))
    bridge = LocalBridge(backends, tasks, logbook)
    server = cleanup.enter_context(
        BridgeServer(
            bridge, settings.listen, settings.limits, services, identity.keys if identity else None
        )
    )
    if identity:
        log.info(_how_to_pair(identity, Address.parse(server.address)))
    if not backends.capabilities.live:
        threading.Thread(target=_warm_up, args=[backends], daemon=True).start()
    return server


def _simulator(_: ServeSettings, __: ExitStack) -> tuple[BackendProvider, list[Service]]:
    return SimProvider(), []


def _game(settings: ServeSettings, cleanup: ExitStack) -> tuple[BackendProvider, list[Service]]:
    from kspfly.ksp.provider import KspProvider
    from kspfly.rpc.game import GameService

    if given := settings.recording.model_fields_set - {"worlds"}:
        raise InputError(f"The game is always recorded whole. Leave 'recording.{min(given)}' out.")
    game = KspProvider(settings.krpc, settings.ksp)
    cleanup.callback(game.close)
    return game, [GameService(game)]


def _jsbsim(settings: ServeSettings, _: ExitStack) -> tuple[BackendProvider, list[Service]]:
    from kspfly.jsbsim.backend import JsbsimProvider

    return JsbsimProvider(settings.jsbsim), []


# Each comes with the services that only it offers.
_BACKENDS = {"sim": _simulator, "ksp": _game, "jsbsim": _jsbsim}


def _how_to_pair(identity: Identity, address: Address) -> str:
    if address.host in ("0.0.0.0", "::"):
        address = address._replace(host=socket.gethostname())
    return (
        f"Clients need TLS and a token. Copy {identity.pairing_file} to the other machine, keep "
        "it private, and run there, with this machine's name or IP address:\n"
        f"  kspfly train cruise --address {address} --credentials pairing.json\n"
        f"Whoever should only watch gets {identity.observer_file}:\n"
        f"  kspfly watch --address {address} --credentials observer.json"
    )


def _warm_up(backends: BackendProvider) -> None:
    """Compile or load the backend and the tasks before the first client needs them."""
    bridge = LocalBridge(backends)
    bridge.describe()
    # With one world, it would take the flight that a backend keeps for `engage`.
    with bridge.open(SessionRequest("flight", {}, worlds=2)) as session:
        session.reset()
