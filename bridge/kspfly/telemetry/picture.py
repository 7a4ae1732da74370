"""One frame of video: the attitude, the track from above, and strip charts; or a task's board."""

import math
from collections.abc import Mapping

import numpy as np

from kspfly.flight.capabilities import Planet
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats
from kspfly.system.drawing import DARK, Axes, Canvas, rotated
from kspfly.tasks.board import HEADING, HIT, VALUE, Board
from kspfly.tasks.spec import TaskSpec
from kspfly.telemetry.flat_map import unrolled

SIZE = (640, 400)  # multiples of 16, as video encoders want
HISTORY = ("latitude", "longitude", "altitude", "mach", "roll")
_SERIES = ("#4cc9f0", "#ffb84d", "#8ce99a", "#ff8fa3", "#b9a3ff", "#f4f1a0", "#63e6d0", "#e0a979")
_SIDES = {"red": "#ff6b6b", "blue": "#4dabf7"}
_TARGET, _YELLOW, _FAINT = "#f06ee6", "#ffd43b", "#33425a"
_PER_DEGREE = 4.0  # pixels of pitch
_TRAIL_STEPS = 30  # of a plane on a board; a drone shows its whole route
_DART = np.array([(1, 0), (-0.8, 0.75), (-0.4, 0), (-0.8, -0.75)])
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)])


def picture(
    spec: TaskSpec,
    planet: Planet,
    title: str,
    now: Telemetry | None,
    history: Floats,
    rewards: Floats,
    marks: Floats,
    targets: Mapping[str, float],
) -> Array:
    """(height, width, 3) bytes.

    `now` is (aircraft,), `history` (steps, aircraft, HISTORY), `rewards` (steps, agents),
    and `marks` the board's, (steps, marks, 4).
    """
    frame = Canvas(*SIZE, DARK, "#0a0f17")
    frame.text((8, 13), title, 14)
    if spec.board:
        frame.paste(_board(spec.board, marks, 628 if now is None else 392, 368), 6, 26)
        if now is not None:
            altitudes = history[..., HISTORY.index("altitude")]
            frame.paste(_attitude(now), 404, 26)
            frame.paste(_chart("Altitude", altitudes, None, 20.0, 0, (230, 132)), 404, 262)
    elif now is None:
        frame.paste(_chart("Reward", rewards, None, 0.1, 2, (628, 368)), 6, 26)
    else:
        frame.paste(_attitude(now), 6, 26)
        frame.paste(_readout(now), 242, 26)
        frame.paste(_map(now, history, planet.radius), 398, 26)
        charts = [
            (name.title(), history[..., HISTORY.index(name)], targets.get(name), least, digits)
            for name, least, digits in (("altitude", 20.0, 0), ("mach", 0.02, 3), ("roll", 4.0, 1))
        ]
        for index, chart in enumerate([*charts, ("Reward", rewards, None, 0.1, 2)]):
            frame.paste(_chart(*chart, size=(152, 132)), 6 + 159 * index, 262)
    return frame.as_array()


def _attitude(now: Telemetry) -> Canvas:
    panel, centre = Canvas(230, 230, DARK, "#2f7fd1"), (115, 115)
    pitch, roll = now["pitch"][0], now["roll"][0]
    y = pitch * _PER_DEGREE
    ground = rotated([(-400, y), (400, y), (400, y + 900), (-400, y + 900)], -roll, centre)
    panel.polygon(ground, "#8a5a2b")
    panel.line(ground[:2], "white", 1.5)
    for angle in range(-90, 91, 5):
        y, half = (pitch - angle) * _PER_DEGREE, 14 if angle % 10 else 28
        if angle and -75 < y < 95:
            left, right, label = rotated([(-half, y), (half, y), (half + 12, y)], -roll, centre)
            panel.line([left, right], "white")
            panel.text(label, "" if angle % 10 else str(abs(angle)), 11, align="m")
    for angle in (-60, -45, -30, -20, -10, 0, 10, 20, 30, 45, 60):
        panel.line(rotated([(0, -98), (0, -104 if angle % 30 else -110)], angle, centre), "white")
    panel.polygon(rotated([(0, -97), (-7, -85), (7, -85)], -roll, centre), _YELLOW)
    for side in (-1, 1):
        panel.line(np.add([(side * 72, 0), (side * 24, 0), (side * 24, 9)], centre), _YELLOW, 3)
    panel.line([(113, 115), (117, 115)], _YELLOW, 4)
    if now["crashed"][0]:
        panel.text((115, 175), "CRASHED", 24, "#ff5c5c", "m")
    return panel


def _readout(now: Telemetry) -> Canvas:
    panel = Canvas(150, 230, DARK)
    figures = {
        "Altitude": f"{now['altitude'][0]:,.0f} m",
        "Climb": f"{now['vertical_speed'][0]:+.1f} m/s",
        "Airspeed": f"{now['airspeed'][0]:.0f} m/s",
        "Mach": f"{now['mach'][0]:.3f}",
        "Heading": f"{now['heading'][0]:05.1f}°",
        "Load": f"{now['g_load'][0]:.2f} g",
    }
    for row, (name, text) in enumerate(figures.items()):
        panel.text((8, 16 + 22 * row), name, 11, DARK.dim)
        panel.text((142, 16 + 22 * row), text, 14, align="r")
    for row, name in enumerate(("Throttle", "Pitch", "Roll", "Yaw")):
        y, (zero, travel) = 158 + 19 * row, (100, 42) if row else (58, 84)
        x = zero + travel * now.controls[0, row]
        panel.text((8, y), name, 11, DARK.dim)
        panel.line([(58, y), (142, y)], DARK.grid, 7)
        panel.line([(zero, y), (x, y)], _colour(row), 7)
        panel.line([(x, y - 5), (x, y + 5)], "white")
    return panel


