"""A picture of how an aircraft file differs from the game's vessel."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from kspfly.ksp.doctor.aircraft_check import ATTACK, MACH, Quantity
from kspfly.ksp.doctor.wind_tunnel import ALTITUDE
from kspfly.numerics.arrays import Floats
from kspfly.system.drawing import DIM, INK, Sheet

_GAME, _FILE, _WRONG, _GRID = "#1e78e6", "#e07b00", "#d1242f", "#e3e7ec"
_TOP, _ROW = 130, 36  # pixels, as are the rest
_BARS_LEFT, _BARS_RIGHT, _ALLOWED = 175, 450, 100  # the last is the length of a bar at its limit
_PANEL_LEFT, _PANEL_STEP, _PANEL_SIZE = 590, (330, 235), (255, 145)


def plot_errors(measured: Mapping[str, Any]) -> bytes:
    """A PNG, from what `check_aircraft` measured."""
    quantities = [Quantity(**each) for each in measured["quantities"]]
    curves = [one for one in quantities if one.x]
    sheet = Sheet(1550 if curves else 900, _TOP + _ROW * len(quantities) + (40 if curves else 20))
    title = f"The file of {measured['file']:.30} against {measured['vessel']:.30} in the game"
    sheet.text((30, 35), title, 22)
    sheet.text((30, _TOP - 36), "Errors", 16)
    limit = _BARS_LEFT + _ALLOWED
    sheet.text((limit, _TOP - 36), "limit", 13, "mm", DIM)
    for row, one in enumerate(quantities):
        y, fits = _TOP + _ROW * row, one.error <= one.allowed
        length = min(3 * _ALLOWED, _ALLOWED * one.error / one.allowed)
        sheet.text((30, y), one.name, 14)
        sheet.line([(_BARS_LEFT, y), (limit, y)], _GRID, 14)
        sheet.line([(_BARS_LEFT, y), (_BARS_LEFT + max(length, 1), y)], DIM if fits else _WRONG, 14)
        label = f"{one.error:.1%}, limit {one.allowed:.0%}"
        at = max(limit, _BARS_LEFT + length) + 8, y
        if at[0] > _BARS_RIGHT - 60:
            sheet.text((at[0] - 14, y), label, 12, "rm", "white")
        else:
            sheet.text(at, label, 12, "lm", DIM if fits else _WRONG)
    sheet.line([(limit, _TOP - 22), (limit, _TOP + _ROW * (len(quantities) - 0.5))], INK)
    for place, one in enumerate(curves):
        corner = np.array([_PANEL_LEFT, _TOP - 10]) + np.flip(divmod(place, 3)) * _PANEL_STEP
        _panel(sheet, corner, one)
    if curves:
        _key(sheet, _PANEL_LEFT + 2 * _PANEL_STEP[0] - 30, _TOP + 2 * _PANEL_STEP[1] - 10)
    return sheet.as_png("kspfly doctor")


def _panel(sheet: Sheet, corner: Floats, curve: Quantity) -> None:
    xs, ys = _ticks(curve.x), _ticks([0.0, *curve.game, *curve.file])
    (left, top), (width, height) = corner, _PANEL_SIZE

    def at(x: Any, y: Any) -> Floats:
        across, up = (np.subtract(v, ticks[0]) / np.ptp(ticks) for v, ticks in ((x, xs), (y, ys)))
        return np.stack([left + width * across, top + height * (1 - up)], axis=-1)

    colour = INK if curve.error <= curve.allowed else _WRONG
    sheet.text((left, top - 24), f"{curve.name}, {curve.unit}", 15, colour=colour)
    sheet.text((left + width / 2, top + height + 32), curve.against, 12, "mm", DIM)
    for x in xs:
        sheet.line([at(x, ys[0]), at(x, ys[-1])], _GRID)
        sheet.text((at(x, 0)[0], top + height + 13), f"{x:g}", 11, "mm", DIM)
    for y in ys:
        sheet.line([at(xs[0], y), at(xs[-1], y)], _GRID if y else DIM)
        sheet.text((left - 7, at(0, y)[1]), f"{y:g}", 11, "rm", DIM)
    sheet.line(at(curve.x, curve.file), _FILE, 2)
    for point in at(curve.x, curve.game):
        sheet.dot(point, 3, _GAME, _GAME)


def _ticks(values: list[float]) -> Floats:
    """Round numbers that span the values."""
    low, high = min(values), max(*values, min(values) + 1e-6)
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * 5 >= high - low)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)


def _key(sheet: Sheet, x: float, y: float) -> None:
    sheet.dot((x + 12, y), 3, _GAME, _GAME)
    sheet.text((x + 34, y), "The game", 14)
    sheet.line([(x, y + 26), (x + 24, y + 26)], _FILE, 2)
    sheet.text((x + 34, y + 26), "The file", 14)
    notes = (
        "Forces and moments are divided by",
        "the dynamic pressure. Unless varied,",
        f"the flow is Mach {MACH:g} at {ALTITUDE:,.0f} m,",
        f"with {ATTACK:g} degrees of attack.",
    )
    for row, note in enumerate(notes):
        sheet.text((x, y + 64 + 20 * row), note, 13, colour=DIM)
