import numpy as np
from redesigns import redesigned
from train_pilots import JET_PLACES, by_need

from kspfly.sim.hangar import airframe_of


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
