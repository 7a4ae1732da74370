"""A picture of how an aircraft file differs from the game's vessel."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kspfly.ksp.doctor.aircraft_check import ATTACK, MACH, Quantity
from kspfly.ksp.doctor.wind_tunnel import ALTITUDE
from kspfly.numerics.arrays import Floats
from kspfly.system.drawing import LIGHT, Axes, Canvas, round_ticks

_GAME, _FILE, _WRONG = "#1e78e6", "#e07b00", "#d1242f"
_TOP, _ROW = 130, 36  # pixels, as are the rest
_BARS_LEFT, _BARS_RIGHT, _ALLOWED = 175, 450, 100  # the last is the length of a bar at its limit
_PANEL_LEFT, _PANEL_STEP, _PANEL_SIZE = 590, (330, 235), (255, 145)


def plot_errors(measured: Mapping[str, Any]) -> bytes:
    """A PNG, from what `check_aircraft` measured."""
    quantities = [Quantity(**each) for each in measured["quantities"]]
    curves = [one for one in quantities if one.x]
    height = _TOP + _ROW * len(quantities) + (40 if curves else 20)
    canvas = Canvas(1550 if curves else 900, height, LIGHT)
    title = f"The file of {measured['file']:.30} against {measured['vessel']:.30} in the game"
    canvas.text((30, 35), title, 22)
    canvas.text((30, _TOP - 36), "Errors", 16)
    limit = _BARS_LEFT + _ALLOWED
    canvas.text((limit, _TOP - 36), "limit", 13, LIGHT.dim, "m")
    for row, one in enumerate(quantities):
        y, colour = _TOP + _ROW * row, LIGHT.dim if one.error <= one.allowed else _WRONG
        length = min(3 * _ALLOWED, _ALLOWED * one.error / one.allowed)
        canvas.text((30, y), one.name, 14)
        canvas.line([(_BARS_LEFT, y), (limit, y)], LIGHT.grid, 14)
        canvas.line([(_BARS_LEFT, y), (_BARS_LEFT + max(length, 1), y)], colour, 14)
        label = f"{one.error:.1%}, limit {one.allowed:.0%}"
        at = max(limit, _BARS_LEFT + length) + 8, y
        if at[0] > _BARS_RIGHT - 60:
            canvas.text((at[0] - 14, y), label, 12, "white", "r")
        else:
            canvas.text(at, label, 12, colour)
    canvas.line([(limit, _TOP - 22), (limit, _TOP + _ROW * (len(quantities) - 0.5))], LIGHT.ink)
    for place, one in enumerate(curves):
        corner = np.array([_PANEL_LEFT, _TOP - 10]) + np.flip(divmod(place, 3)) * _PANEL_STEP
        _draw_curve(canvas, corner, one)
    if curves:
        _draw_legend(canvas, _PANEL_LEFT + 2 * _PANEL_STEP[0] - 30, _TOP + 2 * _PANEL_STEP[1] - 10)
    return canvas.as_png("kspfly doctor")


def _draw_curve(canvas: Canvas, corner: Floats, curve: Quantity) -> None:
    xs, ys = round_ticks(curve.x), round_ticks([0.0, *curve.game, *curve.file])
    (left, top), (width, height) = corner, _PANEL_SIZE
    axes = Axes((left, top, width, height), (xs[0], ys[0]), (xs[-1], ys[-1]))
    colour = LIGHT.ink if curve.error <= curve.allowed else _WRONG
    canvas.text((left, top - 24), f"{curve.name}, {curve.unit}", 15, colour)
    canvas.text((left + width / 2, top + height + 32), curve.against, 12, LIGHT.dim, "m")
    axes.draw_grid(canvas, xs, ys, 11)
    canvas.line(axes.pixels(np.column_stack([curve.x, curve.file])), _FILE, 2)
    for point in axes.pixels(np.column_stack([curve.x, curve.game])):
        canvas.ellipse(point, 3, _GAME)


def _draw_legend(canvas: Canvas, x: float, y: float) -> None:
    canvas.ellipse((x + 12, y), 3, _GAME)
    canvas.text((x + 34, y), "The game", 14)
    canvas.line([(x, y + 26), (x + 24, y + 26)], _FILE, 2)
    canvas.text((x + 34, y + 26), "The file", 14)
    notes = (
        "Forces and moments are divided by",
        "the dynamic pressure. Unless varied,",
        f"the flow is Mach {MACH:g} at {ALTITUDE:,.0f} m,",
        f"with {ATTACK:g} degrees of attack.",
    )
    for row, note in enumerate(notes):
        canvas.text((x, y + 64 + 20 * row), note, 13, LIGHT.dim)
