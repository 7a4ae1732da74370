from dataclasses import replace

import numpy as np
import pytest

import kspfly
from kspfly.flight import relative
from kspfly.flight.station_keeping import commands
from kspfly.flight.telemetry import Telemetry
from kspfly.sim.backend import SimBackend
from kspfly_agents.evaluation.episodes import evaluate
from simulated import trimmed_fleet


def flown(session, pilot="scripted", **reset):
    """The telemetry of a whole episode: (steps, worlds, aircraft)."""
    steps = [session.reset(seed=0, **reset)]
    while steps[-1].alive.any():
        steps.append(session.step(pilot))
    return Telemetry(np.array([step.details["telemetry"] for step in steps])), steps[-1]


def test_velocity_is_recovered_from_telemetry():
    random = np.random.default_rng(0)
    fleet = trimmed_fleet(
        50,
        altitude=6000.0,
        mach=0.8,
        latitude=random.uniform(-89, 89, 50),
        longitude=random.uniform(-180, 180, 50),
    )
    telemetry = fleet.advance(random.uniform(-1, 1, (50, 4)), 150)
    assert relative.velocities(telemetry) == pytest.approx(fleet.states["velocity"], abs=1e-6)
    assert relative.positions(telemetry) == pytest.approx(fleet.states["position"], abs=1e-5)


@pytest.mark.parametrize(
    ("shape", "north_and_east"),
    [
        ("wedge", [(-60, -60), (60, -60), (-120, -120), (120, -120)]),
        ("echelon", [(-60, -60), (-120, -120), (-180, -180), (-240, -240)]),
        ("line_abreast", [(-60, 0), (60, 0), (-120, 0), (120, 0)]),
        ("trail", [(0, -60), (0, -120), (0, -180), (0, -240)]),
    ],
)
def test_slots_of_a_lead_that_flies_east(shape, north_and_east):
    with kspfly.open_session("formation", wingmen=4, shape=shape, start_distance=0) as session:
        step = session.reset()
    degrees = Telemetry(step.details["telemetry"][0, :4])
    metres = np.radians([degrees["latitude"], degrees["longitude"]]).T * 606_000
    assert metres == pytest.approx(np.array(north_and_east), abs=0.01)
    assert step.details["slot_error"].max() < 0.1


def test_starts_reach_their_distance_and_keep_clear():
    with kspfly.open_session("formation", worlds=300, wingmen=4) as session:
        step = session.reset(seed=0, options={"latitude": 89.999})
    closest = [score.name for score in session.info.spec.scores].index("closest")
    assert 295 < step.details["slot_error"].max() <= 300.5
    assert 39.9 < step.details["scores"][:, closest].min() < 42


def test_the_smooth_lead_keeps_to_its_limits_and_the_scripted_wingmen_to_their_slots():
    with kspfly.open_session(
        "formation", worlds=12, episode_seconds=150, wingmen=4, variation={"spread": 0.15}
    ) as session:
        telemetry, last = flown(session)
    bank, climb = np.abs(telemetry["roll"][..., -1]), telemetry["vertical_speed"][..., -1]
    assert 29 < bank.max() < 32
    assert (bank > 20).mean(axis=0).min() > 1 / 3
    assert (climb.min(), climb.max()) == pytest.approx((-10, 10), abs=1)
    assert last.truncated.all()
    assert last.details["slot_error"].max() < 10


def test_the_keyboard_lead_snaps_dives_and_chops():
    with kspfly.open_session(
        "formation", worlds=16, manoeuvres="keyboard", episode_seconds=45
    ) as session:
        lead = Telemetry(flown(session)[0].values[:, :, -1])
    assert np.abs(lead["roll"]).max() > 68
    assert np.abs(lead["roll_rate"]).max() > 30
    assert lead["vertical_speed"].min() < -40
    assert (lead["throttle"] == 0).mean() > 0.2


def test_closer_than_twelve_metres_is_a_collision_even_between_steps():
    settings = {
        "shape": "trail",
        "start_distance": 0,
        "manoeuvres": "straight",
        "autopilot_steps": 50,
    }
    with kspfly.open_session("formation", **settings) as session:
        session.reset(seed=0)
        while not (step := session.step([[[0, 0, -0.6], [0, 0, 1]]])).terminated.any():
            pass
    names = [score.name for score in session.info.spec.scores]
    scores = dict(zip(names, step.details["scores"][0], strict=True))
    assert step.terminated.tolist() == [[True, True]]
    assert (scores["collisions"], scores["crashes"]) == (2, 0)
    assert scores["closest"] < 12
    assert step.reward.max() < -5


def test_an_observation_does_not_depend_on_the_shape_or_on_distant_teammates():
    def first_wingman(**settings):
        with kspfly.open_session("formation", start_distance=0, **settings) as session:
            return session.reset(seed=0).observation[0, 0]

    np.testing.assert_allclose(
        first_wingman(wingmen=1), first_wingman(wingmen=7, shape="trail", spacing=75), atol=0.05
    )


def test_actions_become_commands_relative_to_the_lead():
    fleet = trimmed_fleet(2, altitude=6000.0, mach=0.85, bank=np.array([0.0, 20.0]), climb=4.0)
    both = Telemetry(np.tile(fleet.observe().values, (2, 1, 1)))
    wanted = commands.commands_of(np.array([[[0.0, 0, 0]], [[1, 0, -1]]]), both, both)
    lead_turn = 9.80665 * np.tan(np.radians(20))
    assert wanted.bank[:, 0] == pytest.approx(
        [20, np.degrees(np.arctan2(lead_turn + 20, 9.80665))], abs=0.1
    )
    assert wanted.climb[:, 0] == pytest.approx([4, 4])
    assert wanted.throttle[:, 0] == pytest.approx([both["spool"][0, 0], 0])


@pytest.mark.parametrize("settings", [{"sticks": True}, {"lead": "seat"}])
def test_the_scripted_pilot_flies_every_kind_of_seat(settings):
    with kspfly.open_session("formation", worlds=4, episode_seconds=70, **settings) as session:
        figures = evaluate(session, "scripted", 4, seed=0)
    assert figures["collisions"] == 0
    assert figures["worst_slot_rms"] < 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lead": "player"}, "'player' needs the game"),
        ({"order_seconds": [0.5, 9]}, "'order_seconds' cannot be .* at least a second"),
        ({"wingmen": 8}, "'wingmen' cannot be 8"),
        ({"weights": {"approach": 1}}, "only with lanes=true"),
        ({"anywhere": True, "lead": "seat"}, "only the scripted lead"),
        ({"shape": "vee"}, "'wedge'"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(kspfly.InputError, match=message):
        kspfly.open_session("formation", **settings)


def test_what_the_backend_has_to_say_reaches_the_user(monkeypatch):
    advance, note = SimBackend.advance, "'lead' has lost a wing."
    monkeypatch.setattr(SimBackend, "advance", lambda *how: replace(advance(*how), notes=[note]))
    with kspfly.open_session("formation") as session:
        session.reset(seed=0)
        assert note in session.step("scripted").notes
