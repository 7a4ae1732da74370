import numpy as np
import pytest

import kspfly
from kspfly.errors import InputError
from kspfly.flight.autopilot import Autopilot
from kspfly.flight.envelope import Point, Region
from kspfly.flight.great_circle import course
from kspfly.flight.runways import ISLAND, KSC
from kspfly.flight.telemetry import Telemetry
from kspfly.sim.backend import SimBackend
from kspfly.sim.hangar import airframe_of
from kspfly.tasks.journey import Phase
from kspfly.tasks.trip.itinerary import Itinerary
from kspfly.tasks.trip.settings import TripSettings
from trips import column, flown, nose_held_down, notes, over, phases, scores, track, with_fuel

STRIP = {"start": [-0.5, -74.0], "end": [-0.5, -73.985], "elevation": 20}  # 157 m


def generated(aircraft="generated-1", **ranges):
    usual = {"thrust_to_weight": 1, "wing_loading": 600}
    return {"aircraft": aircraft, "generated": usual | ranges}


def nose_low_taildragger():
    aeris = airframe_of("aeris3a").definition.as_data()
    mains = {"position": [1.3, 1.7, -1.1], "mirrored": True, "brake_force": 4000}
    wheels = [{"position": [-4.5, 0, -1.5], "steering": -30}, mains]
    return {"aircraft": aeris | {"gear": aeris["gear"] | {"wheels": wheels}}}


def without_a_fin():
    aeris = airframe_of("aeris3a").definition.as_data()
    aeris["surfaces"] = [it for it in aeris["surfaces"] if abs(it.get("normal", [0, 0])[1]) < 0.5]
    aeris["reaction_wheels"]["yaw"], aeris["engines"][0]["gimbal"] = 1100, None
    return {"aircraft": aeris}


def test_the_autopilot_flies_from_runway_to_runway_and_the_details_tell_the_truth():
    variation = {"spread": 0.15, "delay_ticks": 5}
    with kspfly.open_session("trip", altitude=700, variation=variation) as session:
        steps = flown(session)
        got = scores(session, steps[-1])
    assert phases(steps) == list(Phase)[: Phase.STOPPED + 1]
    assert steps[-1].terminated.all()
    assert (got["landed"], got["crashes"], got["go_arounds"]) == (1, 0, 0)

    now, ground = track(steps), column(steps, "ground")[:, 0]
    assert KSC.holds(now["latitude"][0], now["longitude"][0])
    assert ISLAND.holds(now["latitude"][-1], now["longitude"][-1])
    assert now["airspeed"][-1] < 0.5
    assert ground[:, 3].min() == 0, "the gear was up on the way"
    contact = np.flatnonzero((ground[:, 1] > 0) & (now["time"] > 100))[0]
    *place, along, right, sink, speed = steps[-1].details["touchdown"][0]
    assert place == pytest.approx([now["latitude"][contact], now["longitude"][contact]])
    assert (along, right) == pytest.approx(ISLAND.locate(*place), abs=0.01)
    assert sink == got["sink_rate"] == pytest.approx(-now["vertical_speed"][contact - 1], abs=0.2)
    assert speed == now["airspeed"][contact]

    route, runways = steps[0].details["route"][0], steps[0].details["runways"][0]
    assert runways[:, :4].ravel() == pytest.approx(
        [*KSC.start, *KSC.end, *ISLAND.start, *ISLAND.end]
    )
    assert route[[0, -1], 3] == pytest.approx([70, 134])
    apart = course(*route.T[:2, :, None].astype(float), now["latitude"], now["longitude"])[0]
    assert apart.min(axis=1).max() < 600, "it flew the route that it showed"
    metres = now["airspeed"].sum() / 10
    assert route[-1, 2] == pytest.approx(metres, rel=0.03)
    assert steps[0].details["progress"][0, 1] == pytest.approx(metres, rel=0.05)


def test_it_goes_around_from_an_approach_that_is_not_lined_up():
    with kspfly.open_session("trip", episode_seconds=50) as session:
        steps = flown(session, options=over(ISLAND, -900, 50, 45, right=50) | {"heading": 102})
        assert scores(session, steps[-1])["go_arounds"] == 1
    assert phases(steps)[:2] == [Phase.FINAL, Phase.GO_AROUND]
    assert notes(steps) == "going around: it is not lined up."
    assert not column(steps, "ground")[:, 0, 1].any()
    assert track(steps)["altitude"][-1] > ISLAND.elevation + 150


