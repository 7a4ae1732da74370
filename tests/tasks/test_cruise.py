import numpy as np
import pytest

import kspfly
from conftest import outside_data
from craft.test_real_craft import NOT_JETS
from kspfly.craft.importer import import_craft
from kspfly.flight.telemetry import Telemetry
from kspfly.sim.envelope import envelope_of
from kspfly.sim.hangar import airframe_of

NOTHING = 8
ON_TARGET = {"altitude": 6000, "mach": 0.85, "heading": 90, "bank": 0}


def telemetry(step):
    return Telemetry(step.details["telemetry"][:, 0])


def scores(session, step):
    return dict(
        zip((s.name for s in session.info.spec.scores), step.details["scores"].T, strict=True)
    )


def to_the_end(session, actions, **reset):
    step = session.reset(**reset)
    while step.alive.any():
        step = session.step(actions)
    return step


def test_each_action_moves_one_control_by_a_hundredth_and_it_stays():
    with kspfly.open_session("cruise", worlds=9) as session:
        session.reset(options=ON_TARGET)
        session.step(np.arange(9)[:, None])
        controls = telemetry(session.step(np.full((9, 1), NOTHING))).controls
    throttle, pitch, roll, yaw = np.eye(4) / 100
    moves = [throttle, -throttle, pitch, -pitch, yaw, -yaw, roll, -roll, 0 * roll]
    np.testing.assert_allclose(controls - controls[NOTHING], moves, atol=1e-12)


def test_continuous_actions_move_every_control_and_are_clipped():
    with kspfly.open_session("cruise", worlds=2, continuous=True) as session:
        session.reset(options=ON_TARGET)
        controls = telemetry(session.step([[[0.5, -1, 7, -1e30]], [[0, 0, 0, 0]]])).controls
    assert controls[0] - controls[1] == pytest.approx([0.005, -0.01, 0.01, -0.01])


def test_starts_cover_the_stated_ranges():
    with kspfly.open_session("cruise", worlds=500) as session:
        start = telemetry(session.reset(seed=0))
    for name, low, high in [("altitude", 5800, 6200), ("mach", 0.75, 0.85), ("roll", -10, 10)]:
        assert (start[name].min(), start[name].max()) == pytest.approx(
            (low, high), abs=(high - low) / 50
        )


def test_a_start_far_from_the_target_is_flown_as_it_is_or_refused():
    far = {"altitude": [-5500, -5500], "mach": [-0.6, -0.6]}
    with kspfly.open_session("cruise", start=far) as session:
        now = Telemetry(session.reset(seed=0).details["telemetry"])
    assert (now["altitude"].item(), now["mach"].item()) == pytest.approx((500, 0.25))
    with pytest.raises(kspfly.InputError, match="offset from the target"):
        kspfly.open_session("cruise", start={"altitude": [-7000, 0]})


def test_the_reward_is_nearly_one_on_target_and_follows_its_weights():
    weights = {"altitude": 2, "climb": 0, "mach": 0, "heading": 0, "roll": 0, "sideslip": 0}
    with (
        kspfly.open_session("cruise") as usual,
        kspfly.open_session("cruise", weights=weights) as own,
    ):
        usual.reset(options=ON_TARGET)
        own.reset(options={**ON_TARGET, "altitude": 6030})
        assert usual.step([[NOTHING]]).reward.item() == pytest.approx(1, abs=0.02)
        expected = 2 * (1 - np.arcsinh(30 / 3) / np.arcsinh(1200 / 3))
        assert own.step([[NOTHING]]).reward.item() == pytest.approx(expected, abs=1e-3)


def test_the_decoupled_reward_counts_speed_and_height_together():
    def speed_term(altitude, mach):
        with kspfly.open_session("cruise", reward="decoupled") as session:
            session.reset(options={**ON_TARGET, "altitude": altitude, "mach": mach})
            return session.step([[NOTHING]]).reward_terms[0, 0, 2]

    assert speed_term(5800, 0.8725) > 0.95  # which it could trade for the target
    assert max(speed_term(5800, 0.85), speed_term(6000, 0.8725)) < 0.7


def test_the_paper_task_has_the_published_inputs_reward_and_rate():
    with kspfly.open_session("cruise-paper") as session:
        session.reset(options={"altitude": 5900, "mach": 0.8, "bank": 9})
        step = session.step([[NOTHING]])
    altitude, pitch, roll, mach = (
        telemetry(step)[name].item() for name in ("altitude", "pitch", "roll", "mach")
    )
    assert step.observation[0, 0] == pytest.approx(
        [altitude / 12_000, pitch / 90, roll / 180, mach]
    )
    penalty = (
        12 * (6000 - altitude) / 6000
        + 10 * (0.85 - mach) / 0.85
        + 10 * pitch / 90
        + 10 * roll / 180
    )
    assert step.reward.item() == pytest.approx(-penalty)
    assert step.dt.item() == pytest.approx(0.16)


def test_a_crash_costs_the_paper_task_a_hundred():
    with kspfly.open_session("cruise-paper") as session:
        step = to_the_end(session, [[3]], options={"altitude": 300})
        assert (step.terminated.item(), step.truncated.item()) == (True, False)
        assert step.reward_terms[0, 0, -1] * session.info.spec.reward_weights["crash"] == -100
        assert scores(session, step)["crashes"] == 1


