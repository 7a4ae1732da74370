import warnings

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv

import kspfly

TELEMETRY = """time latitude longitude altitude pitch roll heading pitch_rate roll_rate yaw_rate
airspeed mach vertical_speed angle_of_attack sideslip dynamic_pressure g_load lift drag thrust mass
fuel spool throttle stick_pitch stick_roll stick_yaw crashed"""


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("Flight-v0", {}),
        ("Cruise-v0", {}),
        ("Cruise-v0", {"continuous": True}),
        ("CruisePaper-v0", {}),
        ("Tracking-v0", {}),
        ("Trip-v0", {}),
    ],
)
def test_check_env(anywhere, name, settings):
    with gym.make(f"kspfly/{name}", address=anywhere, **settings) as env, warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        warnings.filterwarnings("ignore", ".*symmetric and normalized")  # a throttle is 0..1
        check_env(env.unwrapped)


def test_flight_starts_exactly_where_asked_in_trim(anywhere):
    start = {"altitude": 2500, "airspeed": 180, "heading": 300, "latitude": -40, "longitude": 170}
    with gym.make("kspfly/Flight-v0", address=anywhere) as env:
        observation, info = env.reset(options=start)
        telemetry = info["telemetry"]
        assert list(telemetry) == TELEMETRY.split()
        assert list(telemetry.values()) == observation.tolist()
        assert {name: telemetry[name] for name in start} == pytest.approx(start, abs=1e-6)
        assert telemetry["spool"] == telemetry["throttle"] > 0
        held = [telemetry[name] for name in ("throttle", "stick_pitch", "stick_roll", "stick_yaw")]
        for _ in range(50):
            _, reward, _, _, info = env.step(held)
    assert (reward, info["dt"], info["valid"]) == (0, pytest.approx(0.1), True)
    assert info["telemetry"]["altitude"] == pytest.approx(2500, abs=0.2)


@pytest.mark.parametrize(("altitude", "ending"), [(100, (True, False)), (6000, (False, True))])
def test_a_crash_terminates_and_the_clock_truncates(altitude, ending):
    with gym.make("kspfly/Flight-v0", episode_seconds=8) as env:
        env.reset(options={"altitude": altitude})
        while not any((result := env.step([0, -0.1, 0, 0]))[2:4]):
            pass
    assert result[2:4] == ending
    assert result[4]["telemetry"]["crashed"] is ending[0]
    assert ending[0] or result[4]["telemetry"]["time"] == pytest.approx(8)


def test_errors_speak_of_one_action():
    with gym.make("kspfly/Flight-v0") as env:
        env.reset()
        with pytest.raises(kspfly.InputError, match=r"shape \(3,\), but must have shape \(4,\)"):
            env.step([0, 0, 0])


def test_reward_terms_add_up_to_the_reward():
    with gym.make("kspfly/Cruise-v0") as env:
        env.reset(seed=0)
        _, reward, _, _, info = env.step(8)
    assert sum(info["reward_terms"].values()) == pytest.approx(reward)


def assert_same(ours, theirs):
    if isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        for key in theirs:
            if not key.startswith("_"):
                present = theirs[f"_{key}"]
                np.testing.assert_array_equal(ours[f"_{key}"], present)
                nested = isinstance(theirs[key], dict)
                assert_same(
                    *(side[key] if nested else list(side[key][present]) for side in (ours, theirs))
                )
    else:
        np.testing.assert_allclose(
            np.array(ours, float), np.array(theirs, float), atol=1e-4, rtol=1e-5
        )


@pytest.mark.parametrize("limit", [{"episode_seconds": 3}, {"max_episode_steps": 30}])
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_view_behaves_as_gymnasiums_own_over_single_ones(anywhere, mode, limit):
    def single():
        return gym.make("kspfly/Cruise-v0", **limit)

    ours = gym.make_vec("kspfly/Cruise-v0", 3, address=anywhere, autoreset_mode=mode, **limit)
    theirs = SyncVectorEnv([single] * 3, autoreset_mode=mode)
    assert ours.metadata["autoreset_mode"] is mode
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    results, endings = [env.reset(seed=5) for env in (ours, theirs)], np.zeros(2)
    for _ in range(70):
        for pair in zip(*results, strict=True):
            assert_same(*pair)
        results = [env.step(np.array([6, 8, 2])) for env in (ours, theirs)]
        terminated, truncated = results[0][2:4]
        endings += terminated.sum(), truncated.sum()
        if mode is AutoresetMode.DISABLED and (ended := terminated | truncated).any():
            results = [env.reset(options={"reset_mask": ended}) for env in (ours, theirs)]
    assert endings.all()
    ours.close()
    theirs.close()


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_an_autoreset_repeats_each_worlds_options(anywhere, mode):
    envs = gym.make_vec(
        "kspfly/Flight-v0", 3, address=anywhere, episode_seconds=0.2, autoreset_mode=mode
    )
    envs.reset(seed=0, options={"altitude": 2000, "mach": 0.6})
    envs.reset(options={"altitude": 3000, "reset_mask": np.array([False, True, False])})
    for _ in range(7):
        *_, info = envs.step(np.zeros((3, 4), np.float32))
        assert info["telemetry"]["altitude"] == pytest.approx([2000, 3000, 2000], abs=5)
    envs.close()


def test_without_details_the_flight_is_the_same_and_info_is_short(anywhere):
    results = []
    for details in (True, False):
        envs = kspfly.make_vec("cruise", 2, address=anywhere, details=details, max_episode_steps=1)
        envs.reset(seed=0)
        results.append([envs.step([0, 1]) for _ in range(3)][-1])
        envs.close()
    np.testing.assert_equal(results[0][:4], results[1][:4])
    assert [key for key in results[1][4] if key[0] != "_"] == ["dt", "valid", "reward_terms"]


def test_flight_draws_its_starts_from_ranges():
    start = {"altitude": [1000, 3000], "airspeed": [150, 200], "heading": 270}
    envs = gym.make_vec("kspfly/Flight-v0", 200, start=start)
    now = envs.reset(seed=0)[1]["telemetry"]
    envs.close()
    for name in ("altitude", "airspeed"):
        assert [now[name].min(), now[name].max()] == pytest.approx(start[name], rel=0.05)
    assert now["heading"] == pytest.approx(270)
    with pytest.raises(kspfly.InputError, match="not both"):
        gym.make("kspfly/Flight-v0", start={"mach": 0.5, "airspeed": 150})
