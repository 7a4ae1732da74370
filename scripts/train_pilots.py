"""Trains a shipped pilot by its long recipe in configs/, on players' jets and generated ones."""

import argparse
import logging
import os
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

os.environ.setdefault("OMP_NUM_THREADS", "1")  # as the kspfly command does
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import numpy as np
from redesigns import redesigned
from suites import batches
from suites.aircraft import Aircraft, imported, refusals
from suites.batches import Flights, fly_set
from suites.run import Run

from kspfly import connect
from kspfly.cli.results import TrainingBar
from kspfly.config import settings
from kspfly.config.yaml_files import read_yaml
from kspfly.errors import KspflyError
from kspfly.flight.settings import GENERATED
from kspfly.session.interface import Session, Step
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run
from kspfly_agents.training.trainer import Trainer

CONFIGS = Path(__file__).parents[1] / "configs"
PLACES, JET_PLACES = 256, 208  # in the list of aircraft; the others are for generated ones
SUCCESS = {"tracking": "success", "trip": "landed"}
TRIAL_FLIGHTS, TRIAL_SEED = 4, 1_000_000
LEAST_NEED, CLOSE_CALLS = 0.1, 0.7  # as shares of a jet's flights that fail
SPELL = 30  # steps


def _note_worst_spell(session: Session, step: Step, flights: Flights) -> None:
    reward = step.reward[:, 0]
    mean = flights.setdefault("mean", np.zeros(len(reward)))
    mean += (reward - mean) / SPELL
    flights["worst"] = np.minimum(flights.get("worst", 0.0), mean)


def by_need(task: str, jets: Aircraft, policy: str, trial: dict[str, Any]) -> list[str]:
    """JET_PLACES names. The more often `policy` fails in a jet, or nearly, the more it is named."""
    flights = fly_set(task, policy, jets, TRIAL_FLIGHTS, TRIAL_SEED, trial, watch=_note_worst_spell)
    rank = (-flights["worst"]).argsort().argsort() / len(flights["worst"])
    faults = 1 - flights[SUCCESS[task]] + CLOSE_CALLS * rank**3
    own = flights["name"] == np.array(list(jets))[:, None]
    needs = LEAST_NEED + own @ faults / np.maximum(own.sum(axis=1), 1)
    marks = (np.arange(JET_PLACES) + 0.5) / JET_PLACES * needs.sum()
    return [list(jets)[index] for index in np.searchsorted(needs.cumsum(), marks)]


def train(task: str, game: Path, crafts: list[Path], policy: str, out: Path, seed: int) -> None:
    values = read_yaml(CONFIGS / f"{task}-long.yaml")
    jets = imported(Run(game=game), "Training", [game, *crafts]).aircraft
    random = np.random.default_rng(seed)
    jets |= {f"{name}, redesigned": redesigned(jet, random) for name, jet in jets.items()}
    settings.MAX_VALUES *= len(jets)  # the limit protects a bridge, and there is none here
    batches.AT_ONCE = PLACES
    recipe = plan_new_run(connect().describe(), task, values, policy=policy).training.task
    hardest = {key: recipe[key] for key in recipe.keys() - {"aircraft", "practice"}}  # parked
    refused = refusals(task, jets, **hardest)
    able = {name: jet for name, jet in jets.items() if name not in refused}
    trial = {key: recipe[key] for key in recipe.keys() & {"origin", "to", "variation"}}
    names = by_need(task, able, policy, trial)
    print(f"Training on {len(set(names))} of {len(jets)} jets and redesigns.", flush=True)
    listed = [jets[name] for name in names] + [GENERATED] * (PLACES - JET_PLACES)
    values["training"]["task"]["aircraft"] = listed
    command = f"scripts/train_pilots.py {task} --seed {seed}"
    offer = (bridge := connect()).describe()
    run = plan_new_run(offer, task, values, seed=seed, policy=policy, command=command)
    with (
        RunFolder.fresh(out, task) as folder,
        closing(Trainer(bridge, run, folder)) as trainer,
        TrainingBar(run.training.keep_by) as bar,
    ):
        trainer.train(bar.show)
    print(f"The policy is {folder.policy_file}.")


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # notes on each aircraft
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("tracking", "trip"))
    parser.add_argument("--game", type=Path, required=True, help="its parts and its craft")
    parser.add_argument("--crafts", type=Path, nargs="*", default=[], help="further folders")
    parser.add_argument("--policy", required=True, help="the run that it goes on from")
    parser.add_argument("--out", type=Path, required=True, help="the run folder")
    parser.add_argument("--seed", type=int, default=0)
    try:
        train(**vars(parser.parse_args()))
    except KspflyError as error:
        sys.exit(f"error: {error}")