@pytest.mark.parametrize(("length", "share"), [(20, 0.52), (1e7, np.nan)])
def test_a_steep_bank_is_cut_off_and_the_lost_time_is_out_of_band(length, share):
    with kspfly.open_session("cruise", settle_seconds=0, episode_seconds=length) as session:
        session.reset(options=ON_TARGET)
        for _ in range(100):
            session.step("autopilot")
        while (step := session.step([[6]])).alive.any():
            pass
        result = scores(session, step)
    assert step.terminated.item()
    assert (result["cut_off"], result["crashes"]) == (1, 0)
    assert result["in_band"] == pytest.approx(share, abs=0.02, nan_ok=True)


def test_in_band_agrees_with_a_count_from_the_telemetry():
    with kspfly.open_session("cruise", worlds=6, settle_seconds=10, episode_seconds=40) as session:
        session.reset(seed=3)
        steps = [session.step("autopilot") for _ in range(400)]
        result = scores(session, steps[-1])
    flown = Telemetry(np.array([telemetry(step).values for step in steps[100:]]))
    inside = (abs(flown["altitude"] - 6000) <= 10) & (abs(flown["mach"] - 0.85) <= 0.01)
    inside &= (abs(flown["roll"]) <= 2) & (abs(flown["heading"] - 90) <= 5)
    assert 0.1 < inside.mean() < 0.99
    assert result["in_band"] == pytest.approx(inside.mean(axis=0))
    assert result["altitude_rms"] == pytest.approx(
        np.sqrt(((flown["altitude"] - 6000) ** 2).mean(axis=0))
    )


@pytest.mark.parametrize(
    "settings",
    [
        {"variation": {"spread": 0.15, "delay_ticks": 5}},
        {"aircraft": "airliner"},
        {"aircraft": "ravenspear-mk1", "variation": {"delay_ticks": 5}},
        {"aircraft": "mallard"},
        {"step_ticks": 8},
        {"aircraft": "stearwing-a300"},
        {"continuous": True, "target_altitude": 3000, "target_mach": 0.6, "target_heading": 0},
    ],
)
def test_the_autopilot_holds_the_band(settings):
    with kspfly.open_session("cruise", worlds=8, episode_seconds=120, **settings) as session:
        step = to_the_end(session, "autopilot", seed=0)
        assert scores(session, step)["in_band"].min() > 0.99
    assert step.truncated.all()


def test_the_autopilot_flies_wings_level_with_a_rudder_that_was_saved_deployed():
    craft = outside_data("craft") / "Exa123_Scout1.craft"
    lopsided = import_craft(craft, outside_data("game")).definition.as_data()
    with kspfly.open_session("cruise", worlds=4, aircraft=lopsided, episode_seconds=180) as session:
        step = to_the_end(session, "autopilot", seed=0)
        assert scores(session, step)["roll_rms"].max() < 1  # it takes 1.9° without the rudder


@pytest.mark.slow
def test_the_autopilot_holds_the_band_on_every_stock_jet():
    held = {}
    for craft in (outside_data("game") / "Ships" / "SPH").glob("*.craft"):
        if craft.stem not in NOT_JETS:
            with kspfly.open_session(
                "cruise", worlds=8, aircraft=craft, episode_seconds=200
            ) as one:
                held[craft.stem] = scores(one, to_the_end(one, "autopilot", seed=0))[
                    "in_band"
                ].mean()
    assert len(held) == 16
    assert min(held.values()) > 0.95, held


def test_the_fuel_reserve_truncates():
    with kspfly.open_session("cruise", fuel_reserve=0.999) as session:
        step = to_the_end(session, "autopilot", options=ON_TARGET)
    assert step.truncated.item()
    assert telemetry(step)["fuel"].item() == pytest.approx(1198.8, abs=0.03)


@pytest.mark.parametrize("far", [0, 1])
def test_roaming_draws_targets_that_can_be_held_and_starts_near_or_far(far):
    roam = {"altitude": [1000, 10_000], "far_starts": far}
    with kspfly.open_session("cruise", worlds=64, roam=roam) as session:
        step, spec = session.reset(seed=0), session.info.spec
        again = session.reset(np.arange(64) < 2, seed=0)
    (altitude, airspeed, _), now = step.details["goals"].T, Telemetry(step.details["telemetry"])
    assert (again.details["goals"] == step.details["goals"]).all()
    assert 1000 <= altitude.min() < 2000 < 9000 < altitude.max() <= 10_000
    assert airspeed.min() < 70 < 400 < airspeed.max()
    assert all(map(envelope_of(airframe_of("aeris3a")).holds, altitude, airspeed))
    assert (np.abs(now["altitude"][:, 0] - altitude).max() > 200.1) == far
    assert spec.conditions.hold(now).all()
    assert "altitude" not in spec.targets


@pytest.mark.parametrize(("altitude", "cure"), [([0, 500], "100 m"), ([500, 30_000], "End it at")])
def test_roaming_where_the_aircraft_cannot_is_refused(altitude, cure):
    with pytest.raises(kspfly.InputError, match=cure):
        kspfly.open_session("cruise", roam={"altitude": altitude})


def test_a_roaming_start_that_a_weak_aircraft_cannot_fly_gives_way():
    settings = {"roam": {"altitude": [10_000, 11_000]}, "variation": {"spread": 0.2}}
    with kspfly.open_session("cruise", worlds=128, **settings) as session:
        assert session.reset(seed=0).alive.all()
