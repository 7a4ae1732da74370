"""Where wingmen belong, and where they start: metres ahead of, right of and above the lead."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.formation.settings import HIGHEST_START, MOST_WINGMEN, FormationSettings
from kspfly.tasks.team_orders import SHAPE_NAMES

_INDEX = np.arange(MOST_WINGMEN)
_RANK, _SIDE = _INDEX // 2 + 1, (-1) ** _INDEX
_AHEAD_AND_RIGHT = {
    "wedge": (-_RANK, _SIDE * _RANK),
    "echelon": (-_INDEX - 1, _INDEX + 1),
    "line_abreast": (0 * _INDEX, _SIDE * _RANK),
    "trail": (-_INDEX - 1, 0 * _INDEX),
}
# (shapes, wingmen, 3), in spacings.
_SHAPES = np.array([np.column_stack([*_AHEAD_AND_RIGHT[name], 0 * _INDEX]) for name in SHAPE_NAMES])
BREAK_BACK, BREAK_OUT = 200.0, 400.0  # m by which a break moves each slot

IN_SLOT = 10.0  # m
LOST = 10_000.0  # m from the slot; well inside the range at which the game unloads a vessel
START_CLEARANCE = 40.0  # m between any two aircraft


def slots_of(shape: Array, spacing: Floats, broken: Mask, wingmen: int) -> Floats:
    """(...) to (..., wingmen, 3). In a break each keeps its side; a trail takes turns."""
    slots = spacing[..., None, None] * _SHAPES[shape, :wingmen]
    side = np.where(slots[..., 1], np.sign(slots[..., 1]), _SIDE[:wingmen])
    slots[..., 0] -= BREAK_BACK * broken[..., None]
    slots[..., 1] += BREAK_OUT * broken[..., None] * side
    return slots


def first_slots(settings: FormationSettings) -> Floats:
    """(wingmen, 3), in the first of the shapes."""
    shape = SHAPE_NAMES.index(settings.shape[0])
    return settings.spacing * _SHAPES[shape, : settings.wingmen]


def draw_one(random: WorldRandom, mask: Mask, choices: Sequence[Any]) -> Array:
    """(chosen, ...): one of `choices` for each chosen world."""
    return np.array(choices)[random.uniform(mask, 0, len(choices)).astype(int)]


def draw_offsets(
    random: WorldRandom, mask: Mask, slots: Floats, settings: FormationSettings
) -> Floats:
    """(chosen, wingmen + 1, 3): the starts, with the lead last, all clear of one another."""
    wingmen = settings.wingmen
    farthest = draw_one(random, mask, settings.start_distance)[:, None]
    offsets = np.zeros((len(slots), wingmen + 1, 3))
    pending, undrawn = mask.copy(), np.ones(len(slots), bool)
    while undrawn.any():
        share, bearing, height = np.moveaxis(random.uniform(pending, 0, 1, (wingmen, 3)), -1, 0)
        distance = farthest[undrawn] * (1.0 if settings.start_at_distance else share)
        up = (2 * height - 1) * np.minimum(distance, HIGHEST_START)
        level = np.sqrt(distance**2 - up**2) * np.exp(2j * np.pi * bearing)
        offsets[undrawn, :-1] = slots[undrawn] + np.stack([level.real, level.imag, up], axis=-1)
        gaps = np.linalg.norm(offsets[:, :, None] - offsets[:, None], axis=-1)
        undrawn = (gaps + np.eye(wingmen + 1) * START_CLEARANCE < START_CLEARANCE).any(axis=(1, 2))
        pending[mask] = undrawn
    return offsets
