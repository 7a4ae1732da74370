"""The one text format of the game's configs, craft and saves: `key = value` lines and blocks."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kspfly.errors import InputError
from kspfly.numerics.arrays import Floats

MAX_BYTES = 2**28  # ModuleManager's cache of a heavily modded game reaches a third of this
MAX_DEPTH = 64
MAX_BLOCKS = 1_000_000
LARGEST_NUMBER = 1e12

_COMMENT = re.compile(r"//[^\r\n]*")


@dataclass(slots=True)
class Node:
    """A block. Keys and blocks repeat, so both are kept in order; a key's first value counts."""

    kind: str = ""
    values: list[tuple[str, str]] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)
    unclosed: bool = False
    """The text ended before its closing brace."""

    def text(self, key: str, default: str = "") -> str:
        return next((value for name, value in self.values if name == key), "") or default

    def texts(self, key: str) -> list[str]:
        return [value for name, value in self.values if name == key]

    def flag(self, key: str, default: bool = False) -> bool:
        return {"true": True, "false": False}.get(self.text(key).lower(), default)

    def number(self, key: str, default: float = 0.0) -> float:
        return float(self.vector(key, default)[0])

    def vector(self, key: str, *default: float) -> Floats:
        """As many numbers as `default` has."""
        if not (text := self.text(key)):
            return np.array(default, float)
        found = numbers(text, key)
        if len(found) != len(default):
            wanted = f"{len(default)} numbers" if len(default) > 1 else "one number"
            raise InputError(f"'{key} = {text:.60}' should hold {wanted}, with decimal points.")
        return found

    def nodes(self, kind: str) -> list["Node"]:
        return [child for child in self.children if child.kind == kind]

    def node(self, kind: str) -> "Node":
        """The first such block, or an empty one."""
        return next((child for child in self.children if child.kind == kind), Node(kind))


def numbers(text: str, key: str) -> Floats:
    """Split by commas or spaces. `key` is for the error."""
    try:
        found = [float(word) for word in text.replace(",", " ").split()]
    except ValueError:
        found = [math.nan]
    if not all(abs(number) < LARGEST_NUMBER for number in found):
        raise InputError(f"'{key} = {text:.60}' is not made of ordinary numbers.")
    return np.array(found, float)


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(min(path.stat().st_size, MAX_BYTES) + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES >> 20} MB, too large to be the game's.")
    return content.decode(json.detect_encoding(content), "replace")


def parse(text: str, source: str) -> Node:
    """The blocks and values at the top level of `text`, as one node.

    Like the game, this forgives the odd brace in a hand-written config.
    """
    open_blocks, last_word, blocks = [Node()], "", 0
    text = _COMMENT.sub("", text).replace("{", "\n{\n").replace("}", "\n}\n")
    for line in text.replace("\r", "\n").split("\n"):
        key, equals, value = line.partition("=")
        key = key.strip()
        if equals:
            open_blocks[-1].values.append((key, value.strip()))
        elif key == "{":
            blocks += 1
            if len(open_blocks) > MAX_DEPTH or blocks > MAX_BLOCKS:
                raise InputError(
                    f"{source} has blocks nested over {MAX_DEPTH} deep, or over {MAX_BLOCKS:,} "
                    "of them, so it is not one of the game's files. Check the path."
                )
            block, last_word = Node(last_word), ""
            open_blocks[-1].children.append(block)
            open_blocks.append(block)
        elif key == "}":
            if len(open_blocks) > 1:
                open_blocks.pop()
        elif key:
            last_word = key
    for block in open_blocks[1:]:
        block.unclosed = True
    return open_blocks[0]


def parse_whole(text: str, source: Path, cure: str) -> Node:
    """For what the game wrote itself, which closes every block unless it is cut short."""
    if not text.strip("\0 \t\r\n"):  # a crash can leave a file full of zeros
        raise InputError(f"{source} is empty. {cure}")
    top = parse(text, str(source))
    if top.children and (last := top.children[-1]).unclosed:
        raise InputError(f"{source} is cut short: it ends inside a {last.kind:.20} block. {cure}")
    return top
