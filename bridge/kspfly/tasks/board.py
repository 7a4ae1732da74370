"""A task's world from above, which videos, reports and the live page draw without knowing it.

The board is what stays the same. What moves is the detail "marks", (worlds, marks, 4) float32:
x, y (upwards), a heading in degrees anticlockwise from x, and a value that is 0 while hidden.
"""

from typing import Literal

from kspfly.config.settings import Settings

MARKS = "marks"
X, Y, HEADING, VALUE = range(4)
MISSED, HIT = 1.0, 2.0  # the values of a bullet or a tracer


class Mark(Settings):
    shape: Literal["plane", "base", "bullet", "tracer", "drone", "goal"]
    """A plane's or base's value is its share of hit points. A tracer ends at its place, and
    starts at its owner's. A drone's value is HIT once it has collided."""
    size: float
    colour: Literal["red", "blue"] | int
    """A side, or the number of an agent."""
    label: str = ""
    owner: int = 0
    """The index of another mark."""


class Board(Settings):
    bounds: tuple[float, float, float, float]
    """Left, bottom, right and top."""
    lines: tuple[tuple[float, float, float, float], ...] = ()
    """From one x and y to another."""
    places: tuple[tuple[float, float, str], ...] = ()
    """Named points."""
    marks: tuple[Mark, ...]
