"""What a game's folder says about parts, resources and seats."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kspfly.craft.config_node import Node, parse, read_text
from kspfly.errors import InputError

_NAME = re.compile(r"name[ \t]*=([^\r\n{}/]*)")
_DEPRECATED = "zDeprecated"
_COPYING_SECONDS = 300  # files that were copied together differ in age by up to this
# Retired parts whose successors have another name than theirs with _v2.
_SUCCESSORS = {
    "Mark1-2Pod": "mk1-3pod",
    "liquidEngine1-2": "liquidEngineMainsail_v2",
    "fuelTank4-2": "Rockomax8BW",
    "fuelTank2-2": "Rockomax16_BW",
    "fuelTank1-2": "Rockomax32_BW",
    "fuelTank3-2": "Rockomax64_BW",
    "toroidalFuelTank": "externalTankToroid",
    "Size3to2Adapter": "Size3To2Adapter_v2",
    "stackDecouplerMini": "Decoupler_0",
    "stackDecoupler": "Decoupler_1",
    "decoupler1-2": "Decoupler_2",
    "size3Decoupler": "Decoupler_3",
    "stackSeparatorMini": "Separator_0",
    "stackSeparator": "Separator_1",
    "stackSeparatorBig": "Separator_2",
}
_STOCK_PHYSICS = {
    "dragMultiplier": 8,
    "dragCubeMultiplier": 0.1,
    "angularDragMultiplier": 2,
    "liftMultiplier": 0.036,
    "liftDragMultiplier": 0.015,
    "bodyLiftMultiplier": 18,
}


def dotted(name: str) -> str:
    """A part's name as craft files spell it."""
    return name.strip().replace("_", ".")


@dataclass(frozen=True)
class PartType:
    name: str
    config: Node
    cubes: Node
    """Its DRAG_CUBE block, empty if the game has not worked one out."""


class _Configs:
    """Texts that are parsed only when asked for by name, as a modded game has tens of thousands."""

    def __init__(self, texts: Iterable[tuple[str, str]]) -> None:
        self._mentions: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for source, text in texts:
            if "PART" in text or "RESOURCE_DEFINITION" in text:
                for name in set(_NAME.findall(text)):
                    self._mentions[dotted(name)].append((source, text))

    def find(self, kind: str, name: str) -> Node | None:
        for source, text in self._mentions.get(dotted(name), []):
            if kind in text:
                top = parse(text, source)
                for node in top.nodes(kind) + top.node("").nodes(kind):
                    if dotted(node.text("name")) == dotted(name):
                        return node
        return None


