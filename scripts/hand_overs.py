"""Hands aircraft to the `cruise` policy at seeded moments on the emulator, and ends in every way.

Each flight is guarded and in real time, as `kspfly fly` asks for it. Afterwards the game must be
paused. Then the player resumes it and touches nothing for five minutes, having pressed T where the
bridge told them to. An aircraft that is lost is handed to `autopilot` at the same moment, to see
whether it could have been saved.
"""

import argparse
import contextlib
import logging
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from processes import Processes

from kspfly import connect
from kspfly.config.schema import Schema
from kspfly.config.yaml_files import read_yaml
from kspfly.emulator import VERSIONS, Emulator
from kspfly.emulator.state import GameState
from kspfly.errors import KspflyError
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
SILENCE, AFTERWARDS = 70.0, 300.0  # s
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


def outcome(case: HandOver, pilot: Any) -> tuple[str, float]:
    """What became of the aircraft, and the most height that it lost by itself, in metres."""
    settings = {"speed": 1000, "unattended_speed": 1, "paused": True, "leak_ticks": 0}
    with Emulator(krpc_version=case.version, aircraft=AIRCRAFT[case.aircraft], **settings) as game:
        with contextlib.suppress(KspflyError):  # it is wrecked before it can be engaged
            fly(case, game, pilot)
        left = game.state()
        if left.active.destroyed:
            return "lost in flight", 0.0
        if not left.paused:
            return "left running", 0.0
        game.faults.player_sets_sas(case.version == "0.5.4")
        game.faults.player_pauses(False)
        lowest = left.active.telemetry["altitude"]
        with closing(Connection(Address.parse(game.address), PATIENCE, PATIENCE)) as link:
            for seconds in np.linspace(0, AFTERWARDS, 31)[1:]:  # a waiting call hurries the game
                link.call(krpc.warp_to(left.ut + seconds, 1.0, 1.0))
                if (now := game.state().active).destroyed:
                    return "lost hands off", 0.0
                lowest = min(lowest, now.telemetry["altitude"])
        return "whole", left.active.telemetry["altitude"] - lowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0, help="of the first hand-over")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    policy, tally, sinks = load_policy("cruise"), Counter[tuple[str, str]](), []
    for case in map(HandOver.drawn, range(options.seed, options.seed + options.count)):
        result, sink = outcome(case, policy)
        if result.startswith("lost"):
            alone = HandOver(**vars(case) | {"ending": "close", "seconds": 120.0})
            if outcome(alone, "autopilot")[0] == "lost in flight":
                result = "lost by autopilot too"
        print(f"{case}: {result}, sank {sink:.0f} m", flush=True)
        tally[case.ending, result] += 1
        sinks += [sink] * (result == "whole" and case.ending != "bridge killed")
    for (ending, result), count in sorted(tally.items()):
        print(f"{ending:15} {result:22} {count:4}")
    median, most = np.percentile(sinks or [0], [50, 100])
    print(f"Hands off after levelling, it sank {median:.0f} m (median), {most:.0f} m at most.")
    if any(result not in ("whole", "lost by autopilot too") for _, result in tally):
        sys.exit("Some aircraft were lost, or left to themselves.")


if __name__ == "__main__":
    main()
