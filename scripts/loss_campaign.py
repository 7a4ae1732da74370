"""Searches for ways to lose an aircraft in the game, on the emulator.

Each seed draws an aircraft, a kRPC version, a task, a start, rash commands, lateness, faults and an
ending, and flies that as `kspfly fly` would. Afterwards the game must be paused, with every
aircraft whole unless the fault destroyed it. A case that fails is shrunk, and printed in the form
that tests/ksp/test_campaign.py takes.
"""

import argparse
import json
import logging
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import torch
from campaign.cases import Case, draw, shrink
from campaign.flights import LAST_RESORT, NO_START, Result, fly
from campaign.hangar import Hangar, fill_hangar
from campaign.live import LiveWorld
from campaign.offline import OfflineWorld

_hangar: Hangar = {}


def _prepare(hangar: Hangar) -> None:
    _hangar.update(hangar)
    torch.set_num_threads(1)
    logging.disable(logging.WARNING)


def _fly(seed: int, live: bool) -> tuple[Case, Result]:
    """A start that the aircraft cannot have is drawn again."""
    for attempt in range(100):
        case = draw(seed + attempt * 10**9, _hangar)
        if (result := fly(case, _hangar, LiveWorld if live else OfflineWorld)).outcome != NO_START:
            break
    return case, result


def _report(flights: list[tuple[Case, Result]]) -> None:
    hours = sum(result.seconds for _, result in flights) / 3600
    print(f"{len(flights)} flights, with {hours:.1f} hours under an agent.")
    print(f"{'':24}{'all':>6}{'calm':>6}")
    for outcome, count in Counter(result.outcome for _, result in flights).most_common():
        calm = sum(case.calm and result.outcome == outcome for case, result in flights)
        print(f"{outcome:24}{count:6}{calm:6}")
    paused = [result for _, result in flights if result.outcome == LAST_RESORT]
    print(f"A pilot could still save {sum(bool(r.saved) for r in paused)} of {len(paused)}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0, help="of the first flight")
    parser.add_argument("--live", action="store_true", help="through real processes and sockets")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--game", type=Path, help="the game's folder, for its parts")
    parser.add_argument("--crafts", type=Path, nargs="*", default=[], help="folders of craft files")
    parser.add_argument("--out", type=Path, help="a file for every case and result, as JSON lines")
    options = parser.parse_args()
    crafts = [craft for folder in options.crafts for craft in sorted(folder.glob("*.craft"))]
    _prepare(fill_hangar(options.game, crafts))
    print(f"{len(_hangar)} aircraft.", flush=True)

    seeds, flights = range(options.seed, options.seed + options.count), []
    with ProcessPoolExecutor(options.workers, get_context("spawn"), _prepare, (_hangar,)) as pool:
        for case, result in pool.map(partial(_fly, live=options.live), seeds):
            flights.append((case, result))
            if result.failed or (case.calm and result.outcome == LAST_RESORT):
                print(f"{result.outcome}: {case}", flush=True)
    if options.out:
        lines = [json.dumps(asdict(case) | {"result": asdict(result)}) for case, result in flights]
        options.out.write_text("\n".join(lines))
    _report(flights)
    failures = [case for case, result in flights if result.failed]
    for case in failures:
        if fly(case, _hangar).failed:
            print(f"Shrunk: {shrink(case, lambda smaller: fly(smaller, _hangar).failed)}")
    if failures:
        sys.exit(f"{len(failures)} aircraft were lost, or left to themselves.")


if __name__ == "__main__":
    main()
