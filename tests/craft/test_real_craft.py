"""Imports from the game's own files, which are kept outside the project."""

from functools import partial

import pytest

import simulated
from conftest import outside_data
from kspfly.craft.catalogue import Catalogue
from kspfly.craft.config_node import parse, read_text
from kspfly.craft.files import as_yaml
from kspfly.craft.importer import import_craft
from kspfly.craft.masses import weigh
from kspfly.craft.notes import Notes
from kspfly.craft.screening import identify
from kspfly.craft.vessel import read_vessel
from kspfly.sim.catalogue import BUILT_IN
from sim import test_against_the_game as checks
from sim.test_against_the_game import (  # noqa: F401 - run again here, on the imported Aeris
    flight_test,
    note,
    points,
    test_level_throttle,
    test_slowing_at_idle,
    test_spool_rates,
    test_stick_pulses,
)

NOT_JETS = {"Bug-E Buggy", "Crater Crawler", "Prospector Rover", "Rocket-power VTOL"}
SHIPPED = {
    "ravenspear-mk1": "Ravenspear Mk1",
    "mallard": "Mallard",
    "stearwing-a300": "Stearwing A300",
}


@pytest.fixture(scope="module")
def real_game():
    return outside_data("game")


@pytest.fixture(scope="module")
def stock(real_game):
    files = (real_game / "Ships" / "SPH").glob("*.craft")
    return {file.stem: import_craft(file) for file in files if file.stem not in NOT_JETS}


@pytest.fixture(autouse=True)
def in_the_imported_aeris(stock, monkeypatch):
    for name in ("airborne", "trimmed_fleet"):
        flier = partial(getattr(simulated, name), aircraft=stock["Aeris 3A"].definition.as_data())
        monkeypatch.setattr(checks, name, flier)


def recorded_mass(craft):
    return 1000 * parse(read_text(craft.with_suffix(".loadmeta")), "").number("totalMass")


def test_the_stock_jets_weigh_what_the_game_says(stock):
    assert len(stock) == 16
    for name, jet in stock.items():
        mass = jet.definition.mass - jet.crew_mass
        assert mass == pytest.approx(recorded_mass(jet.source), abs=1), name


@pytest.mark.parametrize("name", ["Bug-E Buggy", "Prospector Rover"])
def test_retired_parts_and_open_seats_weigh_what_the_game_says(real_game, name):
    path, catalogue = real_game / "Ships" / "SPH" / f"{name}.craft", Catalogue(real_game)
    parts = identify(read_vessel(path), catalogue, (), Notes())
    mass = sum(weigh(part, 0, catalogue, Notes()).total for part in parts)
    assert mass == pytest.approx(recorded_mass(path), abs=1)


def test_the_centre_of_mass_is_where_a_save_has_it(real_game):
    save = real_game / "saves" / "Sandbox Place" / "quicksave.sfs"
    vessel = parse(read_text(save), "save").node("GAME").node("FLIGHTSTATE").nodes("VESSEL")[-1]
    root = next(iter(import_craft(save).shapes))
    assert -root.position @ root.axes == pytest.approx(vessel.vector("CoM", 0, 0, 0), abs=0.003)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_built_in_stock_jet_is_a_fresh_import(stock, name):
    assert BUILT_IN[name].read_text("utf-8") == as_yaml(stock[SHIPPED[name]])
