"""The doctor holds an aircraft file against the game's vessel."""

import json

import numpy as np
import pytest
import yaml
from PIL import Image

from kspfly.flight.staging import Staging
from kspfly.ksp.doctor import wind_tunnel
from kspfly.ksp.link import procedures as krpc
from kspfly.sim.catalogue import resolve_aircraft
from support import kspfly

CHECKS = ("mass", "inertia", "air forces")


def changed(change=lambda data: None, name="aeris3a"):
    data = resolve_aircraft(name).model_dump(mode="json")
    change(data)
    return data


def less_wing(data):
    """Only the main wings: the control surfaces and fins stay."""
    for surface in data["surfaces"]:
        surface["area"] *= 0.9 if not surface["control"] and surface["normal"][2] else 1


def compare(game, aircraft):
    diagnosis = game.tools.diagnose(Staging(), False, aircraft)
    found = {one.check: one.verdict for one in diagnosis.findings}
    quantities = diagnosis.measurements["aircraft_file"]["quantities"]
    wrong = {one["name"] for one in quantities if one["error"] > one["allowed"]}
    return [found[check] for check in CHECKS], wrong, max(one["error"] for one in quantities)


@pytest.mark.parametrize(
    ("version", "aircraft", "start"),
    [("0.6.0", "aeris3a", "runway"), ("0.7.0", "stearwing-a300", "cruise")],
)
def test_the_right_file_passes(rig, version, aircraft, start):
    verdicts, _, worst = compare(rig(version, aircraft=aircraft, start=start), aircraft)
    assert verdicts == ["ok"] * 3 and worst < 0.01


def test_it_passes_with_part_of_the_fuel_burnt(rig):
    def thirsty(data):
        data["engines"][0]["specific_impulse"] = 60

    game = rig("0.7.0", aircraft=changed(thirsty)).open()
    full = game.engage()["fuel"].item()
    while game.now["fuel"] > 0.6 * full:
        game.step(ticks=25)
    game.backend.close()
    verdicts, _, worst = compare(game, "aeris3a")
    assert verdicts == ["ok"] * 3 and worst < 0.01


def invert_rudders(data):
    for control in filter(None, (surface["control"] for surface in data["surfaces"])):
        control["yaw"] *= -1


@pytest.mark.parametrize(
    ("change", "check", "quantity"),
    [
        (less_wing, "air forces", "lift"),
        (invert_rudders, "air forces", "yaw stick"),
        (lambda data: data.update(mass=data["mass"] + 200), "mass", "mass"),
        (lambda data: data["inertia"].update(roll=12_000), "inertia", "roll inertia"),
    ],
)
def test_a_wrong_file_is_caught_in_what_is_wrong(rig, change, check, quantity):
    verdicts, wrong, _ = compare(rig("0.7.0", start="runway"), changed(change))
    assert verdicts == ["failed" if one == check else "ok" for one in CHECKS]
    assert quantity in wrong


@pytest.mark.parametrize("emulated", [{"version": "0.5.4"}, {"version": "0.6.0", "far": True}])
def test_without_the_stock_games_queries_only_mass_and_inertia_are_compared(rig, emulated):
    assert compare(rig(**emulated), "aeris3a")[0] == ["ok", "ok", "skipped"]


def test_the_sweep_has_the_signs_of_flight_and_the_size_of_the_games_own_force(rig):
    def tool(flight):
        flight.look()
        now, flows = flight.telemetry, np.zeros((5, 6))
        flows[:, :2] = now["mach"].item(), now["angle_of_attack"].item()
        flows[1:, 2:] = np.diag([2, 1e-3, 1e-3, 1e-3])
        connection, (craft,) = flight.game.connection, flight.aircraft
        return now, wind_tunnel.in_game(connection, craft, flows, connection.ask(krpc.time()))

    now, loads = rig("0.7.0", altitude=3000, mach=0.5, paused=True).run_tool(tool)
    forces = loads[0, :2] * now["dynamic_pressure"]
    assert forces == pytest.approx([now["lift"].item(), now["drag"].item()], rel=0.01)
    change = loads[1:] - loads[0]
    assert change[0, 2] < 0 < change[0, 5]  # slipping right, it is pushed left and turns right
    assert (change[1:, 3:].diagonal() < 0).all()  # every spin is damped


@pytest.mark.slow
def test_the_command_sends_a_file_through_a_bridge_and_plots_the_errors(rig, tmp_path):
    (tmp_path / "jet #2.yaml").write_text(yaml.safe_dump(changed(less_wing)))
    address = rig("0.6.0", start="runway").serve().address
    options = ["--address", address, "--aircraft", "jet #2.yaml", "--report", "jet.json"]
    done = kspfly("doctor", *options, cwd=tmp_path, check=False)
    assert done.returncode == 1 and "failed   air forces   The file differs in" in done.stdout
    report = json.loads((tmp_path / "jet.json").read_text())
    assert len(report["measurements"]["aircraft_file"]["quantities"]) == 19
    with Image.open(tmp_path / "jet-errors.png") as picture:
        assert (0xD1, 0x24, 0x2F) in {colour for _, colour in picture.getcolors(10**6)}
