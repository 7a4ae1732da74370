"""The supervisor's own pilot in the air. It follows its aims only as far as that is safe."""

import math
from typing import Any

import numpy as np

from kspfly.flight.angles import clipped
from kspfly.flight.autopilot import ROLL_RATE, Autopilot, bank_towards, climb_towards, stick_per_g
from kspfly.flight.capabilities import Planet
from kspfly.flight.controls import ROLL, THROTTLE
from kspfly.flight.kerbin import STANDARD_GRAVITY as G
from kspfly.flight.runway_pilot import take_off_pitch, way_to_line
from kspfly.flight.runway_sequence import flare_sink
from kspfly.flight.station_keeping.commands import MAX_ROLL_RATE
from kspfly.flight.telemetry import Reading, Telemetry, reading
from kspfly.flight.terrain_ahead import TURNING_BANK
from kspfly.numerics.arrays import Array, Floats, Mask
from kspfly.numerics.compiler import inlined, kernel
from kspfly.supervisor.barrier import Freedom, keep_apart
from kspfly.supervisor.limits import EASY, FASTEST, SLOW, TOO_SLOW, Reason
from kspfly.supervisor.monitor import Watch
from kspfly.supervisor.stabiliser import STABILISER, identify_all, stabilise, trim_stick

_USUAL_BANK = 30.0  # degrees
_GENTLE_STICK, _GENTLE_ROLL = 0.25, 0.8  # stick, and rad/s²; the larger counts
_WARY_ROLL_RATE = 10.0  # degrees/s, of an aircraft that is unstable in yaw
_PLAN = np.dtype(
    [
        # Given before each step.
        ("flaring", "?"),  # it is to finish a landing
        ("detour", "f8"),  # a heading that avoids high ground, or NaN
        ("summit", "f8"),  # m, the least altitude that clears the rest
        ("kept_speed", "f8"),  # m/s, for want of an aim
        # What it asks of the autopilot.
        ("bank", "f8"),
        ("climb", "f8"),
        ("airspeed", "f8"),
        ("roll_rate", "f8"),
        ("least_throttle", "f8"),
        ("most_throttle", "f8"),
    ]
)


class Recovery:
    """For a flat batch. `watches` are the monitor's."""

    def __init__(self, watches: Array, planet: Planet) -> None:
        self.plans = np.zeros(len(watches), _PLAN)
        self._watches = watches
        self._autopilot = Autopilot(len(watches), planet=planet)
        self._autopilot.follow_load(at_any_speed=True)
        self._stabilisers = np.zeros(len(watches), STABILISER)

    def forget(self, mask: Mask) -> None:
        """These may be other aircraft from now on."""
        self._stabilisers[mask] = 0

    def observe(self, now: Telemetry, ground: Array, authority: Floats) -> None:
        identify_all(self._stabilisers, self._watches, now.values, ground, authority)

    def engage(self, now: Telemetry, authority: Floats, mask: Mask) -> None:
        trimmed = Telemetry(now.values.copy())
        _find_trims(self._stabilisers, trimmed.values, authority)
        self._autopilot.engage(trimmed, mask)
        self.plans["kept_speed"][mask] = now["airspeed"][mask]

    def fly(
        self, now: Telemetry, authority: Floats, aims: Array, wheels: Array, own: Mask
    ) -> Floats:
        """Controls, (count, 4). `own`, (worlds, aircraft), are those that will get them."""
        plans = self.plans
        _plan_all(plans, self._watches, now.values, aims, wheels)
        if own.shape[1] > 1:
            self._keep_apart(now, own)
        setpoints = {name: plans[name] for name in ("bank", "climb", "airspeed")}
        wary = Telemetry(now.values.copy())
        wary["angle_of_attack"] *= self._watches["wariness"]  # which limits its pull
        controls = self._autopilot.fly(
            wary, authority, **setpoints, throttle=1.0, max_roll_rate=plans["roll_rate"]
        )
        _finish(plans, self._stabilisers, now.values, authority, controls)
        return controls

    def _keep_apart(self, now: Telemetry, own: Mask) -> None:
        """None is pushed towards the ground."""
        plans, watches = self.plans, self._watches
        low = now["altitude"] < plans["summit"] + watches["clearance"]
        low |= watches["danger"] == Reason.GROUND
        # A dodge would tumble an unstable aircraft that is being caught, so the others give way.
        fixed = ~own.ravel() | plans["flaring"] | (watches["unstable"] & watches["unsteady"])
        freedom = np.select(
            [now["crashed"] > 0, fixed, low],
            [Freedom.ABSENT, Freedom.NONE, Freedom.UP_OR_ASIDE],
            Freedom.ANY,
        )
        bank, climb = (plans[name].reshape(own.shape) for name in ("bank", "climb"))
        team = Telemetry(now.values.reshape(*own.shape, -1))
        keep_apart(team, freedom.reshape(own.shape), bank, climb)


