"""How a routing policy compares with the planner on unseen maps, and how cost grows with a team.

No map here is in the sets `mixed` and `varied`, on which policies train, and neither set has a grid
of any size that is called new here. Prints Markdown tables.
"""

import argparse
import time
from pathlib import Path

import numpy as np

import kspfly
from kspfly_agents.evaluation.episodes import Pilot, fly
from kspfly_agents.policies.loading import find_policy

Family = dict[str, int]  # the drones on each of its maps
FAMILIES: dict[str, Family] = {
    "Grids of trained sizes, half full": {"grid_3x3": 4, "grid_4x4": 8, "grid_5x4": 10},
    "Narrow grids of new sizes, half full": {"grid_4x2": 4, "grid_6x2": 6, "grid_8x2": 8},
    "Small grids of new sizes, half full": {"grid_5x3": 7, "grid_6x3": 9, "grid_5x5": 12},
    "Small grids of new sizes, two thirds full": {"grid_4x2": 5, "grid_5x3": 10, "grid_6x3": 12},
    "Large grids": {"grid_6x6": 14, "grid_8x8": 16},
    "Small towns": {"random_10": 4, "random_14": 6, "random_18": 8},
    "Towns": {"random_22": 8, "random_28": 10, "random_34": 12},
    "Large towns": {"random_45": 12, "random_60": 16},
}
TEAMS = 6, 15, 30, 60
CROWDED_MAPS = "grid_12x12", "random_120"


def scores_of(pilot: Pilot, family: Family, problems: int, seed: int, **settings) -> np.ndarray:
    """(problems, 3) over the family's maps: the cost, the goal rate, and whether it collided."""
    scores = []
    for route_map, drones in family.items():
        about = {"worlds": problems // len(family), "map": route_map, "drones": drones}
        with kspfly.open_session("routing", **about, **settings) as session:
            for step in fly(session, pilot, seed):
                last = step.details["scores"]
        scores.append(last)
    return np.concatenate(scores)


def ratio(costs: np.ndarray, planned: np.ndarray) -> str:
    """Of the sums, with the half width of a 95 % interval over the paired problems."""
    share = costs.sum() / planned.sum()
    error = np.std(costs - share * planned, ddof=1) / planned.mean() / len(costs) ** 0.5
    return f"{share:.3f} ± {1.96 * error:.3f}"


def compare(options: argparse.Namespace) -> None:
    policy = find_policy(options.policy)
    families = FAMILIES | {folder.name: {str(folder): 8} for folder in options.maps}
    print("| Family | `planner` | Policy | Goal rate | Without shield | Collided | `cautious` |")
    print("|---" * 7 + "|")
    for name, family in families.items():
        about = family, options.problems, options.seed
        planned, cautious = (scores_of(pilot, *about)[:, 0] for pilot in ("planner", "cautious"))
        own, bare = (
            scores_of(policy, *about, **policy.task_settings | {"shield": shield})
            for shield in (True, False)
        )
        cells = (
            *(name, f"{planned.mean():.1f}", ratio(own[:, 0], planned), f"{own[:, 1].mean():.1%}"),
            *(f"{bare[:, 0].sum() / planned.sum():.2f}", f"{bare[:, 2].mean():.0%}"),
            f"{cautious.sum() / planned.sum():.2f}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)


def step_seconds(route_map: str, drones: int, seed: int) -> float:
    """For each world, over whole episodes in which one action in five is random."""
    random, spent, steps = np.random.default_rng(seed), 0.0, 0
    about = {"map": route_map, "drones": drones, "view": "local", "shield": True}
    with kspfly.open_session("routing", worlds=256, **about) as session:
        step = session.reset(seed=seed)
        while not step.ended.all():
            shape, steps = step.alive.shape, steps + int((~step.ended).sum())
            actions = np.where(random.random(shape) < 0.2, random.integers(5, size=shape), 1)
            began = time.process_time()
            step = session.step(actions)
            spent += time.process_time() - began
    return spent / steps


def plan_seconds(route_map: str, drones: int, seed: int, worlds: int = 8) -> float:
    with kspfly.open_session("routing", worlds=worlds, map=route_map, drones=drones) as session:
        session.reset(seed=seed)
        began = time.process_time()
        session.scripted_actions("planner")
        return (time.process_time() - began) / worlds


def growth(seed: int) -> None:
    print(f"| CPU time for one world | {' | '.join(f'{count} drones' for count in TEAMS)} |")
    print("|---" * (1 + len(TEAMS)) + "|")
    rows = ("A `local` step with the shield", step_seconds, "µs"), ("A plan", plan_seconds, "ms")
    for name, measure, unit in rows:
        measure("grid_5x4", 4, seed)  # which may compile
        for route_map in CROWDED_MAPS:
            scale = 1e3 if unit == "ms" else 1e6
            cells = (f"{measure(route_map, count, seed) * scale:.1f} {unit}" for count in TEAMS)
            print(f"| {name}, `{route_map}` | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", type=Path, help="map folders, as further families")
    parser.add_argument("--policy", default="mpnn")
    parser.add_argument("--problems", type=int, default=150, help="in each family")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--growth", action="store_true", help="time steps and plans instead")
    options = parser.parse_args()
    growth(options.seed) if options.growth else compare(options)


if __name__ == "__main__":
    main()
