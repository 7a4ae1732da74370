import pickle

import numpy as np
import pytest

import kspfly
from kspfly.flight.telemetry import Telemetry
from kspfly.sim.catalogue import resolve_aircraft
from kspfly.system.notes import note_once
from kspfly.tasks.starts import MOST_DRAWS, draw_until

WIDE = {"altitude": [-350, 350], "mach": [-0.15, 0.05]}


def first_telemetry(session, **reset):
    return Telemetry(session.reset(seed=0, **reset).details["telemetry"])


def altered(name, **figures):
    return resolve_aircraft(name).as_data() | figures


@pytest.mark.parametrize("task", ["cruise", "cruise-paper", "flight", "formation", "dogfight"])
def test_an_aircraft_that_holds_the_defaults_keeps_them_and_nothing_is_said(task):
    with kspfly.open_session(task) as usual, kspfly.open_session(task, aircraft="airliner") as own:
        assert own.info.settings == {**usual.info.settings, "aircraft": "airliner"}
        assert own.info.notes == usual.info.notes == ()


@pytest.mark.parametrize(
    ("task", "key"),
    [
        ("cruise", "target_mach"),
        ("cruise-paper", "target_mach"),
        ("formation", "mach"),
        ("flight", "start.mach"),
    ],
)
def test_a_default_out_of_reach_gives_way_and_the_user_hears_once(task, key, caplog):
    note_once.cache_clear()
    for _ in range(2):
        with kspfly.open_session(task, worlds=16, aircraft="mallard") as session:
            start = first_telemetry(session)
    assert caplog.text.count("Mach 0.85 at 6,000 m is out of reach of the Mallard") == 1
    assert f"{key}=0.51" in caplog.text
    assert start["mach"].max() == pytest.approx(0.51, abs=0.02)
    assert start["throttle"].max() < 0.8


def test_a_bridges_notes_reach_its_client(address, caplog):
    note_once.cache_clear()
    with kspfly.open_session("cruise", address, aircraft="mallard") as session:
        assert session.info.settings["target_mach"] == 0.51
    assert "out of reach of the Mallard" in caplog.text


def test_only_the_figure_that_the_user_left_alone_is_fitted():
    with kspfly.open_session("cruise", aircraft="mallard", target_altitude=5000) as session:
        assert session.info.spec.targets["altitude"] == 5000
        assert session.info.spec.targets["mach"] == session.info.settings["target_mach"] < 0.7


def test_a_dogfight_keeps_its_speed_and_is_offered_another_height():
    with pytest.raises(
        kspfly.InputError, match=r"170 m/s at 8,000 m .* works is altitude=7\d00\.$"
    ):
        kspfly.open_session("dogfight", aircraft="stearwing-a300", altitude=8000)


def test_a_chosen_target_out_of_reach_is_refused_with_one_that_works():
    chosen = {"aircraft": "mallard", "target_altitude": 6000}
    with pytest.raises(
        kspfly.InputError, match=r"nearest that works is target_mach=0\.7\d"
    ) as told:
        kspfly.open_session("cruise", **chosen, target_mach=0.85)
    nearest = float(str(told.value).rpartition("=")[2].rstrip("."))
    with kspfly.open_session("cruise", worlds=64, **chosen, target_mach=nearest) as session:
        assert first_telemetry(session)["mach"].max() == pytest.approx(nearest, abs=0.01)


def test_a_list_gets_a_target_that_suits_all_its_aircraft():
    both = ["mallard", "ravenspear-mk1"]
    with kspfly.open_session("cruise", worlds=32, aircraft=both) as session:
        assert len(np.unique(first_telemetry(session)["mass"].round())) == 2
        assert session.info.spec.conditions.aircraft == ("Mallard", "Ravenspear Mk1")
        assert len(session.info.notes) == 1