@kernel
def _find_trims(stabilisers: Array, telemetry: Floats, authority: Floats) -> None:
    """The stick of a pilot in trouble is no trim to start from, so put in that of level flight."""
    for index in range(len(telemetry)):
        own, now = stabilisers[index], reading(telemetry[index])
        for_one_g = now["stick_pitch"] / max(now["g_load"], 1.0)
        if own["slope"][0] > 0:  # an unstable one's stick has little to do with its load
            now["stick_pitch"] = clipped(trim_stick(own), -0.5, 0.5)
        elif now["angle_of_attack"] < 0 or now["lift"] < 0.6 * G * now["mass"]:
            usual = stick_per_g(for_one_g, max(authority[index, 0], 0.05))
            now["stick_pitch"] = clipped(usual, -0.1, 0.5)
        else:
            now["stick_pitch"] = clipped(for_one_g, -0.1, 0.9)


@kernel
def _plan_all(plans: Array, watches: Array, telemetry: Floats, aims: Array, wheels: Array) -> None:
    for index in range(len(plans)):
        plan, watch, now = plans[index], watches[index], reading(telemetry[index])
        clearance = watch["height"] - wheels[index]["legs"]
        if plan["flaring"]:
            way = way_to_line(watch["way"], watch["right"], now["airspeed"])
            plan["bank"] = watch["lined_up"] * bank_towards(now, way, 2.0 + 0.4 * clearance)
            plan["climb"] = -flare_sink(clearance, now["vertical_speed"], 0.0)
            plan["roll_rate"], plan["least_throttle"], plan["most_throttle"] = 45.0, 0.0, 0.0
        else:
            _plan_climb(plan, watch, now, aims[index])
            _plan_bank(plan, watch, now, aims[index])
            _plan_power(plan, watch, now, aims[index])
        if wheels[index]["stands"] and clearance < 10.0:  # mind the tail
            most = take_off_pitch(wheels[index]["stance"], wheels[index]["tail_strike"])
            room = math.radians(most + 1.0 + 2.0 * max(clearance, 0.0) - now["pitch"])
            plan["climb"] = min(plan["climb"], now["vertical_speed"] + room * now["airspeed"])


@inlined
def _share(value: float, start: float, end: float) -> float:
    return clipped((value - start) / (end - start), 0.0, 1.0)


@inlined
def _plan_climb(plan: Any, watch: Watch, now: Reading, aim: Any) -> None:
    speed, slowness, climb = now["airspeed"], watch["slowness"], aim["climb"]
    if math.isnan(climb):
        climb = 0.0 if math.isnan(aim["altitude"]) else climb_towards(now, aim["altitude"])
    if watch["unsteady"]:
        climb = clipped(climb, 0.0, 20.0)
    climb = max(climb, climb_towards(now, plan["summit"], 0.3 * speed) / 2)
    # Speed comes before height, and the ground before both.
    steepest = 0.3 * _share(slowness, SLOW, EASY - 2) - 0.2 * _share(
        slowness, TOO_SLOW - 2, TOO_SLOW + 1
    )
    short = aim["clearance"] - watch["height"]
    floor = watch["ground_rise"] + (0.15 if short > 0 else 0.08) * short
    most = speed * (0.125 - 0.1 * _share(slowness, SLOW, TOO_SLOW))
    plan["climb"] = max(min(climb, steepest * speed), min(floor, max(most, watch["ground_rise"])))


