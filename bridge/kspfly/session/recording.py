"""What a session needs of whatever records it."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol

from kspfly.numerics.arrays import Array, Floats, Mask, Seeds
from kspfly.session.interface import Bridge, SessionInfo, SessionRequest, Step


class Sampler(Protocol):
    def restart(
        self,
        step: Step,
        details: Mapping[str, Array],
        chosen: Mask,
        seeds: Seeds | None,
        options: Mapping[str, Any],
    ) -> None: ...

    def advance(
        self, step: Step, details: Mapping[str, Array], scores: Callable[[], Floats]
    ) -> None: ...


class Recorder(Protocol):
    @property
    def sampler(self) -> Sampler: ...

    def close(self) -> Path | None: ...


class Logbook(Protocol):
    def begin(self, info: SessionInfo, request: SessionRequest, twin: Bridge) -> Recorder | None:
        """`twin` opens the same sessions unrecorded, so that an episode can be flown again."""
