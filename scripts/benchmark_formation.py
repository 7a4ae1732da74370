"""How well `formation` policies fly aircraft that they have never seen, beside `scripted`.

Every pilot gets the same flights. Prints Markdown tables. Unstable aircraft are left
out. With no aircraft named, it flies generated ones, with serial numbers beyond those of training.
"""

import argparse
import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from benchmark_tracking import AT_ONCE, print_table

import kspfly
from kspfly.flight.conditions import Conditions
from kspfly.session.interface import SessionRequest
from kspfly.sim.catalogue import read_aircraft
from kspfly.sim.envelope import envelope_of
from kspfly.sim.hangar import airframe_of
from kspfly.tasks.team_orders import SHAPE_NAMES
from kspfly_agents.policies.loading import find_policy

SCRIPTED = "scripted"
UNSEEN = [f"generated-{1_000_000 + serial}" for serial in range(16)]
FLIGHTS, MIXED_TEAMS = 8, 16  # for each aircraft or team; and teams of five different aircraft
FIRST_ORDER, BREAK_SECONDS, PATIENCE = 10.0, 60.0, 180.0  # s
# What is ordered, of how many wingmen, and how often.
DRILLS = (("shape change", 4, 1000), ("shape change", 7, 100), ("rejoin", 4, 200))

Scores = dict[str, np.ndarray]  # by name, (pilots, flights)


def fly(pilots: list[str], flights: int, seed: int, drill: str = "", **settings: object) -> Scores:
    """All pilots at once, each in worlds of its own that start alike."""
    policies = [None if pilot == SCRIPTED else find_policy(pilot) for pilot in pilots]
    guard = Conditions() if settings.pop("guarded", False) else None
    request = SessionRequest("formation", settings, len(pilots) * flights, guard=guard)
    with kspfly.connect().open(request) as session:
        step = session.reset(seed=np.tile(seed + np.arange(flights), len(pilots)))
        orders = {}
        if drill:
            turn = np.random.default_rng(seed).integers(drill != "rejoin", 4, flights)
            shapes = step.details["pattern"] + np.tile(turn, len(pilots))
            orders = {FIRST_ORDER: {"shape": np.array(SHAPE_NAMES)[shapes % len(SHAPE_NAMES)]}}
        if drill == "rejoin":
            later = FIRST_ORDER + BREAK_SECONDS
            orders = {FIRST_ORDER: {"order": "break"}, later: orders[FIRST_ORDER]}
        elapsed = 0.0
        while step.alive.any():
            if elapsed in orders:
                step = session.command(~step.ended, **orders[elapsed])
            actions = session.scripted_actions(SCRIPTED).copy()
            for index, policy in enumerate(policies):
                if policy:
                    own = slice(index * flights, (index + 1) * flights)
                    actions[own] = policy.act(step.observation[own])
            step, elapsed = session.step(actions), elapsed + session.info.spec.step_seconds
        scores = step.details["scores"].reshape(len(pilots), flights, -1)
        return dict(zip(session.info.spec.score_names, np.moveaxis(scores, -1, 0), strict=True))


def joined(parts: list[Scores]) -> Scores:
    return {name: np.concatenate([part[name] for part in parts], axis=1) for name in parts[0]}


def slot_errors(scores: Scores) -> list[str]:
    """With the wingmen that collided, crashed or got lost in brackets."""
    losses = (scores["collisions"] + scores["crashes"] + scores["lost"]).sum(axis=1)
    pairs = zip(scores["slot_rms"].mean(axis=1), losses, strict=True)
    return [f"{rms:,.1f} m" + f" ({lost:.0f})" * bool(lost) for rms, lost in pairs]


def name_of(aircraft: object) -> str:
    return airframe_of(aircraft).definition.name


def holding(pilots: list[str], aircraft: list, seed: int) -> None:
    print("\nSlot error of two wingmen of the lead's type, in the default task:")
    parts = [fly(pilots, FLIGHTS, seed, aircraft=each) for each in aircraft]
    rows = [[name_of(a), *slot_errors(part)] for a, part in zip(aircraft, parts, strict=True)]
    print_table(["Aircraft", *pilots], [*rows, ["All", *slot_errors(joined(parts))]])


