"""Pulses each stick, and holds what we read against the game's own figures and the simulator."""

import time
from typing import Any

import numpy as np

from kspfly.errors import InputError, KspflyError
from kspfly.flight.angles import wrapped
from kspfly.flight.backend import make_starts
from kspfly.flight.controls import Controls
from kspfly.flight.kerbin import TICK
from kspfly.flight.telemetry import Telemetry
from kspfly.ksp.doctor.findings import FAILED, OK, SKIPPED, WARNING, Diagnosis
from kspfly.ksp.errors import NotFlyable
from kspfly.ksp.flying.flight import LiveFlight
from kspfly.ksp.link import procedures as krpc
from kspfly.ksp.starts.positioning import fly_to
from kspfly.numerics.arrays import Floats
from kspfly.sim.airframe import Airframe
from kspfly.sim.fleet import fresh_states
from kspfly.sim.trim import trim
from kspfly.supervisor.supervisor import STEP_TICKS

AXES = {"pitch": "pitch", "roll": "roll", "yaw": "heading"}  # and the angle that each turns
STEADY_SECONDS = 8.0
PULSE_STEPS = 6
PULSE_ACCELERATIONS = (0.5, 1.0, 0.3)  # rad/s², which set the size of each pulse
LEAST_ALTITUDE = 1500.0  # m
ALIKE = (0.7, 1.4)  # the game's response over the simulator's

# The game's own figures, and how far ours may differ. Its air angles use the root part's axes.
_FIGURES = {
    "pitch": (krpc.game_pitch, 0.2),
    "roll": (krpc.game_roll, 0.2),
    "heading": (krpc.game_heading, 0.2),
    "latitude": (krpc.game_latitude, 0.01),
    "longitude": (krpc.game_longitude, 0.01),
    "airspeed": (krpc.game_airspeed, 2.0),
    "angle_of_attack": (krpc.game_angle_of_attack, 1.0),
    "sideslip": (krpc.game_sideslip, 1.0),
}
_ROOT_PART_FIGURES = {"angle_of_attack", "sideslip"}


def check_flight(flight: LiveFlight, airframe: Airframe, diagnosis: Diagnosis) -> None:
    if len(flight.roles) > 1:
        diagnosis.add("flight check", SKIPPED, "it flies a lone aircraft; leave the team out")
        return
    pulses: dict[str, Any] = {}
    diagnosis.measurements["pulses"] = pulses
    try:
        flight.board()
        flight.require_airborne()
        flight.prepare()
        now = flight.telemetry
        altitude = np.maximum(now["altitude"], LEAST_ALTITUDE)
        level = make_starts(
            (1,), altitude=altitude, airspeed=now["airspeed"], heading=now["heading"]
        )
        for column, axis in enumerate(AXES):
            deadline = time.monotonic() + flight.game.settings.reset_seconds
            fly_to(flight, level, deadline, STEADY_SECONDS)
            pulses[axis] = _pulse(flight, column, axis)
            _judge_signs(diagnosis, axis, pulses[axis])
    except KspflyError as error:
        diagnosis.add("flight check", FAILED, str(error))
        return
    flight.game.rest()  # the simulator may need compiling
    _judge_attitude(diagnosis, list(pulses.values()))
    _judge_likeness(diagnosis, flight.aircraft[0].name, airframe, pulses)


def _pulse(flight: LiveFlight, column: int, axis: str) -> dict[str, Any]:
    authority = float(flight.authority[0, column])
    size = float(np.clip(PULSE_ACCELERATIONS[column] / authority, 0.02, 0.5))
    before, start = _both_readings(flight), flight.telemetry
    controls = start.controls.copy()
    controls[0, 2:] = 0.0
    controls[0, 1 + column] += size
    ticks, rates = [], []
    for _ in range(PULSE_STEPS):
        ticks.append(round(flight.step(Controls(controls), STEP_TICKS) / TICK))
        rates.append(float(flight.telemetry[f"{axis}_rate"][0] - start[f"{axis}_rate"][0]))
    return {
        "stick": size,
        "authority": authority,
        "start": {name: float(start[name][0]) for name in ("altitude", "airspeed", "mass")},
        "ticks": ticks,
        "rates": rates,  # degrees a second, over that at the start
        "before": before,
        "after": _both_readings(flight),
    }


