"""What a wingman sees. It is the same whatever the shape, the aircraft, and how many fly."""

import math

import numpy as np

from kspfly.flight.angles import wrapped
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.kerbin import TICK
from kspfly.flight.relative import rows_of
from kspfly.flight.station_keeping.picture import LOOKAHEAD, NOTICED, THREATS, Picture, View
from kspfly.flight.telemetry import Reading, Telemetry, reading
from kspfly.numerics.arrays import Array, Floats
from kspfly.numerics.compiler import inlined, kernel
from kspfly.tasks.scaling import ANY, Rows, put_inputs, squash, squash_each

FARTHEST = 2500.0  # m; larger errors look like this one, so the policy stays on known ground
_FADE = 30.0  # m, over which another aircraft fades in, or it would disturb station-keeping


def axes(name: str) -> list[str]:
    return [f"{name}_{axis}" for axis in ("ahead", "right", "up")]


_STATION = (
    *axes("slot_error"),
    *axes("velocity"),
    *axes("acceleration"),
    *axes("slot_swing")[:2],
    *axes("slot_acceleration")[:2],
)
_OWN = (
    *("roll_from_lead", "roll_rate", "pitch_rate", "angle_of_attack", "sideslip"),
    *("spool", "spool_lag", "thrust_rate", "full_thrust", "drag", "airspeed"),
    *("pitch_authority", "roll_authority", "last_turn", "last_climb", "last_throttle"),
    *("spool_up_rate", "spool_down_rate", "spare_thrust"),
)
_LEAD = (
    *("lead_roll", "lead_roll_rate", "lead_climb", "lead_spool", "lead_spool_lag"),
    *("lead_acceleration_ahead", "lead_acceleration_up"),
)
_TRENDS = (*axes("mean_error"), "mean_turn", "mean_climb", "mean_throttle")
_THREAT = ("", "_seconds", *axes("_gap"), *axes("_miss"), *axes("_velocity"), *axes("_slot_error"))
NAMES = (
    *_STATION,
    *_OWN,
    *_LEAD,
    *_TRENDS,
    *(f"threat{rank}{part}" for rank in range(THREATS) for part in _THREAT),
)
_FIRST_THREAT, _EACH_THREAT = NAMES.index("threat0"), len(_THREAT)


def observe(
    picture: Picture,
    before: Telemetry,
    authority: Floats,
    actions: Floats,
    spool_rates: Floats,
    trends: Floats,
) -> Array:
    """(worlds, wingmen, len(NAMES)), from the last `actions`, (worlds, wingmen, 3 or 4)."""
    observation = np.zeros((*actions.shape[:2], len(NAMES)), np.float32)
    flight = picture.views, rows_of(picture.now), rows_of(before), authority
    _observe(*flight, actions, spool_rates, trends, observation)
    return observation


@kernel
def _observe(
    views: Array,
    telemetry: Floats,
    before: Floats,
    authority: Floats,
    actions: Floats,
    spool_rates: Floats,
    trends: Floats,
    observation: Floats,
) -> None:
    for world in range(len(views)):
        team, lead = views[world], reading(telemetry[world, -1])
        of_lead = _lead(team[-1], lead)
        upright = max(math.cos(math.radians(lead["roll"])), 0.3)
        tightening = G * math.radians(lead["roll_rate"]) / max(lead["airspeed"], 20.0) / upright**2
        for row in range(observation.shape[1]):
            own, earlier = reading(telemetry[world, row]), reading(before[world, row])
            values = (
                *_station(team[row], team[-1], tightening),
                *_own(
                    own,
                    earlier,
                    lead,
                    authority[world, row],
                    actions[world, row],
                    spool_rates[world, row],
                ),
                *of_lead,
            )
            seen = observation[world, row]
            put_inputs(seen, values)
            for column in range(len(_TRENDS)):
                seen[len(values) + column] = 2.5 * trends[world, row, column]
            for rank in range(THREATS):
                if team[row]["threat_distance"][rank] < NOTICED:
                    _put_threat(seen, team, row, rank)


