"""Any aircraft, and different ones in one world."""

import shutil

import pytest
from pytest import approx

from kspfly.emulator import Emulator
from kspfly.errors import InputError
from kspfly.sim.catalogue import resolve_aircraft
from support import FIXTURES
from tiny_game import write_game

MIXED = ["mallard", "aeris3a", "mallard"]


def masses(game):
    return [vessel.mass for vessel in game.centre.vessels]


def test_different_aircraft_fly_together_at_a_speed_that_all_can(start, caplog):
    game = start(aircraft=MIXED)
    assert [vessel.name for vessel in game.centre.vessels] == ["Mallard", "Aeris 3A", "Mallard 2"]
    assert masses(game) == approx([resolve_aircraft(name).mass for name in MIXED])
    assert "Mach 0.85 is out of reach" in caplog.text
    game.run(100)
    for vessel in game.state().vessels:
        assert vessel.telemetry["altitude"] == approx(6000, abs=1)


def test_each_keeps_its_kind_through_a_loss_a_switch_and_a_load(start):
    game = start(aircraft=MIXED, start="runway", spacing=120)
    whole = masses(game)
    game.faults.lose_part(2, engine=True)
    game.krpc.paused = False
    game.centre.active_vessel = game.wingmen[0]
    game.centre.save("mixed")
    game.load("mixed")
    assert masses(game)[:2] == approx([whole[1], whole[0]]) and masses(game)[2] < whole[2]


def test_a_start_that_was_asked_for_is_kept_or_refused():
    with Emulator(aircraft="mallard", altitude=1234, paused=True) as game:
        assert game.state().active.telemetry["altitude"] == approx(1234)
    with pytest.raises(InputError, match="nearest start that works"):
        Emulator(aircraft="mallard", altitude=6000, mach=0.85)
    with pytest.raises(InputError, match="one for each aircraft"):
        Emulator(aircraft=MIXED, aircraft_count=2)


def test_a_craft_file_is_imported(start, tmp_path):
    write_game(tmp_path)
    game = start(aircraft=tmp_path / "Ships" / "SPH" / "Trainer.craft", start="runway")
    assert game.vessel.name == "Trainer"


def test_the_second_save_format_still_loads(start, tmp_path):
    shutil.copy(FIXTURES / "emulator-format-2.save.json", tmp_path)
    game = start(aircraft=["aeris3a", "mallard"], saves=tmp_path, start="runway", spacing=120)
    game.load("emulator-format-2")
    lead, wingman = game.state().vessels
    assert (lead.name, wingman.name) == ("Mallard", "Aeris 3A")
    assert lead.telemetry["mass"] > 5 * wingman.telemetry["mass"]
    assert game.centre.active_vessel.flight().pitch == approx(lead.telemetry["pitch"] + 5, abs=0.5)
