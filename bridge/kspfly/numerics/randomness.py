"""One random stream per world, so that a world's flight depends on its seed and nothing else."""

import math
import secrets

import numpy as np
from numpy.typing import ArrayLike

from kspfly.numerics.arrays import Array, Floats, Mask, Seeds
from kspfly.numerics.compiler import inlined, kernel

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _scramble(state: np.uint64) -> np.uint64:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


def _scrambled(states: Seeds) -> Seeds:
    _scramble_each(states)
    return states


@inlined
def draw(streams: Seeds, world: int, low: float, high: float) -> float:
    """For compiled code: one number in [low, high) from `WorldRandom.streams`."""
    streams[world] += _STRIDE
    bits = _scramble(streams[world]) >> np.uint64(11)
    return low + (high - low) * (np.int64(bits) * 2.0**-53)


class WorldRandom:
    """Draws for the worlds in a mask; the other worlds' streams do not move."""

    def __init__(self, worlds: int) -> None:
        self.streams = _scrambled(np.arange(worlds, dtype=np.uint64) + secrets.randbits(63))

    def seed(self, mask: Mask, seeds: Seeds) -> None:
        """Restart the chosen streams; `seeds` has one entry for each chosen world."""
        self.streams[mask] = _scrambled(seeds + _STRIDE)

    def seeds(self, mask: Mask) -> Seeds:
        """Fresh seeds, (chosen,), for streams that must be independent of these."""
        rows = np.arange(len(self.streams))[mask]
        seeds = np.empty(len(rows), np.uint64)
        _branch(self.streams, rows, seeds)
        return seeds

    def aside(self, mask: Mask) -> Seeds:
        """Like `seeds`, but the streams do not move, so later draws are as they would have been."""
        return _scrambled(~self.streams[mask])

    def uniform(
        self, mask: Mask, low: ArrayLike, high: ArrayLike, shape: tuple[int, ...] = ()
    ) -> Floats:
        """Numbers in [low, high), shaped (chosen, *shape)."""
        seeds = self.seeds(mask)
        unit = np.empty((len(seeds), math.prod(shape)))
        _fill(seeds, unit)
        return np.add(low, unit.reshape(len(seeds), *shape) * np.subtract(high, low))


@kernel
def _scramble_each(states: Seeds) -> None:
    for index in range(len(states)):
        states[index] = _scramble(states[index])


@kernel
def _branch(streams: Seeds, rows: Array, seeds: Seeds) -> None:
    for index, world in enumerate(rows):
        streams[world] += _STRIDE
        seeds[index] = _scramble(streams[world])


@kernel
def _fill(streams: Seeds, numbers: Floats) -> None:
    for world in range(len(streams)):
        for column in range(numbers.shape[1]):
            numbers[world, column] = draw(streams, world, 0.0, 1.0)
