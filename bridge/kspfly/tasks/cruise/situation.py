"""The flight as the cruise task sees it."""

from dataclasses import dataclass

from kspfly.arrays import Floats
from kspfly.flight.telemetry import Telemetry


@dataclass(frozen=True, slots=True)
class Situation:
    """Arrays are (worlds, 1) unless said. An error is the value less its target."""

    telemetry: Telemetry
    altitude_error: Floats  # m
    mach_error: Floats
    heading_error: Floats  # degrees
    vertical_acceleration: Floats  # m/s², over the last step
    acceleration: Floats  # m/s² along the path, likewise
    controls: Floats  # (worlds, 1, 4) as commanded, which a delay may not have let through yet
    last_move: Floats  # (worlds, 1, 4) in increments
