"""The arrays of a compiled pilot, which flies a batch of any shape as one row of aircraft."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from kspfly.flight.telemetry import FIELDS, Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask


class PilotBatch:
    def __init__(
        self, shape: tuple[int, ...], memory: DTypeLike, setpoints: int, least_authority: float
    ) -> None:
        self._shape, self._least_authority = shape, least_authority
        self._setpoints = np.zeros((setpoints, *shape))
        self.memories = np.zeros(shape, memory).ravel()

    def rows_of(self, telemetry: Telemetry) -> Floats:
        rows = np.ascontiguousarray(telemetry.values, float)
        return rows.reshape(len(self.memories), len(FIELDS))

    def chosen(self, mask: Mask | slice) -> Array:
        """The rows of the aircraft that `mask` picks from the batch."""
        chosen = np.zeros(self._shape, bool)
        chosen[mask] = True
        return chosen.ravel().nonzero()[0]

    def fly(
        self,
        law: Callable[..., None],
        telemetry: Telemetry,
        authority: Floats,
        setpoints: Sequence[ArrayLike],
    ) -> Floats:
        """The controls, (..., 4), of `law(memories, telemetry, authority, setpoints, controls)`."""
        shape, count = self._shape, len(self.memories)
        for row, setpoint in enumerate(setpoints):
            self._setpoints[row] = setpoint
        authority = np.maximum(authority, self._least_authority, out=np.empty((*shape, 3)))
        controls = np.zeros((count, 4))
        law(
            self.memories,
            self.rows_of(telemetry),
            authority.reshape(count, 3),
            self._setpoints.reshape(len(setpoints), count),
            controls,
        )
        return controls.reshape(*shape, 4)
