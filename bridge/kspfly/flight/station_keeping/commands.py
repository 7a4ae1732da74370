"""A wingman's action, as what it asks of the autopilot."""

from typing import NamedTuple

import numpy as np

from kspfly.flight.autopilot import (
    BANK_GAIN,
    CLIMB_GAIN,
    MAX_VERTICAL_ACCELERATION,
    upward_acceleration,
)
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Floats

TURN_REACH = 20.0  # m/s² sideways, beyond the lead's: 64° of bank from level flight
CLIMB_REACH = 40.0  # m/s from the lead's
MAX_BANK = 76.0  # degrees
MAX_ROLL_RATE = 120.0  # degrees/s; a wingman must be able to out-roll its lead
_FINE = 0.2  # the slope at the centre, as a share of the reach
_GRID = np.linspace(-1, 1, 201)


class Commands(NamedTuple):
    bank: Floats  # degrees
    climb: Floats  # m/s
    throttle: Floats


def _eased(action: Floats) -> Floats:
    return action * (_FINE + (1 - _FINE) * action**2)


def commands_of(actions: Floats, now: Telemetry, before: Telemetry) -> Commands:
    """Zero copies the lead's turn and climb, and holds the thrust as it is.

    `actions` is (worlds, wingmen, 3), and the telemetry (worlds, aircraft), with the lead last.
    """
    own, lead = Telemetry(now.values[:, :-1]), Telemetry(now.values[:, -1:])
    earlier = Telemetry(before.values[:, -1:])
    turn, climb, throttle = np.moveaxis(_eased(actions), -1, 0)
    # The autopilot lags by about a second, so it is given what the lead will be doing by then.
    seconds = np.maximum(lead["time"] - earlier["time"], TICK)
    lead_pull = np.maximum(
        (lead["vertical_speed"] - earlier["vertical_speed"]) / seconds, -MAX_VERTICAL_ACCELERATION
    )
    lead_bank = np.clip(lead["roll"] + lead["roll_rate"] / BANK_GAIN, -MAX_BANK, MAX_BANK)
    climb = lead["vertical_speed"] + lead_pull / CLIMB_GAIN + CLIMB_REACH * climb
    # In a steep bank a pull-up is mostly a turn, so the bank must allow for the climb.
    sideways = (G + lead_pull) * np.tan(np.radians(lead_bank)) + TURN_REACH * turn
    # Where the bank runs out, the turn comes first: it is what keeps a wingman off the lead.
    least_pull = np.abs(sideways) / np.tan(np.radians(MAX_BANK)) - G
    least_climb = own["vertical_speed"] + least_pull / CLIMB_GAIN
    climb = np.where(least_pull > -MAX_VERTICAL_ACCELERATION, np.maximum(climb, least_climb), climb)
    bank = np.degrees(np.arctan2(sideways, G + upward_acceleration(own, climb)))
    room = np.where(throttle > 0, 1 - own["spool"], own["spool"])
    return Commands(np.clip(bank, -MAX_BANK, MAX_BANK), climb, own["spool"] + room * throttle)


def actions_for(sideways: Floats, climb: Floats, lever: Floats, own: Telemetry) -> Floats:
    """From m/s² of turn and m/s of climb beyond the lead's, and the lever less the spool."""
    room = np.maximum(np.where(lever > 0, 1 - own["spool"], own["spool"]), 1e-3)
    shares = np.stack([sideways / TURN_REACH, climb / CLIMB_REACH, lever / room], axis=-1)
    return np.interp(shares, _eased(_GRID), _GRID)
