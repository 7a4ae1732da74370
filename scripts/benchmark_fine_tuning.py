"""What `kspfly train tracking --policy tracking --set aircraft=...` gains on some aircraft.

The policy flies the same flights before and after, on seeds that its training and validation never
saw, under the conditions of benchmark_tracking.py and from the task's own mixture of starts. The
time is that of the whole command. Prints a Markdown table, and fails if any came out worse.
"""

import argparse
import logging
import os
import sys
from pathlib import Path

from benchmark_tracking import Flights, fly_all, print_table
from processes import Processes

from kspfly.sim.catalogue import read_aircraft

FIGURES = {
    "success": ("Success", "{:.1%}"),
    "crashes": ("Crashes", "{:.1%}"),
    "time_to_goal": ("Time to the goal", "{:.1f} s"),
    "stick_movement": ("Stick movement", "{:.4f}"),
}


def children_seconds() -> float:
    used = os.times()
    return used.children_user + used.children_system


def is_worse(before: Flights, after: Flights) -> bool:
    success, crashes, seconds = (
        after[name].mean() - before[name].mean() for name in ("success", "crashes", "time_to_goal")
    )
    return bool(success < 0 or crashes > 0 or seconds > 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aircraft", nargs="+", type=Path, help="Files from `kspfly import`.")
    parser.add_argument("--policy", default="tracking")
    parser.add_argument("--flights", type=int, default=256)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    start = str(path.resolve()) if (path := Path(options.policy)).exists() else options.policy
    rows, worse = [], False
    with Processes() as processes:
        for number, path in enumerate(options.aircraft):
            aircraft, run = read_aircraft(path), processes.folder / str(number)
            choice, began = f"aircraft={path.resolve()}", children_seconds()
            processes.run("train", "tracking", "--policy", start, "--set", choice, "--out", run)
            seconds, settings = children_seconds() - began, {"aircraft": [aircraft.as_data()]}
            both = [fly_all(pilot, settings, options.flights, 0) for pilot in (start, str(run))]
            cells = [
                " → ".join(form.format(flights[name].mean()) for flights in both)
                for name, (_, form) in FIGURES.items()
            ]
            rows.append([aircraft.name, f"{seconds:.0f} s", *cells])
            worse |= is_worse(*both)
    print_table(["Aircraft", "CPU time", *(label for label, _ in FIGURES.values())], rows)
    sys.exit(worse)


if __name__ == "__main__":
    main()
