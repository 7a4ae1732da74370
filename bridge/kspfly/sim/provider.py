"""Offers the simulator to sessions, without importing the compiler until one needs it."""

from kspfly.flight.backend import Backend, BackendSettings
from kspfly.flight.lease import Lease
from kspfly.flight.staging import Staging


class SimProvider:
    name = "sim"
    max_worlds = 65_536

    def for_session(self, lease: Lease) -> "SimProvider":
        return self

    def open(self, worlds: int, staging: Staging, settings: BackendSettings) -> Backend:
        from kspfly.sim.backend import SimBackend

        return SimBackend(worlds, staging.aircraft, settings)
