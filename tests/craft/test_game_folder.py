"""Finding the game, a craft in it, a vessel in a save, and the right config for each part."""

import os
import shutil

import pytest

from kspfly.craft.importer import import_craft
from kspfly.errors import InputError
from tiny_game import (
    PARTS,
    Placed,
    block,
    cache_text,
    craft_text,
    fuel,
    module,
    physics_text,
    save_text,
    trainer,
    vessel_block,
    write,
)

HEAVY_TANK = PARTS["tank"][0].replace("mass = 0.25", "mass = 1.25")


def test_the_game_is_found_in_another_steam_library(game, tmp_path):
    with pytest.raises(InputError, match="--game DIR"):
        import_craft("Trainer")
    library = tmp_path / "other disk"
    there = shutil.move(game, library / "steamapps/common/Kerbal Space Program")
    path = str(library).replace("\\", "\\\\")
    write(tmp_path / "home/.local/share/Steam/steamapps/libraryfolders.vdf", f'"path"\t"{path}"')
    assert import_craft("Trainer").game == there
    assert import_craft(write(tmp_path / "loose.craft", craft_text(trainer()))).game == there


def test_a_given_game_wins_and_must_be_one(game, tmp_path):
    other = shutil.copytree(game, tmp_path / "other")
    write(other / "GameData/Maker/Parts/tank.cfg", HEAVY_TANK)
    craft = game / "Ships/SPH/Trainer.craft"
    assert import_craft(craft, other / "GameData").definition.mass == 4350
    with pytest.raises(InputError, match="holds GameData"):
        import_craft(craft, tmp_path / "nowhere")


def test_a_craft_by_name(game):
    write(
        game / "saves/Mine/Ships/SPH/Jets/F_A-18 v1_2_.craft", craft_text(trainer(), "F/A-18 v1.2?")
    )
    assert import_craft("f/a-18 v1.2?", game).definition.name == "F/A-18 v1.2?"
    assert import_craft("Trainer.craft", game).definition.name == "Trainer"
    write(game / "saves/Mine/Ships/SPH/Auto-Saved Ship.craft", craft_text(trainer(), "Unsaved"))
    assert import_craft("unsaved", game).source.stem == "Auto-Saved Ship"
    with pytest.raises(InputError, match="Did you mean 'Trainer'"):
        import_craft("Traner", game)
    with pytest.raises(InputError, match="is a folder"):
        import_craft(game / "Ships")


def test_namesakes_in_two_saves_must_be_told_apart_unless_they_are_copies(game):
    twin = write(game / "saves/Career/Ships/SPH/Trainer.craft", craft_text(trainer()) + "\n")
    assert import_craft("Trainer", game).definition.mass == 3350
    write(twin, craft_text(trainer()).replace("amount = 200", "amount = 100"))
    with pytest.raises(InputError, match=r"(?s)2 craft are called 'Trainer'.*Career"):
        import_craft("Trainer", game)


def test_a_vessel_in_a_save_is_the_same_aircraft_as_its_craft(game):
    save = write(game / "saves/a/quicksave.sfs", save_text(vessel_block(trainer(), "Trainer")))
    assert import_craft(save).definition == import_craft("Trainer", game).definition


def test_a_kerbal_in_an_open_seat_is_weight_and_not_a_wing(game):
    chute = module("ModuleLiftingSurface", deflectionLiftCoeff=8)
    write(game / "GameData/kerbal.cfg", block("PART", module("KerbalEVA"), chute, name="kerbalEVA"))
    parts = trainer() | {"rider": Placed("kerbalEVA (Val Kerman)", (0, 11, 0))}
    jet = import_craft(write(game / "saves/a/a.sfs", save_text(vessel_block(parts, "Open"))))
    assert (jet.definition.mass, len(jet.definition.surfaces)) == (3350 + 94, 4)


def test_a_tank_that_a_part_has_gained_is_filled_unless_a_mod_chooses_its_tanks(game):
    wet = PARTS["wing"][0].replace("{", "{\n" + fuel(10), 1)
    write(game / "GameData/Maker/Parts/wing.cfg", wet)
    jet = import_craft("Trainer", game)
    assert jet.definition.fuel.mass == 1100
    assert any("get the usual amount: wing (x2)" in note for note in jet.notes)
    switched = wet.replace("{", "{\n" + module("FSfuelSwitch"), 1)
    write(game / "GameData/Maker/Parts/wing.cfg", switched)
    assert import_craft("Trainer", game).definition.fuel.mass == 1000


