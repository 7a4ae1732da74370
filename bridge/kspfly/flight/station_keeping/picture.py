"""The formation as each wingman sees it, in the lead's level axes: ahead, right, up."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kspfly.flight import relative
from kspfly.flight.angles import clipped
from kspfly.flight.kerbin import RADIUS, STANDARD_GRAVITY, TICK
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.flight.vectors import Vector, cross, dot, length, load, unit
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel

COLLISION = 12.0  # m between two aircraft
LOOKAHEAD = 8.0  # s
PERSISTENCE = 0.5  # s for which an acceleration is expected to last
COMFORT = 45.0  # m; an aircraft that will stay further off is no threat
NOTICED = 70.0  # m; and one that will stay further off than this is left out of the picture
THREATS = 3
# m above the slot, for each scripted wingman while it is far from it.
LANES = np.array([-40.0, 40.0, -80.0, 80.0, -120.0, 120.0, -160.0])

# For each axis: how fast an error should shrink when small (1/s), the braking to count on
# (m/s²), and the most closing speed (m/s). Engines are slow, so the first axis is gentlest.
_APPROACH = np.array([(0.13, 0.9, 45.0), (0.25, 1.5, 50.0), (0.25, 1.5, 25.0)]).T

# One aircraft's. Of the lead's, only `acceleration` and `turn_rate` say anything.
VIEW = np.dtype(
    [
        ("place", "f8", 3),  # m from the lead
        ("error", "f8", 3),  # m from the slot
        ("velocity", "f8", 3),  # m/s, less the slot's
        ("drift", "f8", 3),  # m/s through the lead's axes, which turn about as it banks
        ("acceleration", "f8", 3),  # m/s²
        ("turn_rate", "f8"),  # rad/s to the right
        # The aircraft that will come nearest within LOOKAHEAD, nearest first.
        ("threat_row", "i8", THREATS),
        ("threat_distance", "f8", THREATS),  # m, at the nearest; NOTICED if there is none
        ("threat_seconds", "f8", THREATS),  # until then
        ("threat_gap", "f8", (THREATS, 3)),  # m from it, now
        ("threat_miss", "f8", (THREATS, 3)),  # and at the nearest
        ("threat_velocity", "f8", (THREATS, 3)),  # m/s, relative to it
    ]
)
View = Any  # in compiled code, a record of VIEW


@dataclass(frozen=True, slots=True)
class Picture:
    """`picture["error"]` is that field of VIEW, (worlds, wingmen, ...)."""

    now: Telemetry  # (worlds, aircraft), with the lead last
    views: Array  # (worlds, aircraft) VIEW

    @classmethod
    def of(cls, now: Telemetry, before: Telemetry, slots: Floats, present: Mask) -> Self:
        """`slots` is (worlds, wingmen, 3), and `present` (worlds, aircraft)."""
        views = np.zeros(present.shape, VIEW)
        motion = relative.positions(now), relative.velocities(now), relative.velocities(before)
        seconds = np.maximum(now["time"] - before["time"], TICK)
        slots = np.ascontiguousarray(slots, float)
        _look(relative.rows_of(now), *motion, seconds, slots, present, views)
        return cls(now, views)

    def __getitem__(self, name: str) -> Floats:
        return self.views[name][:, :-1]

    @property
    def wingmen(self) -> Telemetry:
        return Telemetry(self.now.values[:, :-1])

    @property
    def threat(self) -> Floats:
        """(worlds, wingmen, THREATS): 0 at COMFORT or more, and 1 for a direct hit."""
        return np.maximum(1 - self["threat_distance"] / COMFORT, 0.0)

    def neighbours(self) -> Array:
        """(worlds, wingmen, THREATS): the threats' rows, but -1 for the lead and for none."""
        rows = self.views["threat_row"][:, :-1]
        is_wingman = (self["threat_distance"] < NOTICED) & (rows < rows.shape[1])
        return np.where(is_wingman, rows, -1).astype(np.int8)

    def relative_acceleration(self) -> Floats:
        return self["acceleration"] - self.views["acceleration"][:, -1:]

    def lane_error(self) -> Floats:
        """m from the slot, or while far from it, from the wingman's lane."""
        error = self["error"]
        astray = np.clip((np.hypot(error[..., 0], error[..., 1]) - 12.0) / 30.0, 0.0, 1.0)
        return error - (astray * LANES[: error.shape[1]])[..., None] * [0, 0, 1]

    def homeward_drift(self) -> Floats:
        """A drift that leads along the lane to the slot, and leaves room to stop there."""
        (gain, braking, fastest), error = _APPROACH, self.lane_error()
        size = np.abs(error)
        speed = np.minimum(np.minimum(gain * size, np.sqrt(2 * braking * size)), fastest)
        return -np.sign(error) * speed


