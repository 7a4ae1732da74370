"""The terms of the cruise rewards, in the order of their weights' fields."""

import numpy as np

from kspfly.arrays import Floats
from kspfly.flight.controls import THROTTLE
from kspfly.tasks.cruise.settings import CruiseSettings
from kspfly.tasks.cruise.situation import Situation
from kspfly.tasks.scaling import closeness

# The error that counts as small, and the one at which a term reaches zero.
_FINE, _WORST = np.array(
    [
        (3.0, 1200.0),  # altitude, m
        (0.5, 150.0),  # climb, m/s
        (0.003, 0.5),  # mach
        (1.0, 180.0),  # heading, degrees
        (1.0, 120.0),  # roll, degrees
        (0.2, 30.0),  # sideslip, degrees
    ]
).T


def shaped_terms(situation: Situation, settings: CruiseSettings) -> Floats:
    """(worlds, 1, 6), each 1 when perfect and falling with the logarithm of its error.

    An increment shows in the altitude or heading only many seconds later. So the climb and
    roll terms pay at once for heading back, and the Mach term for where the speed is going.
    """
    telemetry = situation.telemetry
    homeward_climb = np.clip(-0.15 * situation.altitude_error, -20.0, 20.0)
    homeward_bank = np.clip(-2.0 * situation.heading_error, -25.0, 25.0)
    climb = telemetry["vertical_speed"] - homeward_climb
    bank = telemetry["roll"] - homeward_bank
    mach = np.clip(situation.mach_error, -0.07, 0.07) + 0.02 * situation.acceleration
    if settings.reward == "eager":
        # Capped errors plus their rates, which a single increment moves within a step or two.
        climb = np.clip(climb, -6.0, 6.0) + 1.2 * situation.vertical_acceleration
        bank = np.clip(bank, -15.0, 15.0) + 0.5 * telemetry["roll_rate"]
        mach = mach + 0.08 * (situation.controls[..., THROTTLE] - telemetry["spool"])
    errors = np.stack(
        [
            situation.altitude_error,
            climb,
            mach,
            situation.heading_error,
            bank,
            telemetry["sideslip"],
        ],
        axis=-1,
    )
    return closeness(errors, _FINE, _WORST)


def published_terms(situation: Situation, settings: CruiseSettings) -> Floats:
    """(worlds, 1, 5), each 0 when perfect and negative otherwise."""
    telemetry = situation.telemetry
    errors = [
        telemetry["pitch"] / 90,
        telemetry["roll"] / 180,
        situation.altitude_error / settings.target_altitude,
        situation.mach_error / settings.target_mach,
        telemetry["crashed"],
    ]
    return -np.abs(np.stack(errors, axis=-1))
