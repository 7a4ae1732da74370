"""The shipped pilots of one aircraft, beside `autopilot` on the same flights, with no guard."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from kspfly.config.yaml_files import read_yaml
from kspfly.craft.config_node import parse, read_text
from kspfly.craft.importer import Imported
from kspfly.sim.envelope import envelope_of
from kspfly.sim.hangar import airframe_of
from suites.aircraft import Aircraft, AircraftSet, all_sets, refusals
from suites.batches import Flights, fly, fly_set, only
from suites.page import percent, show, table
from suites.reach import note_goals, out_of_reach
from suites.run import Run

SEED = 100_000
CONFIGS = Path(__file__).parents[2] / "configs"
LOW_AND_SLOW = list(product(range(200, 3001, 200), range(70, 151, 10))) * 2  # m, m/s
LATE_AND_MISINFORMED = {"delay_ticks": [0, 5], "authority_error": 1.65}
CALM = {"bank": 0, "pitch": 0, "slow": 0}
FLIGHTS = 300  # of `tracking`, for each set and kind of start
STARTS: dict[str, dict] = {
    "**the task's mixture**": {},
    **{
        title: {"upsets": CALM | upset, "variation": LATE_AND_MISINFORMED}
        for title, upset in {
            "level": {},
            "any bank": {"bank": 1},
            "steep": {"pitch": 1},
            "near the stall": {"slow": 1},
        }.items()
    },
}
ROUTES = {
    "KSC to Island": {"origin": "ksc", "to": "island"},
    "Island to KSC": {"origin": "island", "to": "ksc"},
    "KSC to KSC": {"origin": "ksc", "via": "island", "to": "ksc"},
}


def compared(run: Run, shipped: str) -> dict[str, str]:
    """By their columns' headings."""
    return {"Policy": run.pilot(shipped), "`autopilot`": "autopilot"}


def _with_crashes(figure: str, flights: Flights) -> str:
    return f"{figure} ({flights['crashes'].sum():.0f})"


def cruise(run: Run) -> Iterator[str]:
    count, rows = run.size(100, 2), []
    heights, speeds = map(list, zip(*LOW_AND_SLOW[: run.size(len(LOW_AND_SLOW), 2)], strict=True))
    low = {"altitude": heights, "airspeed": speeds}
    varied = read_yaml(CONFIGS / "cruise-varied.yaml")
    cases = {
        "The default task": (count, {}, None),
        "15 % variation, 0.1 s of delay": (count, varied, None),
        "Low, slow starts: the last minute": (len(heights), {"settle_seconds": 540}, low),
        "Any target up to 10,000 m": (4 * count, {"roam": {"altitude": [1000, 10_000]}}, None),
    }
    for title, (size, settings, start) in cases.items():
        rows.append({"Case": title, "Flights": size})
        for heading, pilot in compared(run, "cruise").items():
            about = size, run.first_seed(0), settings | {"cut_off": False}
            flights = fly("cruise", pilot, *about, start=start)
            share = _with_crashes(percent(flights["in_band"].mean()), flights)
            rows[-1][heading] = f"{share}, {flights['altitude_rms'].mean():.2f} m"
    yield table(rows)


def _successes(flights: Flights) -> str:
    return _with_crashes(percent(flights["success"].mean()), flights)


def _tracked(pilot: str, jets: Aircraft, each: int, seed: int, settings: dict) -> Flights:
    flights = fly_set("tracking", pilot, jets, each, seed, settings, watch=note_goals)
    flights["reachable"] = np.empty(len(flights["name"]), bool)
    for name in set(flights["name"]):
        own = flights["name"] == name
        far = out_of_reach(jets[name], flights["start"][own], flights["goal"][own])
        flights["reachable"][own] = ~far
    return flights


def _tracking_row(title: str, by_pilot: dict[str, Flights]) -> dict[str, object]:
    reachable = by_pilot["Policy"]["reachable"]
    row: dict[str, object] = {"Start": title, "Flights": len(reachable)}
    row |= {heading: _successes(flights) for heading, flights in by_pilot.items()}
    row["Out of reach"] = int((~reachable).sum())
    for heading, flights in by_pilot.items():
        row[f"{heading}, without those"] = percent(flights["success"][reachable].mean())
    return row


def _able(task: str, jets: AircraftSet) -> Aircraft:
    refused = refusals(task, jets.aircraft)
    show({"Refused": name, "Reason": why} for name, why in (jets.refused | refused).items())
    return {name: data for name, data in jets.aircraft.items() if name not in refused}


def tracking(run: Run) -> Iterator[str]:
    pilots, rows, notes, seed = compared(run, "tracking"), [], [], run.first_seed(SEED)
    for jets in all_sets(run):
        able = _able("tracking", jets)
        stable = {name for name in able if envelope_of(airframe_of(able[name])).stable}
        each = run.size(round(FLIGHTS / len(able)), 1)
        for start, settings in STARTS.items():
            flown = {
                head: _tracked(pilot, able, each, seed, settings) for head, pilot in pilots.items()
            }
            rows.append(_tracking_row(f"{jets.title}, {start}", flown))
            if settings:
                continue
            own = np.isin(flown["Policy"]["name"], list(stable))
            steady = {heading: only(flights, own) for heading, flights in flown.items()}
            rows.append(_tracking_row(f"The {len(stable)} stable ones of those", steady))
            show(
                {"Aircraft": name}
                | {head: _successes(only(f, f["name"] == name)) for head, f in flown.items()}
                for name in np.unique(flown["Policy"]["name"])
            )
        count = len(jets.imports)
        notes.append(f"{jets.title}: the task refused {count - len(able)} of {count}.")
    yield table(rows)
    yield " ".join(notes)


