"""A wingman's action, as what it asks of the autopilot."""

import math
from typing import NamedTuple

import numpy as np

from kspfly.flight.angles import angle, clipped
from kspfly.flight.autopilot import BANK_GAIN, CLIMB_GAIN, MAX_VERTICAL_ACCELERATION, pull_towards
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.kerbin import TICK
from kspfly.flight.relative import rows_of
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.numerics.arrays import Floats, Numbers
from kspfly.numerics.compiler import inlined, kernel

TURN_REACH = 20.0  # m/s² sideways, beyond the lead's: 64° of bank from level flight
CLIMB_REACH = 40.0  # m/s from the lead's
MAX_BANK = 76.0  # degrees
MAX_ROLL_RATE = 120.0  # degrees/s; a wingman must be able to out-roll its lead
_STEEPEST = math.tan(math.radians(MAX_BANK))
_FINE = 0.2  # the slope at the centre, as a share of the reach
_GRID = np.linspace(-1, 1, 201)


class Commands(NamedTuple):
    bank: Floats  # degrees
    climb: Floats  # m/s
    throttle: Floats


@inlined
def _eased(action: Numbers) -> Numbers:
    return action * (_FINE + (1 - _FINE) * action * action)


def commands_of(actions: Floats, now: Telemetry, before: Telemetry) -> Commands:
    """Zero copies the lead's turn and climb, and holds the thrust as it is.

    `actions` is (worlds, wingmen or more, 3 or more). The telemetry is (worlds, aircraft), with
    the lead last, and so are the commands: the lead's are left for the caller to fill in.
    """
    wanted = np.zeros((3, *now.values.shape[:2]))
    _command(np.ascontiguousarray(actions, float), rows_of(now), rows_of(before), wanted)
    return Commands(*wanted)


@kernel
def _command(actions: Floats, telemetry: Floats, before: Floats, wanted: Floats) -> None:
    for world in range(len(telemetry)):
        lead, earlier = reading(telemetry[world, -1]), reading(before[world, -1])
        # The autopilot lags by about a second, so it is given what the lead will be doing by then.
        seconds = max(lead["time"] - earlier["time"], TICK)
        lead_pull = (lead["vertical_speed"] - earlier["vertical_speed"]) / seconds
        lead_pull = max(lead_pull, -MAX_VERTICAL_ACCELERATION)
        lead_bank = clipped(lead["roll"] + lead["roll_rate"] / BANK_GAIN, -MAX_BANK, MAX_BANK)
        lead_climb = lead["vertical_speed"] + lead_pull / CLIMB_GAIN
        # In a steep bank a pull-up is mostly a turn, so the bank must allow for the climb.
        lead_turn = (G + lead_pull) * math.tan(math.radians(lead_bank))
        for row in range(telemetry.shape[1] - 1):
            own, action = reading(telemetry[world, row]), actions[world, row]
            sideways = lead_turn + TURN_REACH * _eased(action[0])
            climb, lever = lead_climb + CLIMB_REACH * _eased(action[1]), _eased(action[2])
            # Where the bank runs out, the turn comes first: it keeps a wingman off the lead.
            least_pull = abs(sideways) / _STEEPEST - G
            if least_pull > -MAX_VERTICAL_ACCELERATION:
                climb = max(climb, own["vertical_speed"] + least_pull / CLIMB_GAIN)
            bank = angle(sideways, G + pull_towards(own["vertical_speed"], climb))
            room = 1 - own["spool"] if lever > 0 else own["spool"]
            wanted[0, world, row] = clipped(bank, -MAX_BANK, MAX_BANK)
            wanted[1, world, row] = climb
            wanted[2, world, row] = own["spool"] + room * lever


def actions_for(sideways: Floats, climb: Floats, lever: Floats, own: Telemetry) -> Floats:
    """From m/s² of turn and m/s of climb beyond the lead's, and the lever less the spool."""
    room = np.maximum(np.where(lever > 0, 1 - own["spool"], own["spool"]), 1e-3)
    shares = np.stack([sideways / TURN_REACH, climb / CLIMB_REACH, lever / room], axis=-1)
    return np.interp(shares, _eased(_GRID), _GRID)
