"""Where wingmen belong, and where they start: metres ahead of, right of and above the lead."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.formation.settings import HIGHEST_START, FormationSettings

# In spacings.
SHAPES = {
    "wedge": [(-1, 1, 0), (-1, -1, 0), (-2, 2, 0), (-2, -2, 0)],
    "echelon": [(-1, 1, 0), (-2, 2, 0), (-3, 3, 0), (-4, 4, 0)],
    "line_abreast": [(0, 1, 0), (0, -1, 0), (0, 2, 0), (0, -2, 0)],
    "trail": [(-1, 0, 0), (-2, 0, 0), (-3, 0, 0), (-4, 0, 0)],
}

START_CLEARANCE = 40.0  # m between any two aircraft


def draw_one(random: WorldRandom, mask: Mask, choices: Sequence[Any]) -> Array:
    """(chosen, ...): one of `choices` for each chosen world."""
    return np.array(choices)[random.uniform(mask, 0, len(choices)).astype(int)]


def draw_slots(random: WorldRandom, mask: Mask, settings: FormationSettings) -> Floats:
    """(chosen, wingmen, 3)."""
    shapes = [SHAPES[shape][: settings.wingmen] for shape in settings.shape]
    return settings.spacing * draw_one(random, mask, shapes)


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
