"""Take-offs and roll-outs that are out of the ordinary."""

import numpy as np
import pytest

import kspfly
from kspfly.flight.runway_sequence import braked, lowered
from kspfly.flight.runways import ISLAND, KSC
from kspfly.flight.telemetry import Telemetry
from kspfly.tasks.journey import Phase
from trips import column, flown, nose_held_down, notes, over, scores, track


def test_one_that_cannot_rotate_flies_off_the_edge():
    with kspfly.open_session("trip", **nose_held_down(50_000), episode_seconds=90) as session:
        steps = flown(session)
    now, rolling = track(steps), column(steps, "ground")[:, 0, 1] > 0
    assert KSC.locate(now["latitude"], now["longitude"])[0][rolling].max() > KSC.length
    assert now["altitude"][-1] > KSC.elevation + 100


def test_with_no_model_one_that_cannot_rotate_gives_up_in_time_to_stop_on_its_light_main_wheels():
    jet = nose_held_down(35_000)["aircraft"]
    mains = {"position": [-3.75, 1.7, -1.5], "mirrored": True, "brake_force": 20_000}
    jet["gear"]["wheels"] = [{"position": [1.5, 0, -1.5], "steering": 30}, mains]
    for control in (it["control"] for it in jet["surfaces"] if "control" in it):
        control["pitch"] = 0.15 * control.get("pitch", 0)
    with kspfly.open_session("trip", aircraft=jet, measured=True) as session:
        steps = flown(session)
    now = track(steps)
    assert "its nose does not rise" in notes(steps)
    assert KSC.holds(now["latitude"][-1], now["longitude"][-1]) and not now["crashed"][-1]


def test_a_hard_landing_and_a_stop_on_the_grass_do_not_count():
    def pilot(step, actions):
        phase, height = step.details["progress"][:, 0], step.details["ground"][:, 0, 0]
        now = Telemetry(step.details["telemetry"][:, 0])
        if height[1] < 4.5 and phase[1] == Phase.FLARE:
            actions[1, 0, 1] = -0.9 * (now["vertical_speed"][1] > -2.8)
        if phase[2] == Phase.ROLL_OUT:
            actions[2, 0, 3] = ISLAND.holds(now["latitude"][2], now["longitude"][2])
            actions[2, 0, 0] = actions[2, 0, 3] * (now["airspeed"][2] < 20) * 2 - 1
        return actions

    with kspfly.open_session("trip", worlds=3, episode_seconds=150) as session:
        steps = flown(session, options=over(ISLAND, -300, 22, 45), pilot=pilot)
        got = scores(session, steps[-1])
    assert got["landed"].tolist() == [1, 0, 0]
    assert not got["crashes"].any()
    assert got["sink_rate"][1] > 3 > got["sink_rate"][2]
    assert (steps[-1].details["progress"][:, 0] == Phase.STOPPED).all()


@pytest.mark.parametrize(("pitch", "asked"), [(2.3, np.nan), (3.5, 2.0)])
def test_a_nose_that_rises_again_in_the_roll_out_is_lowered(pitch, asked):
    found = lowered(np.nan, {"pitch": pitch}, stance=2.0, contact=True, fast=True, dt=0.1)
    assert found == pytest.approx(asked, nan_ok=True)


@pytest.mark.parametrize(("speed", "lever"), [(40, 1.0), (15, 0.0)])
def test_the_brakes_do_not_hold_a_slow_taildragger_on_its_nose(speed, lever):
    now = {"airspeed": speed, "pitch": -3.0, "pitch_rate": 0.0, "roll_rate": 0.0, "heading": 90.0}
    assert braked(1.0, now, stance=6.0, way=90.0, most=1.0, dt=0.1) == lever
