import pytest

import kspfly
from kspfly.craft.importer import import_craft
from kspfly_agents import load_policy
from kspfly_agents.evaluation.episodes import evaluate


def test_the_shipped_policy_lands_a_fighter_and_an_airliner():
    settings = {"aircraft": ["aeris3a", "airliner"], "to": "ksc", "practice": {"final": 1}}
    with kspfly.open_session(
        "trip", worlds=16, variation={"delay_ticks": 5}, **settings
    ) as session:
        figures = evaluate(session, load_policy("trip"), 16, seed=1000, seconds=240)
    assert (figures["landed"], figures["crashes"], figures["go_arounds"]) == (1, 0, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    "craft",
    [
        "players/Briton-Westerhaus_new.craft",  # unstable, and slow in its last turn
        "craft/KeikakuB_Plane-IIII.craft",  # needs most of its stick at any speed
    ],
)
def test_it_lands_a_players_awkward_jet_on_the_island(game_data, craft):
    jet = import_craft(game_data.parent / craft, game_data.parent / "game").definition.as_data()
    variation = {"spread": 0.05, "delay_ticks": 5}
    with kspfly.open_session("trip", worlds=16, aircraft=jet, variation=variation) as session:
        figures = evaluate(session, load_policy("trip"), 16, seed=1000, seconds=1500)
    assert (figures["landed"], figures["crashes"]) == (1, 0)
