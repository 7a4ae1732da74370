"""What a game's folder says about parts, resources and seats."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kspfly.craft.config_node import Node, parse, parse_whole, read_text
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
_STOCK_RESOURCES = {
    "LiquidFuel", "Oxidizer", "SolidFuel", "MonoPropellant", "XenonGas",
    "ElectricCharge", "IntakeAir", "EVA Propellant", "Ore", "Ablator",
}  # fmt: skip
# The cures for a file that the game writes, and for one that was installed.
REWRITE = "Delete that file, and start the game once, as far as the main menu, to write it again."
_RESTORE = "Verify the game's files in Steam, or install the game or its mod again."


def dotted(name: str) -> str:
    """A part's name as craft files spell it."""
    return name.strip().replace("_", ".")


@dataclass(frozen=True)
class PartType:
    name: str
    config: Node
    cubes: Node
    """Its DRAG_CUBE block, empty if the game has not worked one out."""
    unmeasured: bool = False
    """The game would have measured its cubes, but they are not in its database."""


class _Configs:
    """Texts that are parsed only when asked for by name, as a modded game has tens of thousands."""

    def __init__(self, texts: Iterable[tuple[str, str]], damage: list[str]) -> None:
        self._damage = damage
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
                        if node.unclosed:
                            self._report_unclosed(node, source, text)
                        return node
        return None

    def _report_unclosed(self, node: Node, source: str, text: str) -> None:
        """Mods do forget a brace, which the game forgives. Any other ending is a cut."""
        inside = f"inside '{node.text('name'):.60}'"
        between_lines = text.rstrip(" \t")[-1] in "\r\n}"
        between_blocks = not any(child.unclosed for child in node.children)
        if not ((between_lines and between_blocks) or text.rstrip().endswith("\n}")):
            raise InputError(f"{source} is cut short: it ends {inside}. {_RESTORE}")
        self._damage.append(
            f"{source} ends {inside}, so it is cut short or lacks a closing brace. If it is cut "
            f"short, the figures are wrong. {_RESTORE}"
        )


