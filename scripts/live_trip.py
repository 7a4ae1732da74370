"""Trips from runway to runway through the bridge and the emulator, judged by the emulator's state.

`trips` runs `kspfly fly trip` as a player does, from an aircraft that is parked a little askew,
with the game's wrong torque figures and noise on the rates of turn. `hills` does so to a far
runway, across hills that are higher than the cruise. `abandon` ends trips on and near the ground
in every way; the player then resumes the game, and touches nothing for half a minute.
"""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from hand_overs import PATIENCE, wait_until
from live_commands import pilot_named
from processes import Processes

from kspfly import connect
from kspfly.cli.display import print_rows
from kspfly.config.yaml_files import read_yaml
from kspfly.emulator import VERSIONS, Emulator
from kspfly.emulator.state import GameState, VesselState
from kspfly.flight.backend import BackendSettings
from kspfly.flight.conditions import Conditions
from kspfly.flight.runways import ISLAND, KSC, Runway
from kspfly.ksp import procedures as krpc
from kspfly.ksp.provider import KspProvider
from kspfly.ksp.transport import Connection
from kspfly.rpc.server import BridgeServer
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.sim.backend import SimBackend
from kspfly.system.addresses import Address

GAME = {"speed": 1000, "unattended_speed": 1, "paused": True, "start": "runway", "rate_noise": 0.2}
FAR = {"start": (0.0, -69.5), "end": (0.0, -69.3), "elevation": 300, "width": 60}
HILLS, CRUISE = {"height": 3500, "seed": 3}, 1500  # m; the ridge on the way is 2,900 m high
MOST_SINK, HANDS_OFF = 3.0, 30.0  # m/s, s

# When a trip is abandoned: whether it begins on the final approach, and what it waits for.
MOMENTS: dict[str, tuple[bool, Callable[[VesselState], bool]]] = {
    "parked": (False, lambda craft: True),
    "roll, 25 m/s": (False, lambda craft: craft.telemetry["airspeed"] > 25),
    "roll, 45 m/s": (False, lambda craft: craft.telemetry["airspeed"] > 45),
    "lift-off": (False, lambda craft: craft.height > 6),
    "final, 60 m": (True, lambda craft: craft.telemetry["altitude"] < KSC.elevation + 60),
    "final, 15 m": (True, lambda craft: craft.telemetry["altitude"] < KSC.elevation + 15),
    "flare": (True, lambda craft: craft.telemetry["altitude"] < KSC.elevation + 5),
    "roll-out": (True, lambda craft: craft.situation == "Landed"),
}
ENDINGS = ("close", "silent", "bridge killed")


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
        "seconds": round(state.ut - began),
    }


def abandon(name: str, version: str, policy: Any, moment: str, ending: str) -> str:
    on_final, has_come = MOMENTS[moment]
    game = Emulator(krpc_version=version, aircraft=aircraft_of(name), askew=2, **GAME)
    with game:
        if on_final:
            model = SimBackend(1, ("aircraft",), BackendSettings(aircraft=aircraft_of(name)))
            speed = model.field_performance(np.ones(1, bool))["approach_speed"].item()
            game.faults.place_on_final(80, speed)
        with ExitStack() as cleanup:
            if ending == "bridge killed":
                flags = ("--backend", "ksp", "--krpc", game.address, "--set", "log_dir=null")
                process, address = cleanup.enter_context(Processes()).serve("serve", *flags)
            else:
                address = cleanup.enter_context(bridge_over(game))
            settings = {"realtime": True, "to": "ksc" if on_final else "island"}
            settings["episode_seconds"] = 90
            request = SessionRequest("trip", settings, guard=Conditions())
            session = cleanup.enter_context(connect(address).open(request))
            step = session.reset(options={"engage": True})
            while step.alive.any() and not has_come(game.state().active):
                step = session.step(
                    policy if policy == "autopilot" else policy.act(step.observation)
                )
            if not step.alive.any():
                return "never got there"
            if ending == "silent":
                until = game.state().ut + 20
                wait_until(game, lambda state: state.ut > until or state.paused)
            elif ending == "bridge killed":
                process.kill()
                wait_until(game, lambda state: state.paused and not state.active.override)
        return left_alone(game)


def left_alone(game: Emulator) -> str:
    left = wait_until(game, lambda state: not state.loading)
    if left.active.destroyed or not left.paused:
        return "lost" if left.active.destroyed else "left running"
    game.faults.player_pauses(False)
    with closing(Connection(Address.parse(game.address), PATIENCE, PATIENCE)) as link:
        link.call(krpc.warp_to(left.ut + HANDS_OFF, 1.0, 1.0))
    state = game.state()
    later = "flies on" if state.active.situation == "Flying" else "stops off the runway"
    later = "stops" if is_parked(state, KSC) else later
    keys = ", keys dead" * left.active.steering_held
    return f"whole{keys}, and {'crashes' if state.active.destroyed else later}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", nargs="?", choices=("trips", "hills", "abandon"), default="trips")
    parser.add_argument("--aircraft", nargs="+", default=["aeris3a", "airliner"], help="or files")
    parser.add_argument("--policy", nargs="+", default=["autopilot", "trip"])
    parser.add_argument("--krpc-version", nargs="+", default=VERSIONS, choices=VERSIONS)
    parser.add_argument("--ending", nargs="+", default=ENDINGS, choices=ENDINGS)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    if options.check != "abandon":
        rows = []
        for case in product(options.aircraft, options.krpc_version, options.policy):
            rows.append(trip(*case, hills=options.check == "hills"))
            print(rows[-1], flush=True)
        print_rows(rows)
        sys.exit(not all(row["landed"] and row["given back"] for row in rows))

    tally, policy = Counter[tuple[str, str]](), pilot_named(options.policy[0])
    for number, (name, ending, moment) in enumerate(
        product(options.aircraft, options.ending, MOMENTS)
    ):
        version = options.krpc_version[number % len(options.krpc_version)]
        result = abandon(name, version, policy, moment, ending)
        print(f"{Path(name).stem}, {version}, {moment}, {ending}: {result}", flush=True)
        tally[ending, result] += 1
    print_rows([{"ending": e, "outcome": r, "count": n} for (e, r), n in sorted(tally.items())])
    sys.exit(not all(result.startswith("whole") for _, result in tally))


if __name__ == "__main__":
    main()
