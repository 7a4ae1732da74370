"""What the cruise task knows of a flight beyond its telemetry."""

from typing import Any

import numpy as np

Situation = Any  # one world's, in compiled code

# An error is the value less its target.
SITUATION = np.dtype(
    [
        ("altitude_error", "f8"),  # m
        ("mach_error", "f8"),
        ("heading_error", "f8"),  # degrees
        ("vertical_speed", "f8"),  # m/s, as last read
        ("airspeed", "f8"),
        ("vertical_acceleration", "f8"),  # m/s², over the last step
        ("acceleration", "f8"),  # m/s² along the path, likewise
    ]
)
