"""An imported aircraft from above, the side and the front, with its centres of mass and lift."""

import numpy as np

from kspfly.craft.cubes import Cube, fairing_profile, stack_nodes
from kspfly.craft.gear import has_wheel
from kspfly.craft.importer import Imported
from kspfly.craft.part import Part
from kspfly.numerics.arrays import Floats
from kspfly.system.drawing import LIGHT, Canvas

SOFTWARE = "kspfly import"
_WIDTH, _TALLEST, _MARGIN, _GAP, _HEAD, _FOOT = 1200, 800, 40, 60, 100, 80  # pixels
_PARTS = {"Body": "#d9dee4", "Wing": "#b9d3ea", "Control surface": "#f0a868", "Engine": "#8894a1"}
_CENTRES = {"Centre of mass": "#ffd21f", "With empty tanks": "#ffffff", "Centre of lift": "#1e78e6"}
# Rows, in the aircraft's axes: the picture's right, its down, and towards the viewer.
_VIEWS = {
    "From above": np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
    "From the right": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "From the front": np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]),
}
_AROUND = np.linspace(0, 2 * np.pi, 20, endpoint=False)
_CORNERS = np.array([[x, y, z] for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]) / 2
_DEPTH_MARGIN = 0.15  # m that the game's depths show even for a flat face
_BLUNT = 0.8  # the coefficient from which an end is drawn flat


def three_view(imported: Imported, lift_behind: float | None) -> bytes:
    """A PNG. The centre of lift is `lift_behind` metres behind that of mass, if that is known."""
    solids = {
        part: _solid(part, cube)
        for part, cube in imported.shapes.items()
        if not (part.shielded or part.type.cubes.flag("none") or has_wheel(part))
    }
    legs = [np.array([part.position, tyre]) for part, tyre in imported.tyres.items()]
    centres = _centres(imported, lift_behind)
    points = np.vstack([*solids.values(), *legs, *centres.values()])
    length, span, height = np.maximum(np.ptp(points, axis=0), 0.1)
    scale = min(
        (_WIDTH - 2 * _MARGIN - _GAP) / (length + max(length, span)),
        (_TALLEST - _HEAD - _FOOT - _GAP) / max(span, 2 * height),
    )
    tall = max(span * scale, 2 * height * scale + _GAP)
    slack = (_WIDTH - 2 * _MARGIN - _GAP - (length + max(length, span)) * scale) / 3
    left, right = _MARGIN + slack, _MARGIN + _GAP + 2 * slack + length * scale
    middle = right + max(length, span) * scale / 2
    places = [
        (left + length * scale / 2, _HEAD + tall / 2),
        (middle, _HEAD + (tall - _GAP) / 4),
        (middle, _HEAD + tall - (tall - _GAP) / 4),
    ]

    canvas = Canvas(_WIDTH, round(_HEAD + tall + _FOOT), LIGHT)
    canvas.text((_MARGIN, 30), imported.definition.name[:55], 24)
    size = f"{length:.1f} m long, {span:.1f} m wide, {height:.1f} m high"
    figures = f"{imported.definition.mass:,.0f} kg, {size}"
    canvas.text((_WIDTH - _MARGIN, 30), figures, 15, align="r")
    focus = (points.min(0) + points.max(0)) / 2
    for (label, view), place in zip(_VIEWS.items(), places, strict=True):
        flat = scale * view[:2].T
        shift = np.array(place) - focus @ flat
        canvas.text((place[0], (points @ flat + shift)[:, 1].min() - 18), label, 14, LIGHT.dim, "m")
        for leg in legs:
            tyre = 0.15 * float(np.linalg.norm(leg[1] - leg[0])) * scale
            _draw_leg(canvas, leg @ flat + shift, tyre, view)
        for part in sorted(solids, key=lambda part: (solids[part] @ view[2]).mean()):
            canvas.polygon(_hull(solids[part] @ flat + shift), _PARTS[_kind(part)], LIGHT.ink)
        for (name, centre), radius in zip(centres.items(), (10, 6, 6), strict=False):
            canvas.ellipse(centre @ flat + shift, radius, _CENTRES[name], LIGHT.ink)
    _draw_legend(canvas)
    return canvas.as_png(SOFTWARE)


def _centres(imported: Imported, lift_behind: float | None) -> dict[str, Floats]:
    aircraft = imported.definition
    dry = (
        -np.array(aircraft.fuel.position)
        * aircraft.fuel.mass
        / (aircraft.mass - aircraft.fuel.mass)
    )
    wings = [wing for wing in aircraft.surfaces if wing.lift] or aircraft.surfaces
    lift = np.average(
        [np.multiply(wing.centre, (1, not wing.mirrored, 1)) for wing in wings],
        0,
        [wing.area * (1 + wing.mirrored) * (wing.normal[2] ** 2 + 1e-6) for wing in wings],
    )
    if lift_behind is not None:
        lift[0] = -lift_behind
    return dict(zip(_CENTRES, (np.zeros(3), dry, lift), strict=True))


def _kind(part: Part) -> str:
    if part.module("ModuleEngines"):
        return "Engine"
    if part.module("ModuleControlSurface") or part.module("ModuleAeroSurface"):
        return "Control surface"
    return "Wing" if _is_wing(part) else "Body"


def _draw_leg(canvas: Canvas, ends: Floats, radius: float, view: Floats) -> None:
    """From its mount to the ground, with a tyre that is round from the side only."""
    hub = ends[1] + radius * view[:2, 2]
    canvas.line([ends[0], hub], LIGHT.dim, 3)
    canvas.ellipse(hub, radius * np.where(view[:2, 1], 0.45, 1), LIGHT.ink)


def _draw_legend(canvas: Canvas) -> None:
    x, y = float(_MARGIN), canvas.height - 32
    for name, colour in (_CENTRES | _PARTS).items():
        if name in _CENTRES:
            canvas.ellipse((x + 8, y), 8, colour, LIGHT.ink)
        else:
            canvas.polygon(np.add((x, y), [(0, -7), (16, -7), (16, 7), (0, 7)]), colour, LIGHT.ink)
        x += 50 + canvas.text((x + 24, y), name, 14)
    canvas.text((_WIDTH - _MARGIN, y), "Outlines are rough", 14, LIGHT.dim, "r")


def _is_wing(part: Part) -> bool:
    kinds = ("ModuleLiftingSurface", "ModuleControlSurface", "ModuleAeroSurface")
    return any(map(part.module, kinds)) and not stack_nodes(part)


def _solid(part: Part, cube: Cube) -> Floats:
    """(points, 3) in the aircraft's axes, whose hull is a rough stand-in for the game's model."""
    if _is_wing(part):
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


def _hull(points: Floats) -> list[tuple[float, float]]:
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