class Catalogue:
    def __init__(self, game: Path) -> None:
        self.game = game
        self._data = game / "GameData"
        self._cache = self._data / "ModuleManager.ConfigCache"
        self.database = game / "PartDatabase.cfg"
        self._damage: list[str] = []
        self._uncached: set[str] = set()
        self._types: dict[str, PartType | None] = {}
        self._densities: dict[str, float | None] = {}

    def part(self, name: str) -> PartType | None:
        """The part that the game would load for `name`: itself, or its successor."""
        name = dotted(name)
        if name not in self._types:
            self._types[name] = self._find_part(name)
        return self._types[name]

    def density(self, resource: str) -> float | None:
        """kg a unit."""
        if resource not in self._densities:
            definition = self._current("RESOURCE_DEFINITION", resource)
            if not definition and resource in _STOCK_RESOURCES:
                path = self._data / "Squad" / "Resources" / "ResourcesGeneric.cfg"
                raise InputError(
                    f"{path} should define {resource}, so it is cut short or missing. {_RESTORE}"
                )
            self._densities[resource] = 1000 * definition.number("density") if definition else None
        return self._densities[resource]

    def seat_allowance(self, command: bool) -> float:
        """kg that the game takes off a part for each seat, from version 1.11 on."""
        key, usual = ("perCommandSeatReduction", 0.094) if command else ("perSeatReduction", 0.045)
        return 1000 * self._physics.number(key, 0 if self._physics.children else usual)

    def translate(self, text: str) -> str:
        """The English for a tag such as #autoLOC_501174."""
        if not text.startswith("#"):
            return text
        entry = re.search(rf"{re.escape(text)}[ \t]*=[ \t]*([^\r\n]+)", self._dictionary)
        return entry[1].strip() if entry else text

    def has_far(self) -> bool:
        return (self._data / "FerramAerospaceResearch").is_dir()

    def damage(self) -> list[str]:
        """What is wrong with the files that were read so far, short of an error."""
        found = list(dict.fromkeys(self._damage))
        if self._uncached:
            found.append(
                f"{self._cache} is cut short or out of date, so mods' patches are missing from "
                f"what it lacks: {', '.join(sorted(self._uncached))}. {REWRITE}"
            )
        return found

    def warnings(self) -> Iterator[str]:
        """Why the running game may differ from what is read here."""
        yield from self.damage()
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
        if not (self._physics.values or (self.game / "Physics.cfg").is_file()):
            yield "The game has no Physics.cfg, so seats weigh what they do in version 1.12."
        for key, stock in _STOCK_PHYSICS.items():
            if (value := self._physics.number(key, stock)) != stock:
                yield f"This game's {key} is {value:g}, but the simulator uses the stock {stock:g}."

    def _find_part(self, name: str) -> PartType | None:
        successor = dotted(_SUCCESSORS.get(name, f"{name}_v2"))
        if config := self._current("PART", name):
            return self._with_cubes(config)
        if self._is_lost(name):
            return None
        retired = self._deprecated.find("PART", name)
        # Older games still load their retired parts, and so have measured them.
        if not (retired and name in self._measured):
            if config := self._current("PART", successor):
                return self._with_cubes(config)
            if self._is_lost(successor):
                return None
        return self._with_cubes(retired, retired=True) if retired else None

    def _current(self, kind: str, name: str) -> Node | None:
        if patched := self._patched.find(kind, name):
            return patched
        if (unpatched := self._unpatched.find(kind, name)) and self._cache_entries:
            self._uncached.add(name)
        return unpatched

    def _is_lost(self, name: str) -> bool:
        """Whether the game loaded this part from a file that is still there, but now lacks it."""
        url = self._measured.get(name, Node()).text("url")
        file = self._data / f"{url.rpartition('/')[0]}.cfg"
        if _DEPRECATED in url or file not in self._files:
            return False
        self._damage.append(
            f"{file} no longer holds '{name}', so it is cut short, or has changed since the game "
            f"last started. {_RESTORE} Then start the game once."
        )
        if self._cache_entries:
            self._uncached.add(name)
        return True

    def _with_cubes(self, config: Node, retired: bool = False) -> PartType:
        name, own = dotted(config.text("name")), config.node("DRAG_CUBE")
        measured = self._measured.get(name)
        if own.text("cube") or own.flag("none"):
            return PartType(name, config, own)
        if measured:
            return PartType(name, config, measured.node("DRAG_CUBE"))
        kerbal = any(module.text("name") == "KerbalEVA" for module in config.nodes("MODULE"))
        return PartType(name, config, Node(), not (retired or kerbal or own.flag("procedural")))

    @cached_property
    def _cache_entries(self) -> list[str]:
        if not self._cache.is_file():
            return []
        text = read_text(self._cache)
        parse_whole(text[max(text.rfind("\nUrlConfig"), 0) :], self._cache, REWRITE)
        return text.split("\nUrlConfig")

    @cached_property
    def _patched(self) -> _Configs:
        entries = (entry for entry in self._cache_entries if _DEPRECATED not in entry[:100])
        return _Configs(((str(self._cache), entry) for entry in entries), self._damage)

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
        files = (file for file in self._files if _DEPRECATED not in file.parts)
        return _Configs(((str(file), read_text(file)) for file in files), self._damage)

    @cached_property
    def _deprecated(self) -> _Configs:
        files = (file for file in self._files if _DEPRECATED in file.parts)
        return _Configs(((str(file), read_text(file)) for file in files), self._damage)

    @cached_property
    def _measured(self) -> dict[str, Node]:
        """The database's entry for each part."""
        if not self.database.is_file():
            raise InputError(
                f"{self.database} is missing, and it holds the drag of every part. The game "
                "writes it while loading: start the game once, as far as the main menu."
            )
        parts = parse_whole(read_text(self.database), self.database, REWRITE).nodes("PART")
        parts.sort(key=lambda part: _DEPRECATED not in part.text("url"))  # so that these lose
        return {dotted(part.text("url").rpartition("/")[2]): part for part in parts}

    @cached_property
    def _physics(self) -> Node:
        for entry in self._cache_entries:
            if "PHYSICSGLOBALS" in entry[:100]:
                return parse(entry, str(self._cache)).node("").node("PHYSICSGLOBALS")
        path = self.game / "Physics.cfg"
        if not path.is_file():
            return Node()
        physics = parse(text := read_text(path), str(path))
        # The game writes every value before the first block.
        if not physics.children or physics.children[-1].unclosed:
            self._damage.append(
                f"{path} is cut short, so what it lacks is taken from version 1.12. {_RESTORE}"
            )
            return parse(text.replace("\r", "\n").rpartition("\n")[0], str(path))
        return physics

    @cached_property
    def _dictionary(self) -> str:
        path = self._data / "Squad" / "Localization" / "dictionary.cfg"
        if not path.is_file():
            return ""
        if not (text := read_text(path)).rstrip().endswith("}"):
            self._damage.append(f"{path} is cut short, so some names may be wrong. {_RESTORE}")
        return text
