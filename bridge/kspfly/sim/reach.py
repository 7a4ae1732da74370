"""Which starts an aircraft can fly, found by trimming it there."""

from collections.abc import Mapping

import numpy as np

from kspfly.numerics.arrays import Array, Mask
from kspfly.sim.airframe import Airframe
from kspfly.sim.balance import balance, launch
from kspfly.sim.fleet import fresh_states

# Of the speed, the nearest first.
_FACTORS = np.array([1, 0.95, 1.05, 0.9, 1.12, 0.8, 1.25, 0.7, 1.5, 0.6, 0.5, 2, 0.4, 0.3])
_DESCENT = 0.7  # of the altitude, at each try
_LOWEST = 200.0  # m


def holds_all(airframe: Airframe, starts: Array, spreads: Mapping[str, float]) -> bool:
    """Even when heaviest and weakest, with the least lift or the most, which brings drag."""
    states = fresh_states(airframe, 2 * len(starts))
    states["mass_scale"] += spreads["mass_scale"]
    states["thrust_scale"] -= spreads["thrust_scale"]
    states["roll_scale"] -= spreads["roll_scale"]
    states["lift_scale"] += spreads["lift_scale"] * np.tile([-1, 1], len(starts))
    return bool(balance(launch(airframe, states, starts.repeat(2))).steady.all())


def nearest_steady(
    airframes: Array, states: Array, starts: Array, lower: bool, pace: bool
) -> tuple[Array, Mask]:
    """`starts`, (count,), at another speed if `pace`, or else lower if `lower`, where they must be.

    Also says which are now steady.
    """
    starts = starts.copy()
    settled = starts["on_ground"] > 0
    if (flying := ~settled).any():
        settled[flying] = balance(launch(airframes[flying], states[flying], starts[flying])).steady
    rows = np.flatnonzero(~settled)
    factors, share = _FACTORS if pace else _FACTORS[:1], 1.0
    while len(rows):
        each = rows.repeat(len(factors))
        tries = starts[each]
        tries["altitude"] *= share
        for speed in ("airspeed", "mach"):
            tries[speed] *= np.tile(factors, len(rows))
        steady = balance(launch(airframes[each], states[each], tries)).steady.reshape(len(rows), -1)
        settled[rows] = found = steady.any(axis=1)
        starts[rows[found]] = tries.reshape(steady.shape)[found, steady.argmax(axis=1)[found]]
        share *= _DESCENT
        rows = rows[~found & lower & (starts["altitude"][rows] * share > _LOWEST)]
    return starts, settled
