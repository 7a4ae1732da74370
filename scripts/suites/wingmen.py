"""The learners of `formation` beside each other, with the same processor time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from kspfly.tasks.team_orders import SHAPE_NAMES
from kspfly_agents.evaluation.statistics import mean_of
from suites.batches import fly, joined
from suites.learning import kept_runs, trained
from suites.page import table
from suites.run import Run
from suites.teams import SEED, losses_of, teams_of_jets

STEPS = {"maddpg": 2_400_000, "ppo": 3_000_000, "iddpg": 2_600_000}  # which take about as long
# Each flight begins with a change of shape, and its last two minutes give the slot error.
FLIGHT = {"wingmen": 4, "shape": list(SHAPE_NAMES), "start_ordered": 1, "break_share": 0}
FLIGHT |= {"start_distance": 0, "episode_seconds": 240, "settle_seconds": 120}
_FIGURES = {"slot_rms": "Slot error, m", "join_seconds": "Change of shape, s"}


def _figures(run: Run, policy: Path) -> dict[str, float]:
    figures, losses = {}, 0
    for title, teams in teams_of_jets(run).items():
        about = str(policy), run.size(16, 1), run.first_seed(SEED)
        flights = joined(fly("formation", *about, FLIGHT | team) for team in teams.values())
        # A team that lost a wingman has not joined, however soon the rest did.
        flights["join_seconds"][losses_of(flights) > 0] = FLIGHT["episode_seconds"]
        figures |= {f"{title}: {_FIGURES[key]}": np.nanmean(flights[key]) for key in _FIGURES}
        losses += (flights["collisions"] > 0).sum()
    return figures | {"Flights with a collision": losses}


def learners(run: Run) -> Iterator[str]:
    found: dict[str, list[dict[str, float]]] = {name: [] for name in STEPS}
    with kept_runs(run) as out:
        for seed in range(run.size(3, 1)):
            for name, steps in STEPS.items():
                flags = "--agent", name, f"--set=training.steps={steps}"
                own = trained(run, out / f"formation-{name}", "formation", *flags, seed=seed)
                found[name].append({"Processor time, s": own["cpu"]} | _figures(run, own["folder"]))
                print(name, found[name][-1], flush=True)
    rows = []
    for figure in found["maddpg"][0]:
        values = {name: np.array([each[figure] for each in found[name]]) for name in found}
        digits = 2 if figure.endswith("m") else 0
        cells = {f"`{name}`": ", ".join(f"{v:.{digits}f}" for v in values[name]) for name in found}
        for other in ("ppo", "iddpg"):
            lead = mean_of(values["maddpg"] - values[other])
            cells[f"`maddpg` less `{other}`"] = "{:+.1f} ({:+.1f} to {:+.1f})".format(*lead)
        rows.append({"By seed": figure, **cells})
    yield table(rows)


PARTS = (learners,)
