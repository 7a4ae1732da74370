"""How often `trip` policies and `autopilot` land, with no guard. Prints Markdown tables.

Every pilot gets the same flights: from KSC to the Island, back, and from KSC over the Island to
KSC, which suits aircraft that need a long runway. Trips that the navigator refuses are listed with
its reason. With no aircraft named, it flies the Aeris.
"""

import argparse
import logging
from collections import defaultdict
from pathlib import Path

import numpy as np

import kspfly
from kspfly.config.yaml_files import read_yaml
from kspfly.errors import InputError
from kspfly.sim.catalogue import read_aircraft
from kspfly.sim.envelope import envelope_of
from kspfly.sim.hangar import airframe_of
from kspfly.tasks import journey
from kspfly.tasks.journey import Phase
from kspfly_agents.evaluation.episodes import fly
from kspfly_agents.policies.loading import find_policy

ROUTES = {
    "KSC to Island": {"origin": "ksc", "to": "island"},
    "Island to KSC": {"origin": "island", "to": "ksc"},
    "KSC round trip": {"origin": "ksc", "via": "island", "to": "ksc"},
}
AT_ONCE = 9  # aircraft in a session, whose settings are limited in size
EN_ROUTE = (Phase.CRUISE, Phase.DESCENT, Phase.APPROACH)

Flights = dict[str, np.ndarray]  # by figure, one value for each flight


def refusal(settings: dict) -> str:
    try:
        with kspfly.open_session("trip", **settings | {"measured": False}) as session:
            session.reset(seed=0)
    except InputError as error:
        return str(error).partition(". ")[0]
    return ""


def fly_all(pilot: str, settings: dict, worlds: int, seed: int) -> Flights:
    with kspfly.open_session("trip", worlds=worlds, **settings) as session:
        spec, lowest, summit = session.info.spec, np.full(worlds, np.inf), np.zeros(worlds)
        seconds, touchdown = np.zeros(worlds), np.zeros((worlds, 6))
        for step in fly(session, pilot if pilot in spec.pilots else find_policy(pilot), seed):
            flying, height = step.alive[:, 0], step.details["ground"][:, 0, 0]
            ground = step.details["telemetry"][:, 0, 3] - height
            away = np.isin(step.details[journey.PROGRESS][:, 0], EN_ROUTE) | (ground > 300)
            lowest = np.where(flying & away, np.minimum(lowest, height), lowest)
            summit = np.where(flying, np.maximum(summit, ground), summit)
            touchdown[flying] = step.details[journey.TOUCHDOWN][flying]
            seconds += step.dt * flying
    drawn = step.details.get("aircraft_choice", np.zeros((worlds, 1), int))[:, 0]
    flights = dict(zip(spec.score_names, step.details["scores"].T, strict=True))
    marks = {"along": touchdown[:, 2], "right": np.abs(touchdown[:, 3])}
    return (
        flights | marks | {"lowest": lowest, "summit": summit, "seconds": seconds, "drawn": drawn}
    )


def fly_route(pilot: str, settings: dict, aircraft: dict, flights: int, seed: int) -> Flights:
    parts, names = [], list(aircraft)
    for first in range(0, len(names), AT_ONCE):
        group = names[first : first + AT_ONCE]
        chosen = settings | {"aircraft": [aircraft[name] for name in group]}
        part = fly_all(pilot, chosen, flights * len(group), seed + flights * first)
        parts.append(part | {"name": np.array(group)[part["drawn"]]})
    return {figure: np.concatenate([part[figure] for part in parts]) for figure in parts[0]}


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print(f"\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def outcome(flights: Flights, names: list[str]) -> str:
    if not (rows := np.isin(flights["name"], names)).any():
        return "refused"
    landed, crashes = int(flights["landed"][rows].sum()), int(flights["crashes"][rows].sum())
    return f"{landed}/{rows.sum()}" + f" ({crashes})" * (crashes > 0)


def report(results: dict[tuple[str, str], Flights], stable: dict[str, bool]) -> None:
    print("Trips that landed, with any crashes in brackets:")
    groups = {name + " (unstable)" * (not stable[name]): [name] for name in sorted(stable)}
    if len(stable) > 1:
        groups["All that are stable"] = [name for name in stable if stable[name]]
    rows = [
        [label, *(outcome(flights, names) for flights in results.values())]
        for label, names in groups.items()
    ]
    print_table(["Aircraft", *(f"{route}, {pilot}" for route, pilot in results)], rows)

    print("\nOf the trips that landed:")
    figures = {
        "sink_rate": ("Sink rate, mean and most", "{:.1f}, {:.1f} m/s", np.max),
        "along": ("Touchdown past the threshold, likewise", "{:.0f}, {:.0f} m", np.max),
        "right": ("Off the centre line, likewise", "{:.1f}, {:.1f} m", np.max),
        "go_arounds": ("Go-arounds, likewise", "{:.3f}, {:.0f}", np.max),
        "seconds": ("Time, likewise", "{:,.0f}, {:,.0f} s", np.max),
        "summit": ("Highest ground crossed, likewise", "{:,.0f}, {:,.0f} m", np.max),
        "lowest": ("Lowest on the way, mean and least", "{:.0f}, {:.0f} m", np.min),
    }
    landed = defaultdict(list)
    for (_, pilot), flights in results.items():
        landed[pilot].append({name: flights[name][flights["landed"] > 0] for name in figures})
    rows = []
    for name, (label, form, extreme) in figures.items():
        values = [np.concatenate([part[name] for part in parts]) for parts in landed.values()]
        rows.append([label, *(form.format(v.mean(), extreme(v)) if len(v) else "" for v in values)])
    print_table(["", *landed], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aircraft", nargs="*", type=Path, help="Files from `kspfly import`.")
    parser.add_argument("--pilot", action="append", help="Default: trip and autopilot.")
    parser.add_argument("--config", type=Path, help="Settings of one route, in place of the three.")
    parser.add_argument("--spread", type=float, default=0.15, help="The variation's.")
    parser.add_argument("--measured", action="store_true", help="With no model, as in the game.")
    parser.add_argument("--flights", type=int, default=100, help="Per aircraft, on average.")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # the table says which aircraft are unstable

    defined = [read_aircraft(path).as_data() for path in options.aircraft] or ["aeris3a"]
    aircraft = {airframe_of(each).definition.name: each for each in defined}
    routes = {options.config.stem: read_yaml(options.config)} if options.config else ROUTES
    common = {
        "variation": {"spread": options.spread, "delay_ticks": 5},
        "measured": options.measured,
    }
    results, refusals, stable = {}, [], {}
    for route, own in routes.items():
        why = {name: refusal(common | own | {"aircraft": each}) for name, each in aircraft.items()}
        refusals += [[name, route, reason] for name, reason in why.items() if reason]
        able = {name: each for name, each in aircraft.items() if not why[name]}
        stable |= {name: envelope_of(airframe_of(each)).stable for name, each in able.items()}
        for pilot in (options.pilot or ["trip", "autopilot"]) if able else []:
            results[route, pilot] = fly_route(
                pilot, common | own, able, options.flights, options.seed
            )
    report(results, stable)
    if refusals:
        print_table(["Refused", "Route", "Reason"], sorted(refusals))


if __name__ == "__main__":
    main()
