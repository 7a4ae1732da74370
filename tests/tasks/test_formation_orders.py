"""Orders, mixed teams and stragglers. `teams.orders` of the results measures them."""

import numpy as np
import pytest

import kspfly
from kspfly.flight import relative
from kspfly.flight.conditions import Conditions
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import SessionRequest
from kspfly.tasks.team_orders import SHAPE_NAMES

STILL = {"start_distance": 0, "manoeuvres": "straight"}


def places(step):
    """(wingmen, 3) m ahead of, right of and above the first world's lead."""
    now = Telemetry(step.details["telemetry"][0])
    position, velocity = relative.positions(now), relative.velocities(now)
    return (position[:-1] - position[-1]) @ relative.track_axes(position[-1], velocity[-1]).T


def after(session, seconds):
    for _ in range(2 * seconds):
        step = session.step("scripted")
    return step


def scores_of(session, step):
    return dict(zip(session.info.spec.score_names, step.details["scores"][0], strict=True))


def test_a_team_breaks_and_rejoins_in_a_new_shape_and_only_settled_flight_is_scored():
    with kspfly.open_session("formation", wingmen=3, episode_seconds=400, **STILL) as session:
        session.reset(seed=0)
        step = session.command(order="break")
        assert step.details["slot_error"] == pytest.approx(
            np.full((1, 3), np.hypot(200, 400)), 1e-3
        )
        apart = [[-260, 460, 0], [-260, -460, 0], [-320, 520, 0]]
        assert places(after(session, 100)) == pytest.approx(np.array(apart), abs=5)
        session.command(shape="echelon", spacing=80)
        step = after(session, 160)
        assert places(step) == pytest.approx(np.outer([1, 2, 3], [-80, 80, 0]), abs=1)
        scores = scores_of(session, step)
    assert [step.details[name][0] for name in ("pattern", "spacing", "broken")] == [1, 80, 0]
    assert 25 < scores["join_seconds"] < 70
    assert scores["slot_rms"] < 2
    assert scores["closest"] > 30


@pytest.mark.parametrize(
    ("goals", "cure"),
    [
        ({"shape": "echlon"}, "Did you mean 'echelon'"),
        ({"shape": "trail", "spacing": 20}, "from 50 to 500"),
        ({"spacing": "wide"}, "Give a number of metres"),
        ({"shape": "trail", "order": 1}, "break"),
    ],
)
def test_a_wrong_order_changes_nothing(goals, cure):
    with kspfly.open_session("formation", **STILL) as session:
        session.reset(seed=0)
        with pytest.raises(kspfly.InputError, match=cure):
            session.command(**goals)
        assert session.step("scripted").details["slot_error"].max() < 1


def test_drawn_orders_differ_from_the_last_and_stop_at_a_command():
    settings = {"shape": list(SHAPE_NAMES), "order_seconds": 1, "break_share": 0.3}
    with kspfly.open_session("formation", worlds=40, **settings, **STILL) as session:
        session.reset(seed=0)
        session.command(np.arange(40) == 0, shape="trail")
        steps = [after(session, 1).details for _ in range(4)]
    shape, broken = (np.array([step[name] for step in steps]) for name in ("pattern", "broken"))
    assert (shape[:, 0] == SHAPE_NAMES.index("trail")).all() and not broken[:, 0].any()
    assert ((np.diff(shape, axis=0) != 0) | (np.diff(broken, axis=0) != 0))[:, 1:].all()
    assert broken.any() and not (broken[1:] & broken[:-1]).any()


def test_no_lane_shows_in_a_wingmans_inputs_or_its_reward():
    """With lanes, two wingmen that are equally far off are aimed at different heights."""
    for lanes in (False, True):
        with kspfly.open_session("formation", lanes=lanes, **STILL) as session:
            session.reset(seed=0)
            session.command(order="break")
            step = session.step(np.zeros((1, 2, 3)))
        heights = step.observation[0, :, 2]
        assert (np.ptp(heights) > 1) == lanes
        assert ("approach" in session.info.spec.reward_weights) == lanes


def test_a_wingman_that_cannot_keep_up_says_so_keeps_clear_and_rejoins():
    team = {"aircraft_by_role": {"wingman_0": "airliner"}, "altitude": 8000, "mach": 0.7}
    settings = {"shape": "trail", "manoeuvres": "sprint", "start_distance": 0}
    with kspfly.open_session("formation", episode_seconds=149, **team, **settings) as session:
        step, notes = session.reset(seed=0), []
        while step.alive.any():
            notes += (step := session.step("scripted")).notes
        scores = scores_of(session, step)
    assert [note[:24] for note in notes] == ["wingman_0 cannot keep up", "wingman_0 is back in its"]
    assert scores["closest"] > 25


