"""The aircraft of a campaign: the built-in ones, and the jets among some craft files."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from kspfly.craft.importer import import_craft
from kspfly.errors import InputError
from kspfly.sim.envelope import envelope_of
from kspfly.sim.hangar import airframe_of

BUILT_IN = ("aeris3a", "airliner", "mallard", "ravenspear-mk1", "stearwing-a300")
# Parts of mods and expansions that a jet flies as well without.
LEFT_OUT = ("mumech.MJ2.AR202", "EngineerChip", "Tube1", "bdammGuidanceModule", "bahaAim120")

Hangar = dict[str, str | dict[str, Any]]  # by name, what the emulator takes as `aircraft`


def fill_hangar(game: Path | None = None, crafts: Iterable[Path] = ()) -> Hangar:
    """`game` is the game's folder. What cannot be imported, or cannot fly level, is passed over."""
    hangar: Hangar = {name: name for name in BUILT_IN}
    for craft in crafts:
        text = craft.read_text(errors="replace")
        left_out = [part for part in LEFT_OUT if f"part = {part}_" in text]
        with suppress(InputError):
            definition = import_craft(craft, game, None, left_out).definition.as_data()
            envelope_of(airframe_of(definition))
            hangar[craft.stem] = definition
    return hangar
