"""How well `tracking` policies fly aircraft that they have never seen, beside `autopilot`.

Every pilot gets the same five-minute flights, with no guard, with up to 5 ticks of delay, and with
an authority that is wrong by up to 1.65 times. Prints Markdown tables. With no aircraft named, it
flies generated ones, with serial numbers beyond those of training.
"""

import argparse
import logging
from pathlib import Path

import numpy as np

import kspfly
from kspfly.flight.backend import Generated
from kspfly.flight.telemetry import Telemetry
from kspfly.sim.catalogue import read_aircraft
from kspfly.sim.envelope import envelope_of
from kspfly.sim.hangar import airframe_of
from kspfly.tasks.tracking.scoring import HOLD_SECONDS
from kspfly.tasks.tracking.settings import TrackingSettings
from kspfly.tasks.tracking.task import Tracking
from kspfly_agents.evaluation.episodes import fly
from kspfly_agents.policies.loading import find_policy

SECONDS = TrackingSettings().episode_seconds
VARIATION = {"delay_ticks": [0, 5], "authority_error": 1.65}
CALM = {"bank": 0, "pitch": 0, "slow": 0}
STARTS = {"level": CALM} | {upset: CALM | {upset: 1} for upset in CALM}
UNSEEN = {"first": 1_000_000, "count": 64}
AT_ONCE = 9  # aircraft in a session, whose settings are limited in size

Flights = dict[str, np.ndarray]  # by figure, one value for each flight


def fly_all(pilot: str, settings: dict, worlds: int, seed: int) -> Flights:
    with kspfly.open_session("tracking", worlds=worlds, variation=VARIATION, **settings) as session:
        spec, (bank, climb, slip, late) = session.info.spec, np.zeros((4, worlds))
        sticks = np.zeros((worlds, 3))
        for step in fly(session, pilot if pilot in spec.pilots else find_policy(pilot), seed):
            now = Telemetry(step.details["telemetry"][:, 0])
            bank = np.maximum(bank, np.abs(now["roll"]))
            climb = np.maximum(climb, np.abs(now["vertical_speed"]))
            slip = np.maximum(slip, np.abs(now["sideslip"]))
            travel, sticks = np.abs(now.controls[:, 1:] - sticks), now.controls[:, 1:].copy()
            late += travel.sum(axis=1) * (now["time"] > SECONDS - HOLD_SECONDS) / HOLD_SECONDS
    flights = dict(zip(spec.score_names, step.details["scores"].T, strict=True))
    if isinstance(choices := settings["aircraft"], list):
        drawn = step.details.get("aircraft_choice", np.zeros((worlds, 1), int))[:, 0]
        aircraft = [airframe_of(each) for each in choices]
    else:
        serials, drawn = np.unique(step.details["aircraft_serial"][:, 0], return_inverse=True)
        ranges = Generated(**settings["generated"])
        aircraft = [airframe_of(f"generated-{serial}", ranges) for serial in serials]
    names = np.array([each.definition.name for each in aircraft])
    stable = np.array([envelope_of(each).stable for each in aircraft])
    flights |= {"bank": bank, "climb": climb, "slip": slip, "late_movement": late}
    return flights | {"name": names[drawn], "stable": stable[drawn]}


def sessions_for(files: list[Path]) -> list[tuple[dict, int]]:
    """The settings of each, and how many aircraft it has."""
    if not files:
        ranges = Tracking.recipes["ppo"][-1]["training"]["task"]["generated"]
        return [({"aircraft": "generated", "generated": ranges | UNSEEN}, UNSEEN["count"])]
    aircraft = [read_aircraft(path).as_data() for path in files]
    groups = [aircraft[first : first + AT_ONCE] for first in range(0, len(aircraft), AT_ONCE)]
    return [({"aircraft": group}, len(group)) for group in groups]


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def outcome(flights: Flights, rows: np.ndarray) -> str:
    crashes = int(flights["crashes"][rows].sum())
    return f"{100 * flights['success'][rows].mean():.1f} %" + f" ({crashes})" * (crashes > 0)


def seconds_to_goal(flights: Flights, rows: np.ndarray) -> str:
    return f"{flights['time_to_goal'][rows].mean():.0f} s" if rows.any() else ""


def report(results: dict[tuple[str, str], Flights], by_aircraft: bool) -> None:
    starts, pilots = (list(dict.fromkeys(column)) for column in zip(*results, strict=True))
    print("Flights that succeed, with any crashes in brackets:")
    rows = []
    for start in starts:
        for kind, stable in (("stable", True), ("unstable", False)):
            if (chosen := results[start, pilots[0]]["stable"] == stable).any():
                cells = [outcome(results[start, pilot], chosen) for pilot in pilots]
                rows.append([start, kind, str(chosen.sum()), *cells])
    print_table(["Start", "Aircraft", "Flights", *pilots], rows)

    print(f"\nMeans over the flights from '{starts[0]}' in which every pilot succeeds:")
    own = [results[starts[0], pilot] for pilot in pilots]
    shared = np.all([flights["success"] > 0 for flights in own], axis=0)
    figures = {
        "time_to_goal": ("Time to the goal", "{:.1f} s"),
        "stick_movement": ("Stick movement", "{:.4f} a second"),
        "late_movement": ("The same in the last minute", "{:.4f} a second"),
        "peak_g": ("Peak load", "{:.2f} g"),
        "bank": ("Steepest bank", "{:.1f}°"),
        "climb": ("Fastest climb or descent", "{:.1f} m/s"),
        "slip": ("Largest sideslip", "{:.1f}°"),
    }
    rows = [
        [label, *(form.format(flights[name][shared].mean()) for flights in own)]
        for name, (label, form) in figures.items()
    ]
    print_table([f"{shared.sum()} flights", *pilots], rows)
    times = ", ".join(f"{flights['time_to_goal'].mean():.1f} s" for flights in own)
    print(f"\nTime to the goal over all of those flights, with failures at their length: {times}")

    if by_aircraft:
        names, stable = own[0]["name"], own[0]["stable"]
        rows = [
            [name + " (unstable)" * (not stable[names == name][0])]
            + [outcome(flights, flights["name"] == name) for flights in results.values()]
            + [seconds_to_goal(flights, shared & (names == name)) for flights in own]
            for name in sorted(set(names))
        ]
        columns = [*results, *(("time", pilot) for pilot in pilots)]
        print_table(["Aircraft", *(f"{pilot}, {what}" for what, pilot in columns)], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aircraft", nargs="*", type=Path, help="Files from `kspfly import`.")
    parser.add_argument("--policy", action="append", help="Repeat it for more. Default: tracking.")
    parser.add_argument("--start", action="append", choices=STARTS, help="Default: all.")
    parser.add_argument("--flights", type=int, default=32, help="Per aircraft, on average.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # the tables say which aircraft are unstable
    results = {}
    for start in options.start or STARTS:
        for pilot in [*(options.policy or ["tracking"]), "autopilot"]:
            parts, seed = [], options.seed
            for settings, count in sessions_for(options.aircraft):
                worlds = count * options.flights
                parts.append(fly_all(pilot, settings | {"upsets": STARTS[start]}, worlds, seed))
                seed += worlds
            results[start, pilot] = {
                name: np.concatenate([part[name] for part in parts]) for name in parts[0]
            }
    report(results, bool(options.aircraft))


if __name__ == "__main__":
    main()
