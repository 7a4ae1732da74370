"""Offers the simulator to sessions, without importing the compiler until one needs it."""

from kspfly.flight.backend import Backend, BackendSettings


class SimProvider:
    name = "sim"
    max_worlds = 65_536

    def open(self, worlds: int, aircraft: tuple[str, ...], settings: BackendSettings) -> Backend:
        from kspfly.sim.backend import SimBackend

        return SimBackend(worlds, len(aircraft), settings)
