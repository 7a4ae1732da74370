"""Keeping aircraft apart. `teams.guarded` of the results gives it thousands of orders."""

import numpy as np
import pytest

import kspfly
from kspfly.flight.conditions import Conditions
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import SessionRequest
from kspfly.supervisor.barrier import SEPARATION, Freedom, keep_apart
from kspfly.supervisor.limits import GUARD, Reason

STILL = {"start_distance": 0, "manoeuvres": "straight"}


def flown(settings, act, guard, worlds=1, **start):
    with kspfly.connect().open(
        SessionRequest("formation", settings, worlds, guard=guard)
    ) as session:
        steps = [session.reset(seed=0, options=start)]
        while steps[-1].alive.any():
            steps.append(session.step(act(steps[-1])))
    return steps, dict(
        zip(session.info.spec.score_names, steps[-1].details["scores"].T, strict=True)
    )


def test_it_leaves_a_steady_formation_alone():
    settings = {"wingmen": 7, "spacing": 50, "shape": "line_abreast", "start_distance": 0}
    steps, _ = flown(settings | {"episode_seconds": 60}, lambda _: "scripted", Conditions())
    assert not any(step.details[GUARD].any() for step in steps)


@pytest.mark.parametrize("aircraft", ["aeris3a", "airliner"])
def test_wingmen_who_steer_at_random_collide_only_without_it(aircraft):
    settings = {"wingmen": 4, "shape": "line_abreast", "episode_seconds": 30, "aircraft": aircraft}
    held = np.random.default_rng(0).uniform(-0.6, 0.6, (64, 4, 3)) * (1, 0.2, 0.3)
    _, unguarded = flown(settings | STILL, lambda _: held, None, 64)
    steps, guarded = flown(settings | STILL, lambda _: held, Conditions(), 64)
    assert unguarded["collisions"].sum() > 20
    assert guarded["collisions"].sum() == 0
    helped = [step for step in steps if (step.details[GUARD] == Reason.TOO_NEAR).any()]
    assert helped and not any(step.valid.all() for step in helped)


def test_two_give_way_alike_and_one_that_is_low_is_not_pushed_down():
    now = Telemetry.zeros(2, 2)
    now["airspeed"], now["g_load"], now["heading"] = 200, 1, (88, 92)
    now["altitude"], now["latitude"] = (1000, 1005), (-0.003, 0.003)  # 63 m apart, and closing
    bank, climb = np.zeros((2, 2, 2))
    freedom = np.array([[Freedom.ANY] * 2, [Freedom.UP_OR_ASIDE, Freedom.ANY]])
    assert keep_apart(now, freedom, bank, climb).all()
    assert climb[0, 0] == pytest.approx(-climb[0, 1]) and climb[0, 1] > 1
    assert climb[1, 0] == 0 and climb[1, 1] > climb[0, 1]


def test_wingmen_that_avoid_high_ground_also_avoid_one_another():
    settings = {"wingmen": 7, "shape": "line_abreast", "episode_seconds": 150, "altitude": 3000}
    settings |= {"hills": {"height": 6800, "spacing": 40_000}, **STILL}
    start = {"latitude": 0, "longitude": -73.5, "heading": np.arange(12) * 30}
    steps, scores = flown(settings, lambda _: "scripted", Conditions(), 12, **start)
    assert any((step.details[GUARD] == Reason.HIGH_GROUND).any() for step in steps)
    assert scores["crashes"].sum() == 0 and scores["closest"].min() > 0.7 * SEPARATION
