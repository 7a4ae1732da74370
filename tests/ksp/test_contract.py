"""What tasks may expect of any backend: the simulator, and the game at every version."""

import numpy as np
import pytest

from kspfly.emulator import VERSIONS
from kspfly.errors import InputError
from kspfly.flight.autopilot import Autopilot, bank_towards, climb_towards
from kspfly.flight.backend import BackendSettings, make_starts
from kspfly.flight.kerbin import STANDARD_GRAVITY, TICK
from kspfly.flight.staging import Staging
from kspfly.flight.telemetry import FIELDS
from kspfly.sim.provider import SimProvider

WORLD, SEEDS = np.ones(1, bool), np.zeros(1, np.uint64)


@pytest.fixture(params=["simulator", *VERSIONS])
def backend(request, rig):
    if request.param == "simulator":
        return SimProvider().open(1, Staging(), BackendSettings())
    return rig(request.param, ksp={"settle_seconds": 25}).open().backend


def reset(backend, **wishes):
    starts = make_starts((1, 1), **{"altitude": 6000.0, "mach": 0.85} | wishes)
    return backend.reset(WORLD, starts, SEEDS)


def hold(backend, controls, steps):
    return [backend.advance(controls, 5) for _ in range(steps)][-1].telemetry


def test_a_reset_gives_steady_flight_near_the_start(backend):
    now = reset(backend, altitude=6100, mach=0.82, heading=97, bank=-8)
    assert now.values.shape == (1, 1, len(FIELDS))
    assert now.values.dtype == np.float64
    assert np.isfinite(now.values).all()
    assert abs(now["altitude"] - 6100) < 50
    assert abs(now["mach"] - 0.82) < 0.035
    assert abs(now["heading"] - 97) < 4
    assert abs(now["roll"] + 8) < 2.5
    assert now["lift"] / (now["mass"] * STANDARD_GRAVITY) == pytest.approx(1, abs=0.4)
    assert now["crashed"] == 0


def test_a_start_that_cannot_be_flown_is_an_input_error(backend):
    with pytest.raises(InputError, match="30000 m"):
        reset(backend, altitude=30_000)


def test_the_reported_step_is_the_time_that_passed(backend):
    now = reset(backend)
    for ticks in (5, 5, 1, 12):
        flown = backend.advance(now.controls, ticks)
        assert flown.valid.tolist() == [True]
        assert flown.dt == pytest.approx((flown.telemetry["time"] - now["time"])[0])
        assert ticks - 0.01 < flown.dt[0] / TICK < ticks + 4.01
        now = flown.telemetry


@pytest.mark.parametrize(("column", "axis"), [(1, "pitch"), (2, "roll"), (3, "yaw")])
def test_positive_stick_turns_the_positive_way_about_as_authority_says(backend, column, axis):
    before = reset(backend)
    controls = before.controls.copy()
    controls[..., column] += 0.05
    authority = backend.authority()
    after = hold(backend, controls, 2)
    gained = np.radians(after[f"{axis}_rate"] - before[f"{axis}_rate"])
    assert authority.shape == (1, 1, 3)
    assert 0.25 < gained / (0.2 * 0.05 * authority[..., column - 1]) < 1.2
    angle = "heading" if axis == "yaw" else axis
    assert hold(backend, controls, 3)[angle] > before[angle] + 0.5
    assert after.controls == pytest.approx(controls, abs=0.0025)


def test_the_engine_lags_the_throttle_and_burns_fuel(backend):
    before = reset(backend)
    controls = before.controls.copy()
    controls[..., 0] = 1.0
    after = hold(backend, controls, 10)
    assert before["spool"] < after["spool"] < 0.95
    assert after["thrust"] > before["thrust"]
    assert after["fuel"] < before["fuel"]
    assert before["mass"] - after["mass"] == pytest.approx(before["fuel"] - after["fuel"], abs=0.01)


def test_returned_arrays_belong_to_the_caller(backend):
    start = reset(backend)
    controls, kept = start.controls.copy(), start.values.copy()
    first = backend.advance(controls, 5)
    assert (start.values == kept).all()
    first.telemetry.values[...] = backend.authority()[...] = np.nan
    assert np.isfinite(backend.advance(controls, 5).telemetry.values).all()
    assert np.isfinite(backend.authority()).all()


def test_a_pause_costs_no_flight_and_the_autopilot_flies_on(backend):
    now = reset(backend)
    autopilot = Autopilot(1, 1)
    autopilot.engage(now)
    for step in range(200):
        if step == 20:
            backend.pause()
        wishes = {"bank": bank_towards(now, 93.0), "climb": climb_towards(now, 6030.0)}
        flown = backend.advance(autopilot.fly(now, backend.authority(), airspeed=260, **wishes), 5)
        assert flown.valid.all()
        assert flown.dt < 0.19
        now = flown.telemetry
    assert abs(now["altitude"] - 6030) < 6
    assert abs(now["heading"] - 93) < 0.6


def test_a_crash_is_a_valid_ending_with_finite_telemetry_and_a_reset_follows(backend):
    now = reset(backend)
    while not now["crashed"].item():
        assert now["time"] < 1e6
        dive = np.array([[[1.0, np.clip((-70 - now["pitch"].item()) / 200, -0.2, 0.2), 0, 0]]])
        dive[..., 2] = -now["roll"] / 2000
        flown = backend.advance(dive, 15)
        now = flown.telemetry
        assert flown.valid.all()
    assert np.isfinite(now.values).all()
    assert now["altitude"] < 300
    assert backend.advance(dive, 5).telemetry["crashed"] == 1
    again = reset(backend)
    assert again["crashed"] == 0
    assert abs(again["altitude"] - 6000) < 50
