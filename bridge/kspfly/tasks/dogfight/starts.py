"""Where a game begins. Each side has a base, and starts behind it, facing the other."""

from collections.abc import Iterator

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.randomness import WorldRandom
from kspfly.tasks.dogfight import rules
from kspfly.tasks.dogfight.arena import POSE

LAYER = 80.0  # m between the aircraft's heights at the start
# The pilot that ferries them there, where a backend cannot place them.
FERRY_SECONDS = 300.0  # after which it gives up
FERRY_BANK_GAIN, FERRY_CLIMB_GAIN = 2.5, 0.25  # degrees for each of course, and m/s for each metre
FERRY_DISTANCE = 1100.0  # m from its start; no nearer, or it might circle for ever
FERRY_COURSE_ERROR = 20.0  # degrees, within which it faces the enemy


def draw_layout(random: WorldRandom, mask: Mask, size: int) -> tuple[Array, Array]:
    """The bases, (chosen, 2), and the planes, (chosen, planes), with z from the arena's level."""
    bases, planes = (np.zeros((int(mask.sum()), count), POSE) for count in (2, 2 * size))
    for poses, near, far, wide in ((bases, 600, 1300, 200), (planes, 2500, 3500, 2000)):
        shape = poses.shape[1:]
        poses["x"] = np.repeat([-1, 1], shape[0] // 2) * random.uniform(mask, near, far, shape)
        poses["y"] = random.uniform(mask, -wide, wide, shape)
    bases["z"] = random.uniform(mask, -200, 200, (2,))
    planes["z"] = LAYER * (random.uniform(mask, 0, 1, shape).argsort(axis=1) - (size - 0.5))
    planes["course"] = np.repeat([0, 180], size) + random.uniform(mask, -45, 45, shape)
    return bases, planes


def climb_to_layers(poses: Array, level: float, orders: Array) -> Iterator[None]:
    """Order aircraft that fly together, straight on, to a height each. Fly a step at each yield."""
    # In the order in which they are, so that no two paths cross.
    heights = level + LAYER * (poses["z"].argsort().argsort() - (poses.shape[1] - 1) / 2)
    while np.abs(poses["z"] - heights).max() > LAYER / 3:
        _order(orders, poses, heights, poses["course"])
        yield


def ferry(poses: Array, starts: Array, orders: Array) -> Iterator[None]:
    """Then order them out to about their `starts`, and round to face the enemy."""
    heights, there = poses["z"].copy(), np.zeros(poses.shape, bool)
    while not there.all():
        east, north = starts["x"] - poses["x"], starts["y"] - poses["y"]
        there |= np.hypot(east, north) < FERRY_DISTANCE
        _order(orders, poses, heights, np.degrees(np.arctan2(north, east)))
        yield
    while np.abs(wrapped(poses["course"] - starts["course"])).max() > FERRY_COURSE_ERROR:
        _order(orders, poses, heights, starts["course"])
        yield


def _order(orders: Array, poses: Array, heights: Floats, courses: Floats) -> None:
    bank = FERRY_BANK_GAIN * wrapped(poses["course"] - courses)
    orders["bank"] = np.clip(bank, -rules.HARD_BANK, rules.HARD_BANK)
    climb = FERRY_CLIMB_GAIN * (heights - poses["z"])
    orders["climb"] = np.clip(climb, -rules.STEEPEST_CLIMB, rules.STEEPEST_CLIMB)
    orders["speed"] = rules.SPEED