def test_the_recipes_starts_give_way_to_a_varied_aircraft_but_a_users_own_do_not():
    hard = {"aircraft": "stearwing-a300", "target_altitude": 6000, "target_mach": 0.85}
    hard |= {"worlds": 64, "variation": {"spread": 0.2}}
    with kspfly.open_session("cruise", **hard, start=WIDE) as session:
        assert "some starts may be out of reach of the Stearwing" in session.info.notes[0]
        assert 0.5 < np.median(first_telemetry(session)["mach"]) < 0.8
        with pytest.raises(kspfly.InputError, match="The nearest start that works"):
            session.reset(options={"altitude": 6000, "mach": 0.9})
    with (
        kspfly.open_session("cruise", **hard, start={"altitude": 1, "mach": 0.05}) as session,
        pytest.raises(kspfly.InputError, match="The nearest start that works"),
    ):
        session.reset()


def test_a_variation_that_flies_nowhere_is_drawn_again():
    weak = altered("mallard")
    weak["engines"] = [engine | {"limiter": 0.4} for engine in weak["engines"]]
    with kspfly.open_session("flight", worlds=16, aircraft=weak, variation={"spread": 0.5}) as one:
        assert np.abs(first_telemetry(one)["vertical_speed"]).max() < 0.01


def test_the_usual_starts_stop_short_of_a_low_target():
    with kspfly.open_session("cruise", worlds=64, target_altitude=200) as session:
        assert session.info.notes == ("start.altitude is [-100.0, 200.0], to suit that target.",)
        assert first_telemetry(session)["altitude"].min() == pytest.approx(100, abs=20)


def test_an_unstable_aircraft_is_named():
    tail_heavy = altered("ravenspear-mk1")
    for surface in tail_heavy["surfaces"]:
        for place in ("origin", "centre"):
            surface[place] = [surface[place][0] + 0.5, *surface[place][1:]]
    with kspfly.open_session("flight", aircraft=tail_heavy) as session:
        assert "the Ravenspear Mk1 is unstable in pitch" in session.info.notes[0]


def test_a_team_flies_at_the_pace_of_its_slowest_aircraft():
    team = {"aircraft": "mallard", "aircraft_by_role": {"lead": "ravenspear-mk1"}}
    with kspfly.open_session("formation", **team) as session:
        start = first_telemetry(session)
    assert start["mach"].max() == pytest.approx(0.51, abs=0.02)
    assert start["throttle"].max() < 0.6


def test_only_the_worlds_that_fail_are_drawn_again_and_not_for_ever():
    needed, draws = np.array([0, 2, 5, 10**6]), np.zeros(4, int)

    def redraw(left):
        draws[left] += 1

    draw_until(np.array([True, True, False, True]), lambda left: (draws >= needed)[left], redraw)
    assert draws.tolist() == [0, 2, 0, MOST_DRAWS - 1]


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        ("tracking", {"hold": True}),
        ("formation", {"anywhere": True}),
        ("trip", {"to": "ksc", "origin": "ksc", "via": "island"}),
    ],
)
def test_a_generated_aircraft_that_cannot_fly_is_drawn_again_but_a_named_one_is_refused(
    task, settings
):
    ranges = {"wing_loading": [300, 5000], "thrust_to_weight": [0.3, 1.5], "drag": [1, 12]}
    ranges |= {"control_power": [0.05, 0.4], "static_margin": [0.02, 0.1], "count": 6}
    with kspfly.open_session(
        task, worlds=24, aircraft="generated", generated=ranges, **settings
    ) as session:
        serials = session.reset(seed=0).details["aircraft_serial"]
    assert 5 not in serials
    with (
        kspfly.open_session(
            task, worlds=24, aircraft=["generated", "generated-5"], generated=ranges, **settings
        ) as session,
        pytest.raises(kspfly.InputError, match="generated-5 cannot fly level at any height"),
    ):
        session.reset(seed=0)


def test_a_team_that_starts_anywhere_can_be_sent_to_another_process():
    with kspfly.open_session("formation", anywhere=True) as session:
        session.reset(seed=0)
        with pickle.loads(pickle.dumps(session)) as sent:
            assert np.array_equal(sent.reset().observation, session.reset().observation)
