"""Imports and trims every craft in some folders, and compares each mass with the game's.

    python scripts/import_folder.py FOLDER... [--game DIR] [--out DIR]

Each time is that of a whole `kspfly import` command, with the simulator already compiled.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import kspfly
from kspfly.craft.config_node import parse, read_text
from kspfly.craft.files import file_stem
from kspfly.craft.importer import Imported, import_craft
from kspfly.sim.airframe import Airframe
from kspfly.sim.envelope import envelope_of

COLUMNS = ("Craft", "Parts", "kg", "kg over the game's", "Trims", "Seconds", "CPU seconds")


def mass_error(jet: Imported) -> str:
    """Against the .loadmeta, which from version 1.11 on leaves out the crew."""
    path = jet.source.with_suffix(".loadmeta")
    if not path.is_file():
        return "no .loadmeta"
    recorded = parse(read_text(path), str(path))
    if recorded.number("partCount") != len(jet.shapes):
        return "stale .loadmeta"
    with_crew = jet.definition.mass - 1000 * recorded.number("totalMass")
    version = [int(number) for number in recorded.text("version").split(".")[:2]]
    if version < [1, 11] and abs(with_crew) < abs(with_crew - jet.crew_mass):
        return f"{with_crew:+.2f}, with crew"
    return f"{with_crew - jet.crew_mass:+.2f}"


def trims(jet: Imported) -> str:
    """Whether a flight starts at its cruising point, which takes a steady trim."""
    try:
        envelope = envelope_of(Airframe.build(jet.definition))
        with kspfly.open_session("flight", aircraft=jet.definition.as_data()) as session:
            session.reset(options=envelope.cruise._asdict())
    except kspfly.InputError as error:
        return f"no: {error}"
    return "yes" if envelope.stable else "yes, unstable"


def seconds(jet: Imported, out: Path) -> list[str]:
    """By the clock, and on the processor, which Windows does not count."""
    path = out / f"{file_stem(jet.source.stem)}.yaml"
    command = ["import", jet.source, "--game", jet.game, "--out", path]
    began, used = time.perf_counter(), sum(os.times()[2:4])
    done = subprocess.run([sys.executable, "-m", "kspfly", *command], capture_output=True)
    if done.returncode:
        return ["failed"] * 2
    return [f"{time.perf_counter() - began:.1f}", f"{sum(os.times()[2:4]) - used:.1f}"]


def print_row(*cells: object) -> None:
    print("", *(f" {cell} " for cell in cells), "", sep="|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--game", type=Path)
    parser.add_argument("--out", type=Path, help="keep the aircraft files and pictures here")
    arguments = parser.parse_args()

    refused = []
    print_row(*COLUMNS)
    print_row(*["---"] * len(COLUMNS))
    with tempfile.TemporaryDirectory() as scratch:
        for craft in (f for folder in arguments.folders for f in sorted(folder.rglob("*.craft"))):
            try:
                jet = import_craft(craft, arguments.game)
            except kspfly.InputError as error:
                refused.append(f"{craft.name}: {str(error).splitlines()[0]}")
                continue
            cells = [craft.stem, len(jet.shapes), f"{jet.definition.mass:,.0f}", mass_error(jet)]
            print_row(*cells, trims(jet), *seconds(jet, arguments.out or Path(scratch)))
    print("", *refused, sep="\n")


if __name__ == "__main__":
    main()
