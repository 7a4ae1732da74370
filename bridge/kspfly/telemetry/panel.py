"""A part of a video's frame, and the pens that draw on it. Lengths are pixels, with y downwards."""

import math
from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from kspfly.numerics.arrays import Array, Floats

COLOURS = ("#4cc9f0", "#ffb84d", "#8ce99a", "#ff8fa3", "#b9a3ff", "#f4f1a0", "#63e6d0", "#e0a979")
FILL, LINE, DIM, YELLOW = "#121a26", "#243042", "#93a4b8", "#ffd43b"
_FINE = 2  # drawn this much larger and then shrunk, which smooths the lines


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size * _FINE)


class Panel:
    def __init__(self, width: int, height: int, fill: str = FILL) -> None:
        self.image = Image.new("RGB", (width * _FINE, height * _FINE), fill)
        self._pen = ImageDraw.Draw(self.image)

    def paste(self, panel: "Panel", x: int, y: int) -> None:
        self.image.paste(panel.image, (x * _FINE, y * _FINE))

    def text(
        self, at: Any, text: str, fill: str = "white", size: int = 11, side: str = "l"
    ) -> None:
        self._pen.text((at[0] * _FINE, at[1] * _FINE), text, fill, _font(size), f"{side}m")

    def line(self, points: Any, fill: str, width: float = 1) -> None:
        self._pen.line(self._pixels(points), fill, round(width * _FINE))

    def shape(self, points: Any, fill: str) -> None:
        self._pen.polygon(self._pixels(points), fill)

    def ring(self, at: Any, radius: float, line: str, fill: str | None = None) -> None:
        self._pen.ellipse(
            self._pixels([np.subtract(at, radius), np.add(at, radius)]), fill, line, 3
        )

    def as_array(self) -> Array:
        """(height, width, 3) bytes."""
        return np.array(self.image.reduce(_FINE))

    @staticmethod
    def _pixels(points: Any) -> list[float]:
        return np.nan_to_num(np.multiply(points, _FINE)).clip(-1e4, 1e4).ravel().tolist()


def turned(points: Any, clockwise: float, centre: Any) -> Floats:
    cos, sin = math.cos(math.radians(clockwise)), math.sin(math.radians(clockwise))
    return np.asarray(points) @ [[cos, sin], [-sin, cos]] + centre