@pytest.mark.parametrize(("longitude", "end"), [(-74.0, ISLAND.start), (-70.0, ISLAND.end)])
def test_it_chooses_the_nearer_end(longitude, end):
    with kspfly.open_session("trip") as session:
        options = {"altitude": 900, "latitude": -1.0, "longitude": longitude, "heading": 180}
        runways = session.reset(options=options).details["runways"][0]
    assert runways[1, :2] == pytest.approx(end)
    assert np.isnan(runways[0]).all()


@pytest.mark.parametrize(
    ("settings", "cure"),
    [
        ({"to": "strip", "runways": {"strip": STRIP}}, "too short.*to land.*Fly to 'ksc' or 'isl"),
        (
            {"origin": "strip", "runways": {"strip": STRIP}, "aircraft": "airliner"},
            "too short.*to take off.*Start from",
        ),
        ({"via": "0,30", "aircraft": with_fuel(100)}, "beyond the fuel.*Shorten the route"),
        (generated(static_margin=-0.05, control_power=1, inertia=0.3), "cannot take off.*tumbled"),
        (generated(inertia=8, control_power=0.1, static_margin=0.005), "barely rolls.*ailerons"),
        (without_a_fin(), "unstable in yaw.*rudder at the tail"),
        (nose_held_down(90_000), "cannot take off.*main wheels"),
        (nose_low_taildragger(), "cannot land.*touched down.*main wheels"),
        ({"altitude": 25_000}, "cannot cruise at that 'altitude'. The nearest"),
        ({"to": "iland"}, "Did you mean 'island'"),
        ({"via": ["95,0"]}, "latitude first"),
        ({"origin": "10,10"}, "no runway at '10,10' to start on"),
        ({"places": {"ksc": [1, 1]}}, "names a runway and a place"),
    ],
)
def test_a_trip_that_cannot_be_flown_is_refused_with_its_cure(settings, cure):
    with pytest.raises(InputError, match=cure), kspfly.open_session("trip", **settings) as session:
        session.reset()


@pytest.mark.parametrize("text", ["-2.5,-70", "2.5 S, 70 W", "-2.5 -70", [-2.5, -70], "Rock"])
def test_a_place_without_a_runway_is_flown_over_on_the_way_to_the_nearest(text):
    trip = Itinerary.of(TripSettings(to=text, via=[1, 2], places={"rock": (-2.5, -70)}))
    assert (trip.places, trip.destination) == (((1, 2), (-2.5, -70)), "island")
    assert "no runway" in trip.notes[0]


def test_a_place_at_a_runway_is_that_runway():
    trip = Itinerary.of(TripSettings(to="-0.05,-74.6"))
    assert (trip.origin, trip.places, trip.destination, trip.notes) == ("island", (), "ksc", ())


def test_practice_starts_in_every_phase_and_each_world_follows_its_own_seed():
    practice = {"rolling": 0.25, "final": 0.25, "anywhere": 0.25}
    with kspfly.open_session("trip", worlds=512, practice=practice) as session:
        step = session.reset(seed=0)
    with kspfly.open_session("trip", practice=practice) as session:
        assert session.reset(seed=7).observation[0] == pytest.approx(step.observation[7])
    phase, now = step.details["progress"][:, 0], Telemetry(step.details["telemetry"][:, 0])
    assert {0, 1} == set(now["airspeed"][phase == Phase.TAKE_OFF] > 1)
    assert {Phase.CLIMB, Phase.FINAL} <= set(phase)


@pytest.mark.slow
def test_it_crosses_hills_far_higher_than_its_cruise():
    hills = {"height": 4000, "spacing": 20_000}
    route = {"to": "ksc", "via": "1.3,-73.2", "altitude": 800, "hills": hills, "step_ticks": 8}
    with kspfly.open_session("trip", **route) as session:
        steps = flown(session)
        assert scores(session, steps[-1])["landed"] == 1
    now, height = track(steps), column(steps, "ground")[:, 0, 0]
    terrain = now["altitude"] - height
    assert terrain.max() > 2000
    assert height[terrain > 300].min() > 140
    assert course(1.3, -73.2, now["latitude"], now["longitude"])[0].min() < 500


