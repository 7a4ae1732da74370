"""Reads the tree of parts from a craft file, or from a vessel in a save."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kspfly.craft.catalogue import dotted
from kspfly.craft.config_node import Node, parse_whole, read_text
from kspfly.craft.part import Part
from kspfly.errors import InputError, suggest
from kspfly.numerics.arrays import Floats

MAX_PARTS = 2000
_NOT_VEHICLES = {"SpaceObject", "Debris", "Flag", "EVA", "DeployedSciencePart", "Unknown"}
_COPY_AGAIN = "Copy it again, or save it again in the game."


@dataclass
class Vessel:
    name: str
    parts: list[Part]
    """The root first, and each part before its children."""
    launched: bool
    """It comes from a save, and so has a crew and a controlling part of its own."""
    controller: Part | None = None
    version: str = ""
    """Of the game that saved a craft."""

    def move(self, turn: Floats, origin: Floats) -> None:
        """Put every part in the axes that are the rows of `turn`, measured from `origin`."""
        for part in self.parts:
            part.position, part.axes = turn @ (part.position - origin), turn @ part.axes


def read_vessel(path: Path, name: str | None = None) -> Vessel:
    """`name` chooses among the vessels of a save. Without it, the active one is taken."""
    top = parse_whole(read_text(path), path, _COPY_AGAIN)
    if top.nodes("GAME"):
        return _from_save(_choose(top.node("GAME").node("FLIGHTSTATE"), name, path), path)
    if not any(block.text("part") for block in top.nodes("PART")):
        if path.suffix.lower() in (".craft", ".sfs"):
            raise InputError(f"{path} holds no parts, so it is cut short or damaged. {_COPY_AGAIN}")
        raise InputError(
            f"{path} is neither a craft nor a save. Give a .craft file from the game's Ships "
            "folders, or a .sfs file from its saves."
        )
    if name is not None:
        raise InputError(f"--vessel chooses from a save, but {path} is one craft. Leave it out.")
    return _from_craft(top, path)


def rotation(quaternion: Floats) -> Floats:
    """The (3, 3) matrix of Unity's (x, y, z, w)."""
    if (length := np.linalg.norm(quaternion)) < 1e-6:
        raise InputError("A part's rotation is all zeros. Save the craft again in the game.")
    x, y, z, w = quaternion / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def _part(name: str, block: Node, position: str, turn: str) -> Part:
    if not (block.text(position) and block.text(turn)):
        raise InputError(
            f"'{name:.60}' has no '{position}' or '{turn}'. Save it again in the game."
        )
    axes = rotation(block.vector(turn, 0, 0, 0, 1))
    return Part(dotted(name), block, block.vector(position, 0, 0, 0), axes, title=dotted(name))


def _from_craft(top: Node, path: Path) -> Vessel:
    by_id: dict[str, Part] = {}
    for block in top.nodes("PART"):
        name, _, number = block.text("part").rpartition("_")
        if (key := f"{dotted(name)}_{number}") in by_id:
            raise InputError(f"{path} holds '{key:.60}' twice. Save it again in the game.")
        by_id[key] = _part(name, block, "pos", "rot")
    by_number = {key.rpartition("_")[2]: part for key, part in by_id.items()}

    def named(reference: str) -> Part | None:
        # Later versions append the node's place, as in tank_42_0|1|0_0|1|0.
        *name, number = [word for word in reference.strip().split("_") if "|" not in word] or [""]
        return by_id.get(f"{'.'.join(name)}_{number}")

    def held(reference: str) -> Part:
        if (part := named(reference)) is None:
            raise InputError(
                f"{path} links to '{reference:.60}' but does not hold it, so it is cut short or "
                f"damaged. {_COPY_AGAIN}"
            )
        return part

    for part in by_id.values():
        for link in part.saved.texts("link"):
            held(link).parent = part
        for joint in part.saved.texts("attN"):
            node, _, reference = joint.partition(",")
            if neighbour := named(reference):
                part.stacked[node.strip()] = neighbour
        part.feeds = by_number.get(part.saved.node("PARTDATA").text("tgt"))
    parts = _in_tree_order(list(by_id.values()), path)
    # The root is not always saved first. If it is lost, only the joints of its child tell.
    for joint in (*parts[0].saved.texts("attN"), *parts[0].saved.texts("srfN")):
        if (reference := f"{joint},".split(",")[1].strip()) and not reference.startswith("Null"):
            held(reference)
    return Vessel(top.text("ship", path.stem), parts, False, version=top.text("version"))


