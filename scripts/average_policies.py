"""Averages the weights of runs that went on from one another, which evens out each one's faults."""

import argparse
import sys
from pathlib import Path

from kspfly.errors import InputError, KspflyError
from kspfly_agents.policies.learned import LearnedPolicy
from kspfly_agents.training.folder import RunFolder


def average(runs: list[Path], out: Path) -> None:
    policies = [LearnedPolicy.load(RunFolder(run).policy_file, run.name) for run in runs]
    last, weights = policies[-1], [policy.actor.state_dict() for policy in policies]
    kinds = [(policy.card.layout, policy.card.network) for policy in policies]
    if kinds.count(kinds[0]) < len(kinds):
        raise InputError("These runs have different networks. Give runs that share one.")
    mean = {name: sum(each[name] for each in weights) / len(runs) for name in weights[0]}
    last.actor.load_state_dict(mean)
    steps = sum(policy.card.steps for policy in policies)
    command = f"scripts/average_policies.py, of {len(runs)} runs up to '{last.card.command}'"
    last.card = last.card.model_copy(update={"steps": steps, "command": command})
    last.save(out)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path, nargs="+", help="run folders")
    parser.add_argument("--out", type=Path, required=True, help="the policy file")
    try:
        average(**vars(parser.parse_args()))
    except KspflyError as error:
        sys.exit(f"error: {error}")
