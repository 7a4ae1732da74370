import random
import re

import pytest

from kspfly.craft import config_node
from kspfly.craft.config_node import parse, read_text
from kspfly.craft.importer import import_craft
from kspfly.errors import InputError
from support import mangled
from tiny_game import save_text, trainer, vessel_block, write


def test_the_syntax_as_modders_write_it():
    top = parse(
        "PART // a { comment\n{\n name = a = b // why\n key = .25\n key = 2\n"
        " at = 1, 2 3e0\n on = true\n MODULE { name = one }\n MODULE{\n}}\n}\nafter = 1",
        "test",
    )
    part = top.node("PART")
    assert (part.text("name"), part.number("key"), part.texts("key")) == (
        "a = b",
        0.25,
        [".25", "2"],
    )
    assert part.vector("at", 0, 0, 0).tolist() == [1, 2, 3]
    assert part.flag("on") and part.number("absent", 7) == 7
    assert [module.text("name") for module in part.nodes("MODULE")] == ["one", ""]
    assert top.text("after") == "1"


@pytest.mark.parametrize("text", ["0,5", "NaN", "1e999", "heavy"])
def test_a_strange_number_is_never_guessed_at(text):
    with pytest.raises(InputError, match=f"mass = {text}"):
        parse(f"mass = {text}", "test").number("mass")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_craft_reads_alike_however_it_was_saved(game, encoding, line_end):
    path = game / "Ships/SPH/Trainer.craft"
    clean = import_craft(path).definition
    text = read_text(path).replace("type = SPH", "description = café ¨\nsecond line :-}")
    path.write_bytes(text.replace("\n", line_end).encode(encoding))
    assert import_craft(path).definition == clean


def test_limits_on_size_and_nesting(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="nested over 64"):
        parse("A {" * 100_000, "test")
    monkeypatch.setattr(config_node, "MAX_BLOCKS", 10)
    with pytest.raises(InputError, match="or over 10 of them"):
        parse("A {}" * 11, "test")
    monkeypatch.setattr(config_node, "MAX_BYTES", 100)
    with pytest.raises(InputError, match="too large"):
        read_text(write(tmp_path / "large.craft", "x" * 101))


def _with_odd_lines(text, chance):
    lines = text.splitlines()
    odd = [
        "",
        "0",
        "-1",
        "1e11",
        "1e-30",
        "0,0,0",
        "0,0,0,0",
        "1e9,1,1",
        "x",
        ",",
        "True",
        "#",
        "_",
    ]
    for at in chance.sample(range(len(lines)), min(chance.randint(1, 3), len(lines))):
        lines[at] = chance.choice(
            [
                "",
                chance.choice(lines),
                re.sub("=.*", f"= {chance.choice(odd)}", lines[at]),
                re.sub(r"[-\d.]+", lambda n: chance.choice([n[0], "0", "-3", "1e9"]), lines[at]),
            ]
        )
    return "\n".join(lines).encode()


@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_damaged_files_give_an_aircraft_or_an_error_for_the_user(game, rounds=250):
    chance, outcomes = random.Random(14), set()
    craft = game / "Ships/SPH/Trainer.craft"
    save = write(game / "saves/a/persistent.sfs", save_text(vessel_block(trainer(), "Trainer")))
    used = ("nose_cockpit", "tank", "jet", "wing", "fin", "SmallGearBay")
    configs = [game / "PartDatabase.cfg", *(game / f"GameData/Maker/Parts/{n}.cfg" for n in used)]
    for _ in range(rounds):
        victim = chance.choice([craft, save, chance.choice(configs)])
        clean = victim.read_bytes()
        by_bytes = chance.random() < 0.3
        victim.write_bytes(
            mangled(clean, chance) if by_bytes else _with_odd_lines(clean.decode(), chance)
        )
        try:
            outcomes.add(type(import_craft(save if victim == save else craft)).__name__)
        except InputError:
            outcomes.add("refused")
        victim.write_bytes(clean)
    assert outcomes == {"Imported", "refused"}
