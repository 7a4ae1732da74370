"""The formation as each wingman sees it, in the lead's level axes: ahead, right, up."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kspfly.flight import relative
from kspfly.flight.kerbin import STANDARD_GRAVITY, TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats, Mask

COLLISION = 12.0  # m between two aircraft
LOOKAHEAD = 8.0  # s
PERSISTENCE = 0.5  # s for which an acceleration is expected to last
COMFORT = 45.0  # m; an aircraft that will stay further off is no threat
THREATS = 2
LANES = np.array([-40.0, 40.0, -80.0, 80.0])  # m above the slot, for each wingman far from it

# For each axis: how fast an error should shrink when small (1/s), the braking to count on
# (m/s²), and the most closing speed (m/s). Engines are slow, so the first axis is gentlest.
_APPROACH = np.array([(0.13, 0.9, 45.0), (0.25, 1.5, 50.0), (0.25, 1.5, 25.0)]).T


@dataclass(frozen=True, slots=True)
class Picture:
    """Vectors are (worlds, wingmen, 3) unless said."""

    wingmen: Telemetry  # (worlds, wingmen)
    lead: Telemetry  # (worlds, 1)
    error: Floats  # m from the slot
    aim_error: Floats  # m from the slot, or while far from it, from its lane
    drift: Floats  # m/s, relative to the slot
    acceleration: Floats  # m/s², relative to the lead
    lead_acceleration: Floats  # (worlds, 1, 3)
    # The aircraft that will come nearest within LOOKAHEAD, nearest first.
    threat: Floats  # (worlds, wingmen, THREATS): 0 at COMFORT or more, 1 for a direct hit
    threat_seconds: Floats  # (worlds, wingmen, THREATS) until then
    threat_gap: Floats  # (worlds, wingmen, THREATS, 3) m from it, now
    threat_miss: Floats  # and at the nearest
    threat_velocity: Floats  # m/s, relative to it

    @classmethod
    def of(cls, now: Telemetry, before: Telemetry, slots: Floats, present: Mask) -> Self:
        """`now` and `before` are (worlds, aircraft), with the lead last, as is `present`."""
        position, velocity = relative.positions(now), relative.velocities(now)
        to_track = relative.track_axes(position[:, -1], velocity[:, -1]).transpose(0, 2, 1)
        seconds = np.maximum(now["time"] - before["time"], TICK)[..., None]
        acceleration = (velocity - relative.velocities(before)) / seconds @ to_track
        place = (position - position[:, -1:]) @ to_track
        motion = (velocity - velocity[:, -1:]) @ to_track

        # The slots swing round with the lead's turn.
        lead = Telemetry(now.values[:, -1:])
        bank = np.radians(np.clip(lead["roll"], -75, 75))
        turn_rate = STANDARD_GRAVITY * np.tan(bank) / np.maximum(lead["airspeed"], 50.0)
        swing = turn_rate[..., None] * place[..., [1, 0, 2]] * [-1, 1, 0]
        motion -= np.clip(swing, -20, 20)

        heading_for = motion + PERSISTENCE * acceleration
        gaps, closing = (each[:, :-1, None] - each[:, None] for each in (place, heading_for))
        share, miss = relative.nearest_approach(gaps, closing * LOOKAHEAD)
        others = present[:, None] & (np.eye(gaps.shape[1], gaps.shape[2]) == 0)
        distance = np.where(others, np.linalg.norm(miss, axis=-1), np.inf)
        # A lone wingman's second threat is itself, at an infinite distance.
        worlds, wingmen = np.arange(len(gaps))[:, None, None], np.arange(gaps.shape[1])[:, None]
        worst = worlds, wingmen, distance.argsort(axis=-1)[..., :THREATS]
        error = place[:, :-1] - slots
        astray = np.clip((np.hypot(error[..., 0], error[..., 1]) - 12.0) / 30.0, 0.0, 1.0)
        return cls(
            wingmen=Telemetry(now.values[:, :-1]),
            lead=lead,
            error=error,
            aim_error=error - (astray * LANES[: error.shape[1]])[..., None] * [0, 0, 1],
            drift=motion[:, :-1],
            acceleration=acceleration[:, :-1] - acceleration[:, -1:],
            lead_acceleration=acceleration[:, -1:],
            threat=np.maximum(1 - distance[worst] / COMFORT, 0.0),
            threat_seconds=share[worst] * LOOKAHEAD,
            threat_gap=gaps[worst],
            threat_miss=miss[worst],
            threat_velocity=closing[worst],
        )

    def homeward_drift(self) -> Floats:
        """A drift that leads to the slot, and leaves room to stop there."""
        gain, braking, fastest = _APPROACH
        size = np.abs(self.aim_error)
        speed = np.minimum(np.minimum(gain * size, np.sqrt(2 * braking * size)), fastest)
        return -np.sign(self.aim_error) * speed
