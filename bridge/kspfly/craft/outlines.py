"""Rough solids for the parts, to draw them by. The true shapes are in the game's models."""

import numpy as np

from kspfly.craft.cubes import Cube, fairing_profile, stack_nodes
from kspfly.craft.part import Part
from kspfly.numerics.arrays import Floats

_AROUND = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) / 2
_DEPTH_MARGIN = 0.15  # m that the game's depths show even for a flat face
_BLUNT = 0.8  # the coefficient from which an end is drawn flat


def is_wing(part: Part) -> bool:
    kinds = ("ModuleLiftingSurface", "ModuleControlSurface", "ModuleAeroSurface")
    return any(map(part.module, kinds)) and not stack_nodes(part)


def solid(part: Part, cube: Cube) -> Floats:
    """(points, 3) in the aircraft's axes, whose hull is the solid."""
    if is_wing(part):
        points = _panel(cube)
    elif profile := fairing_profile(part):
        points = np.vstack([_ring(y, np.full(2, radius)) for y, radius in profile])
    elif stack_nodes(part):
        points = _drum(cube)
    else:
        points = _CORNERS * cube.size + cube.centre
    return part.position + points @ part.axes.T


def _panel(cube: Cube) -> Floats:
    """A trapezium with the wing's area, swept as far back as can be seen from ahead."""
    (span, length, thickness), (x, y, z) = cube.size, cube.centre
    sweep = np.clip(cube.depths[2] - _DEPTH_MARGIN, 0, length) * (span > 0.5 < abs(x))
    both_chords = 2 * min(cube.areas[4] / max(span, 1e-6), length)
    root = min(both_chords - min(length - sweep, both_chords / 2), length)
    tip = both_chords - root
    outward, front = np.sign(x) or 1, y + length / 2
    tip_front = max(front - sweep, front - length + tip)
    edges = [(-1, front), (-1, front - root), (1, tip_front), (1, tip_front - tip)]
    return np.array(
        [
            [x + end * outward * span / 2, along, z + side * min(thickness, 0.25) / 2]
            for end, along in edges
            for side in (-1, 1)
        ]
    )


def _drum(cube: Cube) -> Floats:
    """Along the y axis, with each end tapered by as much as its drag coefficient tells."""
    rings = []
    for face, end in ((2, 1), (3, -1)):
        width = np.clip((cube.coefficients[face] - 0.2) / (_BLUNT - 0.2), 0.2, 1)
        taper = np.clip(cube.depths[face] - _DEPTH_MARGIN, 0, 0.9 * cube.size[1])
        rings.append(_ring(end * cube.size[1] / 2, width * cube.size[::2] / 2))
        rings.append(_ring(end * (cube.size[1] / 2 - taper * (width < 1)), cube.size[::2] / 2))
    return np.vstack(rings) + cube.centre


def _ring(y: float, radii: Floats) -> Floats:
    x, z = radii[0] * np.cos(_AROUND), radii[1] * np.sin(_AROUND)
    return np.column_stack([x, np.full_like(x, y), z])


def hull(points: Floats) -> list[tuple[float, float]]:
    """The convex outline of (points, 2), in order."""
    ordered = sorted((float(x), float(y)) for x, y in points)
    outline: list[tuple[float, float]] = []
    for run in (ordered, ordered[::-1]):
        half: list[tuple[float, float]] = []
        for x, y in run:
            while len(half) > 1:
                (ax, ay), (bx, by) = half[-2:]
                if (bx - ax) * (y - ay) > (by - ay) * (x - ax):
                    break
                half.pop()
            half.append((x, y))
        outline += half[:-1]
    return outline
