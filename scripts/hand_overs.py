"""Hands aircraft to the `cruise` policy at seeded moments on the emulator, and ends in every way.

Each flight is guarded and in real time, as `kspfly fly` asks for it. Afterwards the game must be
paused, with the aircraft whole. One that is lost is handed to `autopilot` at the same moment, to
see whether it could have been saved. Where kRPC has trim, the player then resumes the game and
touches nothing for five minutes.
"""

import argparse
import logging
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from processes import Processes

from kspfly import connect
from kspfly.config.schema import Schema
from kspfly.config.yaml_files import read_yaml
from kspfly.emulator import VERSIONS, Emulator
from kspfly.emulator.state import GameState
from kspfly.ksp import procedures as krpc
from kspfly.ksp.provider import KspProvider
from kspfly.ksp.transport import Connection
from kspfly.rpc.server import BridgeServer
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.system.addresses import Address
from kspfly_agents import load_policy

TRAINER = Path(__file__).parents[1] / "examples" / "own_task" / "trainer_jet.yaml"
AIRCRAFT = {"Aeris": "aeris3a", "airliner": "airliner", "trainer": read_yaml(TRAINER)}
ENDINGS = ("time limit", "close", "client killed", "silent", "bridge stopped", "bridge killed")
SILENCE = 70.0  # s
MINUTES = 5  # hands off
PATIENCE = 600.0  # s


@dataclass(frozen=True)
class HandOver:
    seed: int
    aircraft: str
    version: str
    ending: str
    start: dict[str, Any]
    seconds: float  # for which the policy has the aircraft

    @classmethod
    def drawn(cls, seed: int) -> "HandOver":
        random = np.random.default_rng(seed)
        start = {
            "altitude": round(random.uniform(200, 10_000)),
            "airspeed": round(random.uniform(70, 350)),
            "bank": round(random.uniform(-180, 180)),
            "heading": round(random.uniform(0, 360)),
            "trimmed": bool(random.integers(2)),
        }
        aircraft, version = list(AIRCRAFT)[seed % 3], VERSIONS[seed // 3 % 3]
        ending = ENDINGS[seed // 9 % len(ENDINGS)]
        return cls(seed, aircraft, version, ending, start, round(random.uniform(1, 60), 1))


def wait_until(game: Emulator, condition: Callable[[GameState], bool]) -> GameState:
    deadline = time.monotonic() + PATIENCE
    while not condition(state := game.state()) and time.monotonic() < deadline:
        time.sleep(0.02)
    return state


def fly(case: HandOver, game: Emulator, pilot: Any) -> None:
    with ExitStack() as cleanup:
        if case.ending == "bridge killed":
            flags = ("--backend", "ksp", "--krpc", game.address, "--set", "log_dir=null")
            process, address = cleanup.enter_context(Processes()).serve("serve", *flags)
            stop_bridge = process.kill
        else:
            provider = cleanup.enter_context(closing(KspProvider(game.address)))
            server = cleanup.enter_context(BridgeServer(LocalBridge(provider), "127.0.0.1:0"))
            address, stop_bridge = server.address, server.stop
        bridge = connect(address)
        limit = {"episode_seconds": case.seconds} if case.ending == "time limit" else {}
        request = SessionRequest(
            "cruise",
            {"realtime": True, **limit},
            defaults=Schema(bridge.describe().task("cruise").settings_schema).marker("free-flight"),
            guard=None if isinstance(pilot, str) else pilot.trained_for,
        )
        session = cleanup.enter_context(bridge.open(request))
        game.faults.place(**case.start)
        step, flown = session.reset(options={"engage": True}), 0.0
        while step.alive.any() and flown < case.seconds:
            step = session.step(pilot if isinstance(pilot, str) else pilot.act(step.observation))
            flown += step.dt[0]
        if case.ending == "silent":
            until = game.state().ut + SILENCE
            wait_until(game, lambda state: state.ut > until or state.paused)
        elif case.ending.endswith(("killed", "stopped")):
            stop_bridge() if case.ending.startswith("bridge") else session._link.drop_stream()
            wait_until(game, lambda state: state.paused and not state.active.override)


def outcome(case: HandOver, pilot: Any) -> tuple[str, list[float]]:
    """How the game was left, and the height above that at each minute hands off, in metres."""
    settings = {"speed": 1000, "unattended_speed": 1, "paused": True, "leak_ticks": 0}
    with Emulator(krpc_version=case.version, aircraft=AIRCRAFT[case.aircraft], **settings) as game:
        fly(case, game, pilot)
        left = game.state()
        if left.active.destroyed or not left.paused:
            return ("lost" if left.active.destroyed else "left running"), []
        if case.version == "0.5.4":
            return "whole", []
        game.faults.player_pauses(False)
        climbs = []
        with closing(Connection(Address.parse(game.address), PATIENCE, PATIENCE)) as link:
            for minute in range(1, MINUTES + 1):  # a waiting call hurries the game
                link.call(krpc.warp_to(left.ut + 60 * minute, 1.0, 1.0))
                now = game.state().active
                climb = now.telemetry["altitude"] - left.active.telemetry["altitude"]
                climbs.append(-np.inf if now.destroyed else round(climb))
        return "whole", climbs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first hand-over")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    policy, tally = load_policy("cruise"), Counter[tuple[str, str]]()
    hands_off: dict[str, list[list[float]]] = {"levelled off": [], "bridge killed": []}
    for case in map(HandOver.drawn, range(options.seed, options.seed + options.count)):
        result, climbs = outcome(case, policy)
        alone = replace(case, ending="close", seconds=120.0)
        if result == "lost" and outcome(alone, "autopilot")[0] == "lost":
            result = "lost by autopilot too"
        print(f"{case}: {result} {climbs}", flush=True)
        tally[case.ending, result] += 1
        if climbs:
            hands_off.get(case.ending, hands_off["levelled off"]).append(climbs)
    for (ending, result), count in sorted(tally.items()):
        print(f"{ending:15} {result:22} {count:4}")
    for name, flights in hands_off.items():
        for minute in (1, MINUTES) if flights else ():
            moved = np.abs(flights)[:, minute - 1]
            print(
                f"Hands off, {name}, after {minute} min: {np.isfinite(moved).sum()} of "
                f"{len(moved)} are flying, a median {np.median(moved):.0f} m from their height."
            )
    if any(result not in ("whole", "lost by autopilot too") for _, result in tally):
        sys.exit("Some aircraft were lost, or left to themselves.")


if __name__ == "__main__":
    main()
