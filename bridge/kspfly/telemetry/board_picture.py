"""A task's board in a video, as static/board.js draws it in a page."""

from typing import Any

import numpy as np

from kspfly.numerics.arrays import Floats
from kspfly.tasks.board import HEADING, HIT, VALUE, Board
from kspfly.telemetry.panel import COLOURS, DIM, FILL, YELLOW, Panel, turned

_SIDES = {"red": "#ff6b6b", "blue": "#4dabf7"}
_FAINT = "#33425a"
_TRAIL_STEPS = 30  # of a plane; a drone shows its whole route
_DART = np.array([(1, 0), (-0.8, 0.75), (-0.4, 0), (-0.8, -0.75)])
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])


def board_panel(board: Board, marks: Floats, width: int, height: int) -> Panel:
    """`marks` is (steps, marks, 4), up to now."""
    panel, corners = Panel(width, height), np.reshape(board.bounds, (2, 2))
    scale = (np.subtract((width, height), 24) / (corners[1] - corners[0])).min()

    def pixels(points: Any) -> Floats:
        return (points - corners.mean(axis=0)) * (scale, -scale) + (width / 2, height / 2)

    for line in board.lines:
        panel.line(pixels(np.reshape(line, (2, 2))), _FAINT, 1.5)
    for x, y, name in board.places:
        panel.text(pixels((x, y)) + np.array([11, -10]), name, DIM, 8, "m")
    tracks = pixels(marks[..., :2])
    for index, mark in enumerate(board.marks):
        at, (heading, value) = tracks[-1, index], marks[-1, index, [HEADING, VALUE]]
        radius, side = max(mark.size * scale / 2, 6), mark.colour
        colour = _SIDES[side] if isinstance(side, str) else COLOURS[side % len(COLOURS)]
        match mark.shape:
            case "base":
                panel.line(at + radius * _SQUARE, colour if value else _FAINT, 2)
                _gauge(panel, at, radius, value, colour)
            case "plane" if value:
                panel.line(tracks[-_TRAIL_STEPS:, index], colour, 0.5)
                panel.shape(turned(radius * _DART, -heading, at), colour)
                _gauge(panel, at, radius, value, colour)
            case "bullet" | "tracer" if value:
                if mark.shape == "tracer":
                    panel.line([tracks[-1, mark.owner], at], YELLOW if value == HIT else DIM)
                panel.ring(at, *((6, YELLOW) if value == HIT else (1.5, colour, colour)))
            case "goal":
                panel.ring(at, radius + 3, colour, FILL)
                panel.text(at, mark.label, colour, 9, "m")
            case "drone":
                panel.line(tracks[:, index], colour, 1.5)
                panel.ring(
                    at,
                    radius + 5 * (value == HIT),
                    _SIDES["red"] if value == HIT else colour,
                    colour,
                )
                panel.text(at, mark.label, FILL, 9, "m")
    return panel


def _gauge(panel: Panel, at: Floats, radius: float, share: float, colour: str) -> None:
    left, y, length = at[0] - 12, at[1] - radius - 5, 24
    panel.line([(left, y), (left + length, y)], _FAINT, 3)
    panel.line([(left, y), (left + length * share, y)], colour, 3 if share else 0)
