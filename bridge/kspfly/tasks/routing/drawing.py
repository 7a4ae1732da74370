"""The board of `routing`. Places are measured from a map's corner, since marks are float32."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.board import HIT, LINES, MARKS, PLACES, VALUE, Board, Mark
from kspfly.tasks.routing.maps import SPEED, RouteMap
from kspfly.tasks.routing.rules import Traffic


class Drawing:
    def __init__(self, maps: Sequence[RouteMap], drones: int) -> None:
        self._corners = np.array([np.min(each.nodes, axis=0) for each in maps])
        self._places = np.full((len(maps), max(len(each.nodes) for each in maps), 2), np.nan)
        self._lines = np.full((len(maps), max(len(each.edges) for each in maps), 4), np.nan)
        for each, corner, places, lines in zip(
            maps, self._corners, self._places, self._lines, strict=True
        ):
            places[: len(each.nodes)] = (each.nodes - corner).round(2)
            lines[: len(each.edges)] = places[np.array(each.edges)].reshape(-1, 4)
        right, top = np.nanmax(self._places, axis=(0, 1)) + 2 * SPEED
        shapes: tuple[Any, ...] = ("goal", "drone")
        self._varies = len(maps) > 1
        self.board = Board(
            bounds=(-2 * SPEED, -2 * SPEED, right, top),
            lines=() if self._varies else tuple(map(tuple, self._lines[0])),
            places=()
            if self._varies
            else tuple((x, y, str(node)) for node, (x, y) in enumerate(self._places[0])),
            marks=tuple(
                Mark(shape=shape, size=SPEED, colour=index, label=str(index))
                for shape in shapes
                for index in range(drones)
            ),
        )

    def details(self, traffic: Traffic, xy: Floats, taking_part: Mask) -> dict[str, Array]:
        maps, drones = traffic.worlds["map"], traffic.drones
        marks = np.ones((len(maps), 2, drones.shape[1], 4), np.float32)
        marks[:, 0, :, :2] = np.nan_to_num(self._places[maps[:, None], drones["goal"]])
        marks[:, 1, :, :2] = xy - self._corners[maps, None]
        marks[:, 1, :, VALUE] = np.where(drones["struck"], HIT, 1)
        marks *= taking_part[:, None, :, None]
        ground = {LINES: self._lines, PLACES: self._places} if self._varies else {}
        details = {name: table[maps].astype(np.float32) for name, table in ground.items()}
        return {MARKS: marks.reshape(len(maps), -1, 4), **details}
