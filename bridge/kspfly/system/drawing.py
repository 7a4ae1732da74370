"""Simple pictures. They are drawn with Pillow, since the bridge has no plotting library."""

import io
import unicodedata

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

FINE = 2  # drawn this much larger and then shrunk, since Pillow's shapes have jagged edges
INK, DIM = "#1f2933", "#6b7785"


class Sheet:
    """Places and sizes are in pixels of the finished picture."""

    def __init__(self, width: int, height: int) -> None:
        self.height = height
        self._image = Image.new("RGB", (FINE * width, FINE * height), "white")
        self.pen = ImageDraw.Draw(self._image)

    def text(
        self, at: tuple[float, float], text: str, size: int, anchor: str = "lm", colour: str = INK
    ) -> float:
        """Returns its width."""
        # The font has only ASCII.
        text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().strip()
        font = ImageFont.load_default(FINE * size)
        self.pen.text((FINE * at[0], FINE * at[1]), text, colour, font, anchor)
        return font.getlength(text) / FINE

    def line(self, points: ArrayLike, colour: str, width: int = 1) -> None:
        corners = (FINE * np.asarray(points, float)).ravel().tolist()
        self.pen.line(corners, colour, FINE * width, "curve")

    def dot(self, at: ArrayLike, radius: float, colour: str, outline: str = INK) -> None:
        self.pen.circle((FINE * np.asarray(at)).tolist(), FINE * radius, colour, outline, FINE)

    def as_png(self, software: str) -> bytes:
        file, details = io.BytesIO(), PngImagePlugin.PngInfo()
        details.add_text("Software", software)
        self._image.reduce(FINE).save(file, "PNG", pnginfo=details)
        return file.getvalue()
