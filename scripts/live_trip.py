"""Trips from runway to runway through the bridge and the emulator, judged by the emulator's state.

`trips` runs `kspfly fly trip` as a player does, from an aircraft that is parked a little askew,
with the game's wrong torque figures and noise on the rates of turn. `hills` does so to a far
runway, across hills that are higher than the cruise.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from kspfly.cli.display import print_rows
from kspfly.config.yaml_files import read_yaml
from kspfly.emulator import VERSIONS, Emulator
from kspfly.emulator.state import GameState
from kspfly.flight.runways import ISLAND, Runway
from kspfly.ksp.provider import KspProvider
from kspfly.rpc.server import BridgeServer
from kspfly.session.local import LocalBridge

GAME = {"speed": 1000, "unattended_speed": 1, "paused": True, "start": "runway", "rate_noise": 0.2}
FAR = {"start": (0.0, -69.5), "end": (0.0, -69.3), "elevation": 300, "width": 60}
HILLS, CRUISE = {"height": 3500, "seed": 3}, 1500  # m; the ridge on the way is 2,900 m high
MOST_SINK = 3.0  # m/s


def aircraft_of(name: str) -> Any:
    return read_yaml(Path(name)) if Path(name).is_file() else name


@contextmanager
def bridge_over(game: Emulator) -> Iterator[str]:
    with (
        closing(KspProvider(game.address)) as provider,
        BridgeServer(LocalBridge(provider), "127.0.0.1:0") as server,
    ):
        yield server.address


def is_parked(state: GameState, runway: Runway) -> bool:
    craft, now = state.active, state.active.telemetry
    still = now["airspeed"] < 0.5 and now["throttle"] < 1e-6 and craft.brakes
    return still and not craft.destroyed and bool(runway.holds(now["latitude"], now["longitude"]))


def trip(name: str, version: str, policy: str, hills: bool) -> dict[str, Any]:
    world = {"runways": {"far": FAR}, "hills": HILLS} if hills else {}
    to, runway = ("far", Runway.model_validate(FAR)) if hills else ("island", ISLAND)
    flags = ["--set", f"runways={json.dumps({to: FAR})}", "--set", f"altitude={CRUISE}"] * hills
    flags += ["--set", "episode_seconds=1200"]
    game = Emulator(krpc_version=version, aircraft=aircraft_of(name), askew=2, **GAME, **world)
    with game, bridge_over(game) as address, tempfile.TemporaryDirectory() as folder:
        began = game.state().ut
        command = ["kspfly", "fly", "trip", "--to", to, "--policy", policy, "--address", address]
        run = subprocess.run(
            [sys.executable, "-m", *command, *flags], cwd=folder, capture_output=True, text=True
        )
        state = game.state()
    given_back = state.paused and not (state.active.override or state.active.steering_held)
    landed = is_parked(state, runway) and state.hardest_touchdown < MOST_SINK
    if run.returncode or not landed:
        print(run.stdout, run.stderr, file=sys.stderr)
    along, right = runway.locate(*(state.active.telemetry[at] for at in ("latitude", "longitude")))
    return {
        "aircraft": Path(name).stem,
        "kRPC": version,
        "pilot": policy,
        "landed": landed,
        "given back": given_back,
        "sink, m/s": round(state.hardest_touchdown, 1),
        "stop, m": f"{along:.0f} along, {abs(right):.1f} aside",
        "loads": state.loads,
        "seconds": round(state.ut - began),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", nargs="?", choices=("trips", "hills"), default="trips")
    parser.add_argument("--aircraft", nargs="+", default=["aeris3a", "airliner"], help="or files")
    parser.add_argument("--policy", nargs="+", default=["autopilot", "trip"])
    parser.add_argument("--krpc-version", nargs="+", default=VERSIONS, choices=VERSIONS)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    rows = []
    for case in product(options.aircraft, options.krpc_version, options.policy):
        rows.append(trip(*case, hills=options.check == "hills"))
        print(rows[-1], flush=True)
    print_rows(rows)
    sys.exit(not all(row["landed"] and row["given back"] for row in rows))


if __name__ == "__main__":
    main()
