"""What a wingman sees. It is the same whatever the shape, and however many fly."""

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.flight.station_keeping.picture import COMFORT, LOOKAHEAD, THREATS, Picture
from kspfly.numerics.arrays import Array
from kspfly.tasks.scaling import squash

LIMIT = 5.0
FARTHEST = 1200.0  # m; larger errors look like this one, so the policy stays on known ground


def _axes(name: str) -> list[str]:
    return [f"{name}_{axis}" for axis in ("ahead", "right", "up")]


_THREAT = ["", "_seconds", *_axes("_gap"), *_axes("_miss"), *_axes("_velocity")]

NAMES = (
    *_axes("aim_error"),
    *_axes("drift"),
    *_axes("acceleration"),
    *("roll_from_lead", "roll_rate", "pitch_rate", "angle_of_attack", "spool"),
    *("lead_roll", "lead_roll_rate", "lead_climb", "lead_spool_lag"),
    *("lead_acceleration_ahead", "lead_acceleration_up"),
    *(f"threat{rank}{part}" for rank in range(THREATS) for part in _THREAT),
)


def observe(picture: Picture) -> Array:
    """(worlds, wingmen, len(NAMES))."""
    own, lead = picture.wingmen, picture.lead
    gauges = np.broadcast_arrays(
        squash(wrapped(own["roll"] - lead["roll"]), 2.0),
        squash(own["roll_rate"], 3.0),
        squash(own["pitch_rate"], 1.0),
        own["angle_of_attack"] / 6,
        2 * own["spool"] - 1,
        lead["roll"] / 40,
        squash(lead["roll_rate"], 3.0),
        lead["vertical_speed"] / 30,
        squash(lead["throttle"] - lead["spool"], 0.05),
        squash(picture.lead_acceleration[..., 0], 0.5),
        squash(picture.lead_acceleration[..., 2], 0.7),
    )
    # Threats fade in, so that aircraft at a safe distance do not disturb station-keeping.
    presence = np.minimum(4 * picture.threat, 1.0)[..., None]
    threats = [
        2 * picture.threat[..., None],
        presence * picture.threat_seconds[..., None] * (2 / LOOKAHEAD),
        presence * squash(picture.threat_gap, COMFORT / 2),
        presence * squash(picture.threat_miss, 3.0),
        presence * squash(picture.threat_velocity, 4.0),
    ]
    parts = [
        squash(picture.aim_error, 4.0, FARTHEST),
        squash(picture.drift, 1.0),
        squash(picture.acceleration, 0.4),
        np.stack(gauges, axis=-1),
        np.concatenate(threats, axis=-1).reshape(*picture.threat.shape[:2], -1),
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32).clip(-LIMIT, LIMIT)
