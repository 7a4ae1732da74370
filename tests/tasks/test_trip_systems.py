"""The navigator's and the player's use of afterburners, flaps, airbrakes, reversers and chutes."""

import numpy as np
import pytest

import kspfly
from kspfly.config.yaml_files import read_yaml
from kspfly.craft.importer import import_craft
from kspfly.errors import InputError
from kspfly.flight.runways import ISLAND, KSC
from kspfly.flight.systems import AFTERBURNER, AIRBRAKES, CHUTES, FLAPS, REVERSERS
from kspfly.sim.hangar import airframe_of
from kspfly.tasks.journey import Phase
from kspfly.tasks.trip.values import REVERSE_THROTTLE
from support import FIXTURES
from trips import column, flown, notes, over, scores, track

EVERYTHING = read_yaml(FIXTURES / "aircraft-format-4.yaml")
BARE = {key: value for key, value in EVERYTHING.items() if key != "systems"}
BARE["engines"] = [EVERYTHING["engines"][0] | {"reverser": False}]


def with_brakes(aircraft, force):
    wheels = [wheel | {"brake_force": force} for wheel in aircraft["gear"]["wheels"]]
    return aircraft | {"gear": aircraft["gear"] | {"wheels": wheels}}


def levers(session):
    return session.latest.details["systems"][0]


def test_the_afterburner_is_lit_for_the_take_off_and_then_put_back():
    with kspfly.open_session("trip", aircraft=EVERYTHING, episode_seconds=50) as session:
        steps = flown(session)
    phase, lit = column(steps, "progress")[:, 0], column(steps, "systems")[:, AFTERBURNER]
    assert lit[phase == Phase.TAKE_OFF].all() and lit[-1] == 0
    assert track(steps)["altitude"][lit > 0].max() == pytest.approx(KSC.elevation + 150, abs=10)


def test_the_flaps_wait_until_it_has_slowed():
    with kspfly.open_session("trip", aircraft=EVERYTHING, measured=True) as session:
        start = over(ISLAND, -12_000, 400, 250)
        steps = flown(session, options=start, until=lambda step: step.details["systems"][0, FLAPS])
    speeds = track(steps)["airspeed"][column(steps, "progress")[:, 0] == Phase.APPROACH]
    assert steps[-1].details["systems"][0, FLAPS] == 1
    assert speeds[0] > 200 and speeds[-1] < 150


def test_chutes_and_reversers_are_spared_unless_the_brakes_would_not_do():
    used = {}
    for force in (22_200, 700):
        with kspfly.open_session("trip", aircraft=with_brakes(EVERYTHING, force)) as session:
            steps = flown(session, options=over(ISLAND, -300, 22, 45))
            assert scores(session, steps[-1])["landed"] == 1
        used[force] = column(steps, "systems")
        aloft = column(steps, "progress")[:, 0] < Phase.ROLL_OUT
        assert not used[force][aloft][:, [REVERSERS, CHUTES]].any()
        assert used[force][~aloft, AIRBRAKES].any()
    assert not used[22_200][:, [REVERSERS, CHUTES]].any()
    assert (np.max(used[700][:, [REVERSERS, CHUTES]], axis=0) == 1).all()
    assert used[700][-1, REVERSERS] == 0
    with (
        pytest.raises(InputError, match=r"too short|cannot land"),
        kspfly.open_session("trip", aircraft=with_brakes(BARE, 200)) as session,
    ):
        session.reset()


@pytest.mark.parametrize("all_reverse", [True, False])
def test_reverse_thrust_is_given_up_at_once_if_other_engines_push_on(all_reverse):
    jet = airframe_of("ravenspear-mk1").definition.as_data()
    jet["engines"] = [it | {"reverser": True} if all_reverse else it for it in jet["engines"]]
    with kspfly.open_session("trip", aircraft=jet) as session:
        steps = flown(session, options=over(ISLAND, -300, 22, 78))
        assert scores(session, steps[-1])["landed"] == 1
    rolling = column(steps, "progress")[:, 0] == Phase.ROLL_OUT
    seconds = (track(steps)["throttle"][rolling] > REVERSE_THROTTLE - 0.01).sum() / 10
    assert seconds > 3 if all_reverse else 0 < seconds < 1.5


def test_a_command_works_a_lever_and_the_navigator_leaves_it_so():
    with kspfly.open_session("sortie", aircraft=EVERYTHING) as session:
        goals = session.reset(seed=0).details["goals"].copy()
        session.command("flaps down, afterburner toggle")
        for _ in range(20):
            session.step("autopilot")
        assert levers(session).tolist() == [1, 1, 0, 0, 0]
        assert session.latest.details["goals"] == pytest.approx(goals, abs=0.01)
        session.command(flaps=0)
        assert levers(session)[FLAPS] == 0


@pytest.mark.parametrize(
    ("aircraft", "line", "cure"),
    [
        (EVERYTHING, "flaps down chutes open", "would lose the aircraft. Land first"),
        (EVERYTHING, "reversers out", "would lose the aircraft"),
        (EVERYTHING, "flaps", "'flaps down' or 'flaps up'"),
        (EVERYTHING, "group 3", "Only the game has action groups"),
        (EVERYTHING, "flaps down to nowhere", "no place 'nowhere'"),
        ("aeris3a", "flaps down", "has no flaps. It has: reversers"),
    ],
)
def test_a_refused_command_moves_no_lever(aircraft, line, cure):
    with kspfly.open_session("sortie", aircraft=aircraft) as session:
        session.reset(seed=0)
        with pytest.raises(InputError, match=cure):
            session.command(line)
        session.step("autopilot")
        assert levers(session).max() <= 0


@pytest.mark.slow
def test_a_fast_slippery_jet_stops_on_the_island(game_data):
    craft = game_data.parent / "players/Briton-Westerhaus_Auto-Saved-Ship.craft"
    jet = import_craft(craft, game_data.parent / "game").definition.as_data()
    with kspfly.open_session("trip", aircraft=jet) as session:
        steps = flown(session)
        got = scores(session, steps[-1])
    assert (got["landed"] or got["diverted"]) and not got["crashes"], notes(steps)
