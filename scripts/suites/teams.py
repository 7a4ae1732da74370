"""The shipped teams, beside the scripted pilots on the same flights, games and problems."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from kspfly import InputError
from kspfly.flight.conditions import Conditions
from kspfly.session.interface import Session, Step
from kspfly.sim.provider import SimProvider
from kspfly.supervisor.limits import GUARD, Reason
from kspfly.tasks import contest
from kspfly.tasks.dogfight.pilots import STYLE, STYLES, Style
from kspfly.tasks.dogfight.settings import DogfightSettings
from kspfly.tasks.dogfight.task import Dogfight
from kspfly.tasks.team_orders import SHAPE_NAMES
from kspfly_agents import load_policy
from suites.aircraft import game_jets
from suites.batches import AT_ONCE, Flights, fly, joined
from suites.page import percent, show, table
from suites.processes import evaluate
from suites.run import Run

SEED = 100_000
ROLES = ("lead", *(f"wingman_{number}" for number in range(4)))
FIRST_ORDER, BREAK_SECONDS, PATIENCE = 10.0, 60.0, 180.0  # s
# What is ordered, of how many wingmen, and how often in 1,000.
DRILLS = (("shape change", 4, 1000), ("shape change", 7, 100), ("rejoin", 4, 200))
_GUARDING = {"barrier": "Its share", "guard": "Whole guard's"}
_SPEEDS = ("base_speed", "chase_speed", "turn_speed")
CHANGES_TO_ACE = {
    ("trigger_held",): (0, 1),
    _SPEEDS: (-1, 0, 1),
    **{(name,): (-1, -0.5, 0, 1) for name in _SPEEDS},
    ("angle_bias",): (0, 15, 1000),
    ("plane_cost",): (1e-6, 0.2, 1, math.inf),
    ("wounded_cost",): (0.3, 3),
    ("raider_cost",): (0.05, 1, 5),
    ("facing_cost",): (0.02, 1, 5),
    ("lead",): (0, 20),
    ("turn_gain",): (0.8, 3),
    ("roll_lag",): (0.2, 0.9),
    ("base_room",): (0, 2.2, 3.5),
    ("chase_room",): (0, 0.6, 1.2, 2.2),
    ("climb_reach",): (200, 1500),
    ("climb_lead",): (0, 1),
    ("lane",): (0, 200),
}
# The drones on each map. No policy trained on these maps, nor on a grid of a size called new.
FAMILIES = {
    "Grids of trained sizes, half full": {"grid_3x3": 4, "grid_4x4": 8, "grid_5x4": 10},
    "Small new grids, half full": {"grid_5x3": 7, "grid_6x3": 9, "grid_5x5": 12},
    "Narrow new grids, half full": {"grid_4x2": 4, "grid_6x2": 6, "grid_8x2": 8},
    "Small new grids, two thirds full": {"grid_4x2": 5, "grid_5x3": 10, "grid_6x3": 12},
    "Large grids": {"grid_6x6": 14, "grid_8x8": 16},
    "Small towns": {"random_10": 4, "random_14": 6, "random_18": 8},
    "Towns": {"random_22": 8, "random_28": 10, "random_34": 12},
    "Large towns": {"random_45": 12, "random_60": 16},
}


def _wingmen(run: Run) -> dict[str, str]:
    learned = [run.policy] if run.policy else ["maddpg", "formation-ppo"]
    return {f"`{name}`": run.pilot(name) for name in learned} | {"`scripted`": "scripted"}


def losses_of(flights: Flights) -> np.ndarray:
    return flights["collisions"] + flights["crashes"] + flights["lost"]


def _slot_error(flights: Flights) -> str:
    return f"{flights['slot_rms'].mean():.1f} m ({losses_of(flights).sum():.0f})"


def teams_of_jets(run: Run) -> dict[str, dict[str, dict[str, Any]]]:
    """By kind and name, the settings of teams of each of the game's jets, and of five at random."""
    aircraft, random = game_jets(run).aircraft, np.random.default_rng(run.first_seed(SEED))
    names, mixed = list(aircraft), {}
    for _ in range(1 if run.quick else 16):
        team = random.choice(names, len(ROLES), replace=len(names) < len(ROLES)).tolist()
        roles = {role: aircraft[name] for role, name in zip(ROLES, team, strict=True)}
        mixed[", ".join(team)] = {"wingmen": 4, "aircraft_by_role": roles}
    return {"One type": {name: {"aircraft": aircraft[name]} for name in names}, "Mixed": mixed}