def wobble(run: Run) -> Iterator[str]:
    rows, settings = [], {"upsets": CALM, "variation": {"wobble": 0.5}}
    for jets in all_sets(run):
        able = _able("tracking", jets)
        about = able, run.size(round(FLIGHTS / 2 / len(able)), 1), run.first_seed(SEED), settings
        rows.append({"Jets": jets.title})
        for heading, pilot in compared(run, "tracking").items():
            flights = fly_set("tracking", pilot, *about)
            moves, rows[-1]["Flights"] = flights["stick_movement"], len(flights["name"])
            busy = percent((moves >= 0.1).mean(), 0)
            rows[-1][heading] = f"{np.median(moves):.3f}, {busy}, {_successes(flights)}"
    yield table(rows)


def _landings(flights: Flights) -> str:
    return _with_crashes(f"{flights['landed'].sum():,.0f}", flights)


def _trips(run: Run, title: str, aircraft: Aircraft, each: int, settings: dict) -> dict:
    """A row of the table. The trial beforehand decides what is refused, even for `measured`."""
    refused = refusals("trip", aircraft, **settings | {"measured": False})
    able = {name: data for name, data in aircraft.items() if name not in refused}
    row: dict[str, object] = {"Trips": title, "Jets refused": f"{len(refused)} of {len(aircraft)}"}
    detail = {name: {title: name, "Refusal": refused.get(name, "")} for name in aircraft}
    for heading, pilot in compared(run, "trip").items() if able else ():
        flights = fly_set("trip", pilot, able, run.size(each, 1), run.first_seed(SEED), settings)
        flown = {name: only(flights, flights["name"] == name) for name in set(flights["name"])}
        sure = sum(own["landed"].all() for own in flown.values())
        row |= {"Flown": len(flights["name"]), heading: f"{_landings(flights)}, {sure} jets"}
        for name, own in flown.items():
            detail[name] |= {"Flown": len(own["name"]), heading: _landings(own)}
    show(detail.values())
    return row


def trip(run: Run) -> Iterator[str]:
    def varied(spread: float, route: dict) -> dict:
        return route | {"variation": {"spread": spread, "delay_ticks": 5}}

    rows = []
    for jets in all_sets(run):
        for name, route in ROUTES.items():
            rows.append(
                _trips(run, f"{jets.title}, {name}", jets.aircraft, 20, varied(0.05, route))
            )
        title = f"{jets.title}, KSC to KSC, no variation"
        rows.append(_trips(run, title, jets.aircraft, 8, ROUTES["KSC to KSC"]))
        as_in_the_game = varied(0.15, ROUTES["KSC to Island"]) | {"measured": True}
        rows.append(_trips(run, f"{jets.title}, `measured`", jets.aircraft, 8, as_in_the_game))
    hills = varied(0.15, read_yaml(CONFIGS / "trip-hills.yaml"))
    built_in = {name: name for name in ("aeris3a", "airliner")}
    yield table([*rows, _trips(run, "Aeris and airliner, over hills", built_in, 50, hills)])


def _mass_error(jet: Imported) -> float:
    """kg over the game's own figure, or NaN where the craft has no current .loadmeta."""
    path = jet.source.with_suffix(".loadmeta")
    recorded = parse(read_text(path), str(path)) if path.is_file() else None
    if recorded is None or recorded.number("partCount") != len(jet.shapes):
        return np.nan
    with_crew = jet.definition.mass - 1000 * recorded.number("totalMass")
    version = [int(number) for number in recorded.text("version").split(".")[:2]]
    if version < [1, 11]:  # later ones always leave the crew out
        return min(with_crew, with_crew - jet.crew_mass, key=abs)
    return with_crew - jet.crew_mass


def imports(run: Run) -> Iterator[str]:
    rows = []
    for jets in all_sets(run):
        aircraft, grounded = jets.aircraft, refusals("tracking", jets.aircraft)
        flying = [name for name in aircraft if name not in grounded]
        unstable = [name for name in flying if not envelope_of(airframe_of(aircraft[name])).stable]
        errors = {name: _mass_error(jet) for name, jet in jets.imports.items()}
        known = [abs(error) for error in errors.values() if np.isfinite(error)]
        show(
            {"Craft": name, "kg": jet.definition.mass, "kg over the game's": errors[name]}
            | {"Note": grounded.get(name, "unstable" * (name in unstable))}
            for name, jet in jets.imports.items()
        )
        show({"Refused": name, "Reason": why} for name, why in jets.refused.items())
        rows.append(
            {"Set": jets.title, "Craft files": len(aircraft) + len(jets.refused)}
            | {"Refused": len(jets.refused), "Need `--leave-out`": len(jets.stripped)}
            | {"Fly level": len(flying), "Unstable": len(unstable)}
            | {"Largest mass error": f"{max(known):.2f} kg, of {len(known)}" if known else ""}
        )
    yield table(rows)


PARTS = imports, cruise, tracking, wobble, trip
