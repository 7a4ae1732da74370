"""One frame of video: the attitude, the track from above, and strip charts against the targets."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats
from kspfly.tasks.spec import TaskSpec
from kspfly.telemetry.board_picture import board_panel
from kspfly.telemetry.flat_map import unrolled
from kspfly.telemetry.panel import COLOURS, DIM, LINE, YELLOW, Panel, turned

SIZE = (640, 400)  # multiples of 16, as video encoders want
HISTORY = ("latitude", "longitude", "altitude", "mach", "roll")
_TARGET = "#f06ee6"
_PER_DEGREE = 4.0  # pixels of pitch


def picture(
    spec: TaskSpec,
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
    frame = Panel(*SIZE, "#0a0f17")
    frame.text((8, 13), title, size=14)
    if spec.board:
        frame.paste(board_panel(spec.board, marks, 628 if now is None else 392, 368), 6, 26)
        if now is not None:
            altitudes = history[..., HISTORY.index("altitude")]
            frame.paste(_attitude(now), 404, 26)
            frame.paste(_chart("Altitude", altitudes, None, 20.0, 0, (230, 132)), 404, 262)
    elif now is None:
        frame.paste(_chart("Reward", rewards, None, 0.1, 2, (628, 368)), 6, 26)
    else:
        frame.paste(_attitude(now), 6, 26)
        frame.paste(_readout(now), 242, 26)
        frame.paste(_map(now, history), 398, 26)
        charts = [
            (name.title(), history[..., HISTORY.index(name)], targets.get(name), least, digits)
            for name, least, digits in (("altitude", 20.0, 0), ("mach", 0.02, 3), ("roll", 4.0, 1))
        ]
        for index, chart in enumerate([*charts, ("Reward", rewards, None, 0.1, 2)]):
            frame.paste(_chart(*chart, size=(152, 132)), 6 + 159 * index, 262)
    return frame.as_array()


def _attitude(now: Telemetry) -> Panel:
    panel, centre = Panel(230, 230, "#2f7fd1"), (115, 115)
    pitch, roll = now["pitch"][0], now["roll"][0]
    y = pitch * _PER_DEGREE
    ground = turned([(-400, y), (400, y), (400, y + 900), (-400, y + 900)], -roll, centre)
    panel.shape(ground, "#8a5a2b")
    panel.line(ground[:2], "white", 1.5)
    for angle in range(-90, 91, 5):
        y, half = (pitch - angle) * _PER_DEGREE, 14 if angle % 10 else 28
        if angle and -75 < y < 95:
            left, right, label = turned([(-half, y), (half, y), (half + 12, y)], -roll, centre)
            panel.line([left, right], "white")
            panel.text(label, "" if angle % 10 else str(abs(angle)), side="m")
    for angle in (-60, -45, -30, -20, -10, 0, 10, 20, 30, 45, 60):
        panel.line(turned([(0, -98), (0, -104 if angle % 30 else -110)], angle, centre), "white")
    panel.shape(turned([(0, -97), (-7, -85), (7, -85)], -roll, centre), YELLOW)
    for side in (-1, 1):
        panel.line(np.add([(side * 72, 0), (side * 24, 0), (side * 24, 9)], centre), YELLOW, 3)
    panel.line([(113, 115), (117, 115)], YELLOW, 4)
    if now["crashed"][0]:
        panel.text((115, 175), "CRASHED", "#ff5c5c", 24, "m")
    return panel


def _readout(now: Telemetry) -> Panel:
    panel = Panel(150, 230)
    figures = {
        "Altitude": f"{now['altitude'][0]:,.0f} m",
        "Climb": f"{now['vertical_speed'][0]:+.1f} m/s",
        "Airspeed": f"{now['airspeed'][0]:.0f} m/s",
        "Mach": f"{now['mach'][0]:.3f}",
        "Heading": f"{now['heading'][0]:05.1f}°",
        "Load": f"{now['g_load'][0]:.2f} g",
    }
    for row, (name, text) in enumerate(figures.items()):
        panel.text((8, 16 + 22 * row), name, DIM)
        panel.text((142, 16 + 22 * row), text, size=14, side="r")
    for row, name in enumerate(("Throttle", "Pitch", "Roll", "Yaw")):
        y, (zero, travel) = 158 + 19 * row, (100, 42) if row else (58, 84)
        x = zero + travel * now.controls[0, row]
        panel.text((8, y), name, DIM)
        panel.line([(58, y), (142, y)], LINE, 7)
        panel.line([(zero, y), (x, y)], COLOURS[row], 7)
        panel.line([(x, y - 5), (x, y + 5)], "white")
    return panel


def _map(now: Telemetry, history: Floats) -> Panel:
    """North is up. One aircraft shows its recent track, and several are framed together."""
    panel = Panel(236, 230, "#152e32")
    east, north, twist = unrolled(*np.moveaxis(history[..., :3], -1, 0))
    places = turned(np.stack([east, -north], axis=-1), -twist[-1, 0], 0)
    framed = places[-1] if places.shape[1] > 1 else places[:, 0]
    low, high = framed.min(axis=0), framed.max(axis=0)
    across = 200 * 2 ** math.ceil(math.log2(max((high - low).max() * 1.4 / 200, 1)))  # m
    places = (places - (low + high) / 2) * 230 / across + (118, 115)
    headings = now["heading"] + twist[-1] - twist[-1, 0]
    for index, heading in enumerate(headings):
        colour = "#ff4d4d" if now["crashed"][index] else COLOURS[index % len(COLOURS)]
        panel.line(places[:, index], colour)
        panel.shape(turned([(0, -9), (7, 7), (0, 3), (-7, 7)], heading, places[-1, index]), colour)
    panel.text((8, 13), "Track, north up", DIM)
    panel.line([(170.5, 218), (170.5, 222), (228, 222), (228, 218)], DIM)
    panel.text((199, 213), f"{across / 4:,.0f} m", DIM, side="m")
    return panel


def _chart(
    title: str,
    values: Floats,
    target: float | None,
    least: float,
    digits: int,
    size: tuple[int, int],
) -> Panel:
    """`values` is (steps, lines), and `least` the smallest range that is drawn."""
    (width, height), panel = size, Panel(*size)
    panel.text((7, 11), title, DIM)
    if not len(values):
        return panel
    panel.text((width - 7, 11), f"{values[-1, 0]:,.{digits}f}", size=12, side="r")
    shown = values if target is None else np.append(values, target)
    middle, extent = (shown.min() + shown.max()) / 2, max(np.ptp(shown), least)

    def y_of(value: Any) -> Any:
        return height / 2 + 9 - (value - middle) / extent * (height - 44)

    for edge in (middle - extent / 2, middle + extent / 2):
        panel.line([(42, y_of(edge)), (width - 7, y_of(edge))], LINE)
        panel.text((38, y_of(edge)), f"{edge:,.{digits}f}", DIM, 9, "r")
    if target is not None:
        panel.line([(42, y_of(target)), (width - 7, y_of(target))], _TARGET)
    x = np.linspace(42, width - 7, len(values))
    for index, line in enumerate(values.T):
        panel.line(np.column_stack([x, y_of(line)]), COLOURS[index % len(COLOURS)])
    return panel
