"""A file that is cut short never gives other figures in silence."""

import re

import pytest

from kspfly.craft.importer import import_craft
from kspfly.errors import InputError
from tiny_game import (
    PARTS,
    Placed,
    block,
    cache_text,
    craft_text,
    physics_text,
    save_text,
    trainer,
    vessel_block,
    write,
)

CRAFT, SAVE = "Ships/SPH/Trainer.craft", "saves/a/persistent.sfs"
CACHE, TANK = "GameData/ModuleManager.ConfigCache", "GameData/Maker/Parts/tank.cfg"
RESOURCES = "GameData/Squad/Resources/ResourcesGeneric.cfg"
CURE = re.compile("Delete that file|Verify the game's files|Copy it again")


def cuts(text, most=60):
    """Nothing, zeros, and the text up to a block's end, a line's end, mid-value and mid-key."""
    yield from ("", "\0" * len(text), text[: len(text) // 2].ljust(len(text), "\0"))
    for pattern in (r"(?m)^}\n", r"\t}", r"\n", r"= \w", r"(?m)^\t*\w\w"):
        ends = [match.end() for match in re.finditer(pattern, text)]
        yield from (text[:end] for end in ends[:: 1 + 3 * len(ends) // most])


def write_cache(game):
    """In which a patch has made every part heavier."""
    configs = {
        name: config.replace("mass = 0.", "mass = 1.") for name, (config, _) in PARTS.items()
    }
    write(
        game / CACHE, cache_text({"resources": (game / RESOURCES).read_text("utf-8-sig")} | configs)
    )


@pytest.mark.parametrize(
    "name",
    [
        "PartDatabase.cfg",
        "Physics.cfg",
        "GameData/Maker/Parts/jet.cfg",
        "GameData/Maker/Parts/nose_cockpit.cfg",
        "GameData/Squad/Localization/dictionary.cfg",
        *(TANK, RESOURCES, CACHE, CRAFT, SAVE),
    ],
)
def test_any_cut_changes_nothing_or_is_named_with_its_cure(game, name):
    write(game / "Physics.cfg", physics_text(perSeatReduction=0.05, perCommandSeatReduction=0.125))
    write(game / SAVE, save_text(vessel_block(trainer(), "Trainer")))
    if name == CACHE:
        write_cache(game)
    victim, source = game / name, game / (SAVE if name == SAVE else CRAFT)
    whole, named = import_craft(source), 0
    assert not any(CURE.search(note) for note in whole.notes)
    for text in cuts(victim.read_text("utf-8-sig")):
        write(victim, text)
        try:
            jet = import_craft(source)
            if (jet.definition, jet.notes) == (whole.definition, whole.notes):
                continue
            said = jet.notes[0]
        except InputError as error:
            said = str(error).splitlines()[0]
        assert str(victim) in said and re.search("cut short|is empty", said), text
        assert CURE.search(said), text
        named += 1
    assert named > 5


def test_a_database_that_lacks_a_part_is_refused_only_for_craft_that_use_it(game, imported):
    database, whole = game / "PartDatabase.cfg", imported(trainer())
    text = database.read_text("utf-8")
    write(database, text[: text.index("PART\n{\n\turl = Maker/Parts/battery")])
    jet = imported(trainer())
    assert (jet.definition, jet.notes) == (whole.definition, whole.notes)
    parts = trainer() | {"spare": Placed("battery", (0, 11, 0))}
    with pytest.raises(InputError, match=r"not in \S.*PartDatabase\.cfg.*: battery\. Delete that"):
        imported(parts)
    assert imported(parts, leave_out=["battery"]).definition == whole.definition


def test_a_part_that_the_game_measures_in_flight_needs_no_entry(game, imported):
    config = block("PART", block("DRAG_CUBE", procedural=True), name="pod", mass=0.1)
    write(game / "GameData/pod.cfg", config)
    jet = imported(trainer() | {"pod": Placed("pod", (0, 11, 0))})
    assert jet.definition.mass == 3450
    assert any("size and drag are guessed: pod" in note for note in jet.notes)


@pytest.mark.parametrize(("name", "lost"), [("tank", "\n}"), ("jet", "\n}"), ("jet", "\n\t}")])
def test_a_forgotten_brace_changes_no_figure(game, name, lost):
    whole = import_craft(game / CRAFT)
    before, _, after = PARTS[name][0].rpartition(lost)
    path = write(game / f"GameData/Maker/Parts/{name}.cfg", f"{before}{after}\n")
    jet = import_craft(game / CRAFT)
    assert (jet.definition, jet.notes[1:]) == (whole.definition, whole.notes)
    assert f"{path} ends inside '{name}'" in jet.notes[0]


def test_damage_to_what_the_craft_does_not_use_goes_unmentioned(game):
    whole = import_craft(game / CRAFT)
    write(game / TANK, f"{PARTS['tank'][0]}\n{PARTS['rocket'][0][:60]}")
    write(game / "GameData/Maker/Parts/cabin.cfg", "")
    jet = import_craft(game / CRAFT)
    assert (jet.definition, jet.notes) == (whole.definition, whole.notes)


def test_a_retired_namesake_does_not_stand_in_for_an_emptied_config(game):
    write(game / "GameData/A/zDeprecated/tank.cfg", PARTS["tank"][0])
    write(game / TANK, "")
    with pytest.raises(InputError, match=r"tank\.cfg no longer holds 'tank'"):
        import_craft(game / CRAFT)


def test_physics_that_ends_in_a_number_does_not_use_it(game):
    write(game / "Physics.cfg", "perSeatReduction = 0.045\nperCommandSeatReduction = 0.0")
    assert import_craft(game / CRAFT).crew_mass == 94


@pytest.mark.parametrize("kept", [("tank", "jet"), ("jet", "rudder"), ("rudder",)])
def test_a_craft_whose_root_was_saved_last_and_lost(game, kept):
    parts = {label: trainer()[label] for label in (*kept, "cockpit", "tank", "jet")}
    text = craft_text(parts)
    path = write(game / CRAFT, "\nPART".join(text.split("\nPART")[: 1 + len(kept)]))
    with pytest.raises(InputError, match=r"Trainer\.craft.* cut short"):
        import_craft(path)