@inlined
def _station(view: View, lead: View, tightening: float) -> tuple[float, ...]:
    """As _STATION. `tightening` is the change in the lead's rate of turn, in rad/s²."""
    error, velocity, turn = view["error"], view["velocity"], lead["turn_rate"]
    ahead, right = view["place"][0] - error[0], view["place"][1] - error[1]  # of the slot
    own, leads = view["acceleration"], lead["acceleration"]
    return squash_each(
        (
            *_rows(error, 3.0),
            *_rows(velocity, 0.7),
            (own[0] - leads[0], 0.25, ANY),
            (own[1] - leads[1], 0.4, ANY),
            (own[2] - leads[2], 0.4, ANY),
            (-turn * right, 2.0, ANY),
            (turn * ahead, 2.0, ANY),
            (-tightening * right - turn**2 * ahead, 0.25, ANY),
            (tightening * ahead - turn**2 * right, 0.4, ANY),
        )
    )


@inlined
def _own(
    now: Reading,
    before: Reading,
    lead: Reading,
    authority: Floats,
    action: Floats,
    spool_rates: Floats,
) -> tuple[float, ...]:
    """As _OWN."""
    mass, seconds = max(now["mass"], 1.0), max(now["time"] - before["time"], TICK)
    full_thrust = now["thrust"] / max(now["spool"], 1e-3) / mass
    roll, roll_rate, pitch_rate, sideslip, spool_lag, thrust_rate = squash_each(
        (
            (wrapped(now["roll"] - lead["roll"]), 2.0, ANY),
            (now["roll_rate"], 3.0, ANY),
            (now["pitch_rate"], 1.0, ANY),
            (now["sideslip"], 0.5, ANY),
            (now["throttle"] - now["spool"], 0.05, ANY),
            ((now["thrust"] - before["thrust"]) / mass / seconds, 0.15, ANY),
        )
    )
    return (
        *(roll, roll_rate, pitch_rate, now["angle_of_attack"] / 6, sideslip),
        *(2 * now["spool"] - 1, spool_lag, thrust_rate),
        math.log((full_thrust + 0.5) / 8),
        math.log((now["drag"] / mass + 0.1) / 3),
        2 * math.log((now["airspeed"] + 1) / 200),
        0.7 * math.log(authority[0] + 0.02),
        0.7 * math.log(authority[1] / 4 + 0.01),
        1.5 * action[0],
        1.5 * action[1],
        1.5 * action[2],
        1.5 * math.log(spool_rates[0] / 0.2),
        1.5 * math.log(spool_rates[1] / 0.3),
        math.log((full_thrust * (1 - min(now["spool"], 1.0)) + 0.2) / 4),
    )


@inlined
def _lead(view: View, lead: Reading) -> tuple[float, ...]:
    """As _LEAD."""
    return (
        lead["roll"] / 40,
        squash(lead["roll_rate"], 3.0),
        lead["vertical_speed"] / 20,
        2 * lead["spool"] - 1,
        squash(lead["throttle"] - lead["spool"], 0.05),
        squash(view["acceleration"][0], 0.5),
        squash(view["acceleration"][2], 0.7),
    )


@inlined
def _put_threat(seen: Floats, team: Array, row: int, rank: int) -> None:
    """As _THREAT. The other's slot error tells where it is going."""
    view, first = team[row], _FIRST_THREAT + rank * _EACH_THREAT
    nearness = (NOTICED - view["threat_distance"][rank]) / _FADE
    presence, error = min(nearness, 1.0), team[view["threat_row"][rank]]["error"]
    seen[first] = nearness
    seen[first + 1] = presence * view["threat_seconds"][rank] * (2 / LOOKAHEAD)
    gap, miss = view["threat_gap"][rank], view["threat_miss"][rank]
    velocity = view["threat_velocity"][rank]
    values = squash_each(
        (*_rows(gap, 12.0), *_rows(miss, 4.0), *_rows(velocity, 3.0), *_rows(error, 20.0))
    )
    for column in range(len(values)):
        seen[first + 2 + column] = presence * values[column]


@inlined
def _rows(vector: Floats, fine: float) -> Rows:
    return (vector[0], fine, FARTHEST), (vector[1], fine, FARTHEST), (vector[2], fine, FARTHEST)