def _both_readings(flight: LiveFlight) -> dict[str, dict[str, float]]:
    """Our figures and the game's, of one tick."""
    (craft,), connection = flight.aircraft, flight.game.connection
    frame = connection.ask(krpc.surface_frame(craft.vessel))
    over_surface = connection.ask(krpc.flight(craft.vessel, frame))
    reads, figures = (
        craft.reads(with_torque=False),
        [get(over_surface) for get, _ in _FIGURES.values()],
    )
    results = connection.call(*figures, *reads.values())
    values = craft.decode(flight.time, dict(zip(reads, results[len(figures) :], strict=True)))
    if values is None:
        raise NotFlyable(f"'{craft.name}' broke up. Try again at a lower speed.")
    return {
        "ours": {name: float(Telemetry(values)[name]) for name in _FIGURES},
        "game": dict(zip(_FIGURES, results, strict=False)),
    }


def _judge_signs(diagnosis: Diagnosis, axis: str, pulse: dict[str, Any]) -> None:
    angle = AXES[axis]
    turned = float(wrapped(pulse["after"]["game"][angle] - pulse["before"]["game"][angle]))
    rate = float(np.mean(pulse["rates"]))
    detail = (
        f"{pulse['stick']:+.2f} of stick: {rate:+.1f} deg/s, and the game's {angle} {turned:+.1f}"
    )
    if min(turned, rate) > 0.05:
        diagnosis.add(f"{axis} stick", OK, detail)
    else:
        cure = (
            "Both should rise. Check that its control surfaces are not inverted, that it is "
            "controlled from its cockpit, and that no other mod holds the controls."
        )
        diagnosis.add(f"{axis} stick", FAILED, f"{detail}. {cure}")


def _judge_attitude(diagnosis: Diagnosis, pulses: list[dict[str, Any]]) -> None:
    moments = [pulse[when] for pulse in pulses for when in ("before", "after")]
    gaps = {
        name: max(abs(wrapped(one["ours"][name] - one["game"][name])) for one in moments)
        for name in _FIGURES
    }
    wrong = {name: gap for name, gap in gaps.items() if gap > _FIGURES[name][1]}
    listed = ", ".join(f"{name} by {gap:.2f}" for name, gap in wrong.items())
    if not wrong:
        worst = max(gaps[angle] for angle in AXES.values())
        diagnosis.add("attitude", OK, f"ours is within {worst:.3f} deg of the game's own figures")
    elif wrong.keys() <= _ROOT_PART_FIGURES:
        why = "That is harmless if the root part is turned against the cockpit."
        diagnosis.add("attitude", WARNING, f"The game differs from us in {listed}. {why}")
    else:
        diagnosis.add("attitude", FAILED, f"The game differs in {listed}. Send us the report.")


def _judge_likeness(
    diagnosis: Diagnosis, name: str, airframe: Airframe, pulses: dict[str, Any]
) -> None:
    ratios = {}
    try:
        for column, (axis, pulse) in enumerate(pulses.items()):
            simulated = _simulate(airframe, column, axis, pulse)
            pulse["simulated_rates"] = simulated.tolist()
            ratios[axis] = max(pulse["rates"]) / simulated.max()
    except InputError as error:
        diagnosis.add("simulator", SKIPPED, str(error))
        return
    listed = ", ".join(f"{ratio:.2f} in {axis}" for axis, ratio in ratios.items())
    detail = f"'{name}' responds, beside the simulator's {airframe.definition.name}, by {listed}"
    if all(ALIKE[0] < ratio < ALIKE[1] for ratio in ratios.values()):
        diagnosis.add("simulator", OK, detail)
    else:
        cure = "If that is another aircraft, give yours with --aircraft. If not, send the report."
        diagnosis.add("simulator", WARNING, f"{detail}. {cure}")


def _simulate(airframe: Airframe, column: int, axis: str, pulse: dict[str, Any]) -> Floats:
    states = fresh_states(airframe, 1)
    burnt = airframe.definition.mass - pulse["start"]["mass"]
    states["fuel"] *= np.clip(1 - burnt / states["fuel"], 0.1, 1)
    where = {name: pulse["start"][name] for name in ("altitude", "airspeed")}
    fleet = trim(airframe, states, make_starts((1,), **where))
    start = fleet.observe()
    controls = start.controls.copy()
    controls[:, 1 + column] += pulse["stick"]
    flown = [fleet.advance(controls, ticks) for ticks in pulse["ticks"]]
    return np.array([(now[f"{axis}_rate"] - start[f"{axis}_rate"]).item() for now in flown])
