"""The faces that the air meets, after neighbours and cargo bays have hidden theirs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from kspfly.craft.cubes import NORMALS, Cube, animation_time, fairing_profile, stack_nodes
from kspfly.craft.notes import Notes
from kspfly.craft.part import Part
from kspfly.craft.surfaces import lifting_modules
from kspfly.numerics.arrays import Floats

_FORWARD, _UP = np.eye(3)[0], np.eye(3)[2]


def shield(cubes: Mapping[Part, Cube], notes: Notes) -> None:
    """Mark the parts inside closed bays and fairings. The game asks meshes, and we ask boxes."""
    for bay, room in cubes.items():
        if not (doors := bay.module("ModuleCargoBay")):
            continue
        if bay.module("ModuleProceduralFairing"):
            if not fairing_profile(bay):
                continue
        elif abs(animation_time(bay) - doors.config.number("closedPosition")) > 0.01:
            notes.add("Bays that were saved open stay open, with the drag of that", bay)
            continue
        for part, cube in cubes.items():
            if part is not bay and _inside(part, cube, bay, room):
                part.shielded = True
                notes.add("These seem to be inside a bay or a fairing, and feel no air", part)


def _inside(part: Part, cube: Cube, bay: Part, room: Cube) -> bool:
    middle = bay.axes.T @ (part.point(cube.centre) - bay.position)
    half = np.maximum(room.size / 2, 1e-6)
    x, y, z = (middle - room.centre) / half
    if abs(y) >= 1 or x * x + z * z >= 1 or part.module("ModuleWheelBase"):
        return False
    # A wing that is rooted in the bay has its middle there too, but it sticks out.
    reach = np.abs(middle - room.centre) + np.abs(bay.axes.T @ part.axes) @ cube.size / 2
    return bool((reach < 1.25 * half + 0.1)[::2].all())


def bodies(cubes: Mapping[Part, Cube]) -> Iterator[dict[str, Any]]:
    for part in cubes:
        bare = part.config.text("dragModelType").lower() == "none" or part.type.cubes.flag("none")
        if not (bare or part.shielded):
            yield _body(part, _exposed(part, cubes))


def _exposed(part: Part, cubes: Mapping[Part, Cube]) -> Cube:
    """Only stack nodes hide area, and what they hide is taken to be flat."""
    cube, nodes, hidden = cubes[part], stack_nodes(part), np.zeros(6)
    for name, neighbour in part.stacked.items():
        if name in nodes and (length := np.linalg.norm(nodes[name][3:6])):
            outward = nodes[name][3:6] / length
            covered = cubes[neighbour].facing(neighbour.axes.T @ part.axes @ -outward)
            hidden += covered * np.maximum(NORMALS @ outward, 0)
    areas = np.maximum(cube.areas - hidden, 0)
    drag = np.maximum(cube.coefficients * cube.areas - hidden, 0)
    return replace(cube, areas=areas, coefficients=np.where(areas > 0, drag / (areas + 1e-12), 0))


def _body(part: Part, cube: Cube) -> dict[str, Any]:
    """Its faces are named by the way that they look on the aircraft."""
    normals = NORMALS @ part.axes.T

    def face_towards(direction: Floats) -> int:
        return int(np.argmax(normals @ direction))

    front = face_towards(_FORWARD)
    top = face_towards(_UP - normals[front] * normals[front, 2])
    right = face_towards(np.cross(normals[top], normals[front]))
    order = {"front": front, "back": front ^ 1, "right": right, "left": right ^ 1}
    order |= {"top": top, "bottom": top ^ 1}
    body = {
        "name": part.title,
        "origin": part.position,
        "front": normals[front],
        "top": normals[top],
        "faces": {side: [cube.areas[at], cube.coefficients[at]] for side, at in order.items()},
        "lift": not lifting_modules(part) and part.config.number("bodyLiftMultiplier", 1) != 0,
    }
    for name, key in (("lift_centre", "CoLOffset"), ("drag_centre", "CoPOffset")):
        if part.config.vector(key, 0, 0, 0).any():
            body[name] = part.offset(key)
    return body
