"""Keeping aircraft apart, by a barrier on the bank and the climb that they are commanded.

Every pair's paths are foretold under those commands. Where they come within SEPARATION, the
commands change by just enough to open the miss to that, sideways and vertically, since engines
are slow. Two that can both give way take half each. It is a velocity obstacle, as in the
reciprocal collision avoidance of van den Berg and others, 2011, with the autopilot's lag added.
"""

import math
from enum import IntEnum
from typing import Any

import numpy as np

from kspfly.flight import relative
from kspfly.flight.angles import angle, clipped
from kspfly.flight.autopilot import pull_towards
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.station_keeping.commands import MAX_BANK
from kspfly.flight.station_keeping.picture import COLLISION, moved, nearest_share
from kspfly.flight.telemetry import Telemetry, reading
from kspfly.flight.vectors import Vector, cross, dot, length, load, scale, store, unit
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel

SEPARATION = 2 * COLLISION  # m; the second half is for what the forecast gets wrong
_LAG = 1.5  # s, with which a velocity follows its command: 1 / CLIMB_GAIN
# m more, where one pulls harder than the other and is hard to foretell: what a g does in the lag.
_ROOM_PER_G = G * _LAG**2 / 2
_HORIZON = 7  # s, in which even the least obedient can open a direct hit to SEPARATION
_LASTING, _NEW_TURN = 2.5, 1.5  # s for which an acceleration lasts, and of those, at a new bank
# A sluggish or slow aircraft does only part of what it is told, so the paths must be clear with
# each of these shares of it.
_OBEDIENCE = (1.0, 0.3)
_MOST_CHANGE = 15.0  # m/s, that a command is trusted to add either way
_TIE = 2.0  # m, added to a miss, so that a dead heat has a side
_SWEEPS = 6  # over all pairs, since opening one miss can close another


class Freedom(IntEnum):
    """How an aircraft may give way."""

    ABSENT = 0  # and nobody minds it
    NONE = 1
    UP_OR_ASIDE = 2
    ANY = 3


# Vectors are in the planet's frame. A change is of velocity, in m/s: to the right, and up.
_PATH = np.dtype(
    [
        ("right", "f8", 3),
        ("up", "f8", 3),
        ("load", "f8"),  # g
        ("upright", "f8"),  # the cosine of its bank, squared
        ("turning", "f8"),  # m/s², to the right
        ("speeding", "f8", 3),  # m/s², along the path
        ("change", "f8", 2),
        ("given", "f8", 2),
    ]
)


def keep_apart(now: Telemetry, freedom: Array, bank: Floats, climb: Floats) -> Mask:
    """Change `bank`, in degrees, and `climb`, in m/s, and say whose. All are (worlds, aircraft)."""
    paths, commands = np.zeros(bank.shape, _PATH), np.array([bank, climb], float)
    motion = relative.rows_of(now), relative.positions(now), relative.velocities(now)
    _keep_apart(*motion, np.ascontiguousarray(freedom, np.int64), paths, commands)
    bank[...], climb[...] = commands
    return np.asarray((paths["given"] != 0).any(axis=-1))


