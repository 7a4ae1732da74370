"""A wingman's action, as what it asks of the autopilot."""

from typing import NamedTuple

import numpy as np

from kspfly.arrays import Floats
from kspfly.flight.telemetry import Telemetry
from kspfly.tasks.spec import Box

SPACE = Box.within(["bank", "climb", "throttle"], 1.0)

BANK_REACH = 60.0  # degrees from the lead's
MAX_BANK = 76.0
CLIMB_REACH = 40.0  # m/s from the lead's
_FINE = 0.25  # the slope at the centre, as a share of the reach


class Commands(NamedTuple):
    bank: Floats  # degrees
    climb: Floats  # m/s
    throttle: Floats


def commands_of(actions: Floats, own: Telemetry, lead: Telemetry) -> Commands:
    """Zero copies the lead's bank and climb, and holds the thrust as it is."""
    bank, climb, throttle = np.moveaxis(actions * (_FINE + (1 - _FINE) * actions**2), -1, 0)
    room = np.where(throttle > 0, 1 - own["spool"], own["spool"])
    return Commands(
        np.clip(lead["roll"] + BANK_REACH * bank, -MAX_BANK, MAX_BANK),
        lead["vertical_speed"] + CLIMB_REACH * climb,
        own["spool"] + room * throttle,
    )


def actions_for(wanted: Commands, own: Telemetry, lead: Telemetry) -> Floats:
    """The inverse of `commands_of`, as far as it reaches."""
    change = wanted.throttle - own["spool"]
    room = np.maximum(np.where(change > 0, 1 - own["spool"], own["spool"]), 1e-3)
    bank = (wanted.bank - lead["roll"]) / BANK_REACH
    climb = (wanted.climb - lead["vertical_speed"]) / CLIMB_REACH
    shares = np.stack([bank, climb, change / room], axis=-1)
    grid = np.linspace(-1, 1, 201)
    return np.interp(shares, grid * (_FINE + (1 - _FINE) * grid**2), grid)
