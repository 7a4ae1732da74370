"""Tries aircraft out, for what a trip asks of them: the runway's work, and the range."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from kspfly.flight import frames
from kspfly.flight.backend import make_starts
from kspfly.flight.controls import THROTTLE, Controls
from kspfly.flight.kerbin import TICK
from kspfly.flight.landing import (
    FIELD,
    FLYING_SHARE,
    ROTATE_SHARE,
    STICK_ROOM,
    UTMOST_STICK,
    approach_limits,
)
from kspfly.flight.runway_pilot import RunwayPilot
from kspfly.flight.runway_sequence import REARING, RunwaySequence
from kspfly.flight.runways import KSC, Runway
from kspfly.flight.stance import down_at
from kspfly.flight.telemetry import Telemetry
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.sim.airframe import Airframe
from kspfly.sim.balance import balance, launch, pose
from kspfly.sim.envelope import metres_per_kg
from kspfly.sim.findings import remembered
from kspfly.sim.fleet import Fleet, fresh_states
from kspfly.sim.landscape import make_landscape
from kspfly.sim.standing import stand, undercarriage_of

Spreads = Mapping[str, float]  # by the state that each scales

_ALTITUDE = 150.0  # m
_SPEEDS = np.geomspace(25.0, 260.0, 24)  # m/s
_RUNWAY = Runway(start=(0, 0), end=(0, 0.6), elevation=100, width=70)  # 6 km
_LANDSCAPE = make_landscape([_RUNWAY])
_CLEAR = 3.0  # m beneath the wheels
_ROLLING_SHARE, _CLIMB_SHARE = 0.97, 1.8  # of the approach speed: with the nose down, and climbing
_APPROACH_PUSH = 1.5  # m/s² from engines that have just been set to idle
_CLIMBING_AWAY, _TUMBLING = 6.0, 35.0  # s after the wheels are clear, and degrees of attack
_WALKING = 3.0  # m/s
_FIRM_SINK, _DROP = 1.5, 0.3  # m/s of a trial's touchdown, and m above the runway at its start
_EDGE_CLIMB, _EDGE_DROP = 5.0, 45.0  # degrees of climb from an edge, and m that it may first sink
_STEP_TICKS, _MOST_STEPS, _TOUCHDOWN_STEPS, _EDGE_STEPS = 5, 1200, 30, 130


def field_performance(airframes: Sequence[Airframe], spreads: Spreads) -> list[tuple[float, ...]]:
    """For each, the fields of FIELD."""
    found = remembered(f"field {spreads}", airframes, lambda new: _try(np.array(new), spreads))
    return [tuple(each) for each in found]


def _try(airframes: Array, spreads: Spreads) -> Any:
    found = np.zeros(len(airframes), FIELD)
    wheels = np.array([undercarriage_of(each) for each in airframes])
    clean, lowered = (_with(airframes, flaps=down) for down in (False, True))
    speed, attack, found["least_stick"] = _approach(clean, wheels, {})
    if (has := lowered != clean).any():
        slower, angle, _ = _approach(lowered[has], wheels[has], {})
        found["flaps"][has] = helps = slower < speed[has]
        speed[found["flaps"] > 0], attack[found["flaps"] > 0] = slower[helps], angle[helps]
    found["approach_speed"], found["attack"], found["worst_approach_speed"] = speed, attack, speed
    landing = np.where(found["flaps"], lowered, clean)
    if any(spreads.values()):
        found["worst_approach_speed"] = _approach(landing, wheels, spreads)[0]
    found["worst_take_off"] = found["worst_run_up"] = np.inf
    if (able := (wheels["stands"] > 0) & np.isfinite(found["worst_approach_speed"])).any():
        about = wheels[able], found[able], spreads
        wet = _with(airframes[able], afterburner=True, airbrakes=False, reversers=False)
        found["worst_take_off"][able], found["worst_run_up"][able] = _take_off(wet, *about)
        names = "worst_braking", "most_brakes", "chutes"
        for name, column in zip(names, _roll_out(clean[able], *about), strict=True):
            found[name][able] = column
        found["worst_braking"][able] *= _touches_down_whole(landing[able], *about)
        handling = _handling(airframes[able], _CLIMB_SHARE * speed[able])
        found["sideslip"][able], found["roll"][able], found["yaw"][able] = handling
    return found.tolist()


def ranges_at(airframe: Airframe, altitude: float, speeds: Floats, spreads: Spreads) -> Floats:
    """m, at the burn of full tanks. A heavier aircraft has more fuel too, so it is as defined."""
    starts = make_starts(speeds.shape, altitude=altitude, airspeed=speeds)
    fleet = launch(airframe, fresh_states(airframe, len(speeds)), starts)
    trims, metres = balance(fleet), np.zeros(len(speeds))
    if trims.steady.any():
        metres[trims.steady] = metres_per_kg(fleet.select(np.flatnonzero(trims.steady)), trims)
    worst = 1 - max(spreads.get("lift_scale", 0.0), spreads.get("mass_scale", 0.0))
    return metres * airframe.definition.fuel.mass * worst


def level_sticks(airframe: Airframe, altitudes: Floats, speeds: Floats) -> Floats:
    """(points, 3): the pitch, roll and yaw sticks of level flight, or NaN where there is none."""
    starts = make_starts(speeds.shape, altitude=altitudes, airspeed=speeds)
    unknowns, steady = balance(launch(airframe, fresh_states(airframe, len(speeds)), starts))
    return np.where(steady[:, None], unknowns[:, 2:], np.nan)


def _with(airframes: Array, **levers: bool) -> Array:
    return np.array([each.with_systems(**levers) for each in airframes])


def _weakest(airframes: Array, spreads: Spreads) -> Array:
    states = fresh_states(airframes, len(airframes))
    for scale, spread in spreads.items():
        states[scale] = 1 + spread if scale == "mass_scale" else 1 - spread
    return states


def _approach(airframes: Array, wheels: Array, spreads: Spreads) -> tuple[Floats, Floats, Floats]:
    """The slowest speed within the limits of attack and stick, its angle, and `least_stick`."""
    each, rows = airframes.repeat(len(_SPEEDS)), np.arange(len(airframes))
    speeds = np.tile(_SPEEDS, len(airframes))
    starts = make_starts(speeds.shape, altitude=_ALTITUDE, airspeed=speeds, gear=1.0)
    unknowns, steady = balance(launch(each, _weakest(each, spreads), starts))
    angles, sticks = unknowns.reshape(len(rows), -1, 5)[..., [0, 2]].transpose(2, 0, 1)
    sticks = np.where(steady.reshape(sticks.shape), sticks, np.inf)
    attack, stick = approach_limits(wheels["tail_strike"][:, None], _SPEEDS)
    least = np.minimum(sticks.min(axis=1) + STICK_ROOM, UTMOST_STICK)
    usage = np.maximum(angles / attack, sticks / np.maximum(least[:, None], stick))
    first = (usage <= 1).argmax(axis=1)
    slower = np.maximum(first - 1, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        share = (1 - usage[rows, first]) / (usage[rows, slower] - usage[rows, first])
    share = np.nan_to_num(share, posinf=0.0)
    speed = _SPEEDS[first] + share * (_SPEEDS[slower] - _SPEEDS[first])
    angle = angles[rows, first] + share * (angles[rows, slower] - angles[rows, first])
    return np.where(usage[rows, first] <= 1, speed, np.inf), angle, least


def _on_the_runway(airframes: Array, spreads: Spreads, along: float = 0.0, **start: Any) -> Fleet:
    latitude, longitude, heading = _RUNWAY.place(along)
    place = {"latitude": latitude, "longitude": longitude, "heading": heading}
    starts = make_starts((len(airframes),), on_ground=1.0, **place, **start)
    return stand(airframes, _weakest(airframes, spreads), starts, _LANDSCAPE)


def _roll(
    fleet: Fleet, pilot: RunwaySequence, **levers: Floats
) -> Iterator[tuple[Telemetry, Floats]]:
    """After each step: the telemetry, and the metres so far, or infinity once it has failed."""
    now = fleet.observe()
    for _ in range(_MOST_STEPS):
        own = pilot.controls(now, fleet.ground(), fleet.authority())
        controls = Controls(own.primary, {**own.levers, **levers})
        now = fleet.advance(fleet.commands(controls), _STEP_TICKS)
        along = _RUNWAY.locate(now["latitude"], now["longitude"])[0]
        yield now, np.where((now["crashed"] > 0) | (along > _RUNWAY.length), np.inf, along)


def _take_off(airframes: Array, wheels: Array, field: Array, spreads: Spreads) -> Floats:
    """(2, count): metres until the wheels are clear, and until it has the speed to fly.

    Both are infinite if it is wrecked on a runway of KSC's length, or tumbles as it climbs away.
    If it is still on its wheels at that runway's end, the second counts only if it flies off there.
    """
    fleet = _on_the_runway(airframes, spreads, airspeed=0.0)
    rotate, flying = ROTATE_SHARE * field["approach_speed"], field["worst_approach_speed"]
    pilot = RunwaySequence.taking_off(fleet.observe(), wheels, _RUNWAY.heading, rotate)
    metres, since = np.full((2, len(airframes)), np.nan), np.zeros(len(airframes))
    at_the_end = np.zeros(len(airframes))  # m/s
    for now, along in _roll(fleet, pilot):
        clear = now["altitude"] - _RUNWAY.elevation - wheels["legs"] > _CLEAR
        marks = np.array([clear, clear | (now["airspeed"] > FLYING_SHARE * flying)])
        metres = np.where(np.isnan(metres) & (marks | np.isinf(along)), along, metres)
        since += ~np.isnan(metres[0]) * _STEP_TICKS * TICK
        near = _RUNWAY.locate(now["latitude"], now["longitude"])[0] < KSC.length
        lost = (now["crashed"] > 0) | (clear & (np.abs(now["angle_of_attack"]) > _TUMBLING))
        metres[:, lost & near & (since < _CLIMBING_AWAY)] = np.inf
        at_the_end[near] = now["airspeed"][near]
        if since.min() >= _CLIMBING_AWAY:
            break
    metres = np.nan_to_num(metres, nan=np.inf, posinf=np.inf)
    if len(rows := np.flatnonzero((metres[0] > KSC.length) & (metres[1] < KSC.length))):
        falls = rows[~_flies_off(airframes[rows], at_the_end[rows], spreads)]
        metres[1, falls] = metres[0, falls]
    return metres


def _flies_off(airframes: Array, speed: Floats, spreads: Spreads) -> Mask:
    """Over the grass and off its edge, with sticks near those of level flight, lest it rear up."""
    starts = make_starts(speed.shape, altitude=_ALTITUDE, airspeed=speed, gear=1.0)
    trims = balance(launch(airframes, _weakest(airframes, spreads), starts)).unknowns
    fleet = _on_the_runway(airframes, spreads, _RUNWAY.length, airspeed=speed, throttle=1.0)
    pilot, now, pitch = RunwayPilot(len(speed)), fleet.observe(), trims[:, 0] + _EDGE_CLIMB
    whole, rolling = np.ones((2, len(speed)), bool)
    for _ in range(_EDGE_STEPS):
        now["stick_pitch"] = 0.0
        pilot.engage(now, rolling)  # so that no pull builds up while the wheels hold the nose down
        controls = trims[:, 1:] + pilot.fly(now, fleet.authority(), pitch, _RUNWAY.heading)
        controls[:, THROTTLE] = 1.0
        now = fleet.advance(np.clip(controls, -1.0, 1.0), _STEP_TICKS)
        rolling &= now["altitude"] > _RUNWAY.elevation
        whole &= (now["crashed"] == 0) & (np.abs(now["angle_of_attack"]) < _TUMBLING)
        whole &= now["altitude"] > _RUNWAY.elevation - _EDGE_DROP
    return whole


def _touches_down_whole(airframes: Array, wheels: Array, field: Array, spreads: Spreads) -> Mask:
    """From its approach. If a wheel far back touches first, the nose slams down and breaks."""
    speed, (latitude, longitude, heading) = field["worst_approach_speed"], _RUNWAY.place(0.0)
    place = {"latitude": latitude, "longitude": longitude, "heading": heading}
    reach = [
        (each.contacts["position"] @ down_at(attack, 0.0)).max()
        for each, attack in zip(airframes, field["attack"], strict=True)
    ]
    path = {"altitude": _RUNWAY.elevation + _DROP + np.array(reach), "climb": -_FIRM_SINK}
    starts = make_starts(speed.shape, airspeed=speed, gear=1.0, **place, **path)
    fleet = launch(airframes, _weakest(airframes, spreads), starts)
    trims, fleet.landscape = balance(fleet), _LANDSCAPE
    gliding, now = pose(fleet, trims.unknowns), fleet.observe()
    pilot, down = RunwaySequence.stopping_on(now, wheels, heading, 1.0), np.zeros(len(speed), bool)
    for _ in range(_TOUCHDOWN_STEPS):
        pilot.begin(~down, now, wheels, heading, 0.0, True)
        down |= fleet.ground()["contact"] > 0
        rolling = pilot.controls(now, fleet.ground(), fleet.authority()).primary
        now = fleet.advance(np.where(down[:, None], rolling, gliding), _STEP_TICKS)
    return np.asarray((now["crashed"] == 0) | ~trims.steady)


def _roll_out(airframes: Array, wheels: Array, field: Array, spreads: Spreads) -> Floats:
    """(3, count): the mean braking in m/s², and the levers of brakes and chutes that did best."""
    ways = [
        (row, brakes, chutes)
        for row, each in enumerate(airframes)
        for brakes in sorted({1.0, wheels["most_brakes"][row]})
        for chutes in range(1 + ("chutes" in each.definition.levers))
    ]
    rows, brakes, chutes = map(np.array, zip(*ways, strict=True))
    speed, wheels = _ROLLING_SHARE * field["worst_approach_speed"][rows], wheels[rows]
    pushes = [sum(each.max_thrusts(0.0, 1.225)) / each.definition.mass for each in airframes]
    throttle = np.minimum(_APPROACH_PUSH / np.array(pushes)[rows], 1.0)
    fleet = _on_the_runway(airframes[rows], spreads, airspeed=speed, throttle=throttle)
    pilot = RunwaySequence.stopping_on(fleet.observe(), wheels, _RUNWAY.heading, brakes)
    metres, opened = np.full(len(rows), np.nan), chutes.astype(float)
    for now, along in _roll(fleet, pilot, airbrakes=np.ones(len(rows)), chutes=opened):
        opened *= now["pitch"] < wheels["stance"] + REARING
        stopped = (now["airspeed"] < _WALKING) | np.isinf(along)
        metres = np.where(np.isnan(metres) & stopped, along, metres)
        if not np.isnan(metres).any():
            break
    # The brakes take about a second to bite, which `stopping_distance` counts apart.
    braked = np.maximum(np.nan_to_num(metres, nan=np.inf, posinf=np.inf) - speed / 2, 1.0)
    found = np.array([speed**2 / (2 * braked), brakes, chutes])
    best = [np.where(rows == row, found[0], -1.0).argmax() for row in range(len(airframes))]
    return found[:, best]


def _handling(airframes: Array, speeds: Floats) -> tuple[Floats, Floats, Floats]:
    """The degrees of sideslip that full rudder can undo, and its authority in roll and in yaw."""
    each, starts = airframes.repeat(2), make_starts((2 * len(speeds),), altitude=_ALTITUDE)
    starts["airspeed"] = speeds.repeat(2)
    fleet = launch(each, fresh_states(each, len(each)), starts)
    unknowns = balance(fleet).unknowns
    controls, turns = pose(fleet, unknowns), frames.turn(2, np.tile([0.5, -0.5], len(speeds)))
    fleet.states["attitude"] = frames.compose(fleet.states["attitude"], turns)
    right, left = fleet.advance(controls, 1)["yaw_rate"].reshape(-1, 2).T
    growth = np.radians(right - left) / TICK  # rad/s² for each degree
    _, roll, yaw = fleet.authority()[::2].T
    return np.where(growth > 0, yaw / np.maximum(growth, 1e-9), np.inf), roll, yaw
