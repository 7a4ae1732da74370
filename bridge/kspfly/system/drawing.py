"""The canvas of every picture. It draws with Pillow, since the bridge has no plotting library.

Places and sizes are in pixels of the finished picture, with y downwards.
"""

import io
import math
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

Floats = NDArray[np.float64]  # `numerics` is beside this layer, and not below it

_OVERSAMPLING = 2  # drawn this much larger and then shrunk, since Pillow's edges are jagged
_NOT_IN_FONT = re.compile(r"[^ -~°]")
_font = cache(ImageFont.load_default)


class Palette(NamedTuple):
    background: str
    ink: str
    dim: str
    grid: str


LIGHT = Palette("white", "#1f2933", "#6b7785", "#e3e7ec")  # for files
DARK = Palette("#121a26", "white", "#93a4b8", "#243042")  # for video


class Canvas:
    def __init__(self, width: int, height: int, palette: Palette, background: str = "") -> None:
        self.width, self.height, self.palette = width, height, palette
        size = _OVERSAMPLING * width, _OVERSAMPLING * height
        self._image = Image.new("RGB", size, background or palette.background)
        self._pen = ImageDraw.Draw(self._image)

    def text(
        self, at: ArrayLike, text: str, size: int, colour: str = "", align: str = "l"
    ) -> float:
        """Returns its width. `at` is its left, middle or right, as `align` is l, m or r."""
        text = _NOT_IN_FONT.sub("", unicodedata.normalize("NFKD", text)).strip()
        font, (x, y) = _font(_OVERSAMPLING * size), _pixels(at)
        self._pen.text((x, y), text, colour or self.palette.ink, font, f"{align}m")
        return font.getlength(text) / _OVERSAMPLING

    def line(self, points: ArrayLike, colour: str, width: float = 1) -> None:
        self._pen.line(_pixels(points), colour, round(_OVERSAMPLING * width))

    def polygon(self, points: Any, fill: str, outline: str = "") -> None:
        self._pen.polygon(_pixels(points), fill)
        if outline:
            self.line([*points, points[0]], outline)

    def ellipse(
        self, at: Any, radius: Any, fill: str | None, outline: str | None = None, width: float = 1
    ) -> None:
        """`radius` is one number, or one across and one down."""
        box = _pixels([np.subtract(at, radius), np.add(at, radius)])
        self._pen.ellipse(box, fill, outline, round(_OVERSAMPLING * width))

    def paste(self, other: "Canvas", x: int, y: int) -> None:
        self._image.paste(other._image, (_OVERSAMPLING * x, _OVERSAMPLING * y))

    def as_array(self) -> NDArray[np.uint8]:
        """(height, width, 3) bytes."""
        return np.array(self._image.reduce(_OVERSAMPLING))

    def as_png(self, software: str) -> bytes:
        file, details = io.BytesIO(), PngImagePlugin.PngInfo()
        details.add_text("Software", software)
        self._image.reduce(_OVERSAMPLING).save(file, "PNG", pnginfo=details)
        return file.getvalue()


class Axes:
    """Scales data between the (x, y) of `low` and of `high`, with y upwards, into a box.

    `box` is its left, top, width and height. A map needs the `same_scale` on both axes.
    """

    def __init__(
        self, box: ArrayLike, low: ArrayLike, high: ArrayLike, same_scale: bool = False
    ) -> None:
        corner, size = np.reshape(box, (2, 2))
        self._low, self._high = np.asarray(low, float), np.asarray(high, float)
        self._middle = corner + size / 2
        scale = size / (self._high - self._low)
        self.scale: Floats = np.full(2, scale.min()) if same_scale else scale  # pixels a unit

    def pixels(self, points: ArrayLike) -> Floats:
        """Of (..., 2) points."""
        return (points - (self._low + self._high) / 2) * self.scale * (1, -1) + self._middle

    def draw_grid(
        self, canvas: Canvas, xs: Iterable[float], ys: Iterable[float], size: int, form: str = "g"
    ) -> None:
        """A line at each value, with its number in that size and format."""
        (left, bottom), (right, top), palette = self._low, self._high, canvas.palette
        for x in xs:
            canvas.line(ends := self.pixels([(x, bottom), (x, top)]), palette.grid)
            canvas.text(np.add(ends[0], (0, size + 2)), f"{x:{form}}", size, palette.dim, "m")
        for y in ys:
            ends = self.pixels([(left, y), (right, y)])
            canvas.line(ends, palette.grid if y else palette.dim)
            canvas.text(np.add(ends[0], (-size / 2, 0)), f"{y:{form}}", size, palette.dim, "r")


def round_ticks(values: ArrayLike) -> Floats:
    """Round numbers that span the values."""
    low = np.min(values)
    high = max(np.max(values), low + 1e-6)
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(size * power for size in (1, 2, 5, 10) if size * power * 5 >= high - low)
    return step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)


def software_of(picture: Path) -> str | None:
    """What `as_png` was told, by which a command knows its own pictures."""
    try:
        with Image.open(picture) as image:
            return image.info.get("Software")
    except OSError:
        return None


def rotated(points: ArrayLike, clockwise: float, centre: Any) -> Floats:
    """(..., 2) pixels, turned by so many degrees about (0, 0), and then moved to `centre`."""
    cos, sin = math.cos(math.radians(clockwise)), math.sin(math.radians(clockwise))
    return np.asarray(points) @ [[cos, sin], [-sin, cos]] + centre


def _pixels(points: ArrayLike) -> list[float]:
    return np.nan_to_num(np.multiply(points, _OVERSAMPLING)).clip(-1e4, 1e4).ravel().tolist()
