"""A share of the search for lost aircraft, and the cases that it has found."""

import itertools
import os
import re
from dataclasses import replace

import pytest
from campaign.cases import Case, draw, shrink
from campaign.flights import LAST_RESORT, _Flight, fly
from campaign.hangar import fill_hangar
from campaign.live import LiveWorld
from campaign.offline import OfflineWorld

from conftest import outside_data
from kspfly.ksp.flying.flight import LiveFlight

BUILT_IN = fill_hangar()
LOW = {"altitude": 500, "airspeed": 150}
FAST_TURN = {"altitude": 1280, "airspeed": 316, "bank": 21}
HIGH_AND_SLOW = {"altitude": 7300, "airspeed": 99}
SCRIPTED = Case(pilot="script", place=LOW, seconds=6)
GIVEN_BACK, GEAR = "given back", {"key": "gear"}
slow = pytest.mark.slow


@pytest.fixture(scope="module")
def players():
    return fill_hangar(outside_data("game"), outside_data("players").glob("*.craft"))


def check(case, hangar=BUILT_IN, **how):
    result = fly(case, hangar, **how)
    assert not result.failed and not (case.calm and result.outcome == LAST_RESORT), (case, result)
    return result


@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(n, marks=slow) for n in range(6, 40))])
def test_no_aircraft_is_lost(seed):
    check(draw(seed, BUILT_IN))


@slow
@pytest.mark.parametrize("seed", range(100, 120))
def test_nor_is_a_players(players, seed):
    assert not fly(draw(seed, players), players).failed


@slow
@pytest.mark.skipif(os.name == "nt", reason="Windows cannot suspend a process by a signal")
def test_a_suspended_bridge_is_paused_by_its_real_watchdog_and_says_so():
    case = replace(SCRIPTED, faults=[(2, "bridge_suspended", {"seconds": 4})], seconds=60)
    result = check(case, make_world=LiveWorld)
    assert result.seconds < 10 and "stood still for over" in " ".join(result.told)


def test_the_search_finds_a_loss_and_shrinks_it(monkeypatch):
    monkeypatch.setattr(LiveFlight, "check_winning", lambda _: None)
    dive = (0.5, "other_mod", {"pitch": -0.1})
    case = replace(SCRIPTED, place=LOW | {"altitude": 120}, version="0.6.0", seconds=12)
    case = replace(case, faults=[(0.2, "quicksave", {}), dive], late=(0, 1, 0.1))
    small = shrink(case, lambda each: fly(each, BUILT_IN).outcome == "wrecked")
    assert (small.faults, small.late, small.version) == ([dive], None, "0.7.0")


# By name: the case, how it must end, and what the user must be told.
FOUND = {
    "a suspended bridge": (
        replace(SCRIPTED, faults=[(2, "bridge_suspended", {"seconds": 60})]),
        GIVEN_BACK,
        "stood still",
    ),
    "late steps": (
        Case("ravenspear-mk1", place={"altitude": 1000, "airspeed": 300}, late=(0, 99, 0.5)),
        GIVEN_BACK,
        "about level",
    ),
    "a slow turn in an airliner that runs out of stick": (
        Case(
            "stearwing-a300",
            place={"altitude": 150, "airspeed": 165},
            commands=[(0, {"altitude": 50, "airspeed": 30, "heading": 271})],
            seconds=80,
        ),
        GIVEN_BACK,
        "about level",
    ),
    "dry tanks": (replace(SCRIPTED, faults=[(1, "run_dry", {})]), GIVEN_BACK, "is out of fuel"),
    "a trip that runs dry": (
        replace(SCRIPTED, task="trip", faults=[(1, "run_dry", {})]),
        GIVEN_BACK,
        "no runway is within its glide",
    ),
    "a lost wingman": (
        replace(SCRIPTED, task="formation", faults=[(1, "destroy", {"vessel": 1})]),
        "destroyed by the fault",
        "'wingman_0' has crashed",
    ),
    "a stick that another mod holds": (
        replace(SCRIPTED, faults=[(1, "other_mod", {"pitch": -0.02})], seconds=60),
        LAST_RESORT,
        "load the save 'kspfly-start-before'",
    ),
    "one that it holds unseen": (
        replace(SCRIPTED, faults=[(1, "other_mod", {"pitch": -0.02, "hidden": True})], seconds=60),
        LAST_RESORT,
        "Take the stick at once",
    ),
    "gear that is raised on the runway": (
        Case("mallard", "0.5.4", "trip", start="runway", faults=[(0, "player_presses", GEAR)]),
        LAST_RESORT,
        "in a way that would break it",
    ),
    "a load as the engines are lit": (
        Case(task="trip", start="runway", faults=[(0, "quickload", {})], seconds=2),
        GIVEN_BACK,
        "The game is paused",
    ),
    "a load while the agent is late": (
        replace(SCRIPTED, faults=[(1.5, "quickload", {})], late=(0, 9, 0.6)),
        GIVEN_BACK,
        "The game is paused",
    ),
}


@pytest.mark.parametrize(("case", "outcome", "words"), FOUND.values(), ids=FOUND)
def test_what_once_lost_an_aircraft(case, outcome, words):
    result = check(case)
    assert result.outcome == outcome and words in " ".join(result.told)


@pytest.mark.parametrize("explodes", [False, True])
def test_an_airliner_that_loses_an_engine_is_flown_on_and_says_so(version, explodes):
    fault = (1, "lose_part", {"engine": True, "explodes": explodes})
    result = check(replace(SCRIPTED, aircraft="airliner", version=version, faults=[fault]))
    assert result.outcome == GIVEN_BACK and result.seconds >= SCRIPTED.seconds
    assert "has lost" in result.told[0] and "crashed" not in " ".join(result.told)


