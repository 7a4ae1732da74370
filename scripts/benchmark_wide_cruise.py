"""How much of the Aeris's envelope some cruise pilots can fly, with no guard and no cut-off.

Every flight lasts ten minutes, on seeds that no training uses. It prints a Markdown table.
"""

import argparse
import itertools

import numpy as np

from kspfly import connect
from kspfly.session.interface import SessionRequest
from kspfly_agents import load_policy

LOW_AND_SLOW = list(itertools.product(range(200, 3001, 200), range(70, 151, 10)))  # m, m/s
SPEEDS = {"under 100 m/s": (0, 100), "100 to 300 m/s": (100, 300), "over 300 m/s": (300, np.inf)}


def flights(pilot: str, settings: dict, count: int, seed: int, **starts) -> dict[str, np.ndarray]:
    """Each one's scores, and the airspeed of its target."""
    policy = None if pilot == "autopilot" else load_policy(pilot)
    request = SessionRequest("cruise", {"cut_off": False, **settings}, count)
    with connect().open(request) as session:
        step = session.reset(None, seed, starts)
        speed = step.details["goals"][:, 1]
        while step.alive.any():
            step = session.step(policy.act(step.observation) if policy else pilot)
        scores = zip(session.info.spec.score_names, step.details["scores"].T, strict=True)
    return {"speed": speed, **dict(scores)}


def column(pilot: str, targets: int, seed: int) -> dict[str, str]:
    heights, speeds = map(list, zip(*LOW_AND_SLOW * 2, strict=True))
    count = len(heights)
    low = flights(pilot, {"settle_seconds": 540}, count, seed, altitude=heights, airspeed=speeds)
    wide = flights(pilot, {"roam": {"altitude": [1000, 10_000]}}, targets, seed)
    cells = {
        f"Crashes in {count} low, slow starts": f"{low['crashes'].sum():.0f}",
        "Their last minute in band, at 6,000 m": f"{100 * low['in_band'].mean():.1f} %",
        f"Crashes in {targets} flights to drawn targets": f"{wide['crashes'].sum():.0f}",
        "Their time in band": f"{100 * wide['in_band'].mean():.1f} %",
        "The worst one's": f"{100 * wide['in_band'].min():.1f} %",
        "Flights under 95 %": f"{(wide['in_band'] < 0.95).sum()}",
    }
    for name, (least, most) in SPEEDS.items():
        among = (least <= wide["speed"]) & (wide["speed"] < most)
        cells[f"In band, {name}"] = f"{100 * wide['in_band'][among].mean():.1f} %"
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pilots", nargs="*", default=["cruise", "autopilot"])
    parser.add_argument("--targets", type=int, default=400)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    columns = [column(pilot, options.targets, options.seed) for pilot in options.pilots]
    print("| |", " | ".join(options.pilots), "|\n" + "|---" * (len(columns) + 1) + "|")
    for name in columns[0]:
        print(f"| {name} |", " | ".join(cells[name] for cells in columns), "|")


if __name__ == "__main__":
    main()
