"""The guard of `kspfly fly`, on the simulator."""

import numpy as np
import pytest

from conftest import outside_data
from kspfly import connect
from kspfly.craft.importer import import_craft
from kspfly.flight.conditions import Conditions
from kspfly.flight.telemetry import Telemetry
from kspfly.session.interface import SessionRequest
from kspfly.session.rollout import rollout
from kspfly.supervisor.limits import GUARD, REASONS
from kspfly.telemetry.log import FlightLog
from kspfly_agents import load_policy
from kspfly_agents.evaluation.episodes import fly as fly_episodes
from support import FIXTURES, kspfly, settings_flags

FREE = {"cut_off": False, "episode_seconds": 1000}
NARROW = FIXTURES / "policy-format-1.safetensors"  # it knows only 6,000 m and Mach 0.85


def fly(session, act, seconds, **start):
    steps = [session.reset(seed=0, options=start)]
    while steps[-1].alive.all() and len(steps) <= 10 * seconds:
        steps.append(session.step(act(steps[-1].observation)))
    return steps[1:]


def reasons_of(steps):
    return [REASONS[step.details[GUARD].item()] for step in steps]


@pytest.mark.slow
def test_a_slow_start_that_the_policy_loses_is_flown_back_to_it():
    policy, slow = load_policy(NARROW), {"altitude": 300, "airspeed": 75}
    with connect().open(SessionRequest("cruise", FREE)) as session:
        assert fly(session, policy.act, 400, **slow)[-1].terminated.all()
    with connect().open(SessionRequest("cruise", FREE, guard=policy.trained_for)) as session:
        steps = fly(session, policy.act, 400, **slow)
    reasons = reasons_of(steps)
    assert steps[-1].alive.all()
    assert "outside the policy's training" in reasons[100]
    assert not any(reasons[-300:])
    for step, reason in zip(steps, reasons, strict=True):
        assert (step.scripted.item(), step.valid.item()) == (bool(reason), not reason)


@pytest.mark.parametrize(
    ("controls", "reason"),
    [([1, -0.05, 0, 0], "ground"), ([0, 0.25, 0, 0], "stall"), ([1, 0.1, 0.2, 0], "upset")],
)
def test_a_pilot_who_keeps_failing_gets_the_aircraft_less_and_less(controls, reason):
    request = SessionRequest("flight", {}, guard=Conditions())
    with connect().open(request) as session:
        steps = fly(session, lambda _: np.array([[controls]]), 100, altitude=500, airspeed=110)
    assert steps[-1].alive.all()
    assert any(reason in each for each in reasons_of(steps))
    taken = np.flatnonzero(np.diff([step.scripted.item() for step in steps], prepend=0) == 1)
    assert len(taken) >= 2
    assert np.diff(taken)[-1] >= np.diff(taken)[0]


@pytest.mark.parametrize("guard", [None, Conditions()])
def test_it_keeps_a_flight_off_hills_that_are_higher_than_its_goal(guard):
    settings = {"hills": {"height": 6800, "spacing": 40_000}, "hold": True, "episode_seconds": 150}
    start = {"altitude": 3000, "airspeed": 300, "heading": [0, 120, 240]}
    start |= {"latitude": 0, "longitude": -73.5}  # in the valley between the runways
    with connect().open(SessionRequest("tracking", settings, 3, guard=guard)) as session:
        step, reasons = session.reset(seed=0, options=start), set()
        while step.alive.any():
            step = session.step("autopilot")
            reasons.update(step.details[GUARD].flat if guard else ())
    crashes = step.details["scores"][:, session.info.spec.score_names.index("crashes")]
    assert crashes.any() == (guard is None)
    assert (REASONS.index("there is high ground ahead") in reasons) == bool(guard)


@pytest.mark.parametrize("task", ["cruise", "formation", "dogfight"])
def test_it_leaves_a_pretrained_policy_alone_on_its_own_task(task, anywhere):
    policy = load_policy(task)
    settings = {**policy.task_settings, "episode_seconds": 40}
    request = SessionRequest(task, settings, 4, guard=policy.trained_for or Conditions())
    with connect(anywhere).open(request) as session:
        assert not any(step.details[GUARD].any() for step in fly_episodes(session, policy, 1))


@pytest.mark.slow
def test_fly_says_who_flies_and_logs_it_while_eval_only_warns(tmp_path):
    flags = settings_flags({"target_altitude": 1000, "target_mach": 0.5, "episode_seconds": 5})
    flags = [*flags, "--policy", NARROW]
    flight = kspfly("fly", "cruise", "--speed", 1000, *flags, cwd=tmp_path)
    assert "takes over: the flight is outside the policy's training" in flight.stdout
    assert "The autopilot flew 5.0 s of that" in flight.stdout
    (path,) = (tmp_path / "logs").glob("*.parquet")
    flown = FlightLog(path).table().slice(1).to_pydict()
    assert all(flown["scripted"])
    assert all(flown["detail_guard"])
    scored = kspfly("eval", "cruise", "--episodes", 2, *flags, cwd=tmp_path)
    assert "was trained for altitudes of 5," in scored.stderr


def test_a_guard_that_joins_in_mid_flight_waits_before_it_hands_back():
    with connect().open(SessionRequest("flight", {})) as session:
        session.reset(seed=0, options={"altitude": 3000, "airspeed": 200})
        session.step("autopilot")
        session.guard([0], Conditions(altitude=(5000, 6000)))
        assert session.step("autopilot").details[GUARD].all()
        session.guard([0], Conditions())
        held = [session.step("autopilot").details[GUARD].any() for _ in range(30)]
    assert 18 <= held.index(False) <= 22


@pytest.mark.slow
def test_its_autopilot_flies_most_unstable_jets_that_the_plain_one_loses():
    jets = {"static_margin": [-0.03, -0.01], "count": 32, "first": 7000}
    settings = {"aircraft": "generated", "generated": jets, "episode_seconds": 60}
    never = Conditions(altitude=(-2, -1))  # so that the guard flies throughout

    def upsets(guard):
        with connect().open(SessionRequest("tracking", settings, 32, guard=guard)) as session:
            steps = list(rollout(session, "autopilot", seed=3))
        attack = [Telemetry(step.details["telemetry"])["angle_of_attack"] for step in steps]
        return int((np.abs(attack).max(axis=0) > 25).sum())

    assert 3 * upsets(never) < upsets(None)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("craft", "altitude", "airspeed"),
    [
        ("players/Iatohihakitar_zz-jellyPlaneAB", 10_000, 750),
        ("craft/t-neumann_Midranger-II", 6000, 360),
        ("game/Ships/SPH/Ravenspear Mk3", 14_000, 750),
    ],
)
def test_its_autopilot_does_not_rock_a_fast_jet_out_of_control(craft, altitude, airspeed):
    path = outside_data("game").parent / f"{craft}.craft"
    aircraft = import_craft(path, outside_data("game")).definition.as_data()
    settings = {"aircraft": aircraft, "variation": {"delay_ticks": 2}, "episode_seconds": 200}
    with connect().open(SessionRequest("flight-test", settings, 4)) as session:
        steps = rollout(session, "test_pilot", 0, {"altitude": altitude, "airspeed": airspeed})
        now = Telemetry(np.array([step.details["telemetry"] for step in steps]))
    assert now["altitude"].min() > altitude - 800 and now["g_load"].max() < 6