def formation(run: Run) -> Iterator[str]:
    pilots, seed, rows = _wingmen(run), run.first_seed(SEED), []
    for title, teams in teams_of_jets(run).items():
        flown = {
            name: {key: fly("formation", pilots[key], run.size(8, 1), seed, team) for key in pilots}
            for name, team in teams.items()
        }
        show(
            {"Team": name} | {key: _slot_error(own[key]) for key in own}
            for name, own in flown.items()
        )
        errors = {key: _slot_error(joined(own[key] for own in flown.values())) for key in pilots}
        rows.append({"Team": title, **errors})
    yield table(rows)


def _give_orders(rejoin: bool, seed: int, session: Session, step: Step, kept: Flights) -> None:
    if not kept:
        turn = np.random.default_rng(seed).integers(not rejoin, 4, session.info.worlds)
        kept["barrier"] = kept["guard"] = np.zeros(session.info.worlds)
        kept["shape"] = np.array(SHAPE_NAMES)[(step.details["pattern"] + turn) % len(SHAPE_NAMES)]
    if GUARD in step.details:
        reasons = step.details[GUARD][:, :-1]
        for name, held in (("barrier", reasons == Reason.TOO_NEAR), ("guard", reasons > 0)):
            kept[name] = kept[name] + step.dt * held.mean(axis=1)
    seconds = (step.sequence - 1) * session.info.spec.step_seconds
    if seconds == FIRST_ORDER + BREAK_SECONDS * rejoin:
        session.command(~step.ended, shape=kept["shape"])
    elif seconds == FIRST_ORDER:
        session.command(~step.ended, order="break")