def _map(now: Telemetry, history: Floats, radius: float) -> Canvas:
    """North is up. One aircraft shows its recent track, and several are framed together."""
    panel = Canvas(236, 230, DARK, "#152e32")
    east, north, twist = unrolled(history[..., 0], history[..., 1], history[..., 2], radius)
    places = rotated(np.stack([east, north], axis=-1), twist[-1, 0], 0)
    framed = places[-1] if places.shape[1] > 1 else places[:, 0]
    low, high = framed.min(axis=0), framed.max(axis=0)
    across = 200 * 2 ** math.ceil(math.log2(max((high - low).max() * 1.4 / 200, 1)))  # m
    axes = Axes((3, 0, 230, 230), (low + high - across) / 2, (low + high + across) / 2)
    places = axes.pixels(places)
    headings = now["heading"] + twist[-1] - twist[-1, 0]
    for index, heading in enumerate(headings):
        colour = "#ff4d4d" if now["crashed"][index] else _colour(index)
        panel.line(places[:, index], colour)
        panel.polygon(
            rotated([(0, -9), (7, 7), (0, 3), (-7, 7)], heading, places[-1, index]), colour
        )
    panel.text((8, 13), "Track, north up", 11, DARK.dim)
    panel.line([(170.5, 218), (170.5, 222), (228, 222), (228, 218)], DARK.dim)
    panel.text((199, 213), f"{across / 4:,.0f} m", 11, DARK.dim, "m")
    return panel


def _chart(
    title: str,
    values: Floats,
    target: float | None,
    least: float,
    digits: int,
    size: tuple[int, int],
) -> Canvas:
    """`values` is (steps, lines), and `least` the smallest range that is drawn."""
    (width, height), panel = size, Canvas(*size, DARK)
    panel.text((7, 11), title, 11, DARK.dim)
    if not len(values):
        return panel
    panel.text((width - 7, 11), f"{values[-1, 0]:,.{digits}f}", 12, align="r")
    shown = values if target is None else np.append(values, target)
    middle, extent = (shown.min() + shown.max()) / 2, max(np.ptp(shown), least)
    low, high = middle - extent / 2, middle + extent / 2
    axes = Axes((42, 31, width - 49, height - 44), (0, low), (1, high))
    axes.draw_grid(panel, (), (low, high), 9, f",.{digits}f")
    if target is not None:
        panel.line(axes.pixels([(0, target), (1, target)]), _TARGET)
    x = np.linspace(0, 1, len(values))
    for index, line in enumerate(values.T):
        panel.line(axes.pixels(np.column_stack([x, line])), _colour(index))
    return panel


def _colour(key: str | int) -> str:
    """Of a side, or of an agent or a line by its number."""
    return _SIDES[key] if isinstance(key, str) else _SERIES[key % len(_SERIES)]


def _board(board: Board, marks: Floats, width: int, height: int) -> Canvas:
    """As static/board.js draws it in a page. `marks` is (steps, marks, 4), up to now."""
    panel, box = Canvas(width, height, DARK), (12, 12, width - 24, height - 24)
    axes = Axes(box, board.bounds[:2], board.bounds[2:], same_scale=True)
    for line in board.lines:
        panel.line(axes.pixels(np.reshape(line, (2, 2))), _FAINT, 1.5)
    for x, y, name in board.places:
        panel.text(np.add(axes.pixels((x, y)), (11, -10)), name, 8, DARK.dim, "m")
    tracks = axes.pixels(marks[..., :2])
    for index, mark in enumerate(board.marks):
        at, (heading, value) = tracks[-1, index], marks[-1, index, [HEADING, VALUE]]
        radius, colour = max(mark.size * axes.scale[0] / 2, 6), _colour(mark.colour)
        match mark.shape:
            case "base":
                panel.line(at + radius * _SQUARE, colour if value else _FAINT, 2)
                _gauge(panel, at, radius, value, colour)
            case "plane" if value:
                panel.line(tracks[-_TRAIL_STEPS:, index], colour, 0.5)
                panel.polygon(rotated(radius * _DART, -heading, at), colour)
                _gauge(panel, at, radius, value, colour)
            case "bullet" | "tracer" if value:
                if mark.shape == "tracer":
                    panel.line([tracks[-1, mark.owner], at], _YELLOW if value == HIT else DARK.dim)
                if value == HIT:
                    panel.ellipse(at, 6, None, _YELLOW, 1.5)
                else:
                    panel.ellipse(at, 1.5, colour)
            case "goal":
                panel.ellipse(at, radius + 3, DARK.background, colour, 1.5)
                panel.text(at, mark.label, 9, colour, "m")
            case "drone":
                panel.line(tracks[:, index], colour, 1.5)
                outline = _SIDES["red"] if value == HIT else colour
                panel.ellipse(at, radius + 5 * (value == HIT), colour, outline, 1.5)
                panel.text(at, mark.label, 9, DARK.background, "m")
    return panel


def _gauge(panel: Canvas, at: Floats, radius: float, share: float, colour: str) -> None:
    left, y, length = at[0] - 12, at[1] - radius - 5, 24
    panel.line([(left, y), (left + length, y)], _FAINT, 3)
    panel.line([(left, y), (left + length * share, y)], colour, 3 if share else 0)
