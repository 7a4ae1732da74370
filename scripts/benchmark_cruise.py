"""How well `kspfly train cruise` learns each of some aircraft, beside `autopilot`.

Trains with default settings, one aircraft after another, and prints the runs' own evaluations as
a Markdown table. Finished runs in --out are reused.
"""

import argparse
import json
import os
from pathlib import Path

from processes import Processes


def result_for(aircraft: Path, out: Path, seed: int, train: bool) -> dict:
    folder = out / f"{aircraft.stem}-{seed}"
    result, setting = folder / "benchmark.json", f"--set=aircraft={aircraft.resolve()}"
    with Processes(Path.cwd(), patience=7200) as processes:
        if not train:
            flown = ["--policy=autopilot", "--json", "--log-dir", folder / "logs"]
            return json.loads(processes.run("eval", "cruise", setting, *flown))
        if not result.exists():
            before = sum(os.times()[2:4])  # of child processes; Windows does not count it
            processes.run("train", "cruise", setting, "--seed", seed, "--out", folder)
            figures = json.loads((folder / "evaluation.json").read_text())
            result.write_text(json.dumps(figures | {"cpu": sum(os.times()[2:4]) - before}))
    return json.loads(result.read_text())


def cells(figures: dict) -> list[str]:
    shares = [f"{100 * figures[name]:.1f} %" for name in ("in_band", "worst_in_band")]
    return [
        *shares,
        f"{figures['altitude_rms']:.1f} m",
        f"{figures['crashes'] + figures['cut_off']}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aircraft", nargs="+", type=Path, help="Craft files or aircraft files.")
    parser.add_argument("--out", type=Path, default=Path("runs", "jets"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--autopilot-only", action="store_true")
    options = parser.parse_args()
    train = not options.autopilot_only
    header = ["Aircraft", "In band", "Worst flight", "Altitude error", "Flights lost"]
    header += ["CPU time", "`autopilot` in band"] * train
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for aircraft in options.aircraft:
        result = result_for(aircraft, options.out, options.seed, train)
        row = [aircraft.stem, *cells(result)]
        if train:
            row += [f"{result['cpu']:.0f} s", cells(result["baselines"]["autopilot"])[0]]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