def test_what_only_a_mods_code_describes_is_named(game):
    def modify(name, old, new):
        write(game / f"GameData/Maker/Parts/{name}.cfg", PARTS[name][0].replace(old, new))

    modify("SmallGearBay", "ModuleWheelBase", "KSPWheelBase")
    notes = import_craft("Trainer", game).notes
    assert any("no KSPWheelBase, so that does nothing in: SmallGearBay" in note for note in notes)
    modify("jet", "ModuleEnginesFX", "ModuleEnginesAJEJet")
    with pytest.raises(InputError, match="run on a mod's own code: jet"):
        import_craft("Trainer", game)


def test_choosing_a_vessel(game):
    light = trainer()
    light["tank"].extra = [fuel(100)]
    vessels = [
        vessel_block(trainer(), "Rock", "SpaceObject"),
        vessel_block(trainer(), "Twin"),
        vessel_block(light, "Twin"),
        vessel_block(light, "Solo"),
    ]
    save = write(game / "saves/a/persistent.sfs", save_text(*vessels, active=3))
    assert import_craft(save).definition.name == "Solo"
    assert import_craft(save, vessel="twin #2").definition.fuel.mass == 500
    with pytest.raises(InputError, match='--vessel "Twin #1"'):
        import_craft(save, vessel="Twin")
    with pytest.raises(InputError, match="Did you mean 'Solo'"):
        import_craft(save, vessel="Sollo")
    with pytest.raises(InputError, match="3 vessels that could be meant"):
        import_craft(write(save, save_text(*vessels, active=0)))
    with pytest.raises(InputError, match="is one craft"):
        import_craft("Trainer", game, vessel="Solo")


def test_the_cache_wins_over_the_files_and_says_when_it_is_stale(game):
    entries = cache_text({"Maker/Parts/tank.cfg": HEAVY_TANK})
    cache = write(game / "GameData/ModuleManager.ConfigCache", entries)
    fresh = import_craft("Trainer", game)
    assert fresh.definition.mass == 4350
    os.utime(cache, (1e9, 1e9))
    (warning,) = set(import_craft("Trainer", game).notes) - set(fresh.notes)
    assert "cache is older" in warning


def test_a_deprecated_part_never_wins_but_serves_where_nothing_else_does(game):
    write(game / "GameData/A/zDeprecated/tank.cfg", HEAVY_TANK)
    assert import_craft("Trainer", game).definition.mass == 3350
    (game / "GameData/Maker/Parts/tank.cfg").unlink()
    database = game / "PartDatabase.cfg"
    write(database, database.read_text("utf-8").replace("tank/tank", "gone"))
    old = import_craft("Trainer", game)
    assert old.definition.mass == 4350
    assert any("guessed: tank" in note for note in old.notes)
    assert old.definition.bodies[1].faces.top[0] == pytest.approx(2 * 1.25)  # between its nodes


def test_a_retired_part_has_a_successor_only_in_a_game_that_does_not_load_it(game):
    parts = trainer()
    parts["tank"].name = "painted"
    craft = write(game / "old.craft", craft_text(parts))
    write(game / "GameData/A/zDeprecated/old.cfg", HEAVY_TANK.replace("= tank", "= painted"))
    assert import_craft(craft).definition.mass == 3350
    database = game / "PartDatabase.cfg"
    write(database, database.read_text("utf-8").replace("/tank/tank", "/zDeprecated/painted"))
    assert import_craft(craft).definition.mass == 4350


def test_other_physics_are_pointed_out_and_old_games_have_no_seat_allowance(game):
    write(game / "Physics.cfg", physics_text(liftMultiplier=0.055))
    old = import_craft("Trainer", game)
    assert (old.definition.mass, old.crew_mass) == (3350, 0)
    assert any("liftMultiplier is 0.055" in note for note in old.notes)


def test_a_missing_part_database(game):
    (game / "PartDatabase.cfg").unlink()
    with pytest.raises(InputError, match=r"PartDatabase\.cfg is missing.*start the game once"):
        import_craft("Trainer", game)


def test_far_in_the_game(game):
    (game / "GameData/FerramAerospaceResearch").mkdir()
    with pytest.raises(InputError, match=r"has FAR.*Remove FAR"):
        import_craft("Trainer", game)
