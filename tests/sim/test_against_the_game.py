"""The simulator beside recordings from the game. Nothing here is fitted."""

import csv
import json

import numpy as np
import pytest

from kspfly.flight.air import air_at
from kspfly.flight.controls import PITCH, ROLL, THROTTLE, Controls
from kspfly.sim.fleet import place
from simulated import airborne, trimmed_fleet


def columns(path, *names):
    with path.open(newline="") as file:
        return np.array([[row[name] for name in names] for row in csv.DictReader(file)]).T


def simulated_air(altitudes, day):
    """Density and temperature as the compiled code has them, on the equator."""
    fleet = trimmed_fleet(len(altitudes), altitude=6000.0, mach=0.85)
    place(fleet.states, 0.0, 0.0, altitudes)
    fleet.states["day_phase"] = np.arccos(2 * day - 1)
    telemetry = fleet.observe()
    density = 2 * telemetry["dynamic_pressure"] / telemetry["airspeed"] ** 2
    return density, (telemetry["airspeed"] / telemetry["mach"]) ** 2 / (1.4 * 287.058)


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.fixture
def note(record_property):
    """Puts a figure into the JUnit report."""
    return lambda name, *figures: record_property(name, ", ".join(f"{x:.4g}" for x in figures))


@pytest.fixture
def points(game_data):
    return json.loads((game_data / "reference_points.json").read_text())


def test_temperature_to_the_top_of_the_atmosphere(game_data, note):
    log = game_data / "rocket_temperature.csv"
    altitude, recorded = columns(log, "Altitude", "Air Temperature").astype(float)
    altitude, recorded = altitude[altitude < 69_000], recorded[altitude < 69_000]
    worst = np.abs(simulated_air(altitude, day=1.0)[1] - recorded).max()
    note("temperature, largest error in K", worst)
    assert altitude.max() > 65_000
    assert worst < 0.1


def test_density_along_a_rocket_flight(game_data, note):
    log = game_data / "rocket_dynamic_pressure.csv"
    altitude, speed, pressure = columns(log, "altitude", "speed", "dynamic_pressure").astype(float)
    used = (speed > 100) & (altitude < 60_000)
    recorded = 2 * pressure[used] / speed[used] ** 2
    error = rms(simulated_air(altitude[used], day=0.0)[0] / recorded - 1)
    note("density, RMS error", error)
    assert used.sum() > 50
    assert error < 0.005


def test_density_where_krpc_tests_it(points):
    recorded = points["krpc_in_game_tests"]["density_kg_m3_equator_mean_day"]
    density = air_at([float(altitude) for altitude in recorded]).density
    assert density == pytest.approx(list(recorded.values()), rel=1e-4)


@pytest.mark.parametrize(("phase", "lever"), [("up_25", 0.25), ("down_idle_1", 0.0)])
def test_spool_rates(game_data, phase, lever, note):
    names = "t_s", "engine_thrust_kn", "engine_avail_thrust_kn", "eng_mod_prop_req_met"
    phases, *numbers = columns(game_data / "wheesley_test_stand.csv", "phase_name", *names)
    time, thrust, available, fed = np.array(numbers, float)
    gap = np.abs(thrust / available - lever)
    used = (phases == phase) & (fed >= 1) & (gap > 0.02) & (gap < 0.24)
    recorded = -np.polyfit(time[used], np.log(gap[used]), 1)[0]

    fleet = trimmed_fleet(altitude=6000.0, mach=0.85)
    fleet.states["spool"] = 0.25 - lever
    controls = fleet.states["controls"].copy()
    controls[:, THROTTLE] = lever
    simulated = -np.log(abs(fleet.advance(controls, 100)["spool"].item() - lever) / 0.25) / 2
    note(f"spool rate, {phase}", recorded, simulated)
    assert simulated == pytest.approx(recorded, rel=0.02)


@pytest.fixture
def flight_test(points):
    return points["aeris_3a_flight_test"]


def test_level_throttle(flight_test, note):
    throttle = airborne(altitude=1600.0, airspeed=150.0)[1]["throttle"].item()
    note("level throttle", throttle)
    assert throttle == pytest.approx(flight_test["level_throttle"], rel=0.1)


def test_slowing_at_idle(flight_test, note):
    speeds = np.linspace(140, 110, 31)[:, None]
    level = airborne(31, altitude=1600.0, airspeed=speeds)[1]
    deceleration = 1 / np.mean(level["mass"] / level["drag"])  # 30 m/s over the time that it takes
    note("idle deceleration", deceleration)
    assert deceleration == pytest.approx(flight_test["idle_deceleration_140_to_110_m_s2"], rel=0.1)


@pytest.mark.parametrize(
    ("stick", "angle", "figure", "tolerance"),
    [
        (PITCH, "pitch", "pitch_change_deg_after_1s_of_0.1_stick", 0.1),
        (ROLL, "roll", "bank_change_deg_after_1s_of_0.1_stick", 0.2),
    ],
)
def test_stick_pulses(flight_test, stick, angle, figure, tolerance, note):
    backend, start = airborne(altitude=1600.0, airspeed=150.0)
    controls = start.controls.copy()
    controls[..., stick] += 0.1
    change = (backend.advance(Controls(controls), 50).telemetry[angle] - start[angle]).item()
    note(f"{angle} pulse", change)
    assert change == pytest.approx(flight_test[figure], rel=tolerance)