def _drills(run: Run, pilots: dict[str, str], guard: Conditions | None, most: int) -> Iterator[str]:
    aircraft, rows, accidents = game_jets(run).aircraft, [], []
    groups = np.array_split(list(aircraft), -(-len(aircraft) // AT_ONCE))
    for drill, wingmen, share in DRILLS:
        count, rejoin = max(run.size(most, 1) * share // 1000, len(groups)), drill == "rejoin"
        settings = {"wingmen": wingmen, "shape": list(SHAPE_NAMES), "anywhere": True}
        settings |= {"start_distance": 0}
        settings |= {"episode_seconds": FIRST_ORDER + BREAK_SECONDS * rejoin + PATIENCE}
        for heading, pilot in pilots.items():
            parts = []
            for group, own in zip(groups, np.array_split(range(count), len(groups)), strict=True):
                seed = run.first_seed(SEED + most * bool(guard)) + int(own[0])
                chosen = {"aircraft": [aircraft[name] for name in group]}
                about = len(own), seed, settings | chosen, partial(_give_orders, rejoin, seed)
                part = fly("formation", pilot, *about, guard=guard)
                parts.append(part | {"name": group[part["choice"]]})
            flights = joined(parts)
            # A team that lost a wingman has not joined, however soon the rest did.
            times = np.where(losses_of(flights) > 0, PATIENCE, flights["join_seconds"])
            rows.append(
                {"Orders": f"{count:,} {drill}s of {wingmen}", "Pilot": heading}
                | {"Time": f"{times.mean():.0f} s", "Never joined": (times >= PATIENCE - 1).sum()}
                | {"Collided": (flights["collisions"] > 0).sum()}
                | {"Crashed or lost": (flights["crashes"] + flights["lost"]).sum()}
            )
            if guard:
                shares = {key: flights[key] / settings["episode_seconds"] for key in _GUARDING}
                rows[-1]["Barrier used in"] = percent((shares["barrier"] > 0).mean())
                rows[-1] |= {_GUARDING[key]: percent(shares[key].mean(), 2) for key in shares}
                rows[-1]["Nearest"] = f"{flights['closest'].min():.0f} m"
            accidents += [
                {"Orders": rows[-1]["Orders"], "Pilot": heading}
                | {
                    key: flights[key][at]
                    for key in ("name", "seed", "collisions", "crashes", "lost")
                }
                for at in np.flatnonzero(losses_of(flights))
            ]
    show(accidents)
    yield table(rows)


def orders(run: Run) -> Iterator[str]:
    return _drills(run, _wingmen(run), None, 1000)


def guarded(run: Run) -> Iterator[str]:
    return _drills(run, {"`maddpg`": run.pilot("maddpg")}, Conditions(), 10_000)


def _games(run: Run, task: str, reds: list[str], blues: list[str], games: int) -> str:
    rows = {red: {"Red": f"`{red}`"} for red in reds}
    for red, blue in ((red, blue) for red in reds for blue in blues):
        flags = ["--episodes", run.size(games, 2), "--seed", run.first_seed(SEED)]
        figures = evaluate(task, "--policy", red, "--opponent", blue, *flags)[red]
        ends = ("win_rate", "win_rate_low", "win_rate_high", "loss_rate")
        wins, low, high, losses = (f"{100 * figures[name]:.1f}" for name in ends)
        rows[red][f"Wins, losses against `{blue}`"] = f"{wins} ({low} to {high}), {losses}"
    return table(rows.values())


def battlespace(run: Run) -> Iterator[str]:
    shipped = ["battlespace-team", "battlespace", "battlespace-self-play", "instinct"]
    reds = [run.pilot("battlespace")] if run.policy or run.quick else shipped
    yield _games(run, "battlespace", reds, ["instinct", "aimed"], 10_000)


def dogfight(run: Run) -> Iterator[str]:
    yield _games(run, "dogfight", [run.pilot("dogfight"), "ace"], ["ace", "instinct"], 400)


def _wins_against_ace(style: Style, games: int, seed: int) -> float:
    """It plays each start twice, as red and as blue."""
    task, every = Dogfight(DogfightSettings(blue="ace"), games, SimProvider()), np.ones(games, bool)
    side, pair = np.arange(games) % 2, np.array([tuple(style), tuple(STYLES["ace"])], STYLE)
    # Red's style goes under one pilot's name, and blue's under another's.
    task.styles["instinct"][:], task.styles["ace"][:] = pair[side], pair[1 - side]
    task.random.seed(every, (seed + np.arange(games) // 2).astype(np.uint64))
    task.reset(every, {})
    playing = every
    while playing.any():
        playing = playing & ~task.step(task.scripted_actions("instinct")).truncated
        playing &= task.contest.results == contest.UNDECIDED
    return float((task.contest.results == side).mean())


def variants(run: Run) -> Iterator[str]:
    changed, games = {STYLES["ace"]: "none"}, run.size(200, 2)
    for names, values in list(CHANGES_TO_ACE.items())[: 1 if run.quick else None]:
        for value in values:
            style = STYLES["ace"]._replace(**dict.fromkeys(names, value))
            changed.setdefault(style, f"{', '.join(names)} = {value:g}")
    seed = run.first_seed(1_000_000)
    wins = {change: _wins_against_ace(style, games, seed) for style, change in changed.items()}
    show({"Change": change, "Wins": percent(share)} for change, share in wins.items())
    del wins["none"]
    yield (
        f"The best of {len(wins)} variants of `ace`, each with one change, wins "
        f"{percent(max(wins.values()))} of {games} games against it."
    )


def routing(run: Run) -> Iterator[str]:
    if not run.maps:
        raise InputError("Give the folder of the challenge's problems.json and maps/ with --maps.")
    flags = "--maps", run.maps / "maps", "--problems", run.maps / "problems.json"
    results = {}
    for policy in [run.pilot("mpnn")] if run.policy or run.quick else ["wqmix", "mpnn"]:
        for name, figures in evaluate("routing", "--policy", policy, *flags).items():
            results[f"`{policy}` {name}" if name.startswith("without") else f"`{name}`"] = figures
    yield table(
        {"Pilot": name, "Cost": round(each["cost"]), "Arrived": percent(each["goal_rate"], 0)}
        | {"Collisions": each["collisions"]}
        for name, each in sorted(results.items(), key=lambda pair: pair[1]["cost"])
    )


def unseen_maps(run: Run) -> Iterator[str]:
    policy, rows = run.pilot("mpnn"), []
    trained = load_policy(policy).task_settings
    pilots = {
        "planner": ("planner", {}),
        "with the shield": (policy, trained | {"shield": True}),
        "without": (policy, trained | {"shield": False}),
        "cautious": ("cautious", {}),
    }
    for name, family in list(FAMILIES.items())[: 1 if run.quick else None]:
        about = -(-run.size(120, 3) // len(family)), run.first_seed(0)
        maps = [{"map": each, "drones": drones} for each, drones in family.items()]
        own = {
            key: joined(fly("routing", pilot, *about, settings | each) for each in maps)
            for key, (pilot, settings) in pilots.items()
        }
        costs = {key: own[key]["cost"].sum() / own["planner"]["cost"].sum() for key in own}
        rows.append({"Maps": name, **costs, "collided": own["without"]["collisions"].mean()})
    show(rows)
    shielded, bare, cautious = (
        f"{min(row[key] for row in rows):.2f} to {max(row[key] for row in rows):.2f}"
        for key in list(pilots)[1:]
    )
    yield (
        f"On {len(rows)} families of unseen maps, the policy costs {shielded} times the planner's "
        f"with the shield, and {bare} without, when up to "
        f"{percent(max(row['collided'] for row in rows), 0)} of a family's problems end in a "
        f"collision. `cautious` costs {cautious}."
    )


PARTS = formation, orders, guarded, battlespace, dogfight, variants, routing, unseen_maps
