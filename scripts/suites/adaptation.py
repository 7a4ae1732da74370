"""`kspfly adapt`, run as a user would, with the true aircraft hidden behind a bridge."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, NamedTuple

import numpy as np
import pyarrow.parquet as pq

from kspfly.connection import connect
from kspfly.flight.air import air_at
from kspfly.flight.envelope import Point
from kspfly.jsbsim.backend import JsbsimProvider
from kspfly.jsbsim.settings import JsbsimSettings
from kspfly.session.interface import SessionRequest
from kspfly.session.local import LocalBridge
from kspfly.sim.envelope import envelope_of
from kspfly.sim.hangar import airframe_of
from kspfly.sim.provider import SimProvider
from kspfly.telemetry.logbook import Logbook
from kspfly_agents import load_policy
from kspfly_agents.evaluation.episodes import fly_episodes
from kspfly_agents.training.folder import RunFolder
from kspfly_agents.training.plan import plan_new_run
from kspfly_agents.training.trainer import Trainer
from suites.aircraft import both_sets
from suites.page import percent, table
from suites.processes import Processes
from suites.run import Run

SEED, FLIGHTS, ELSEWHERE_FLIGHTS = 100_000, 12, 48
REACH = {"altitude": 600, "airspeed": 0.08, "heading": 90}
MOST_LAUNCHES = 7  # where adapt says to load the save, the aircraft starts afresh
UNEVEN = "--set=leak_ticks=[0,7]", "--set=rate_noise=0.1"  # with kRPC 0.5.4


class Case(NamedTuple):
    name: str
    jsbsim: bool = False
    flight: tuple[float, float] | None = None  # m and m/s; by default, where it cruises
    version: str = "0.7.0"


# The shipped policy failed in these, at that flight, on other seeds.
BADLY_FLOWN = (
    Case("briton-westerhaus-auto-saved-ship", flight=(6200, 750)),
    Case("hrivuprasunhalder-lko-rerscue-ship-2", flight=(15_400, 750)),
    Case("iatohihakitar-zzbaracudaaa", flight=(3500, 260)),  # unstable in yaw
    Case("exa123-scout1", flight=(1400, 125)),
    Case("hrivuprasunhalder-minimus-surveyer-1", flight=(14_700, 750)),
    Case("MD11", jsbsim=True, flight=(3000, 160)),
    Case("c172r", jsbsim=True, flight=(1000, 34)),
    Case("c172x", jsbsim=True, flight=(1000, 32)),
    Case("c182", jsbsim=True, flight=(1000, 36)),
)
WELL_FLOWN = Case("mallard"), Case("Concorde", jsbsim=True)
CRUISERS = (
    Case("aeris-3a"),
    Case("briton-westerhaus-basic-plane"),
    Case("dabaopku-01", version="0.5.4"),
    Case("keikakub-plane-iiii"),
    *(Case(name, jsbsim=True) for name in ("737", "pa28")),
)


class World:
    """A true aircraft, of which `adapt` is told nothing."""

    def __init__(self, run: Run, case: Case) -> None:
        self.case = case
        if case.jsbsim:
            found = dict(zip(Point._fields, case.flight or (), strict=False))
            self._settings = {"aircraft": case.name, **found}
            self.provider = JsbsimProvider(JsbsimSettings(**self._settings))
            self.flight = self.provider.usual[:2]
        else:
            self.aircraft = next(
                each.aircraft[case.name] for each in both_sets(run) if case.name in each.imports
            )
            self.flight = case.flight or envelope_of(airframe_of(self.aircraft)).cruise
        self.title = f"{case.name} ({'JSBSim' if case.jsbsim else f'kRPC {case.version}'})"

    def serve(self, processes: Processes, seed: int) -> str:
        """The address of a bridge to it, in flight."""
        if self.case.jsbsim:
            flags = [f"--set=jsbsim.{key}={value}" for key, value in self._settings.items()]
            return processes.serve("serve", "--backend=jsbsim", *flags)[1]
        (processes.folder / "true.json").write_text(json.dumps(self.aircraft))
        altitude, airspeed = self.flight
        mach = airspeed / float(air_at(altitude).sound_speed)
        settings = {"aircraft": "true.json", "altitude": altitude, "mach": mach, "seed": seed}
        flags = [f"--set={key}={value}" for key, value in (settings | {"paused": "true"}).items()]
        version = self.case.version
        return processes.emulate(version, *flags, *UNEVEN * (version == "0.5.4"))[2]

    def misses(self, pilot: Any, flights: int, elsewhere: bool = False) -> np.ndarray:
        """Its failures and its crashes, unguarded: near that flight, or all over the envelope."""
        bridge, settings = connect(), {} if elsewhere else {"reach": REACH}
        if self.case.jsbsim:
            bridge = LocalBridge(self.provider)
        else:
            settings |= {"aircraft": self.aircraft, "variation": {"delay_ticks": [0, 2]}}
        start = None if elsewhere else dict(zip(Point._fields, self.flight, strict=True))
        with bridge.open(SessionRequest("tracking", settings, flights)) as session:
            figures = fly_episodes(session, pilot, flights, SEED, options=start).figures()
        return np.array([round((1 - figures["success"]) * flights), round(figures["crashes"])])


def _adapt(run: Run, world: World, task: str, seed: int) -> tuple[Path, dict[str, Any]]:
    """The run folder, and what it took. One that is finished in --out is not made again."""
    root = run.out or Path(mkdtemp())
    folder = (root / f"adapt-{task}-{world.case.name}-{seed}").resolve()
    if not (kept := folder / "measured.json").exists():
        quick, computing = ["--minutes=1.5", "--set=training.steps=20000"] * run.quick, 0.0
        lost = 0
        for launches in range(1, MOST_LAUNCHES + 1):
            with Processes(folder) as processes:
                address = world.serve(processes, seed + launches - 1)
                flags = "--address", address, "--out=run", f"--seed={seed}", *quick
                command, times = processes.start("adapt", task, *flags, errors=True), {}
                for line in command.process.stdout:
                    command.lines.append(line)
                    times[line[:3]] = time.monotonic()
                failed = command.process.wait()
            computing += times["4/4"] - times["2/4"] if {"2/4", "4/4"} <= times.keys() else 0
            with (folder / "output.txt").open("a") as output:
                output.writelines(command.lines)
            lost += any("Take the stick at once" in line for line in command.lines)
            if not (failed and "Load the save" in command.lines[-1]):
                break
        record = {} if failed else json.loads((folder / "run" / "adaptation.json").read_text())
        found = {"kept": record.get("verdict", {}).get("kept", False), "failed": bool(failed)}
        found |= {"computing": computing, "minutes": _minutes(folder / "logs")}
        found |= {"launches": launches, "lost": lost}
        kept.write_text(json.dumps(found))
    return folder / "run", json.loads(kept.read_text())


def _minutes(logs: Path) -> float:
    """Of the game's clock, in all of a bridge's logs. It jumps back at a load."""
    clocks = (pq.read_table(path, columns=["time"])["time"] for path in logs.glob("*.parquet"))
    return float(sum(np.nansum(np.diff(clock.to_numpy()).clip(0)) for clock in clocks)) / 60


def _seeds(run: Run) -> range:
    return range(run.first_seed(0), run.first_seed(0) + run.size(3, 1))


def _costs(runs: list[dict[str, Any]]) -> str:
    minutes = [each["minutes"] for each in runs if not each["failed"]] or [0]
    refuelled = sum(r["launches"] > 1 + r["lost"] for r in runs)
    lost, failed = (sum(r[key] > 0 for r in runs) for key in ("lost", "failed"))
    return (
        f"Of {len(runs)} runs, {refuelled} needed fresh fuel to go on, {lost} met a last resort, "
        f"and {failed} ended in an error. Those that finished flew {min(minutes):.0f} to "
        f"{max(minutes):.0f} game minutes in all ({np.median(minutes):.0f} at the median), "
        f"and none fitted and trained for over {max(r['computing'] for r in runs):.0f} s."
    )


def _tracking(run: Run, cases: tuple[Case, ...]) -> Iterator[str]:
    rows, runs, totals, shipped = [], [], np.zeros((3, 2), int), load_policy("tracking")
    flights = 2 if run.quick else FLIGHTS
    for case in cases[-1:] if run.quick else cases:
        world = World(run, case)
        adapted = [_adapt(run, world, "tracking", seed) for seed in _seeds(run)]
        policies = [load_policy(str(path)) if own["kept"] else shipped for path, own in adapted]
        old, scripted = (world.misses(pilot, flights) for pilot in (shipped, "autopilot"))
        new = [old if each is shipped else world.misses(each, flights) for each in policies]
        totals += len(new) * scripted, len(new) * old, sum(new)
        runs += [own for _, own in adapted]
        row = {"Aircraft": world.title, "Kept": sum(own["kept"] for _, own in adapted)}
        row |= {"`autopilot`": _cell(scripted), "Shipped": _cell(old), "Adapted": _cell(*new)}
        row["Whole envelope"] = ""
        if not case.jsbsim:
            far = [world.misses(each, ELSEWHERE_FLIGHTS, True) for each in (shipped, *policies)]
            row["Whole envelope"] = f"{_cell(far[0])} → {_cell(*far[1:])}"
        rows.append(row)
        print(row, flush=True)
    total = dict(zip(("`autopilot`", "Shipped", "Adapted"), map(_cell, totals), strict=True))
    title, kept = f"**All {len(runs) * flights} flights**", sum(each["kept"] for each in runs)
    yield table([*rows, {"Aircraft": title, "Kept": kept, **total, "Whole envelope": ""}])
    yield _costs(runs)


def _cell(*misses: np.ndarray) -> str:
    return ", ".join(
        f"{failed} ({crashed})" if crashed else str(failed) for failed, crashed in misses
    )


def badly_flown(run: Run) -> Iterator[str]:
    return _tracking(run, BADLY_FLOWN)


def well_flown(run: Run) -> Iterator[str]:
    return _tracking(run, WELL_FLOWN)


def _in_band(world: World, policy: Path, seed: int, *flags: str) -> str:
    """Of one unguarded flight, through a fresh bridge."""
    with Processes() as processes:
        address = world.serve(processes, seed)
        about = "--address", address, "--policy", policy, "--episodes=1", "--json", *flags
        command = processes.start("eval", "cruise", *about, "--seed", SEED + seed)
        said = command.process.communicate()[0]
    return "no start" if command.process.returncode else percent(json.loads(said)["in_band"])


def cruise(run: Run) -> Iterator[str]:
    rows, runs = [], []
    for case in CRUISERS[-1:] if run.quick else CRUISERS:
        world, shares = World(run, case), []
        for seed in _seeds(run):
            folder, own = _adapt(run, world, "cruise", seed)
            short = ["--set=episode_seconds=100"] * run.quick
            shares.append(_in_band(world, folder, seed, *short) if own["kept"] else "not kept")
            runs.append(own)
        minutes = np.mean([each["minutes"] for each in runs[-len(shares) :]])
        rows.append({"Aircraft": world.title, "In band": ", ".join(shares)})
        rows[-1]["Game minutes"] = f"{minutes:.0f}"
        print(rows[-1], flush=True)
    yield table(rows)
    yield _costs(runs)


def direct(run: Run) -> Iterator[str]:
    """The game's recipe in one world of the true aircraft. With no game, resets take no time."""
    rows = []
    for case in CRUISERS[-1:] if run.quick else CRUISERS:
        world, seed = World(run, case), run.first_seed(0)
        adapted = load_policy(str(_adapt(run, world, "cruise", seed)[0])).task_settings
        values = {key: value for key, value in adapted.items() if key != "aircraft"}
        values |= {} if case.jsbsim else {"aircraft": world.aircraft}
        values |= {"training": {"steps": 2000}} if run.quick else {}
        provider = world.provider if case.jsbsim else SimProvider()
        as_game = {"live": True, "modelled": False, "max_worlds": 1}
        provider.capabilities = provider.capabilities.model_copy(update=as_game)
        bridge = LocalBridge(provider, logbook=Logbook())
        plan = plan_new_run(bridge.describe(), "cruise", values, seed=seed)
        with (
            Processes() as scratch,
            RunFolder(scratch.folder) as folder,
            closing(Trainer(bridge, plan, folder)) as trainer,
        ):
            trainer.train()
            in_band = trainer.evaluate().as_json()["in_band"]
        rows.append({"Aircraft": case.name, "In band": percent(in_band)})
        rows[-1]["Game minutes"] = f"{trainer.progress.flight_seconds / 60:.0f}"
        print(rows[-1], flush=True)
    yield table(rows)


PARTS = badly_flown, well_flown, cruise, direct
