"""One random stream per world, so that a world's flight depends on its seed and nothing else."""

import secrets

import numpy as np
from numpy.typing import ArrayLike

from kspfly.arrays import Floats, Mask, Seeds
from kspfly.compiler import inlined

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def _scramble(state: Seeds) -> Seeds:
    """The output function of SplitMix64 (Steele, Lea and Flood, 2014)."""
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


_scramble_one = inlined(_scramble)


@inlined
def draw(streams: Seeds, world: int, low: float, high: float) -> float:
    """For compiled code: one number in [low, high) from `WorldRandom.streams`."""
    streams[world] += _STRIDE
    bits = _scramble_one(streams[world]) >> np.uint64(11)
    return low + (high - low) * (np.int64(bits) * 2.0**-53)


class WorldRandom:
    """Draws for the worlds in a mask; the other worlds' streams do not move."""

    def __init__(self, worlds: int) -> None:
        self.streams = _scramble(np.arange(worlds, dtype=np.uint64) + secrets.randbits(63))

    def seed(self, mask: Mask, seeds: Seeds) -> None:
        """Restart the chosen streams; `seeds` has one entry for each chosen world."""
        self.streams[mask] = _scramble(seeds + _STRIDE)

    def seeds(self, mask: Mask) -> Seeds:
        """Fresh seeds, (chosen,), for streams that must be independent of these."""
        self.streams[mask] += _STRIDE
        return _scramble(self.streams[mask])

    def uniform(
        self, mask: Mask, low: ArrayLike, high: ArrayLike, shape: tuple[int, ...] = ()
    ) -> Floats:
        """Numbers in [low, high), shaped (chosen, *shape)."""
        offsets = np.arange(1, int(np.prod(shape)) + 1, dtype=np.uint64) * _STRIDE
        bits = _scramble(self.seeds(mask)[:, None] + offsets) >> np.uint64(11)
        unit = (bits * 2.0**-53).reshape(len(bits), *shape)
        return np.add(low, unit * np.subtract(high, low))
