"""Makes an imported aircraft readable: round numbers, and one entry for each mirrored pair."""

from collections.abc import Iterable
from typing import Any

import numpy as np

_VECTORS = {
    "origin", "centre", "lift_centre", "drag_centre", "position",
    "direction", "normal", "chord", "front", "top",
}  # fmt: skip
_ALIKE = 0.004  # in metres and in parts of a unit vector: the editor's own mirroring is no better


def rounded(value: Any) -> Any:
    """Plain data, to four decimals or six figures."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [rounded(item) for item in value]
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return bool(value)
    return round(float(f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}"), 4) + 0.0


def paired(parts: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """`parts`, with each on the left dropped if one on the right, now `mirrored`, stands for it."""
    kept: list[dict[str, Any]] = []
    for part in map(rounded, parts):
        image = _mirror_image(part)
        for index, other in enumerate(kept):
            if _alike(other, image):
                place = "origin" if "origin" in part else "position"
                right = part if part[place][1] > other[place][1] else other
                kept[index] = right | {"mirrored": True}
                break
        else:
            kept.append(part)
    return kept


def _mirror_image(part: dict[str, Any]) -> dict[str, Any]:
    image = {k: [v[0], -v[1], v[2]] if k in _VECTORS else v for k, v in part.items()}
    if faces := part.get("faces"):
        image["faces"] = faces | {"left": faces["right"], "right": faces["left"]}
    if control := part.get("control"):
        image["control"] = {k: -v if k in ("roll", "yaw") else v for k, v in control.items()}
    return image


def _alike(first: Any, second: Any) -> bool:
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(_alike(first[k], second[k]) for k in first)
    if isinstance(first, list):
        return len(first) == len(second) and all(map(_alike, first, second))
    return bool(abs(first - second) <= _ALIKE if isinstance(first, float) else first == second)
