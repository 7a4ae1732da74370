"""From the runway to a mixed formation with each wingman in its own process, on the emulator.

Each kRPC version gets two flights, with orders typed into the first wingman's process. In the
second, another wingman's process is killed and started again.
"""

import argparse
import json
import re
import sys

from processes import Command, Processes

VERSIONS = ("0.7.0", "0.5.4")
TEAM = {
    "lead": "mallard",
    "wingman_0": "aeris3a",
    "wingman_1": "stearwing-a300",
    "wingman_2": "ravenspear-mk1",
}
SEATS = list(TEAM)[1:]
PARKED = ["--set", "start=runway", "--set", f"names=[{','.join(TEAM)}]"]
PARKED += ["--set", f"aircraft=[{','.join(TEAM.values())}]"]
TASK = ["--set", f"wingmen={len(SEATS)}", "--set", "altitude=3000", "--set", "mach=0.55"]
ORDERS = {90: "echelon", 190: "break", 240: "rejoin trail spacing 80"}  # by the second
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

    first = take_seat(SEATS[0])
    first.wait_for(" 0 s ")
    others = [take_seat(seat) for seat in SEATS[1:]]
    for _ in others:
        first.wait_for("is now flown by a client")
    handed_over = len(first.lines)
    for second, order in ORDERS.items():
        first.wait_for(f" {second} s ")
        first.tell(order)
        first.wait_for("Goals: ")
        if kill and order == "echelon":  # while their paths cross
            others[0].kill()
            first.wait_for(f"{SEATS[1]} is now flown by the scripted pilot")
            others[0] = take_seat(SEATS[1])
            first.wait_for(f"{SEATS[1]} is now flown by a client")
            handed_over = len(first.lines)
    figures = figures_of(first.finish())
    seated = min(figures_of(other.finish())["seconds"] for other in others)
    if any("scripted pilot" in line for line in first.lines[handed_over:]):
        sys.exit("A process was late, so the scripted pilot did some of its flying.")
    if not kill and seated < seconds - SETTLING:
        sys.exit("A process took its seat after the first minute.")
    return figures | {"least_seated": seated}


def check(version: str, options: argparse.Namespace) -> bool:
    held = True
    with Processes() as processes:
        emulate = ["emulate", "--krpc-version", version, "--speed", 1000, "--faults", *PARKED]
        game, krpc = processes.serve(*emulate)
        _, bridge = processes.serve("serve", "--backend", "ksp", "--krpc", krpc)

        def closest() -> float:
            game.tell("state")
            return float(json.loads(game.wait_for("ok state").split(maxsplit=2)[2])["closest"])

        processes.run("save-start", "formation", *TASK, "--address", bridge)
        print(f"kRPC {version}: joined up, never nearer than {closest():.1f} m", flush=True)
        processes.run("doctor", "formation", *TASK, "--address", bridge)
        flags = ["--address", bridge, "--policy", options.policy, "--reset", "--speed", SPEED]
        flags += [*TASK, "--seed", options.seed, "--set", f"episode_seconds={options.seconds}"]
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
    parser.add_argument("--seconds", type=float, default=400.0)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    results = [check(version, options) for version in options.krpc_version]
    if not all(results):
        sys.exit(f"A flight lost an aircraft, ended early, or was over {MOST_RMS:g} m RMS.")


if __name__ == "__main__":
    main()
