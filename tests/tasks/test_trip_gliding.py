"""Flights that lose their power, and long ones."""

import numpy as np
import pytest

import kspfly
from kspfly.errors import InputError
from kspfly.flight.conditions import Conditions
from kspfly.flight.runways import KSC
from kspfly.session.interface import SessionRequest
from kspfly.sim.backend import SimBackend
from kspfly.sim.hangar import airframe_of
from kspfly.sim.standing import undercarriage_of
from kspfly.tasks.journey import Phase
from trips import column, flown, notes, over, phases, scores, track, with_fuel


@pytest.mark.parametrize("guard", [None, Conditions()])
def test_with_empty_tanks_on_final_it_lands_and_a_guard_lets_it(guard):
    settings = {"to": "ksc", "origin": "ksc", "practice": {"gliding": 1}}
    with kspfly.connect().open(SessionRequest("trip", settings, 8, guard=guard)) as session:
        steps = flown(session)
        assert scores(session, steps[-1])["landed"].all()
    assert not track(steps)["thrust"][20:].any()


@pytest.mark.slow
@pytest.mark.parametrize(("along", "right"), [(1200, 0), (-9000, 0), (4000, 5000)])
def test_out_of_fuel_above_the_airfield_it_glides_in(along, right):
    settings = {"aircraft": with_fuel(3), "to": "ksc"}
    with kspfly.open_session("trip", **settings) as session:
        steps = flown(session, options=over(KSC, along, 2500, 120, right))
        assert scores(session, steps[-1])["landed"] == 1
    assert "no power, and glides towards 'ksc'" in notes(steps)
    assert Phase.GO_AROUND not in phases(steps)


def test_a_fast_glider_holds_off_until_its_main_wheels_will_touch_first():
    stance = undercarriage_of(airframe_of(with_fuel(3)))["stance"]
    with kspfly.open_session("trip", aircraft=with_fuel(3), to="ksc") as session:
        steps = flown(session, options=over(KSC, -600, 70, 75))
        assert scores(session, steps[-1])["landed"] == 1
    touched = column(steps, "progress")[:, 0] == Phase.ROLL_OUT
    assert track(steps)["pitch"][touched.argmax()] > stance


def test_with_no_runway_in_reach_it_says_so_and_ends_while_it_is_high():
    with kspfly.open_session("sortie", aircraft=with_fuel(3)) as session:
        session.reset(options=over(KSC, -90_000, 2000, 120))
        steps = [session.step("autopilot")]
        while "glides" not in notes(steps[-1:]):
            steps.append(session.step("autopilot"))
        with pytest.raises(InputError, match="no power, so it can only glide"):
            session.command("altitude 5000")
        while not steps[-1].ended.all():
            steps.append(session.step("autopilot"))
    assert "no runway is within its glide" in notes(steps)
    assert steps[-1].truncated.all() and column(steps, "ground")[-1, 0, 0] > 1000


@pytest.mark.parametrize("ridge", [0, 2300])
def test_a_runway_behind_a_ridge_is_out_of_its_glide(monkeypatch, ridge):
    def terrain(self, latitude, longitude):
        return ridge * (np.abs(KSC.locate(latitude, longitude)[1] - 5000) < 1000)

    monkeypatch.setattr(SimBackend, "terrain", terrain)
    with kspfly.open_session("trip", aircraft=with_fuel(3), to="ksc", step_ticks=10) as session:
        steps = flown(session, options=over(KSC, 0, 2500, 80, right=10_000))
        assert scores(session, steps[-1])["landed"] == (not ridge)
    now = track(steps)
    assert (now["altitude"] > terrain(None, now["latitude"], now["longitude"])).all()
    assert ("no runway is within its glide" in notes(steps)) == bool(ridge)


@pytest.mark.slow
def test_over_kerbins_ground_it_flies_to_dessert_high_and_fast(game_data):
    settings = {"to": "dessert", "height_map": game_data / "kerbin_height.png", "step_ticks": 10}
    with kspfly.open_session("trip", **settings) as session:
        steps = flown(session)
        assert scores(session, steps[-1])["landed"] == 1
    now, cruising = track(steps), column(steps, "progress")[:, 0] == Phase.CRUISE
    assert now["time"][-1] < 55 * 60
    assert now["fuel"][-1] > 0.45 * now["fuel"][0]
    assert np.median(now["altitude"][cruising]) > 6000


def test_power_that_is_lost_on_a_long_final_ends_the_trip_at_once():
    with kspfly.open_session("trip", aircraft=with_fuel(0.05), to="ksc") as session:
        steps = flown(session, options=over(KSC, -4000, 160, 45))
    assert "no runway is within its glide" in notes(steps)
    assert steps[-1].truncated.all() and column(steps, "ground")[-1, 0, 0] > 120
