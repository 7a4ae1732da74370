"""The words for a lead's orders, which a task and the terminal share."""

from collections.abc import Mapping
from typing import Literal, get_args

from kspfly.numerics.arrays import Array

Shape = Literal["wedge", "echelon", "line_abreast", "trail"]
SHAPE_NAMES: tuple[str, ...] = get_args(Shape)
COMMANDS = ("shape", "spacing", "order")
BREAK, REJOIN = "break", "rejoin"
# The details, each (worlds,): an index into SHAPE_NAMES, metres, and 1 during a break.
DETAILS = ("pattern", "spacing", "broken")
SLOT_ERROR = "slot_error"  # the detail, (worlds, wingmen) m


def spelt(details: Mapping[str, Array]) -> str:
    """The first world's orders."""
    shape, spacing, broken = (details[name][0] for name in DETAILS)
    formation = f"{SHAPE_NAMES[int(shape)].replace('_', ' ')}, {spacing:g} m apart"
    return f"break away from {formation}" if broken else formation
