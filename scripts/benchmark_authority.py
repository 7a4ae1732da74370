"""How well the bridge finds the sticks' authority, when the game misstates its torques.

The scripted pilot flies two wingmen on the emulator: once with the stock game's figures, and
once with true ones.
"""

import argparse
from contextlib import closing

import numpy as np

from kspfly.emulator import VERSIONS, Emulator
from kspfly.flight.staging import Staging
from kspfly.ksp.provider import KspProvider
from kspfly.rpc.game import DirectGame
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge

TEAM = ("wingman_0", "wingman_1", "lead")


def slot_error(version: str, true_torque: bool, seconds: float, seed: int) -> float:
    settings = {"aircraft_count": 3, "names": TEAM[::-1], "spacing": 85, "hold_timeout": 60}
    with (
        Emulator(krpc_version=version, speed=1e6, true_torque=true_torque, **settings) as game,
        closing(KspProvider(game.address)) as provider,
    ):
        DirectGame(provider).save_start(Staging(TEAM), None)
        request = SessionRequest("formation", {"episode_seconds": seconds})
        with LocalBridge(provider).open(request) as session:
            step = session.reset(seed=seed)
            while not step.ended.any():
                step = session.step("scripted")
            return step.details["scores"][0, session.info.spec.score_names.index("slot_rms")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--krpc-version", nargs="+", default=VERSIONS)
    parser.add_argument("--seconds", type=float, default=300.0)
    parser.add_argument("--seeds", type=int, default=1)
    options = parser.parse_args()
    for version in options.krpc_version:
        stock, true = (
            np.mean([slot_error(version, told, options.seconds, n) for n in range(options.seeds)])
            for told in (False, True)
        )
        print(f"kRPC {version}: {stock:.2f} m RMS with stock figures, {true:.2f} m with true ones")


if __name__ == "__main__":
    main()
