import numpy as np
from average_policies import average
from redesigns import redesigned
from train_pilots import JET_PLACES, by_need

from kspfly.sim.hangar import airframe_of
from kspfly_agents import load_policy


def test_a_redesign_is_another_valid_aircraft_and_leaves_the_first_alone():
    aeris = airframe_of("aeris3a").definition.as_data()
    other = airframe_of(redesigned(aeris, np.random.default_rng(0))).definition.as_data()
    assert aeris == airframe_of("aeris3a").definition.as_data()
    for key in ("mass", "reaction_wheels", "engines", "surfaces", "bodies", "gear"):
        assert other[key] != aeris[key]


def test_a_jet_in_which_the_pilot_fails_is_flown_most():
    aeris = airframe_of("aeris3a").definition.as_data()
    thirsty = aeris | {"fuel": aeris["fuel"] | {"mass": 5}}
    jets, trial = {"sound": aeris, "thirsty": thirsty}, {"step_ticks": 10}
    names = by_need("tracking", jets, "autopilot", trial)
    assert len(names) == JET_PLACES
    assert names.count("thirsty") > 3 * names.count("sound") > 0


def test_an_average_has_the_mean_of_the_weights(tmp_path):
    runs = [tmp_path / name for name in ("a", "b")]
    for run, level in zip(runs, (1.0, 2.0), strict=True):
        run.mkdir()
        policy = load_policy("trip")
        weights = policy.actor.state_dict()
        policy.actor.load_state_dict({name: 0 * it + level for name, it in weights.items()})
        policy.save(run / "policy.safetensors")
    average(runs, tmp_path / "mean.safetensors")
    found = load_policy(tmp_path / "mean.safetensors").actor.state_dict()
    assert all((each == 1.5).all() for each in found.values())
