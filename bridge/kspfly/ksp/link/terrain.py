"""Asking the game for the height of its ground."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from kspfly.flight.runways import Runway
from kspfly.ksp.link import procedures as krpc
from kspfly.ksp.link.transport import CallFailed, Connection, first_failure
from kspfly.numerics.arrays import Floats

_BATCH = 250  # points; the game answers a batch within one tick, however long that takes


def read_terrain(
    connection: Connection,
    body: int,
    runways: Iterable[Runway],
    latitude: ArrayLike,
    longitude: ArrayLike,
) -> Floats:
    """m above sea level. The game knows of a runway only while its scenery is loaded."""
    places = np.stack(np.broadcast_arrays(latitude, longitude), axis=-1).astype(float)
    distinct, rows = np.unique(places.reshape(-1, 2), axis=0, return_inverse=True)
    calls = [krpc.surface_height(body, *place) for place in distinct.tolist()]
    found = []
    for first in range(0, len(calls), _BATCH):
        found += connection.exchange([calls[first : first + _BATCH]])[0]
    if failure := first_failure(found):
        raise CallFailed(f"The game refused {failure}")
    heights = np.maximum(found, 0.0)  # a ray can meet the sea bed
    for runway in runways:
        heights = np.maximum(heights, runway.elevation * runway.holds(*distinct.T))
    return heights[rows].reshape(places.shape[:-1])
