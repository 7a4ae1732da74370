"""Trying an aircraft out: the speeds that it holds, and how hard its sticks turn it at each.

This serves starts, their refusals and `authority`. No task or pilot sees any more of it.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kspfly.flight.controls import PITCH
from kspfly.jsbsim.flight import JsbsimFlight, Pose
from kspfly.jsbsim.models import air_at
from kspfly.jsbsim.trim import find_trim, hold
from kspfly.numerics.arrays import Floats

_SPEEDS = np.geomspace(20, 800, 34).round()  # m/s
_LONGEST_GAP = 2  # of those speeds, between two that it holds
_PULSES = (0.05, 0.25)  # of stick: one within any limit on its rate, and one beyond any slack
_PULSE_TICKS = 15  # long enough for an actuator to follow
_LEAST_AUTHORITY = 0.01  # rad/s²


class Survey(NamedTuple):
    """Of level flight at one altitude."""

    speeds: Floats  # (points,) m/s, rising; none if it cannot fly there
    pressures: Floats  # (points,) Pa
    authorities: Floats  # (points, 3) rad/s² for each Pa

    def authority(self, pressure: float) -> Floats:
        """(3,) rad/s². Fly-by-wire and the Mach number keep it from following the pressure."""
        each = [np.interp(pressure, self.pressures, axis) for axis in self.authorities.T]
        return np.maximum(np.multiply(each, pressure), _LEAST_AUTHORITY)

    @property
    def cruise(self) -> float:
        """m/s, well clear of the stall and with power to spare."""
        slowest, fastest = self.speeds[[0, -1]]
        return float(round(min((slowest + fastest) / 2, 2 * slowest)))


@lru_cache(maxsize=256)
def survey(aircraft: str, altitude: float) -> Survey:
    speeds, authorities, gap = [], [], 0
    for speed in _SPEEDS.tolist():
        flight, pose = JsbsimFlight(aircraft), Pose(altitude, speed)
        if (trim := find_trim(flight, pose)) is not None:
            speeds.append(speed)
            authorities.append(measure_authority(flight, pose, trim))
            gap = 0
        elif speeds and (gap := gap + 1) > _LONGEST_GAP:
            break
    pressures = air_at(altitude).density * np.square(speeds) / 2
    return Survey(
        np.array(speeds), pressures, np.reshape(authorities, (-1, 3)) / pressures[:, None]
    )


def measure_authority(flight: JsbsimFlight, pose: Pose, trim: Floats) -> list[float]:
    """The peak rad/s² after a step of each stick, either way, scaled to a full one."""

    def peak(axis: int, step: float) -> float:
        hold(flight, pose, trim)
        flight.release()
        controls, felt = trim[2:].tolist(), []
        controls[PITCH + axis] += step
        for _ in range(_PULSE_TICKS):
            flight.advance(controls, 1)
            felt.append(flight.accelerations()[3 + axis] / step)
        return max(felt)

    return [max(peak(axis, step) + peak(axis, -step) for step in _PULSES) / 2 for axis in range(3)]
