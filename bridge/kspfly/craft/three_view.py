"""An imported aircraft from above, the side and the front, with its centres of mass and lift."""

from pathlib import Path

import numpy as np
from PIL import Image

from kspfly.craft.gear import has_wheel
from kspfly.craft.importer import Imported
from kspfly.craft.outlines import hull, is_wing, solid
from kspfly.craft.part import Part
from kspfly.numerics.arrays import Floats
from kspfly.system.drawing import DIM, FINE, INK, Sheet

_SIGNATURE = "kspfly import"
_WIDTH, _TALLEST, _MARGIN, _GAP, _HEAD, _FOOT = 1200, 800, 40, 60, 100, 80  # pixels
_PARTS = {"Body": "#d9dee4", "Wing": "#b9d3ea", "Control surface": "#f0a868", "Engine": "#8894a1"}
_CENTRES = {"Centre of mass": "#ffd21f", "With empty tanks": "#ffffff", "Centre of lift": "#1e78e6"}
# Rows, in the aircraft's axes: the picture's right, its down, and towards the viewer.
_VIEWS = {
    "From above": np.array([[1, 0, 0], [0, 1, 0], [0, 0, 1]]),
    "From the right": np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]]),
    "From the front": np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]]),
}


def three_view(imported: Imported, lift_behind: float | None) -> bytes:
    """A PNG. The centre of lift is `lift_behind` metres behind that of mass, if that is known."""
    solids = {
        part: solid(part, cube)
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

    sheet = _Sheet(_WIDTH, round(_HEAD + tall + _FOOT))
    sheet.text((_MARGIN, 30), imported.definition.name[:55], 24)
    size = f"{length:.1f} m long, {span:.1f} m wide, {height:.1f} m high"
    sheet.text((_WIDTH - _MARGIN, 30), f"{imported.definition.mass:,.0f} kg, {size}", 15, "rm")
    heart = (points.min(0) + points.max(0)) / 2
    for (label, view), place in zip(_VIEWS.items(), places, strict=True):
        flat = scale * view[:2].T
        shift = np.array(place) - heart @ flat
        sheet.text((place[0], (points @ flat + shift)[:, 1].min() - 18), label, 14, "mm", DIM)
        for leg in legs:
            sheet.leg(leg @ flat + shift, 0.15 * np.linalg.norm(leg[1] - leg[0]) * scale, view)
        for part in sorted(solids, key=lambda part: (solids[part] @ view[2]).mean()):
            sheet.shape(solids[part] @ flat + shift, _PARTS[_kind(part)])
        for (name, centre), radius in zip(centres.items(), (10, 6, 6), strict=False):
            sheet.dot(centre @ flat + shift, radius, _CENTRES[name])
    sheet.key([*centres])
    return sheet.as_png(_SIGNATURE)


def is_three_view(path: Path) -> bool:
    """Whether we drew it, so that drawing it again loses nothing."""
    try:
        with Image.open(path) as image:
            return image.info.get("Software") == _SIGNATURE
    except OSError:
        return False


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
    return "Wing" if is_wing(part) else "Body"


class _Sheet(Sheet):
    def shape(self, points: Floats, colour: str) -> None:
        outline = hull(FINE * points)
        self.pen.polygon(outline, colour)
        self.pen.line([*outline, outline[0]], INK, FINE)

    def leg(self, ends: Floats, radius: float, view: Floats) -> None:
        """From its mount to the ground, with a tyre that is round from the side only."""
        hub = ends[1] + radius * view[:2, 2]
        reach = radius * np.where(view[:2, 1], 0.45, 1)
        self.pen.line([tuple(FINE * ends[0]), tuple(FINE * hub)], DIM, 3 * FINE)
        self.pen.ellipse([*FINE * (hub - reach), *FINE * (hub + reach)], INK)

    def key(self, centres: list[str]) -> None:
        x, y = float(_MARGIN), self.height - 32
        for name in centres:
            self.dot(np.array([x + 8, y]), 8, _CENTRES[name])
            x += 50 + self.text((x + 24, y), name, 14)
        for name, colour in _PARTS.items():
            self.shape(np.array([[x, y - 7], [x + 16, y - 7], [x, y + 7], [x + 16, y + 7]]), colour)
            x += 50 + self.text((x + 24, y), name, 14)
        self.text((_WIDTH - _MARGIN, y), "Outlines are rough", 14, "rm", DIM)