@inlined
def _plan_bank(plan: Any, watch: Watch, now: Reading, aim: Any) -> None:
    bank, plan["roll_rate"] = aim["bank"], MAX_ROLL_RATE
    if not math.isnan(plan["detour"]):
        bank, plan["roll_rate"] = bank_towards(now, plan["detour"], TURNING_BANK), 45.0
    elif math.isnan(bank):
        heading = now["heading"] if math.isnan(aim["heading"]) else aim["heading"]
        bank, plan["roll_rate"] = bank_towards(now, heading, _USUAL_BANK), 45.0
    # No steeper than leaves some pull in hand, nor than the ground allows.
    most = max(math.degrees(math.acos(min(1.2 * watch["slowness"] / TOO_SLOW, 1.0))), 10.0)
    most = min(most, 80.0 * _share(watch["height"] / aim["clearance"], 0.4, 1.4))
    if watch["unsteady"]:
        most, plan["roll_rate"] = 0.0, ROLL_RATE
    if watch["yawing"] > 0 and abs(now["roll"]) < 60.0:  # a roll turns its attack into sideslip
        plan["roll_rate"] = min(plan["roll_rate"], _WARY_ROLL_RATE)
    plan["bank"] = clipped(bank, -most, most)


@inlined
def _plan_power(plan: Any, watch: Watch, now: Reading, aim: Any) -> None:
    speed, slowness = now["airspeed"], watch["slowness"]
    if slowness > EASY + 1:
        plan["kept_speed"] = max(plan["kept_speed"], speed)
    lever, wanted = aim["throttle"], aim["airspeed"]
    if math.isnan(lever) or watch["unsteady"]:
        lever, wanted = 1.0, plan["kept_speed"] if math.isnan(wanted) else wanted
    if watch["unsteady"]:
        wanted = max(wanted, plan["kept_speed"])
    # Jets are slow to answer, so it never even makes for a speed that is too low.
    slowest = speed * min(math.sqrt(slowness / (EASY + 1)), 1.5)
    plan["airspeed"] = wanted if math.isnan(wanted) else max(wanted, slowest)
    # One that is in trouble with speed to spare, or is near the limit, has no use for more.
    hurtling = watch["unsteady"] and slowness < EASY / 2 and now["mach"] > 1.0
    lever = 0.0 if hurtling or now["dynamic_pressure"] > FASTEST else lever
    low = watch["height"] < aim["clearance"] / 2 and now["mach"] < 1.0
    plan["least_throttle"] = 1.0 if low else _share(slowness, EASY + 1, SLOW)
    plan["most_throttle"] = lever


@inlined
def _gentle_roll(stick: float, now: Reading, authority: float) -> float:
    """Slow surfaces lag so far behind a large stick that a fast jet would rock its wings.

    It may still use all of it to stop a quick roll, or to right itself in thick air.
    """
    stopping = _share(-math.copysign(1.0, stick) * now["roll_rate"], 55.0, 90.0)
    urgent = _share(abs(now["roll"]), 60.0, 90.0) * _share(now["altitude"], 9000.0, 6000.0)
    most = max(_GENTLE_STICK, _GENTLE_ROLL / authority)
    most += max(_share(now["airspeed"], 300.0, 200.0), stopping, urgent)
    return clipped(stick, -most, most)


@kernel
def _finish(
    plans: Array, stabilisers: Array, telemetry: Floats, authority: Floats, controls: Floats
) -> None:
    for index in range(len(plans)):
        plan, own = plans[index], controls[index]
        own[THROTTLE] = max(min(own[THROTTLE], plan["most_throttle"]), plan["least_throttle"])
        now = reading(telemetry[index])
        own[ROLL] = _gentle_roll(own[ROLL], now, max(authority[index, 1], 0.05))
        stabilise(stabilisers[index], now, authority[index], own)