@pytest.mark.slow
def test_with_no_model_it_measures_its_speeds_and_diverts_from_a_short_runway():
    settings = {"measured": True, "to": "strip", "runways": {"strip": STRIP}, "step_ticks": 8}
    with kspfly.open_session("trip", aircraft="airliner", **settings) as session:
        steps = flown(session)
        got = scores(session, steps[-1])
    assert "but 'strip' has 157 m. Diverting to 'ksc'" in notes(steps)
    assert (got["landed"], got["diverted"], got["crashes"]) == (0, 1, 0)
    now = track(steps)
    assert KSC.holds(now["latitude"][-1], now["longitude"][-1])
    assert got["sink_rate"] < 3


@pytest.mark.slow
def test_with_no_model_it_turns_back_once_it_finds_its_fuel_short():
    settings = {"measured": True, "via": "0,30", "aircraft": with_fuel(100)}
    with kspfly.open_session("trip", **settings) as session:
        steps = flown(session, until=lambda step: step.notes)
    assert "the fuel lasts about" in notes(steps)
    assert "Diverting to 'ksc'" in notes(steps)
    assert track(steps)["fuel"][-1] > 80


@pytest.mark.slow
def test_with_no_model_it_gives_up_a_take_off_that_it_cannot_make():
    aeris = with_fuel(1200)
    weak = aeris | {"engines": [aeris["engines"][0] | {"thrust": 7000}]}
    with kspfly.open_session("trip", measured=True, aircraft=weak, to="ksc") as session:
        steps = flown(session)
        assert not scores(session, steps[-1])["crashes"]
    assert phases(steps) == [Phase.TAKE_OFF, Phase.REJECTED_TAKE_OFF, Phase.STOPPED]
    assert ISLAND.holds(track(steps)["latitude"][-1], track(steps)["longitude"][-1])


@pytest.mark.slow
def test_an_aircraft_that_runs_out_of_stick_before_it_stalls_keeps_its_height_in_the_circuit():
    settings = {"measured": True, "origin": "ksc", "to": "ksc", "aircraft": "stearwing-a300"}
    with kspfly.open_session("trip", **settings) as session:
        steps = flown(session)
        got = scores(session, steps[-1])
    assert (got["landed"], got["go_arounds"]) == (1, 0)
    in_circuit = column(steps, "progress")[:, 0] == Phase.APPROACH
    assert track(steps)["altitude"][in_circuit].min() > KSC.elevation + 140


@pytest.mark.slow
def test_after_three_bad_approaches_it_diverts_and_still_counts_them():
    def pilot(step, actions):
        if step.details["progress"][0, 0] == Phase.FINAL and step.details["progress"][0, 1] < 2500:
            actions[0, 0, 0] = 1.0
        return actions

    with kspfly.open_session("trip") as session:
        start, diverts = over(ISLAND, -900, 50, 45), lambda step: "Diverting" in notes([step])
        steps = flown(session, options=start, pilot=pilot, until=diverts)
        assert scores(session, steps[-1])["go_arounds"] == 3
    assert "3 approaches to 'island' have failed. Diverting to 'ksc'" in notes(steps)


def gives_up(session, steps):
    """It says so once, and is truncated whole and well clear of the ground."""
    assert notes(steps).count("the aircraft cannot land") == 1
    assert steps[-1].truncated.all() and not scores(session, steps[-1])["crashes"]
    assert column(steps, "ground")[-1, 0, 0] > 140
    return notes(steps)


@pytest.mark.slow
def test_after_five_bad_approaches_to_the_longest_runway_it_ends():
    def pilot(step, actions):
        if step.details["progress"][0, 0] == Phase.FINAL and step.details["progress"][0, 1] < 2500:
            actions[0, 0, 0] = 1.0
        return actions

    with kspfly.open_session("trip", to="ksc", step_ticks=8, episode_seconds=3000) as session:
        steps = flown(session, options=over(KSC, -900, 50, 45), pilot=pilot)
        assert "5 approaches to 'ksc' have failed" in gives_up(session, steps)
        assert track(steps)["vertical_speed"][-1] > 0
        session.reset(seed=0)
        assert not any(session.step("autopilot").ended.any() for _ in range(300))