def _from_save(vessel: Node, path: Path) -> Vessel:
    parts = [
        _part(block.text("name").partition(" (")[0], block, "position", "rotation")
        for block in vessel.nodes("PART")  # a kerbal in an open seat is "kerbalEVA (Their Name)"
    ]
    by_index = {str(index): part for index, part in enumerate(parts)}
    by_number = {part.saved.text("cid"): part for part in parts if part.saved.text("cid")}
    for part in parts:
        parent = by_index.get(part.saved.text("parent"))
        part.parent = None if parent is part else parent
        part.shielded = part.saved.flag("shielded")
        for joint in part.saved.texts("attN"):
            node, index, *_ = (word.strip() for word in f"{joint},".split(","))
            if neighbour := by_index.get(index.partition("_")[0]):
                part.stacked[node] = neighbour
        part.feeds = by_number.get(part.saved.node("PARTDATA").text("tgt"))
    controller = next((p for p in parts if p.saved.text("uid") == vessel.text("ref", "?")), None)
    return Vessel(vessel.text("name", path.stem), _in_tree_order(parts, path), True, controller)


def _in_tree_order(parts: list[Part], path: Path) -> list[Part]:
    if len(parts) > MAX_PARTS:
        raise InputError(f"{path} has {len(parts)} parts. The most is {MAX_PARTS}: build smaller.")
    children: dict[Part | None, list[Part]] = {}
    for part in reversed(parts):
        children.setdefault(part.parent, []).append(part)
    ordered, waiting = [], children.get(None, [])[:1]
    while waiting:
        ordered.append(waiting.pop())
        waiting += children.get(ordered[-1], [])
    if not parts or len(ordered) < len(parts):
        raise InputError(
            f"The parts in {path} do not form a tree, so it is cut short or damaged. {_COPY_AGAIN}"
        )
    return ordered


def _choose(flights: Node, name: str | None, path: Path) -> Node:
    everything = flights.nodes("VESSEL")
    vehicles = [vessel for vessel in everything if vessel.text("type") not in _NOT_VEHICLES]
    if not vehicles:
        raise InputError(f"{path} has no vessel in flight. Import a .craft from its Ships folder.")
    namesakes, seen = Counter(vessel.text("name") for vessel in vehicles), Counter[str]()
    labelled = {}
    for vessel in vehicles:
        own = vessel.text("name")
        seen[own] += 1
        labelled[f"{own} #{seen[own]}" if namesakes[own] > 1 else own] = vessel

    if name is None:
        active = dict(enumerate(everything)).get(int(flights.number("activeVessel", -1)))
        found = [label for label, vessel in labelled.items() if vessel is active] or list(labelled)
    else:
        found = [label for label in labelled if label == name] or [
            label
            for label, vessel in labelled.items()
            if name.casefold() in (label.casefold(), vessel.text("name").casefold())
        ]
        if not found:
            raise InputError(f"{path} has no vessel '{name:.80}'. {suggest(name, labelled)}")
    if len(found) > 1:
        choices = "".join(
            f'\n  --vessel "{label}" ({labelled[label].text("sit").lower()}, '
            f"{len(labelled[label].nodes('PART'))} parts)"
            for label in found
        )
        raise InputError(f"{path} has {len(found)} vessels that could be meant. Add one:{choices}")
    return labelled[found[0]]
