"""A task's world from above, which videos, reports and the live page draw without knowing it.

The board is what stays the same. What moves is the detail "marks", (worlds, marks, 4) float32:
x, y (upwards), a heading in degrees anticlockwise from x, and a value that is 0 while hidden.

Where the ground differs between worlds, two more details hold it, padded with NaN: "board_lines",
(worlds, lines, 4), and "board_places", (worlds, places, 2), whose names are their numbers.
"""

from collections.abc import Mapping
from typing import Literal, Self

import numpy as np

from kspfly.config.settings import Settings
from kspfly.numerics.arrays import Array

MARKS, LINES, PLACES = "marks", "board_lines", "board_places"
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
    """Of a bullet or a tracer: the index of the mark that fired it."""


class Board(Settings):
    bounds: tuple[float, float, float, float]
    """Left, bottom, right and top."""
    lines: tuple[tuple[float, float, float, float], ...] = ()
    """From one x and y to another."""
    places: tuple[tuple[float, float, str], ...] = ()
    """Named points."""
    marks: tuple[Mark, ...]

    def of_world(self, details: Mapping[str, Array], world: int) -> Self:
        """With the ground that one world's details give it, if any."""
        if LINES not in details:
            return self
        lines, places = (
            rows[np.isfinite(rows[:, 0])]
            for rows in (details[LINES][world], details[PLACES][world])
        )
        margin = 2 * max(mark.size for mark in self.marks)
        ground = {
            "bounds": (*(places.min(0) - margin).tolist(), *(places.max(0) + margin).tolist()),
            "lines": tuple(map(tuple, lines.tolist())),
            "places": tuple((x, y, str(index)) for index, (x, y) in enumerate(places.tolist())),
        }
        return self.model_copy(update=ground)