@kernel
def _keep_apart(
    telemetry: Floats,
    positions: Floats,
    velocities: Floats,
    freedom: Array,
    paths: Array,
    commands: Floats,
) -> None:
    count = paths.shape[1]
    for world in range(len(paths)):
        free, team = freedom[world], paths[world]
        banks, climbs = commands[0, world], commands[1, world]
        for row in range(count):
            now, path = reading(telemetry[world, row]), team[row]
            up = unit(load(positions[world, row]))
            store(path["up"], up)
            store(path["right"], unit(cross(load(velocities[world, row]), up)))
            path["load"], path["upright"] = now["g_load"], math.cos(math.radians(now["roll"])) ** 2
            path["turning"] = G * now["g_load"] * math.sin(math.radians(now["roll"]))
            push = (now["thrust"] - now["drag"]) / max(now["mass"], 1.0)
            push -= G * now["vertical_speed"] / max(now["airspeed"], 1.0)
            store(path["speeding"], scale(unit(load(velocities[world, row])), push))
            if free[row] > Freedom.NONE.value:
                lift = G + pull_towards(now["vertical_speed"], climbs[row])
                turn = lift * math.tan(math.radians(clipped(banks[row], -MAX_BANK, MAX_BANK)))
                gain = climbs[row] - now["vertical_speed"]
                path["change"][1] = clipped(gain, -_MOST_CHANGE, _MOST_CHANGE)
                path["change"][0] = _NEW_TURN * (turn - path["turning"])
        for _ in range(_SWEEPS):
            clear = True
            for one in range(count):
                for other in range(one):
                    if min(free[one], free[other]) and max(free[one], free[other]) > 1:
                        gap = moved(positions[world, one], -1.0, positions[world, other])
                        closing = moved(velocities[world, one], -1.0, velocities[world, other])
                        pair, frees = (team[one], team[other]), (free[one], free[other])
                        for obedience in _OBEDIENCE:
                            clear &= _part(*pair, *frees, gap, closing, obedience)
            if clear:
                break
        for row in range(count):
            path, rising = team[row], reading(telemetry[world, row])["vertical_speed"]
            if path["given"][1]:
                climbs[row] = rising + path["change"][1]
            if path["given"][0] or path["given"][1]:
                turn = path["turning"] + path["change"][0] / _NEW_TURN
                bank = angle(turn, G + pull_towards(rising, climbs[row]))
                banks[row] = clipped(bank, -MAX_BANK, MAX_BANK)


@inlined
def _change_of(path: Any, obedience: float) -> Vector:
    aside = _LASTING * path["turning"] + obedience * path["change"][0]
    level = moved(scale(load(path["right"]), aside), _LASTING, path["speeding"])
    return moved(level, obedience * path["change"][1], path["up"])


@inlined
def _leverage(seconds: float) -> float:
    """Metres by then, for each m/s of change."""
    return seconds - _LAG * (1 - math.exp(-seconds / _LAG))


@inlined
def _part(
    one: Any, other: Any, free: int, others: int, gap: Vector, closing: Vector, obedience: float
) -> bool:
    """Open their nearest miss. Returns whether they were clear already."""
    change = moved(_change_of(one, obedience), -1.0, _change_of(other, obedience))
    room = SEPARATION + min(_ROOM_PER_G * abs(one["load"] - other["load"]), SEPARATION)
    if length(gap) - _HORIZON * (length(closing) + length(change)) > room:
        return True
    miss, when, earlier = gap, 0.0, gap
    for second in range(1, _HORIZON + 1):
        later = moved(moved(gap, float(second), closing), _leverage(float(second)), change)
        stretch = moved(later, -1.0, earlier)
        share = nearest_share(earlier, stretch)
        nearest = moved(earlier, share, stretch)
        if length(nearest) < length(miss):
            miss, when = nearest, second - 1 + share
        earlier = later
    aside, above = dot(miss, load(one["right"])), dot(miss, load(one["up"]))
    across = math.sqrt(aside**2 + above**2)
    lacking = math.sqrt(max(room**2 - dot(miss, miss) + across**2, 0.0)) - across
    if lacking < 0.01 or when == 0:  # or they are parting
        return True
    # At least half is vertical, since even a slow or heavy aircraft can push its nose down at once.
    sideways = abs(aside) + _TIE
    way = math.copysign(sideways, aside), math.copysign(max(abs(above), sideways), above)
    size = lacking / (obedience * max(_leverage(when), 1.0)) / math.sqrt(way[0] ** 2 + way[1] ** 2)
    size /= 2.0 if min(free, others) > Freedom.NONE.value else 1.0
    facing = dot(load(one["right"]), load(other["right"]))
    _give_way(one, free, size * way[0], size * way[1])
    _give_way(other, others, -size * way[0] * facing, -size * way[1])
    return False


@inlined
def _give_way(path: Any, free: int, aside: float, up: float) -> None:
    if free > Freedom.NONE.value:
        given, change = path["given"], path["change"]
        aside = clipped(given[0] + aside, -_MOST_CHANGE, _MOST_CHANGE) - given[0]
        up *= path["upright"]  # in a steep bank, a pull is mostly a turn, and would rock it
        up = clipped(change[1] + up, -_MOST_CHANGE, _MOST_CHANGE) - change[1]
        up = up if free == Freedom.ANY.value else max(up, -given[1])
        for axis, amount in enumerate((aside, up)):
            given[axis] += amount
            change[axis] += amount