@slow
@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("Briton-Westerhaus_Basic-Plane", {"seconds": 60}),
        ("Briton-Westerhaus_Basic-Plane", {"task": "formation", "pilot": "policy", "seconds": 30}),
        ("Briton-Westerhaus_Spaceplane", {"task": "cruise", "pilot": "policy", "seconds": 45}),
        ("hjy52013_hhhh", {"task": "flight", "place": FAST_TURN, "seconds": 40}),
        (
            "Briton-Westerhaus_Basic-Plane",
            {"task": "cruise", "pilot": "policy", "place": HIGH_AND_SLOW, "seconds": 25},
        ),
        (
            "hjy52013_SR-71-Blackbird-Replica",
            {"task": "trip", "start": "runway", "place": {}, "version": "0.5.4", "seconds": 60},
        ),
    ],
)
def test_calm_flights_of_awkward_jets_need_no_last_resort(players, name, changes):
    assert check(replace(SCRIPTED, aircraft=name, calm=True, **changes), players).seconds > 20


@slow
def test_a_jet_that_cannot_stand_is_not_let_land(players):
    place = {"height": 9.25, "airspeed": 93.7}
    check(
        Case("Iatohihakitar_zz-jellyPlaneAC", "0.5.4", "trip", start="final", place=place), players
    )


@slow
def test_a_jet_that_spins_on_its_one_engine_is_stopped(players):
    engine = (0, "lose_part", {"vessel": 0, "explodes": True, "engine": True})
    case = Case("Briton-Westerhaus_Basic-Plane", task="trip", start="runway", faults=[engine])
    check(replace(case, seconds=27, seed=201774), players)


@slow
def test_a_go_around_that_sinks_back_is_paused_before_the_tail_strikes():
    game = outside_data("game")
    hangar = fill_hangar(game, [game / "Ships" / "SPH" / "Mallard.craft"])
    engine = (11.0, "lose_part", {"vessel": 0, "explodes": True, "engine": True})
    place = {"height": 64.47, "airspeed": 51.4}
    case = Case("Mallard", "0.6.0", "trip", "policy", "final", place, faults=[engine], seconds=40)
    assert "cannot hold its height" in check(replace(case, seed=602162), hangar).told[-1]


@slow
def test_a_low_wing_is_not_let_strike_in_a_swerve():
    game = outside_data("game")
    hangar = fill_hangar(game, [game / "Ships" / "SPH" / "Albatross 3.craft"])
    swerve = (0, "other_mod", {"pitch": -0.13, "roll": -0.07, "yaw": 0.26, "hidden": True})
    check(Case("Albatross 3", "0.6.0", "trip", start="runway", faults=[swerve], seconds=12), hangar)


@slow
@pytest.mark.parametrize("pilot", ["policy", "script"])
def test_a_fast_jet_that_is_sent_low_and_flat_out_stays_low(players, pilot):
    goals = [(0, {"altitude": 0, "airspeed": 2000})]
    place = {"altitude": 3000, "airspeed": 300}
    case = Case("hjy52013_SR-71-Blackbird-Replica", pilot=pilot, place=place, seconds=120)
    result = check(replace(case, commands=goals), players)
    altitude, speed = map(int, re.findall(r"is at (\d+) m and (\d+) m/s", result.told[-1])[0])
    assert altitude < 200 and 600 < speed < 750


@slow
def test_a_nose_heavy_jet_is_pulled_off_before_the_runway_ends():
    name = "Murdabenne_AeroCognos-J1-v1-5"
    hangar = fill_hangar(outside_data("game"), [outside_data("craft") / f"{name}.craft"])
    check(Case(name, task="trip", pilot="script", start="runway", seconds=30, calm=True), hangar)


@slow
def test_a_jet_that_has_sunk_onto_its_nose_is_not_dragged_along():
    hangar = fill_hangar(outside_data("game"), [outside_data("craft") / "GijsPost_ZephPlane.craft"])
    gear = (0, "lose_part", {"vessel": 0, "explodes": True, "part": 56})
    case = Case("GijsPost_ZephPlane", "0.5.4", "trip", "script", "runway", faults=[gear])
    assert check(case, hangar).outcome == LAST_RESORT


@pytest.mark.parametrize("moment", [1.05, 1.15])
def test_nothing_that_a_suspended_bridge_has_sent_takes_the_controls_back(moment):
    faults = [(moment, "player_pauses", {"seconds": 5})]
    case = Case(version="0.6.0", pilot="script", faults=faults)
    flight = _Flight(case, BUILT_IN, OfflineWorld)
    with flight.world as world:
        game, held, advance = world.server.game, [], world.server.game.advance
        frames = itertools.count()

        def frame():
            if game.paused and flight._undos and next(frames) == 50:
                world.bridge_suspended(6)
            if world._watchdog.has_acted and game.paused and not held:
                game.pause(False)
                held.append(False)
            if held and world.now < world._suspended_until:
                held.append(game.active.inputs.in_use)
            return advance()

        game.advance = frame
        flight.fly()
    assert len(held) > 50 and not any(held)


def test_a_stick_at_its_stop_is_not_taken_for_the_players_hand():
    place = {"altitude": 122.89, "heading": 336, "bank": -59, "pitch": -12, "airspeed": 29.97}
    case = Case("mallard", "0.5.4", "trip", place=place, hills=1500, seconds=5, seed=16)
    check(case)


def test_a_take_off_is_given_up_for_a_lost_part():
    faults = [(3, "lose_part", {"part": "left delta wing"})]
    case = Case(task="sortie", start="runway", commands=[(0, {"order": "take off"})], faults=faults)
    result = fly(case, BUILT_IN)
    assert result.outcome == "given back" and result.seconds < 4
    assert "stays on the ground" in result.told[-1] and "is stopped" in result.told[-1]
