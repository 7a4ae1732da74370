"""Whether one change to a scripted dogfighter makes a pilot that beats it.

Each variant differs from the pilot in one line of CHANGES, and plays it as red and as blue from the
same starts. Prints a Markdown table, the strongest first.
"""

import argparse
import math
from collections.abc import Sequence

import numpy as np

from kspfly.sim.provider import SimProvider
from kspfly.tasks import contest
from kspfly.tasks.dogfight.pilots import STYLE, STYLES, Style
from kspfly.tasks.dogfight.settings import DogfightSettings
from kspfly.tasks.dogfight.task import Dogfight
from kspfly_agents.evaluation.episodes import wilson_interval

WORLDS, RESET_INTERVAL = 256, 8
SPEEDS = ("base_speed", "chase_speed", "turn_speed")
CHANGES = {
    ("trigger_held",): (0, 1),
    SPEEDS: (-1, 0, 1),
    **{(name,): (-1, -0.5, 0, 1) for name in SPEEDS},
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


def play(pairs: Sequence[tuple[Style, Style]], games: int, seed: int) -> np.ndarray:
    """(pairs, 3): the shares of `games` that the first of each pair wins, loses and ties."""
    styles = np.array([[tuple(style) for style in pair] for pair in pairs], STYLE)
    task = Dogfight(DogfightSettings(blue="ace"), WORLDS, SimProvider())
    counts, total = np.zeros((len(pairs), 3)), len(pairs) * games
    # The number of each world's game. Even ones have the first of their pair as red.
    playing, begun, over = np.full(WORLDS, total), 0, np.ones(WORLDS, bool)
    while True:
        ended = over & (playing < total)
        side, result = playing[ended] % games % 2, task.contest.results[ended]
        outcome = np.where(result < contest.TIE, result != side, 2)
        np.add.at(counts, (playing[ended] // games, outcome), 1)
        playing[over] = begun + np.arange(over.sum())
        begun += over.sum()
        if playing.min() >= total:
            return counts / games
        if over.any():
            pair, game = np.divmod(playing[over] % total, games)
            # Red's style goes under one pilot's name, and blue's under another's.
            task.styles["instinct"][over] = styles[pair, game % 2]
            task.styles["ace"][over] = styles[pair, 1 - game % 2]
            task.random.seed(over, (seed + playing[over] // 2).astype(np.uint64))
            task.reset(over, {})
        for _ in range(RESET_INTERVAL):  # a game's 960 steps are a multiple of it
            out_of_time = task.step(task.scripted_actions("instinct")).truncated
        over = out_of_time | (task.contest.results != contest.UNDECIDED)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pilot", choices=STYLES, default="ace")
    parser.add_argument("--games", type=int, default=200, help="For each variant.")
    parser.add_argument("--seed", type=int, default=1_000_000)
    options = parser.parse_args()
    if options.games < 2 or options.games % 2:
        parser.error("--games must be even and at least 2, since each start is played twice.")
    pilot = STYLES[options.pilot]
    variants = {"none": pilot}
    for names, values in CHANGES.items():
        for value in values:
            variant = pilot._replace(**dict.fromkeys(names, value))
            if variant not in variants.values():
                variants[f"{', '.join(names)} = {value:g}"] = variant
    shares = play([(each, pilot) for each in variants.values()], options.games, options.seed)
    print("| Change | Wins | Losses | Ties |\n|---|---|---|---|")
    for change, row in sorted(zip(variants, shares, strict=True), key=lambda each: -each[1][0]):
        wins, losses, ties = (f"{100 * share:.1f}" for share in row)
        low, high = (100 * end for end in wilson_interval(row[0], options.games))
        print(f"| {change} | {wins} ({low:.1f} to {high:.1f}) | {losses} | {ties} |")


if __name__ == "__main__":
    main()