def teams_of(aircraft: list, seed: int) -> Iterator[dict]:
    random, roles = np.random.default_rng(seed), ["lead", *(f"wingman_{n}" for n in range(4))]
    while True:
        drawn = random.choice(len(aircraft), len(roles), replace=False)
        yield {role: aircraft[index] for role, index in zip(roles, drawn, strict=True)}


def mixed(pilots: list[str], aircraft: list, seed: int) -> None:
    rows, parts, refused = [], [], 0
    for team in teams_of(aircraft, seed):
        try:
            parts.append(fly(pilots, FLIGHTS // 2, seed, wingmen=4, aircraft_by_role=team))
        except kspfly.InputError:
            refused += 1
            continue
        rows.append([", ".join(map(name_of, team.values())), *slot_errors(parts[-1])])
        if len(parts) == MIXED_TEAMS:
            break
    print(f"\nSlot error of mixed teams. {refused} more had no speed in common:")
    print_table(["Lead and wingmen", *pilots], [*rows, ["All", *slot_errors(joined(parts))]])


def drills(pilots: list[str], aircraft: list, seed: int, share: float, guarded: bool) -> None:
    print(f"\nOrders, anywhere in the envelope. A team has {PATIENCE:g} s to join:")
    groups, rows = np.array_split(np.arange(len(aircraft)), -(-len(aircraft) // AT_ONCE)), []
    for drill, wingmen, count in DRILLS:
        seconds = FIRST_ORDER + PATIENCE + BREAK_SECONDS * (drill == "rejoin")
        settings = {"wingmen": wingmen, "shape": list(SHAPE_NAMES), "episode_seconds": seconds}
        settings |= {"start_distance": 0, "anywhere": True, "guarded": guarded}
        parts, flights = [], np.array_split(np.arange(round(share * count)), len(groups))
        for group, own in zip(groups, flights, strict=True):
            settings["aircraft"] = [aircraft[index] for index in group]
            parts.append(fly(pilots, len(own), seed + int(own[0]), drill, **settings))
        scores = joined(parts)
        title, times = (
            f"{scores['closest'].shape[1]:,} {drill}s of {wingmen}",
            scores["join_seconds"],
        )
        # A flight that lost a wingman has not joined, however soon the rest did.
        failed = scores["collisions"] + scores["crashes"] + scores["lost"] > 0
        times = np.where(failed, PATIENCE, times)
        figures = {
            "mean time": (times.mean(axis=1), "{:.1f} s"),
            "never joined": ((times >= PATIENCE - 1).sum(axis=1), "{}"),
            "flights with a collision": ((scores["collisions"] > 0).sum(axis=1), "{}"),
            "crashed or lost": ((scores["crashes"] + scores["lost"]).sum(axis=1), "{:.0f}"),
            "nearest pass": (scores["closest"].min(axis=1), "{:.1f} m"),
        }
        rows += [[title, name, *map(form.format, each)] for name, (each, form) in figures.items()]
    print_table(["Order", "", *pilots], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aircraft", nargs="*", type=Path, help="Files from `kspfly import`.")
    parser.add_argument("--policy", action="append", help="Repeat it for more, and for scripted.")
    parser.add_argument("--part", action="append", choices=("holding", "mixed", "orders"))
    parser.add_argument("--share", type=float, default=1.0, help="Of the orders, for a quick look.")
    parser.add_argument("--guard", action="store_true", help="Guard the orders, as `fly` does.")
    parser.add_argument("--seed", type=int, default=100_000)
    options = parser.parse_args()
    logging.disable(logging.WARNING)  # notes on what was fitted to each aircraft
    aircraft = [read_aircraft(path).as_data() for path in options.aircraft] or UNSEEN
    aircraft = [each for each in aircraft if envelope_of(airframe_of(each)).stable]
    about = options.policy or ["formation", SCRIPTED], aircraft, options.seed
    parts = options.part or ("holding", "mixed", "orders")
    if "holding" in parts:
        holding(*about)
    if "mixed" in parts:
        mixed(*about)
    if "orders" in parts:
        drills(*about, options.share, options.guard)


if __name__ == "__main__":
    main()