def test_a_mixed_team_starts_anywhere_that_all_can_fly():
    team = {"aircraft_by_role": {"wingman_0": "airliner"}, "anywhere": True}
    with kspfly.open_session("formation", worlds=24, **team, **STILL) as session:
        start = Telemetry(session.reset(seed=0).details["telemetry"])
        step = after(session, 15)
    assert np.ptp(start["altitude"]) > 2000 and np.ptp(start["airspeed"]) > 50
    assert np.ptp(start["airspeed"], axis=1).max() < 0.01
    assert step.details["slot_error"].max() < 3


def test_an_episode_can_begin_with_an_order_to_change_shape():
    settings = {"shape": ["wedge", "trail"], "start_ordered": 0.5, "break_share": 0}
    with kspfly.open_session("formation", worlds=40, **settings, **STILL) as session:
        errors = session.reset(seed=0).details["slot_error"]
    assert {tuple(row) for row in errors.round().tolist()} == {(0, 0), (60, 85)}


def test_a_wingman_sees_how_quickly_its_own_engines_answer():
    team = {"aircraft_by_role": {"wingman_1": "stearwing-a300"}}
    with kspfly.open_session("formation", **team, **STILL) as session:
        session.reset(seed=0)
        for throttle in (0.8, 0.8, -0.8, -0.8):
            step = session.step([[[0, 0, throttle]] * 2])
        column = session.info.spec.observation.names.index("spool_up_rate")
    rates = np.exp(step.observation[0, :, column : column + 2] / 1.5) * [0.2, 0.3]
    assert rates == pytest.approx(np.array([[0.12, 0.5], [0.06, 0.25]]), rel=0.1)


def test_a_wingman_sees_running_means_of_its_error_and_its_actions():
    with kspfly.open_session("formation", wingmen=1, **STILL) as session:
        column = session.info.spec.observation.names.index("mean_error_ahead")
        session.reset(seed=0)
        session.command(spacing=100)  # which leaves it ahead of its slot, and left of it
        for _ in range(5):
            step = session.step([[[0, 0.1, 0]]])
        ahead, right, _, *actions = step.observation[0, 0, column : column + 6] / 2.5
        assert not session.reset().observation[0, 0, column : column + 6].any()
    assert (ahead, right) == pytest.approx((1 - 0.96**5, 0.96**5 - 1), abs=1e-4)
    assert actions == pytest.approx([0, 0.1 * (1 - (5 / 6) ** 5), 0], abs=1e-4)


def test_sawing_at_the_throttle_is_more_effort_than_holding_it():
    with kspfly.open_session("formation", **STILL) as session:
        term = list(session.info.spec.reward_weights).index("effort")
        session.reset(seed=0)
        session.step([[[0, 0, 1], [0, 0, -1]]])
        step = session.step([[[0, 0, 1]] * 2])
    assert step.reward_terms[0, :, term] == pytest.approx([-1 / 3, -5 / 3])


@pytest.mark.parametrize("guard", [None, Conditions()])
def test_the_guard_takes_a_wingman_that_would_ram_its_lead(guard):
    settings = {"wingmen": 1, "shape": "trail", "episode_seconds": 25, **STILL}
    with kspfly.connect().open(SessionRequest("formation", settings, guard=guard)) as session:
        step = session.reset(seed=0)
        while step.alive.any():
            step = session.step([[[0, 0, 0.5]]])
        assert scores_of(session, step)["collisions"] == (guard is None)


@pytest.mark.parametrize(("every", "has_settled"), [(60, False), (100, True)])
def test_no_order_falls_on_the_last_step(every, has_settled):
    settings = {"order_seconds": every, "shape": ["wedge", "echelon"], "break_share": 0, **STILL}
    with kspfly.open_session("formation", **settings) as session:
        session.reset(seed=0)
        scores = scores_of(session, after(session, 300))
    assert scores["worst_final_error"] < 15
    assert scores["slot_rms"] < 5 if has_settled else np.isnan(scores["slot_rms"])


@pytest.mark.parametrize("considerate", [False, True])
def test_a_considerate_lead_waits_for_a_wingman_that_cannot_keep_up(considerate):
    team = {"aircraft_by_role": {"lead": "ravenspear-mk1", "wingman_0": "mallard"}, "wingmen": 1}
    settings = {**STILL, "manoeuvres": "sprint", "considerate_lead": considerate, **team}
    with kspfly.open_session("formation", **settings) as session:
        session.reset(seed=0)
        errors = [session.step("scripted").details["slot_error"].max() for _ in range(140)]
    assert (max(errors) < 500) == considerate, max(errors)


def test_a_wingman_whose_wings_are_set_at_an_angle_does_not_sway_in_height():
    with kspfly.open_session("formation", aircraft="stearwing-a300", start_distance=0) as session:
        session.reset(seed=3)
        heights = [places(session.step("scripted"))[0, 2] for _ in range(300)]
    assert np.std(heights[40:]) < 1.5
