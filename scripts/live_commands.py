"""A series of commands in contrasting stock jets, through the emulator.

It is the hardest game that we know of: kRPC 0.5.4 with its uneven steps, the game's wrong figures
for the controls' torque, and noise on the rates of turn. The flight is guarded, as `kspfly fly`
asks for it. A command is reached once the aircraft has stayed within 10 m, 2 m/s and 2° of its
goals for ten seconds. The next follows then, or after three minutes.
"""

import argparse
import logging
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from kspfly.cli.display import print_rows
from kspfly.config.yaml_files import read_yaml
from kspfly.emulator import Emulator
from kspfly.flight.angles import wrapped
from kspfly.flight.conditions import Conditions
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.provider import KspProvider
from kspfly.session.interface import Session, SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.tasks.goals import GOAL_NAMES

JETS = ("aeris3a", "mallard", "ravenspear-mk1", "stearwing-a300")
START = {"altitude": 3000.0, "mach": 0.55, "heading": 90.0}
COMMANDS = (
    {"altitude": 3800},
    {"heading": 200, "airspeed": 210},
    {"altitude": 3000, "airspeed": 180, "heading": 130},
)
BAND = np.array([10.0, 2.0, 2.0])  # m, m/s, degrees
HOLD, PATIENCE = 10.0, 180.0  # s


def series(session: Session, pilot: Any) -> dict[str, Any]:
    step = session.reset(options={"engage": True})
    times, guarded, flown, eased, peak_g = [], 0.0, 0.0, 0, 0.0
    for command in COMMANDS:
        step, seconds, held = session.command(**command), 0.0, 0.0
        wanted = step.details["goals"][0]  # an eased goal does not count as the one reached
        while step.alive.any() and held < HOLD and seconds - held < PATIENCE:
            step = session.step(pilot if isinstance(pilot, str) else pilot.act(step.observation))
            now, dt = Telemetry(step.details["telemetry"][0, 0]), float(step.dt[0])
            errors = np.array([now[name] for name in GOAL_NAMES]) - wanted
            errors[2] = wrapped(errors[2])
            held = held + dt if (np.abs(errors) <= BAND).all() else 0.0
            seconds, flown, eased = seconds + dt, flown + dt, eased + len(step.notes)
            guarded += dt * bool(step.details["guard"].any())
            peak_g = max(peak_g, float(now["g_load"]))
        times.append(f"{seconds - held:.0f}" if held >= HOLD else "missed")
        if not step.alive.any():
            break
    return {
        "reached": sum(time != "missed" for time in times),
        "seconds to each": ", ".join(times) + ("" if step.alive.any() else " (lost)"),
        "guard": f"{guarded / flown:.1%}",
        "peak g": round(peak_g, 1),
        "eased": eased,
    }


def fly(aircraft: Any, pilot: Any, rate_noise: float, seed: int) -> dict[str, Any]:
    game = Emulator(
        krpc_version="0.5.4",
        aircraft=aircraft,
        rate_noise=rate_noise,
        seed=seed,
        speed=1000,
        paused=True,
        **START,
    )
    limits = None if isinstance(pilot, str) else pilot.trained_for
    request = SessionRequest("tracking", {"episode_seconds": 3600}, guard=limits or Conditions())
    with (
        game,
        closing(KspProvider(game.address)) as provider,
        LocalBridge(provider).open(request) as session,
    ):
        return series(session, pilot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aircraft", nargs="*", default=JETS, help="built-in names, or files")
    parser.add_argument("--policy", nargs="+", default=["tracking", "autopilot"])
    parser.add_argument("--rate-noise", type=float, default=0.4, help="degrees a second")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    rows = []
    for name in options.aircraft:
        aircraft = read_yaml(Path(name)) if Path(name).is_file() else name
        for policy in options.policy:
            result = fly(aircraft, pilot_named(policy), options.rate_noise, options.seed)
            rows.append({"aircraft": Path(name).stem, "pilot": policy, **result})
    print_rows(rows)
    judged = [row for row in rows if row["pilot"] == options.policy[0]]
    sys.exit(any(row["reached"] < len(COMMANDS) for row in judged))


def pilot_named(name: str) -> Any:
    if name == "autopilot":
        return name
    from kspfly_agents import load_policy

    return load_policy(name)


if __name__ == "__main__":
    main()