@pytest.mark.slow
def test_one_go_around_is_enough_where_the_runway_is_far_too_short(monkeypatch):
    true = SimBackend.undercarriage

    def poor_brakes(backend):
        wheels = true(backend).copy()
        wheels["braking"] = 0.2
        return wheels

    monkeypatch.setattr(SimBackend, "undercarriage", poor_brakes)
    with kspfly.open_session("trip", aircraft="airliner", measured=True, step_ticks=8) as session:
        steps = flown(session)
        assert "but 'ksc' has 2,461 m, and there is no longer" in gives_up(session, steps)
        assert scores(session, steps[-1])["go_arounds"] == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("where", "stuck", "why"),
    [
        (Phase.APPROACH, {"airspeed": 180.0}, "even in the widest circuit"),
        (Phase.CRUISE, {"bank": 20.0}, "it has come no nearer to 'ksc'"),
    ],
)
def test_a_trip_that_only_circles_ends(where, stuck, why, monkeypatch):
    fly, asked = Autopilot.fly, {}

    def pilot(step, actions):
        asked.update(stuck if step.details["progress"][0, 0] == where else {})
        return actions

    monkeypatch.setattr(Autopilot, "fly", lambda *how, **wanted: fly(*how, **wanted | asked))
    settings = {"to": "ksc", "altitude": 700, "step_ticks": 10, "episode_seconds": 9000}
    with kspfly.open_session("trip", **settings) as session:
        assert why in gives_up(session, flown(session, pilot=pilot))


@pytest.mark.slow
def test_an_airliner_lines_up_though_its_roll_authority_is_overstated(monkeypatch):
    true = SimBackend.authority
    monkeypatch.setattr(SimBackend, "authority", lambda backend: true(backend) * [1, 3, 1])
    settings = {"measured": True, "variation": {"delay_ticks": 5}, "episode_seconds": 520}
    with kspfly.open_session("trip", aircraft="airliner", **settings) as session:
        result = scores(session, flown(session)[-1])
    assert (result["landed"].item(), result["go_arounds"].item()) == (1, 0)


def test_a_start_anywhere_is_never_in_the_ground(monkeypatch):
    monkeypatch.setattr(Region, "nearest", lambda self, altitude, airspeed: Point(100.0, 150.0))
    with kspfly.open_session(
        "trip", worlds=32, practice={"anywhere": 1}, hills={"height": 900}
    ) as session:
        assert session.reset(seed=0).details["ground"][:, 0, 0].min() > 20


@pytest.mark.parametrize(("margin", "hurries"), [(0.03, True), (-0.02, False)])
def test_it_does_not_hurry_a_jet_that_is_unstable_in_pitch(margin, hurries):
    settings = generated("generated", static_margin=margin, drag=1)
    with kspfly.open_session("trip", **settings) as session:
        steps = flown(session, until=lambda step: step.details["telemetry"][0, 0, 0] > 110)
    assert (track(steps)["dynamic_pressure"].max() > 12_000) == hurries
    assert not track(steps)["crashed"].any()


def test_it_lines_up_an_aircraft_that_rolls_very_slowly(monkeypatch):
    monkeypatch.setattr("kspfly.tasks.trip.values.PILOT_ROLL_RATE", 2.0)
    with kspfly.open_session("trip", to="ksc", origin="ksc") as session:
        steps = flown(session, options=over(KSC, -5000, 300, 70, right=2500) | {"heading": 270})
        assert scores(session, steps[-1])["landed"] == 1


def test_a_fast_jet_is_led_gently_into_its_climb():
    settings = generated(wing_loading=3000, thrust_to_weight=1.5) | {"to": "ksc", "origin": "ksc"}
    with kspfly.open_session("trip", **settings) as session:
        steps = flown(session, until=lambda step: step.details["ground"][0, 0, 0] > 100)
        error = session.info.spec.observation.names.index("coarse_climb_error")
    assert track(steps)["vertical_speed"][-1] > 15
    assert max(-8 * step.observation[0, 0, error] for step in steps) == pytest.approx(8, abs=0.5)
