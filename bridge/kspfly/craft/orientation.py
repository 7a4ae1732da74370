"""Which way is forward. Players tilt whole craft, so the controlling part says, as in the game."""

from collections.abc import Collection, Sequence

import numpy as np

from kspfly.craft.notes import Notes
from kspfly.craft.part import Part
from kspfly.craft.vessel import Vessel, rotation
from kspfly.numerics.arrays import Floats

AHEAD = 0.5  # the cosine within which a jet counts as pushing forward

# Rows: forward, right and up. The first are in a cockpit's axes, the second in the hangar's.
_COCKPIT = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
_HANGAR = np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])


def aircraft_axes(
    vessel: Vessel, parts: Sequence[Part], jets: Collection[Part], notes: Notes
) -> Floats:
    """(3, 3): forward, right and up as rows, in the axes of the file."""

    def pushed_forward(axes: Floats) -> bool:
        return any(jet.axes[:, 1] @ axes[0] > AHEAD for jet in jets)

    def upright(axes: Floats) -> bool:
        # A craft that stands on its tail shows no top, and a save has no hangar.
        return vessel.launched or abs(axes[0] @ _HANGAR[2]) > 0.9 or axes[2] @ _HANGAR[2] > 0.3

    commands = sorted(
        (part for part in parts if part.module("ModuleCommand") or part is vessel.controller),
        key=lambda part: (
            part is not vessel.controller,
            part.parent is not None,
            part.config.number("CrewCapacity") == 0,
        ),
    )
    for part in commands:
        if pushed_forward(axes := _controlled_from(part)) and upright(axes):
            if part is not commands[0]:
                notes.add(
                    "The first command part does not face ahead. In the game, choose 'Control "
                    "from here' on the one whose axes are used",
                    part,
                )
            elif len(commands) > 1:
                notes.add("Of several command parts, the axes are those of", part)
            return axes
    if not vessel.launched and pushed_forward(_HANGAR):
        notes.add(
            "No command part faces ahead and upright, so the axes are the hangar's. In the game, "
            "control it from a part that does."
        )
        return _HANGAR
    return _controlled_from((commands or parts)[0])


def _controlled_from(part: Part) -> Floats:
    """Some command parts offer control points that look up or back."""
    turn = np.eye(3)
    if command := part.module("ModuleCommand"):
        for point in command.config.nodes("CONTROLPOINT"):
            if point.text("name") == command.settings.text("activeControlPointName"):
                halves = np.radians(point.vector("orientation", 0, 0, 0)) / 2
                for axis in (1, 0, 2):  # Unity turns about z, then x, then y
                    about = np.eye(3)[axis] * np.sin(halves[axis])
                    turn = turn @ rotation(np.array([*about, np.cos(halves[axis])]))
    return _COCKPIT @ (part.axes @ turn).T
