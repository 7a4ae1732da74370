import warnings

import numpy as np
import pytest
import torch
from pettingzoo.test import parallel_api_test, parallel_seed_test

import kspfly
from kspfly_agents import load_policy

VARIANTS = [
    ("formation", {"episode_seconds": 4}),
    ("formation", {"episode_seconds": 4, "wingmen": 4, "sticks": True}),
    ("formation", {"episode_seconds": 4, "wingmen": 1, "lead": "seat"}),
    ("battlespace", {}),
    ("battlespace", {"blue": "seat", "continuous": True, "observation": "team", "team_size": 3}),
    ("dogfight", {"episode_seconds": 15}),
    ("dogfight", {"episode_seconds": 15, "red": "aimed", "blue": "seat", "continuous": False}),
    ("routing", {}),
    ("routing", {"view": "local", "map": "random_12"}),
]


@pytest.mark.parametrize(("task", "settings"), VARIANTS)
def test_the_api_and_seed_tests(anywhere, task, settings):
    def make():
        return kspfly.parallel_env(task, address=anywhere, **settings)

    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        parallel_api_test(make(), num_cycles=50)
        parallel_seed_test(make, num_cycles=20)


def test_info_makes_tensors_whether_nested_or_flat():
    nested, flat = (
        kspfly.parallel_env("formation", flat_info=flat).reset(seed=0)[1]["wingman_0"]
        for flat in (False, True)
    )
    assert flat["telemetry/altitude"] == nested["telemetry"]["altitude"]
    assert torch.as_tensor(nested["telemetry"]).tolist() == list(nested["telemetry"].values())
    sizes = [
        sum(torch.as_tensor(each).numel() for each in info.values()) for info in (nested, flat)
    ]
    assert sizes[0] == sizes[1]


def test_an_agent_that_ends_leaves_and_the_others_fly_on():
    env = kspfly.parallel_env("formation", start_distance=0, shape="line_abreast")
    env.reset(seed=0, options={"altitude": 400})
    while len(env.agents) == 2:
        _, _, terminated, truncated, infos = env.step(
            {"wingman_0": [0, -1, 0], "wingman_1": [0, 0, 0]}
        )
    assert (terminated, any(truncated.values())) == ({"wingman_0": True, "wingman_1": False}, False)
    assert infos["wingman_0"]["telemetry"]["crashed"]
    assert list(env.step({"wingman_1": [0, 0, 0]})[0]) == ["wingman_1"]
    assert env.state().shape == env.state_space.shape


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"wingman_0": [0, 0, 0]}, "wingman_1 has no action"),
        ({"wingman0": [0, 0, 0]}, "Did you mean 'wingman_0'"),
        ({"wingman_0": [0, 0], "wingman_1": [0, 0, 0]}, "bank, climb, throttle"),
        (np.zeros((2, 3)), "Give a dictionary"),
    ],
)
def test_bad_actions(actions, message):
    env = kspfly.parallel_env("formation")
    env.reset()
    with pytest.raises(kspfly.InputError, match=message):
        env.step(actions)


@pytest.mark.slow
def test_the_cruise_policy_can_lead(anywhere):
    env = kspfly.parallel_env("formation", address=anywhere, lead="seat", episode_seconds=65)
    cruise, wingmen = load_policy("cruise"), load_policy("formation")
    observations, _ = env.reset(seed=0, options={"altitude": 5900})
    while env.agents:
        lead = cruise(observations.pop("lead"))
        observations, *_, infos = env.step({"lead": lead, **wingmen(observations)})
    assert infos["lead"]["telemetry"]["altitude"] == pytest.approx(6000, abs=10)
    assert infos["lead"]["slot_error"].max() < 15
    env.close()