class Catalogue:
    def __init__(self, game: Path) -> None:
        self.game = game
        self._data = game / "GameData"
        self._cache = self._data / "ModuleManager.ConfigCache"
        self._types: dict[str, PartType | None] = {}
        self._densities: dict[str, float | None] = {}

    def part(self, name: str) -> PartType | None:
        """The part that the game would load for `name`: itself, or its successor."""
        name = dotted(name)
        if name not in self._types:
            if not (config := self._current("PART", name)):
                retired = self._deprecated.find("PART", name)
                successor = self._current("PART", _SUCCESSORS.get(name, f"{name}_v2"))
                # Older games still load their retired parts, and so have measured them.
                loaded = retired and name in self._measured_cubes
                config = retired if loaded else successor or retired
            self._types[name] = self._with_cubes(config) if config else None
        return self._types[name]

    def density(self, resource: str) -> float | None:
        """kg a unit."""
        if resource not in self._densities:
            definition = self._current("RESOURCE_DEFINITION", resource)
            self._densities[resource] = 1000 * definition.number("density") if definition else None
        return self._densities[resource]

    def seat_allowance(self, command: bool) -> float:
        """kg that the game takes off a part for each seat, from version 1.11 on."""
        key, usual = ("perCommandSeatReduction", 0.094) if command else ("perSeatReduction", 0.045)
        return 1000 * (self._physics.number(key) if self._physics.values else usual)

    def translate(self, text: str) -> str:
        """The English for a tag such as #autoLOC_501174."""
        if not text.startswith("#"):
            return text
        entry = re.search(rf"{re.escape(text)}[ \t]*=[ \t]*([^\r\n]+)", self._dictionary)
        return entry[1].strip() if entry else text

    def has_far(self) -> bool:
        return (self._data / "FerramAerospaceResearch").is_dir()

    def doubts(self) -> Iterator[str]:
        """Why the running game may differ from what is read here."""
        if self._cache.is_file():
            written = self._cache.stat().st_mtime + _COPYING_SECONDS
            newer = (file for file in self._files if file.stat().st_mtime > written)
            if changed := next((file for file in newer if "PART" in read_text(file)), None):
                yield (
                    f"ModuleManager's cache is older than {changed.relative_to(self.game)}. "
                    "Start the game once to renew it, and import again."
                )
        elif any(self._data.glob("ModuleManager*.dll")):
            yield "ModuleManager has no cache, so its patches are missing. Start the game once."
        if (self._data / "Kopernicus").is_dir():
            yield "This game's Kopernicus may change the planet, but the simulator's is stock."
        if not self._physics.values:
            yield "The game has no Physics.cfg, so seats weigh what they do in version 1.12."
        for key, stock in _STOCK_PHYSICS.items():
            if (value := self._physics.number(key, stock)) != stock:
                yield f"This game's {key} is {value:g}, but the simulator uses the stock {stock:g}."

    def _current(self, kind: str, name: str) -> Node | None:
        return self._patched.find(kind, name) or self._unpatched.find(kind, name)

    def _with_cubes(self, config: Node) -> PartType:
        name, own = dotted(config.text("name")), config.node("DRAG_CUBE")
        measured = self._measured_cubes.get(name, Node())
        return PartType(name, config, own if own.text("cube") or own.flag("none") else measured)

    @cached_property
    def _cache_entries(self) -> list[str]:
        return read_text(self._cache).split("\nUrlConfig") if self._cache.is_file() else []

    @cached_property
    def _patched(self) -> _Configs:
        return _Configs(
            (str(self._cache), entry)
            for entry in self._cache_entries
            if _DEPRECATED not in entry[:100]
        )

    @cached_property
    def _files(self) -> list[Path]:
        # A mod's folder may be a link, which ** does not follow.
        found = [*self._data.glob("*.cfg"), *self._data.glob("*/**/*.cfg")]
        return sorted(
            file
            for file in found
            if file.is_file() and "PluginData" not in file.relative_to(self._data).parts
        )

    @cached_property
    def _unpatched(self) -> _Configs:
        return _Configs((str(f), read_text(f)) for f in self._files if _DEPRECATED not in f.parts)

    @cached_property
    def _deprecated(self) -> _Configs:
        return _Configs((str(f), read_text(f)) for f in self._files if _DEPRECATED in f.parts)

    @cached_property
    def _measured_cubes(self) -> dict[str, Node]:
        path = self.game / "PartDatabase.cfg"
        parts = parse(read_text(path), str(path)).nodes("PART") if path.is_file() else []
        if not parts:
            raise InputError(
                f"{path} is missing or empty, and it holds the drag of every part. The game "
                "writes it while loading: start the game once, as far as the main menu."
            )
        parts.sort(key=lambda part: _DEPRECATED not in part.text("url"))  # so that these lose
        return {dotted(p.text("url").rpartition("/")[2]): p.node("DRAG_CUBE") for p in parts}

    @cached_property
    def _physics(self) -> Node:
        for entry in self._cache_entries:
            if "PHYSICSGLOBALS" in entry[:100]:
                return parse(entry, str(self._cache)).node("").node("PHYSICSGLOBALS")
        path = self.game / "Physics.cfg"
        return parse(read_text(path), str(path)) if path.is_file() else Node()

    @cached_property
    def _dictionary(self) -> str:
        path = self._data / "Squad" / "Localization" / "dictionary.cfg"
        return read_text(path) if path.is_file() else ""
