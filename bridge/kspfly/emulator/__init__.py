"""A kRPC server over the simulator, which stands in for the game. See docs/emulator.md.

    from kspfly.emulator import Emulator

    with Emulator("127.0.0.1:0", krpc_version="0.6.0", aircraft_count=2, speed=1000) as game:
        ...  # connect to game.address, "HOST:PORT"; streams are on the next port
        game.faults.hang()  # `Faults` has them all
        game.faults.resume()
        game.faults.die()
        game.restart()  # the same address and saves, and a new flight
        state = game.state()  # counters, and each vessel's true telemetry and inputs
        assert not state.nan_arrived and state.active.telemetry["altitude"] > 5000

Keywords are the fields of `EmulatorSettings`.
"""

from kspfly.emulator.emulator import Emulator
from kspfly.emulator.faults import Faults
from kspfly.emulator.settings import VERSIONS

__all__ = ["VERSIONS", "Emulator", "Faults"]
