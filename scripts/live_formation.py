"""From the runway to a formation with each wingman in its own process, on the emulator.

Each kRPC version gets two flights. In the second, one wingman's process is killed and started
again.
"""

import argparse
import json
import re
import sys

from processes import Command, Processes

VERSIONS = ("0.7.0", "0.5.4")
PARKED = [
    "--aircraft-count",
    3,
    "--set",
    "start=runway",
    "--set",
    "names=[lead,wingman_0,wingman_1]",
]
SPEED = 4  # times real time, at most, so that a process can start within a minute of flight
SETTLING = 60  # s that the slot error leaves out
MOST_RMS, LEAST_APART = 10.0, 12.0  # m


def figures_of(output: str) -> dict[str, float]:
    """From the last lines of `kspfly fly`."""
    ending = re.search(r"^Finished after ([\d.]+) s.*\n(.*)", output, re.MULTILINE)
    if not ending:
        sys.exit(f"A flight did not finish:\n{output}")
    scores = re.findall(r"(\w+) ([\d.,]*\d)", ending[2])
    return {"seconds": float(ending[1])} | {
        name: float(value.replace(",", "")) for name, value in scores
    }


def fly(processes: Processes, flags: list[object], seconds: float, kill: bool) -> dict[str, float]:
    def take_seat(seat: str) -> Command:
        return processes.start("fly", "formation", "--seat", seat, *flags)

    first = take_seat("wingman_0")
    first.wait_for(" 0 s ")
    second = take_seat("wingman_1")
    first.wait_for("wingman_1 is now flown by a client")
    if kill:
        first.wait_for(f" {SETTLING + 30} s ")
        second.kill()
        first.wait_for("wingman_1 is now flown by the scripted pilot")
        second = take_seat("wingman_1")
        first.wait_for("wingman_1 is now flown by a client")
    handed_over = len(first.lines)
    figures, seated = figures_of(first.finish()), figures_of(second.finish())["seconds"]
    if any("scripted pilot" in line for line in first.lines[handed_over:]):
        sys.exit("A process was late, so the scripted pilot did some of its flying.")
    if not kill and seated < seconds - SETTLING:
        sys.exit("The second process took its seat after the first minute.")
    return figures | {"second_seated": seated}


def check(version: str, options: argparse.Namespace) -> bool:
    held = True
    with Processes() as processes:
        emulate = ["emulate", "--krpc-version", version, "--speed", 1000, "--faults", *PARKED]
        game, krpc = processes.serve(*emulate)
        _, bridge = processes.serve("serve", "--backend", "ksp", "--krpc", krpc)

        def closest() -> float:
            game.tell("state")
            return float(json.loads(game.wait_for("ok state").split(maxsplit=2)[2])["closest"])

        processes.run("save-start", "formation", "--address", bridge)
        print(f"kRPC {version}: joined up, never nearer than {closest():.1f} m", flush=True)
        processes.run("doctor", "formation", "--address", bridge)
        flags = ["--address", bridge, "--policy", options.policy, "--reset", "--speed", SPEED]
        flags += ["--seed", options.seed, "--set", f"episode_seconds={options.seconds}"]
        for kill in (False, True):
            figures = fly(processes, flags, options.seconds, kill)
            print(f"  {'one killed' if kill else 'undisturbed'}: {json.dumps(figures)}", flush=True)
            held &= figures["slot_rms"] <= MOST_RMS and figures["seconds"] > options.seconds - 1
            held &= not any(figures[loss] for loss in ("collisions", "crashes", "lost"))
        print(f"  never nearer than {closest():.1f} m, loads included", flush=True)
        return held and closest() > LEAST_APART


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--krpc-version", nargs="+", default=VERSIONS)
    parser.add_argument("--policy", default="formation")
    parser.add_argument("--seconds", type=float, default=300.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results = [check(version, options) for version in options.krpc_version]
    if not all(results):
        sys.exit(f"A flight lost an aircraft, ended early, or was over {MOST_RMS:g} m RMS.")


if __name__ == "__main__":
    main()
