"""The inputs and the reward with `lanes`, in which the scripted pilot's guidance does the planning.

Stored policies were trained on these, so neither may change.
"""

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.flight.station_keeping.picture import COMFORT, LOOKAHEAD, Picture
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.tasks.formation.inputs import axes
from kspfly.tasks.formation.rewards import danger
from kspfly.tasks.formation.slots import LOST
from kspfly.tasks.scaling import LIMIT, closeness, squash

FARTHEST = 1200.0  # m; larger errors look like this one, so the policy stays on known ground
_THREATS = 2
_THREAT = ["", "_seconds", *axes("_gap"), *axes("_miss"), *axes("_velocity")]

TERMS = ("slot", "approach", "danger", "collision", "effort")
NAMES = (
    *axes("aim_error"),
    *axes("drift"),
    *axes("acceleration"),
    *("roll_from_lead", "roll_rate", "pitch_rate", "angle_of_attack", "spool"),
    *("lead_roll", "lead_roll_rate", "lead_climb", "lead_spool_lag"),
    *("lead_acceleration_ahead", "lead_acceleration_up"),
    *(f"threat{rank}{part}" for rank in range(_THREATS) for part in _THREAT),
)


def observe(picture: Picture) -> Array:
    """(worlds, wingmen, len(NAMES))."""
    own, lead = picture.wingmen, Telemetry(picture.now.values[:, -1:])
    lead_acceleration = picture.views["acceleration"][:, -1:]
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
        squash(lead_acceleration[..., 0], 0.5),
        squash(lead_acceleration[..., 2], 0.7),
    )
    # Threats fade in, so that aircraft at a safe distance do not disturb station-keeping.
    threat = picture.threat[..., None]
    presence = np.minimum(4 * threat, 1.0)
    threats = [
        2 * threat,
        presence * picture["threat_seconds"][..., None] * (2 / LOOKAHEAD),
        presence * squash(picture["threat_gap"], COMFORT / 2),
        presence * squash(picture["threat_miss"], 3.0),
        presence * squash(picture["threat_velocity"], 4.0),
    ]
    parts = [
        squash(picture.lane_error(), 4.0, FARTHEST),
        squash(picture["drift"], 1.0),
        squash(picture.relative_acceleration(), 0.4),
        np.stack(gauges, axis=-1),
        np.concatenate(threats, axis=-1)[:, :, :_THREATS].reshape(*threat.shape[:2], -1),
    ]
    return np.concatenate(parts, axis=-1, dtype=np.float32).clip(-LIMIT, LIMIT)


def reward_terms(picture: Picture, actions: Floats, collided: Mask) -> Floats:
    """(worlds, wingmen, len(TERMS))."""
    dangers = danger(picture["threat_distance"], picture["threat_seconds"])
    terms = [
        closeness(np.linalg.norm(picture.lane_error(), axis=-1), 2.0, LOST),
        closeness(picture["drift"] - picture.homeward_drift(), 0.5, 300.0).mean(axis=-1),
        -dangers[..., :_THREATS].sum(axis=-1),
        -1.0 * collided,
        -(actions[..., -3:] ** 2).mean(axis=-1),
    ]
    return np.stack(terms, axis=-1)