@inlined
def moved(a: Any, share: float, b: Any) -> Vector:
    return a[0] + share * b[0], a[1] + share * b[1], a[2] + share * b[2]


@inlined
def nearest_share(gap: Vector, change: Vector) -> float:
    """Along `gap + share * change`, the share in 0..1 that is nearest."""
    return clipped(-dot(gap, change) / (dot(change, change) + 1e-9), 0.0, 1.0)


@kernel
def _look(
    telemetry: Floats,
    positions: Floats,
    velocities: Floats,
    earlier_velocities: Floats,
    seconds: Floats,
    slots: Floats,
    present: Mask,
    views: Array,
) -> None:
    wingmen = slots.shape[1]
    for world in range(len(views)):
        position, velocity, team = positions[world], velocities[world], views[world]
        up = unit(load(position[-1]))
        right = unit(cross(load(velocity[-1]), up))
        axes = (cross(up, right), right, up)
        for row in range(wingmen + 1):
            view = team[row]
            place = moved(position[row], -1.0, position[-1])
            motion = moved(velocity[row], -1.0, velocity[-1])
            gained = moved(velocity[row], -1.0, earlier_velocities[world, row])
            for axis in range(3):
                view["place"][axis] = dot(place, axes[axis])
                view["drift"][axis] = view["velocity"][axis] = dot(motion, axes[axis])
                view["acceleration"][axis] = dot(gained, axes[axis]) / seconds[world, row]

        lead, speed = reading(telemetry[world, -1]), max(dot(load(velocity[-1]), axes[0]), 20.0)
        team[-1]["turn_rate"] = turn_rate = team[-1]["acceleration"][1] / speed
        bank = math.radians(clipped(lead["roll"], -75.0, 75.0))
        by_bank = STANDARD_GRAVITY * math.tan(bank) / max(lead["airspeed"], 50.0)
        for row in range(wingmen):
            view, slot = team[row], slots[world, row]
            for axis in range(3):
                view["error"][axis] = view["place"][axis] - slot[axis]
            # The slots swing round with the lead's turn, and the planet's curve.
            view["velocity"][0] += turn_rate * slot[1]
            view["velocity"][1] -= turn_rate * slot[0]
            view["velocity"][2] += speed / RADIUS * slot[0]
            view["drift"][0] += clipped(by_bank * view["place"][1], -20.0, 20.0)
            view["drift"][1] -= clipped(by_bank * view["place"][0], -20.0, 20.0)
        for row in range(wingmen):
            _find_threats(team, row, present[world])


@inlined
def _encounter(own: View, other: View) -> tuple[Vector, Vector, float]:
    """The gap, how fast it will change, and the seconds until it is least."""
    gap = moved(own["place"], -1.0, other["place"])
    closing = moved(
        moved(own["drift"], -1.0, other["drift"]),
        PERSISTENCE,
        moved(own["acceleration"], -1.0, other["acceleration"]),
    )
    return gap, closing, LOOKAHEAD * nearest_share(gap, moved((0.0, 0.0, 0.0), LOOKAHEAD, closing))


@inlined
def _find_threats(team: Array, row: int, present: Mask) -> None:
    own = team[row]
    rows, distances = own["threat_row"], own["threat_distance"]
    for rank in range(THREATS):
        distances[rank] = NOTICED
    for other in range(len(team)):
        if other != row and present[other]:
            gap, closing, seconds = _encounter(own, team[other])
            miss = moved(gap, seconds, closing)
            candidate, distance = other, length(miss)
            for rank in range(THREATS):
                if distance < distances[rank]:
                    distance, distances[rank] = distances[rank], distance
                    candidate, rows[rank] = rows[rank], candidate
    for rank in range(THREATS):
        if distances[rank] < NOTICED:
            gap, closing, seconds = _encounter(own, team[rows[rank]])
            own["threat_seconds"][rank] = seconds
            for axis in range(3):
                own["threat_gap"][rank, axis] = gap[axis]
                own["threat_miss"][rank, axis] = gap[axis] + seconds * closing[axis]
                own["threat_velocity"][rank, axis] = closing[axis]
